"""The graph as a chip sees it: a list of operations, each of one node or a few."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import onnx_ir as ir

from engine.graph.affine import affine_of
from engine.graph.ancestry import sources_of
from engine.graph.extract import inputs_of, outputs_of, outside_values
from engine.graph.model import UNKNOWN_DOMAIN, Model
from engine.graph.values import (
    attribute,
    constant_input,
    has_static_shape,
    is_static_float,
    name_of,
    shape_of,
    sole_consumer,
    variable_inputs,
)
from engine.graph.windows import Geometry, geometry_of
from engine.net.layers import LAYOUT
from engine.targets.kinds import CURVES, ELEMENTWISE, RECTIFIERS, kind_of
from engine.targets.patterns import patterns_of
from engine.targets.recurrent import RECURRENT, recurrent_obstacle

# Source layers that take several ONNX nodes to state, and that chips run as one.
_COMPOSITES = {
    "BNLL": "softplus",
    "Exp": "exp",
    "Log": "log",
    "LRN": "lrn",
    "MVN": "normalize",
    "Normalize": "normalize",
    "Power": "power",
    "Threshold": "threshold",
}
_SEVERAL_OUTPUTS = ("slice", *RECURRENT.values())
_TRANSPOSES = ("transpose", "permute")
_QUANTIZERS = ("QuantizeLinear", "DequantizeLinear")
_POINTWISE = {*CURVES, *ELEMENTWISE, *RECTIFIERS, "Div", "Pow"}


@dataclass(frozen=True, eq=False)
class Operation:
    kind: str  # as in a target file, or else the node's own type
    nodes: tuple[ir.Node, ...]
    name: str  # of the source layer that it stands for
    obstacle: str | None = None  # why no NPU can run it
    is_range: bool = False  # a clip that is all that is left of imported quantization

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for node in self.nodes for name in sources_of(node)))

    @cached_property
    def inputs(self) -> list[ir.Value]:
        return inputs_of(self.nodes)

    @cached_property
    def outputs(self) -> list[ir.Value]:
        return outputs_of(self.nodes)

    @cached_property
    def window(self) -> Geometry:
        """Of a convolution or a pool."""
        return geometry_of(self.nodes[0])

    @property
    def is_pointwise(self) -> bool:
        """Whether each output is one and the same function of one input value."""
        return len(self.inputs) == 1 and all(_is_pointwise(node) for node in self.nodes)


def operations_of(
    model: Model, merge_curves: bool = False, takes: Callable[[Operation], bool] | None = None
) -> list[Operation]:
    """In an order in which they can run. With `merge_curves`, x * sigmoid(x) is one "curve".

    A layer norm or a softmax that is written out is one operation if the chip `takes` it so.
    """
    groups = _composites(model) | _squeezed_argmaxes(model)
    if takes is not None:
        groups |= _written_out(model, set(groups), takes)
    if merge_curves:
        groups |= _curves(model, set(groups))
    operations = []
    for node in model.graph:
        kind, nodes = groups.get(node, (None, (node,)))
        if node is nodes[-1]:
            operations.append(operation_of(model, kind, nodes))
    return operations


def operation_of(model: Model, kind: str | None, nodes: tuple[ir.Node, ...]) -> Operation:
    inputs, outputs = inputs_of(nodes), outputs_of(nodes)
    layers = [model.layers[n] for node in nodes for n in sources_of(node) if n in model.layers]
    # A Pad that was merged into a convolution comes first, and is not what the user looks for.
    named = [layer for layer in layers if layer.type != "Pad" or nodes[0].op_type == "Pad"]
    name = named[0].name if named else nodes[0].name or nodes[0].op_type
    if nodes[0].domain == UNKNOWN_DOMAIN:
        obstacle = f"nothing can run a {nodes[0].op_type}"
    elif not all(has_static_shape(value) for value in inputs + outputs):
        obstacle = "its shapes are not known before it runs"
    elif any(0 in shape_of(value) for value in inputs + outputs):
        obstacle = "it has an empty tensor"
    elif not all(map(is_static_float, inputs + ([] if nodes[0].op_type == "ArgMax" else outputs))):
        obstacle = "it works on tensors that are not float, such as indices or masks"
    elif variant := recurrent_obstacle(nodes[0]):
        obstacle = variant
    elif (kind := kind or kind_of(nodes[0])) and (len(outputs) == 1 or kind in _SEVERAL_OUTPUTS):
        types = [layer.type for layer in layers]
        if kind == "transpose" and _is_layout(nodes[0], types):
            return Operation(LAYOUT, nodes, name)
        is_range = kind == "clip" and _is_range(model, nodes[0], types)
        return Operation(kind, nodes, name, is_range=is_range)
    else:
        obstacle = f"no NPU layer does what this {nodes[0].op_type} does"
    return Operation(nodes[0].op_type, nodes, name, obstacle)


def _is_layout(transpose: ir.Node, source_types: list[str]) -> bool:
    """Whether an importer put it at the network's edge, to get channels first or last."""
    source, result = transpose.inputs[0], transpose.outputs[0]
    assert source is not None
    at_edge = source.is_graph_input() or (result.is_graph_output() and not result.uses())
    return at_edge and not any(name.lower() in _TRANSPOSES for name in source_types)


def _is_range(model: Model, clip: ir.Node, source_types: list[str]) -> bool:
    """Whether it cuts off no more than the stated codes of its output do."""
    stated = model.stated.get(name_of(clip.outputs[0]))
    if stated is None or stated.scales.size > 1:
        return bool(source_types) and source_types[0] in _QUANTIZERS
    codes, step, zero = np.iinfo(stated.dtype), stated.scales.item(), stated.zero_points.item()
    low, high = constant_input(clip, 1), constant_input(clip, 2)
    return (low is None or low.item() <= step * (codes.min + 1 - zero)) and (
        high is None or high.item() >= step * (codes.max - 1 - zero)
    )


_Groups = dict[ir.Node, tuple[str | None, tuple[ir.Node, ...]]]


def _composites(model: Model) -> _Groups:
    by_layer = defaultdict(list)
    for node in model.graph:
        by_layer[next(iter(sources_of(node)), "")].append(node)
    groups: _Groups = {}
    for name, nodes in by_layer.items():
        kind = _COMPOSITES.get(model.layers[name].type) if name in model.layers else None
        # With one tensor in and one out, no other layer can lie between two of the nodes.
        is_closed = kind and len(inputs_of(nodes)) == len(outputs_of(nodes)) == 1
        if is_closed and len(nodes) > 1 and not all(map(affine_of, nodes)):
            groups |= dict.fromkeys(nodes, (kind, tuple(nodes)))
    return groups


def _squeezed_argmaxes(model: Model) -> _Groups:
    """An argmax that keeps its axis, with the reshape that drops it: that moves no data."""
    groups: _Groups = {}
    for node in model.graph:
        if (node.domain, node.op_type) != ("", "ArgMax") or not attribute(node, "keepdims", 1):
            continue
        after = sole_consumer(node.outputs[0])
        if after is None or after.domain or after.op_type not in ("Reshape", "Squeeze"):
            continue
        ends = node.outputs[0], after.outputs[0]
        if variable_inputs(after) == [ends[0]] and all(map(has_static_shape, ends)):
            shape = list(shape_of(ends[0]))
            del shape[attribute(node, "axis", 0)]
            if tuple(shape) == shape_of(ends[1]):
                groups |= dict.fromkeys((node, after), ("argmax", (node, after)))
    return groups


def _written_out(model: Model, taken: set[ir.Node], takes: Callable[[Operation], bool]) -> _Groups:
    position = {node: index for index, node in enumerate(model.graph)}
    groups: _Groups = {}
    for kind, found in patterns_of(model.graph):
        nodes = tuple(sorted(found, key=position.__getitem__))
        is_closed = len(inputs_of(nodes)) == len(outputs_of(nodes)) == 1
        is_rounded = any(node.outputs[0].name in model.stated for node in nodes[:-1])
        if not is_closed or is_rounded or not taken.isdisjoint(nodes):
            continue
        if takes(operation_of(model, kind, nodes)):
            taken.update(nodes)
            groups |= dict.fromkeys(nodes, (kind, nodes))
    return groups


def _is_pointwise(node: ir.Node) -> bool:
    variables = variable_inputs(node)
    constants = [v.const_value for v in outside_values([node]) if v.const_value is not None]
    return (
        not node.domain
        and node.op_type in _POINTWISE
        and all(constant.size == 1 for constant in constants)
        and all(is_static_float(v) and v.shape == node.outputs[0].shape for v in variables)
    )


def _curves(model: Model, taken: set[ir.Node]) -> _Groups:
    position = {node: index for index, node in enumerate(model.graph)}
    # A value with a stated coding is rounded, so it can end a curve but not lie inside one.
    rounded = {node for node in model.graph if any(v.name in model.stated for v in node.outputs)}
    barred = taken | rounded
    groups: _Groups = {}
    for last in reversed(model.graph):
        if last not in taken and _is_pointwise(last):
            nodes = tuple(sorted(_longest_curve(last, barred), key=position.__getitem__))
            bends = sum(node.op_type not in RECTIFIERS for node in nodes)
            if len(nodes) > 1 and bends > (last in rounded):
                taken.update(nodes)
                barred.update(nodes)
                groups |= dict.fromkeys(nodes, ("curve", nodes))
    return groups


_LONGEST_CURVE = 16


def _longest_curve(last: ir.Node, taken: set[ir.Node]) -> list[ir.Node]:
    """Grow backwards from a node, and keep the largest set that reads one tensor alone."""
    region, best = [last], [last]
    while len(region) < _LONGEST_CURVE and (joins := _joining_node(region, taken)):
        region = [joins, *region]
        if len(inputs_of(region)) == 1:
            best = region
    return best


def _joining_node(region: list[ir.Node], taken: set[ir.Node]) -> ir.Node | None:
    for value in inputs_of(region):
        node = value.producer()
        if node is None or node in taken or value.is_graph_output() or not _is_pointwise(node):
            continue
        # A leading ReLU is better fused with the layer before it, whose range it halves.
        before = variable_inputs(node)[0].producer()
        leading = node.op_type in RECTIFIERS and (before is None or not _is_pointwise(before))
        if not leading and all(user in region for user in value.consumers()):
            return node
    return None
