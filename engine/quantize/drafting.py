"""All that is settled before calibration: rewrites, placement, fusions and widths."""

from typing import NamedTuple

from engine.compiler.fitting import misfit
from engine.fitting import fit, substitutions
from engine.graph.model import Model
from engine.net.hardware import Hardware
from engine.net.layers import Finished, Recode, Weighted
from engine.net.network import Network
from engine.quantize.arithmetics import arithmetic_for
from engine.quantize.arithmetics.base import Arithmetic
from engine.quantize.demands import Demands
from engine.quantize.planning import plan_network
from engine.quantize.recipe import Recipe
from engine.quantize.stated import Statements
from engine.rewrites import rewrite
from engine.targets.marks import CPU, marked_layers, with_reported_outputs
from engine.targets.partition import partition
from engine.targets.target import Target


class Draft(NamedTuple):
    simplified: Model
    plan: Network  # in float
    arithmetic: Arithmetic
    demands: Demands

    def with_plan(self, plan: Network) -> "Draft":
        """The same layers with other numbers."""
        demands = Demands(plan, self.arithmetic.recipe, self.arithmetic.tied)
        demands.stated = self.demands.stated
        return self._replace(plan=plan, demands=demands)


def draft(
    model: Model, target: Target, recipe: Recipe, hardware: Hardware, reports: bool = False
) -> Draft:
    """With `reports`, substitutions and the rewrites that make the model fit are logged."""
    arithmetic = arithmetic_for(target, recipe)
    on_cpu = recipe.on_cpu
    if target.reads_marks:
        model, on_cpu = with_reported_outputs(model), on_cpu | marked_layers(model, CPU)
    simplified = rewrite(model, apart=on_cpu)
    simplified, changed = substitutions.substituted(simplified, recipe.substitutions, on_cpu)
    can_calibrate = recipe.scale_table is None
    fitting = fit(simplified, target, on_cpu, can_calibrate=can_calibrate)
    if reports:
        substitutions.report(changed)
        fitting.report(target)
    simplified, parts = fitting.model, fitting.partition

    def fuses(layer: Finished, activation: Recode) -> bool:
        """A tensor with a stated coding is rounded, so it has to exist."""
        is_rounded = layer.output.name in model.stated and arithmetic.keeps_stated_layers
        return not is_rounded and arithmetic.fuses(layer, activation)

    too_large: dict[str, str] = {}
    while True:
        plan = plan_network(simplified, parts, target.name, fuses)
        demands = Demands(plan, arithmetic.recipe, arithmetic.tied)
        if recipe.scale_table is None:
            demands.stated = Statements(model, plan)
        if not (found := _too_large(demands, hardware)):
            return Draft(simplified, plan, arithmetic, demands)
        too_large |= found
        parts = partition(simplified, target, on_cpu, too_large)


def _too_large(demands: Demands, hardware: Hardware) -> dict[str, str]:
    """The layers that no tiling fits, each with the reason."""
    found = {}
    for layer in demands.layers:
        if isinstance(layer, Weighted):
            bits = demands.bits(layer.inputs[0].name)
            weight_bits = 16 if max(bits, demands.weight_bits(layer)) > 8 else 8
            if reason := misfit(layer, bits, weight_bits, hardware):
                found[layer.name] = reason
    return found
