"""How each family of chips codes numbers and rescales them: one module each."""

from dataclasses import replace

from engine.errors import InputError
from engine.quantize.arithmetics.base import Arithmetic
from engine.quantize.arithmetics.litert import LiteRt
from engine.quantize.arithmetics.nnie import Nnie
from engine.quantize.arithmetics.nvdla import Nvdla
from engine.quantize.arithmetics.tidl import Tidl
from engine.quantize.recipe import Recipe
from engine.targets.target import Target

ARITHMETICS: dict[str, type[Arithmetic]] = {
    "litert": LiteRt,
    "nnie": Nnie,
    "nvdla": Nvdla,
    "tidl": Tidl,
}


def arithmetic_for(target: Target, recipe: Recipe) -> Arithmetic:
    if target.arithmetic not in ARITHMETICS:
        known = ", ".join(ARITHMETICS)
        raise InputError(f"{target.name} names the arithmetic '{target.arithmetic}'; use {known}")
    is_mixed = recipe.wide_inputs or recipe.wide_outputs or recipe.wide_weights
    if (bits := 16 if is_mixed else recipe.bits) not in target.precisions:
        widths = " or ".join(map(str, target.precisions))
        raise InputError(f"{target.name} has no {bits}-bit mode; use precision {widths}")
    if recipe.scheme not in (None, *target.schemes):
        schemes = " or ".join(target.schemes)
        raise InputError(f"{target.name} has no scheme {recipe.scheme}; use {schemes}")
    return ARITHMETICS[target.arithmetic](
        replace(recipe, scheme=recipe.scheme or target.schemes[0])
    )
