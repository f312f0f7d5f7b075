"""A layer's stored weights and bias, beside the float ones that they were made from."""

from engine.analysis.inspection import Inspection, Part, inspect_codes
from engine.analysis.planes import Planes
from engine.graph.model import Model
from engine.net.hardware import Hardware
from engine.net.layers import AnyLayer, Constant, Convolution, Dense, Elementwise
from engine.net.network import CpuLayer
from engine.quantize.bias import stored_bias
from engine.quantize.drafting import draft
from engine.quantize.recipe import Recipe
from engine.quantize.tuning.gains import Gains, with_gains
from engine.targets.target import Target

Planned = dict[str, AnyLayer]  # float layers, by the name of their output


def float_layers(
    model: Model, target: Target, recipe: Recipe, hardware: Hardware, gains: Gains
) -> Planned:
    """The layers from which a network was lowered: folded, and not yet pruned or rounded.

    `gains` are the network's. Its weights carry them by design, which is no error.
    """
    drafted = draft(model, target, recipe, hardware)
    return drafted.with_plan(with_gains(drafted.plan, gains)).demands.writers


def stored_constant(layer: AnyLayer | CpuLayer | None, part: Part) -> Constant | None:
    """An element-wise layer's constant operand counts as its weights."""
    if isinstance(layer, Convolution | Dense):
        return layer.weights if part == "weights" else stored_bias(layer)
    return layer.constant if isinstance(layer, Elementwise) and part == "weights" else None


def inspect_constant(layer: AnyLayer, part: Part, planned: Planned) -> Inspection:
    stored = stored_constant(layer, part)
    assert stored is not None
    original = stored_constant(planned.get(layer.output.name), part)
    layout = Planes.of_activation if isinstance(layer, Elementwise) else Planes.of_filters
    return inspect_codes(
        f"{layer.name}.{part}",
        stored.coding,
        stored.codes,
        None if original is None else original.decode(),
        layout(stored.codes.shape),
    )
