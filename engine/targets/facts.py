"""Reading the facts of an operation that rules can limit. None of them needs weights.

A fact is a tuple: one value, one for each axis, or none where it does not apply.
"""

import math
from collections.abc import Callable

import numpy as np
import onnx_ir as ir

from engine.graph.padding import padding_of
from engine.graph.values import Shape, attribute, constant_input, shape_of, variable_inputs
from engine.graph.windows import Geometry
from engine.targets.kinds import ELEMENTWISE
from engine.targets.operations import Operation
from engine.targets.patterns import reduced_axes
from engine.targets.recurrent import RECURRENT
from engine.targets.schema import Value

Values = tuple[Value, ...]
Reader = Callable[[Operation], Values]

_CONVOLUTIONS = ("convolution", "depthwise", "deconvolution")
_WINDOWED = (*_CONVOLUTIONS, "max_pool", "average_pool", "global_average_pool")
_REDUCTIONS = ("reduce_max", "reduce_mean", "reduce_min", "reduce_sum")


def _node(operation: Operation) -> ir.Node:
    return operation.nodes[0]


def _before(operation: Operation) -> Shape:
    return shape_of(operation.inputs[0])


def _after(operation: Operation) -> Shape:
    return shape_of(operation.outputs[0])


def _shapes(operation: Operation) -> list[Shape]:
    return [shape_of(value) for value in operation.inputs + operation.outputs]


def _of(kinds: tuple[str, ...], read: Reader) -> Reader:
    return lambda operation: read(operation) if operation.kind in kinds else ()


def _of_window(read: Callable[[Geometry], Values]) -> Reader:
    return _of(_WINDOWED, lambda operation: read(operation.window))


def _longest_axis(shapes: list[Shape]) -> Values:
    return (max((size for shape in shapes for size in shape[1:]), default=1),)


def _uncounted_pad(operation: Operation) -> Values:
    window = operation.window
    if attribute(_node(operation), "count_include_pad", 0):
        return (max(0, *np.subtract(window.pads_used_after, window.pads_after).tolist()),)
    return (max(*window.pads_before, *window.pads_used_after),)


def _axes(operation: Operation) -> tuple[int, ...]:
    """Those along which it joins, cuts, pads, reduces or normalizes."""
    node, rank = _node(operation), len(_before(operation))
    if rank == 0:
        return ()
    match operation.kind:
        case "concat" | "argmax" | "gather":
            return (attribute(node, "axis", 0) % rank,)
        case "softmax" | "layer_norm" if len(operation.nodes) > 1:
            return reduced_axes(next(n for n in operation.nodes if n.op_type.startswith("Reduce")))
        case "softmax":
            return (attribute(node, "axis", -1) % rank,)
        case "layer_norm":
            return tuple(range(attribute(node, "axis", -1) % rank, rank))
        case "slice" | "pad":
            sizes = zip(_before(operation), _after(operation), strict=True)
            return tuple(axis for axis, (old, new) in enumerate(sizes) if old != new)
        case kind if kind in _REDUCTIONS:
            return reduced_axes(node)
    return ()


def _axis_names(operation: Operation) -> Values:
    """Counted from the end, so that the last axis is W whatever the rank."""
    rank = len(_before(operation))
    return tuple(("W", "H", "C", "an outer one")[min(rank - 1 - a, 3)] for a in _axes(operation))


def _input_form(operation: Operation) -> Values:
    return ("a map" if sum(size > 1 for size in _before(operation)[1:]) > 1 else "a vector",)


def _order(operation: Operation) -> Values:
    order = attribute(_node(operation), "perm", reversed(range(len(_before(operation)))))
    return (",".join(map(str, order)),)


def _step(operation: Operation) -> Values:
    steps = constant_input(_node(operation), 4)
    return (1,) if steps is None else tuple(steps.tolist())


def _reshaping(operation: Operation) -> Values:
    result = operation.outputs[0]
    readers = {node.op_type for node in result.consumers()}
    kept_batch = _before(operation)[:1] == _after(operation)[:1]
    if readers == {"Gemm"} and kept_batch and not result.is_graph_output():
        return ("the flattening for a dense layer",)
    before, after = ([size for size in shape if size > 1] for shape in _shapes(operation))
    return ("a change of unit axes" if before == after else "a rearrangement",)


def _operands(operation: Operation) -> Values:
    tensors = variable_inputs(_node(operation))
    if len(tensors) == 1:
        return ("a constant",)
    is_same = shape_of(tensors[0]) == shape_of(tensors[1])
    return ("a tensor of the same shape" if is_same else "a broadcast tensor",)


def _zoom(operation: Operation) -> Values:
    sizes = zip(_before(operation)[2:], _after(operation)[2:], strict=True)
    return tuple(new / old for old, new in sizes)


def _sampling(operation: Operation) -> Values:
    node = _node(operation)
    mode = attribute(node, "mode", "nearest")
    words = f"{mode} {attribute(node, 'coordinate_transformation_mode', 'half_pixel')}"
    rounding = attribute(node, "nearest_mode", "round_prefer_floor")
    return (f"{words} {rounding}" if mode == "nearest" else words,)


def _fill(operation: Operation) -> Values:
    padding = padding_of(_node(operation))
    assert padding is not None
    return ("zeros" if (padding.mode, padding.value) == ("constant", 0) else padding.mode,)


def _scalar(op_type: str, index: int) -> Reader:
    def read(operation: Operation) -> Values:
        found = [constant_input(node, index) for node in operation.nodes if node.op_type == op_type]
        return tuple(float(array.item()) for array in found if array is not None)

    return read


READERS: dict[str, Reader] = {
    "kind": lambda op: (op.kind,),
    "kernel": _of_window(lambda w: w.kernel),
    "kernel_shape": _of_window(lambda w: ("x".join(map(str, w.kernel)),)),
    "kernel_area": _of_window(lambda w: (math.prod(w.kernel),)),
    "stride": _of_window(lambda w: w.stride),
    "dilation": _of_window(lambda w: w.dilation),
    "pad": _of_window(lambda w: (max(*w.pads_before, *w.pads_after),)),
    "pad_before": _of_window(lambda w: (max(w.pads_before),)),
    "pad_after": _of_window(lambda w: (max(0, *w.pads_used_after),)),
    "pad_beyond_width": _of_window(lambda w: (max(0, w.pads_before[1] - w.input_size[1]),)),
    "uncounted_pad": _of(("average_pool",), _uncounted_pad),
    "group": _of(_CONVOLUTIONS, lambda op: (attribute(_node(op), "group", 1),)),
    "axis": _axes,
    "axis_name": _axis_names,
    "keeps_axes": _of(
        ("argmax", *_REDUCTIONS), lambda op: (bool(attribute(_node(op), "keepdims", 1)),)
    ),
    "order": _of(("transpose",), _order),
    "step": _of(("slice",), _step),
    "rank": lambda op: (max(map(len, _shapes(op))),),
    "size": lambda op: _longest_axis(_shapes(op)),
    "output_size": lambda op: _longest_axis([_after(op)]),
    "width": lambda op: (max((1, *shape)[-1] for shape in _shapes(op)),),
    "input_form": _input_form,
    "batch_effect": lambda op: ("kept" if _before(op)[:1] == _after(op)[:1] else "changed",),
    "reshaping": _of(("reshape",), _reshaping),
    "operands": _of((*ELEMENTWISE.values(), "divide"), _operands),
    "zoom": _of(("resize",), _zoom),
    "interpolation": _of(("resize",), lambda op: (attribute(_node(op), "mode", "nearest"),)),
    "sampling": _of(("resize",), _sampling),
    "fill": _of(("pad",), _fill),
    "exponent": _of(("power",), _scalar("Pow", 1)),
    "slope": _of(("leaky_relu",), lambda op: (attribute(_node(op), "alpha", 0.01),)),
    "time_steps": _of(tuple(RECURRENT.values()), lambda op: _before(op)[:1]),
    "lower_bound": _of(("clip",), _scalar("Clip", 1)),
    "upper_bound": _of(("clip",), _scalar("Clip", 2)),
}
