"""How each family of chips codes numbers and rescales them: one module each."""

from engine.errors import InputError
from engine.quantize.arithmetics.base import Arithmetic
from engine.quantize.arithmetics.litert import LiteRt
from engine.quantize.recipe import Recipe
from engine.targets.target import Target

ARITHMETICS: dict[str, type[Arithmetic]] = {
    "litert": LiteRt,
}


def arithmetic_for(target: Target, recipe: Recipe) -> Arithmetic:
    if target.arithmetic not in ARITHMETICS:
        known = ", ".join(ARITHMETICS)
        raise InputError(f"{target.name} names the arithmetic '{target.arithmetic}'; use {known}")
    if recipe.bits not in target.precisions:
        widths = " or ".join(map(str, target.precisions))
        raise InputError(f"{target.name} has no {recipe.bits}-bit mode; use precision {widths}")
    return ARITHMETICS[target.arithmetic](recipe)
