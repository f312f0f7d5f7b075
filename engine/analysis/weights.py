"""A layer's stored weights and bias, beside the float ones that they were made from."""

import numpy as np

from engine.analysis.inspection import Inspection, Part, inspect_codes
from engine.analysis.planes import Planes
from engine.graph.model import Model
from engine.net.coding import Linear, PerChannel, Real
from engine.net.layers import AnyLayer, Constant, Convolution, Dense, Elementwise
from engine.net.network import CpuLayer, Network
from engine.net.nvdla.sdp import Sdp
from engine.quantize.arithmetics import arithmetic_for
from engine.quantize.planning import plan_network
from engine.quantize.recipe import Recipe
from engine.rewrites import rewrite
from engine.targets.marks import CPU, marked_layers
from engine.targets.partition import partition
from engine.targets.target import Target

Planned = dict[str, AnyLayer]  # float layers, by the name of their output


def plan_again(model: Model, target: Target, recipe: Recipe, network: Network) -> Planned:
    """The layers from which `network` was lowered: folded, and not yet pruned or rounded."""
    arithmetic = arithmetic_for(target, recipe)
    on_cpu = arithmetic.recipe.on_cpu
    if target.reads_marks:
        on_cpu |= marked_layers(model, CPU)
    simplified = rewrite(model, apart=on_cpu)
    sent_away = {x.name: x.reason for x in network.layers() if isinstance(x, CpuLayer)}
    parts = partition(simplified, target, on_cpu, sent_away)
    plan = plan_network(simplified, parts, target.name, arithmetic.fuses)
    return {x.output.name: x for x in plan.layers() if not isinstance(x, CpuLayer)}


def stored_constant(layer: AnyLayer | CpuLayer | None, part: Part) -> Constant | None:
    """An element-wise layer's constant operand counts as its weights."""
    if isinstance(layer, Convolution | Dense):
        return layer.weights if part == "weights" else _bias(layer)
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


def _bias(layer: Convolution | Dense) -> Constant:
    """An integer bias is in the units of the sums: the input's scale times the filter's."""
    if layer.bias.dtype.kind == "f":
        return Constant(layer.bias, Real())
    source, filters, codes = layer.inputs[0].coding, layer.weights.coding, layer.bias
    assert isinstance(source, Linear) and isinstance(filters, Linear | PerChannel)
    finish = layer.finish
    if isinstance(finish, Sdp) and finish.bs and finish.bs.alu and finish.bs.alu.operation == "sum":
        codes = codes + finish.bs.alu.operand.read(2)  # NVDLA adds it after the sums
    scales = filters.scales if isinstance(filters, PerChannel) else filters.scale
    return Constant(codes, PerChannel(np.full(len(codes), source.scale) * scales, "int64"))
