"""Finding the layers that exporters write out as several nodes."""

from collections.abc import Callable, Iterator

import onnx_ir as ir

from engine.graph.values import (
    attribute,
    constant_input,
    is_static_float,
    shape_of,
    sole_consumer,
    variable_inputs,
)

_GAINS = ("Mul", "Add", "BatchNormalization")


def patterns_of(graph: ir.Graph) -> Iterator[tuple[str, list[ir.Node]]]:
    """Each as its kind and its nodes. Other nodes may still read what lies between those."""
    for node in graph:
        if (quotient := _quotient(node)) is None:
            continue
        dividend, divisor, dividing = quotient
        for kind, match in _MATCHERS.items():
            if nodes := match(dividend, divisor):
                gains = _gains(node) if kind == "layer_norm" else []
                yield kind, list(dict.fromkeys([*nodes, *dividing, *gains]))


def reduced_axes(node: ir.Node) -> tuple[int, ...]:
    rank, listed = len(shape_of(node.inputs[0])), constant_input(node, 1)
    return tuple(range(rank) if listed is None else sorted((listed.ravel() % rank).tolist()))


def _maker(value: ir.Value | None, *op_types: str) -> ir.Node | None:
    node = value.producer() if value is not None and is_static_float(value) else None
    return node if node is not None and not node.domain and node.op_type in op_types else None


def _reduction(value: ir.Value | None, op_type: str) -> ir.Node | None:
    node = _maker(value, op_type)
    if node is None or not attribute(node, "keepdims", 1):
        return None
    source = node.inputs[0]
    is_plain = source is not None and is_static_float(source) and variable_inputs(node) == [source]
    return node if is_plain and shape_of(source) else None


def _quotient(node: ir.Node) -> tuple[ir.Value, ir.Value, list[ir.Node]] | None:
    """The dividend, the divisor, and the nodes that divide."""
    operands = variable_inputs(node)
    if node.domain or len(operands) != 2:
        return None
    if node.op_type == "Div":
        return operands[0], operands[1], [node]
    for dividend, factor in (operands, operands[::-1]) if node.op_type == "Mul" else ():
        if (inverse := _maker(factor, "Reciprocal")) and (divisor := inverse.inputs[0]):
            return dividend, divisor, [inverse, node]
    return None


def _less_own(value: ir.Value | None, op_type: str) -> list[ir.Node]:
    """The nodes of x - reduction(x)."""
    difference = _maker(value, "Sub")
    reduction = difference and _reduction(difference.inputs[1], op_type)
    if difference is None or reduction is None or reduction.inputs[0] is not difference.inputs[0]:
        return []
    return [reduction, difference]


def _squared(node: ir.Node) -> ir.Value | None:
    if node.op_type == "Mul":
        return node.inputs[0] if node.inputs[0] is node.inputs[1] else None
    exponent = constant_input(node, 1)
    return node.inputs[0] if exponent is not None and (exponent == 2).all() else None


def _layer_norm(dividend: ir.Value, divisor: ir.Value) -> list[ir.Node]:
    root = _maker(divisor, "Sqrt")
    floor = root and _maker(root.inputs[0], "Add")
    if root is None or floor is None or len(variable_inputs(floor)) != 1:
        return []
    variance = _reduction(variable_inputs(floor)[0], "ReduceMean")
    square = variance and _maker(variance.inputs[0], "Pow", "Mul")
    if variance is None or square is None:
        return []
    # Some exporters subtract the mean twice: for the variance, and for the result.
    centrings = [_less_own(value, "ReduceMean") for value in (dividend, _squared(square))]
    if not all(centrings) or centrings[0][0] is not centrings[1][0]:
        return []
    axes, rank = reduced_axes(variance), len(shape_of(dividend))
    if not axes == reduced_axes(centrings[0][0]) == tuple(range(rank - len(axes), rank)):
        return []
    return [*centrings[0], *centrings[1], square, variance, floor, root]


def _gains(last: ir.Node) -> list[ir.Node]:
    """The scale and the shift that follow, if they do."""
    nodes: list[ir.Node] = []
    while len(nodes) < 2 and (node := sole_consumer(last.outputs[0])):
        keeps_shape = node.outputs[0].shape == last.outputs[0].shape
        if node.domain or node.op_type not in _GAINS or len(variable_inputs(node)) > 1:
            break
        if not keeps_shape:
            break
        nodes.append(last := node)
    return nodes


def _softmax(dividend: ir.Value, divisor: ir.Value) -> list[ir.Node]:
    power, total = _maker(dividend, "Exp"), _reduction(divisor, "ReduceSum")
    if power is None or total is None or total.inputs[0] is not dividend:
        return []
    if len(reduced_axes(total)) != 1:
        return []
    shift = _less_own(power.inputs[0], "ReduceMax")
    is_ours = bool(shift) and reduced_axes(shift[0]) == reduced_axes(total)
    return [*(shift if is_ours else []), power, total]


_MATCHERS: dict[str, Callable[[ir.Value, ir.Value], list[ir.Node]]] = {
    "layer_norm": _layer_norm,
    "softmax": _softmax,
}
