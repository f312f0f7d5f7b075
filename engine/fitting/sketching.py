"""Nodes that belong to no graph yet, in which rewrites spell their proposals."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.graph.values import Shape, attribute, constant_input, shape_of
from engine.rewrites.editor import constant_value

# Values that each equal the node's output, the best first.
Proposals = Iterator[ir.Value]
Spelling = Callable[[ir.Node], Proposals]
Operand = ir.Value | np.ndarray | Sequence[int] | float | None

MOST_WEIGHTS = 1 << 24  # of a kernel that is mostly zeros

_numbers = itertools.count()


def constant(values: np.ndarray | Sequence[int] | float) -> ir.Value:
    return constant_value(f"~sketch{next(_numbers)}", values)


def make(op_type: str, operands: Sequence[Operand], shape: Shape, **attributes: Any) -> ir.Value:
    inputs = [v if v is None or isinstance(v, ir.Value) else constant(v) for v in operands]
    output = ir.val(f"~sketch{next(_numbers)}", ir.DataType.FLOAT, tuple(map(int, shape)))
    plain = {k: v.tolist() if isinstance(v, np.ndarray) else v for k, v in attributes.items()}
    ir.node(op_type, inputs, plain, outputs=[output])
    return output


def source_of(node: ir.Node) -> ir.Value:
    assert node.inputs[0] is not None
    return node.inputs[0]


def result_shape(node: ir.Node) -> Shape:
    return shape_of(node.outputs[0])


def is_on_maps(node: ir.Node) -> bool:
    return len(shape_of(node.inputs[0])) == len(result_shape(node)) == 4


def weights_of(node: ir.Node) -> np.ndarray:
    """At their full size, although the checker keeps one input channel of each kernel."""
    weights = constant_input(node, 1)
    assert weights is not None
    if node.op_type == "ConvTranspose":
        return weights
    depth = shape_of(node.inputs[0])[1] // attribute(node, "group", 1)
    return np.broadcast_to(weights, (len(weights), depth, *weights.shape[2:]))


def bias_of(node: ir.Node) -> ir.Value | None:
    return node.inputs[2] if len(node.inputs) > 2 else None


def pointwise(op_type: str, value: ir.Value, *others: Operand, **attributes: Any) -> ir.Value:
    return make(op_type, [value, *others], shape_of(value), **attributes)


def affine(value: ir.Value, scale: np.ndarray | float, shift: np.ndarray | float = 0.0) -> ir.Value:
    """One layer, with a number for each channel or one for all."""
    zeros = np.zeros(shape_of(value)[1])
    operands = zeros + scale, zeros + shift, zeros, zeros + 1
    return pointwise("BatchNormalization", value, *operands, epsilon=0.0)


def reshaped(value: ir.Value, shape: Shape) -> ir.Value:
    return value if shape_of(value) == tuple(shape) else make("Reshape", [value, shape], shape)


def transposed(value: ir.Value, order: Sequence[int]) -> ir.Value:
    shape = shape_of(value)
    return make("Transpose", [value], tuple(shape[axis] for axis in order), perm=list(order))


def sliced(value: ir.Value, axis: int, start: int, stop: int) -> ir.Value:
    shape = shape_of(value)
    if stop - start == shape[axis]:
        return value
    result = (*shape[:axis], stop - start, *shape[axis + 1 :])
    return make("Slice", [value, [start], [stop], [axis]], result)


def joined(parts: Sequence[ir.Value], axis: int) -> ir.Value:
    shape, size = shape_of(parts[0]), sum(shape_of(part)[axis] for part in parts)
    return make("Concat", parts, (*shape[:axis], size, *shape[axis + 1 :]), axis=axis)


def _slid(value: ir.Value, extent: Any, stride: Any, pads: Any) -> Shape:
    padded = np.add(shape_of(value)[2:], pads[:2]) + pads[2:]
    return tuple((padded - extent) // stride + 1)


def convolved(
    value: ir.Value,
    weights: np.ndarray,
    bias: Operand = None,
    stride: Any = (1, 1),
    pads: Any = (0, 0, 0, 0),
    dilation: Any = (1, 1),
    group: int = 1,
) -> ir.Value:
    """`pads` are top, left, bottom and right."""
    kernel = np.array(weights.shape[2:])
    size = _slid(value, (kernel - 1) * dilation + 1, stride, pads)
    return make(
        "Conv",
        [value, weights] if bias is None else [value, weights, bias],
        (shape_of(value)[0], len(weights), *size),
        kernel_shape=kernel,
        strides=np.array(stride),
        pads=np.array(pads),
        dilations=np.array(dilation),
        group=group,
    )


def pooled(
    op_type: str, value: ir.Value, kernel: Any, stride: Any = (1, 1), pads: Any = (0, 0, 0, 0)
) -> ir.Value:
    """An average counts its padding."""
    return make(
        op_type,
        [value],
        (*shape_of(value)[:2], *_slid(value, kernel, stride, pads)),
        kernel_shape=np.array(kernel),
        strides=np.array(stride),
        pads=np.array(pads),
        **({"count_include_pad": 1} if op_type == "AveragePool" else {}),
    )
