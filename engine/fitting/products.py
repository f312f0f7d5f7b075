"""Dense layers, matrix products and convolutions, each as one of the others."""

import math

import numpy as np
import onnx_ir as ir

from engine.fitting.sketching import (
    Operand,
    Proposals,
    bias_of,
    convolved,
    make,
    pointwise,
    reshaped,
    result_shape,
    source_of,
    transposed,
    weights_of,
)
from engine.graph.affine import affine_of
from engine.graph.values import (
    attribute,
    constant_input,
    is_static_float,
    shape_of,
    variable_inputs,
)
from engine.graph.windows import geometry_of
from engine.rewrites.canonical import is_dense
from engine.targets.kinds import kind_of


def gemm_as_plain_product(node: ir.Node) -> Proposals:
    """A Gemm that is no dense layer: it has a transposed input, or a computed operand."""
    if is_dense(node):
        return
    factors = [_factor(node, 0, "transA"), _factor(node, 1, "transB")]
    product = _times(make("MatMul", factors, result_shape(node)), attribute(node, "alpha", 1.0))
    beta, addend, numbers = attribute(node, "beta", 1.0), bias_of(node), constant_input(node, 2)
    if addend is None:
        yield product
    else:
        yield pointwise("Add", product, _times(addend, beta) if numbers is None else beta * numbers)


def _factor(node: ir.Node, place: int, flag: str) -> Operand:
    value, numbers = node.inputs[place], constant_input(node, place)
    if value is None or not attribute(node, flag, 0):
        return value
    return transposed(value, (1, 0)) if numbers is None else numbers.T


def _times(value: ir.Value, factor: float) -> ir.Value:
    return value if factor == 1 else pointwise("Mul", value, factor)


def dense_as_convolution(node: ir.Node) -> Proposals:
    if not is_dense(node):
        return
    weights = weights_of(node)
    column = reshaped(source_of(node), (*shape_of(node.inputs[0]), 1, 1))
    yield reshaped(convolved(column, weights[..., None, None], bias_of(node)), result_shape(node))


def rows_as_convolution(node: ir.Node) -> Proposals:
    """A dense layer over each row of a sequence, with no reshape that merges rows and batch.

    The node is the reshape that parts them again.
    """
    dense = source_of(node).producer()
    if dense is None or dense.op_type != "Gemm" or not is_static_float(source_of(dense)):
        return
    flat = source_of(dense).producer()
    if kind_of(dense) != "dense" or flat is None or flat.op_type != "Reshape":
        return
    (count, depth), shape = shape_of(dense.inputs[0]), result_shape(node)
    if is_static_float(source_of(flat)) and shape and count % shape[0] == 0:
        rows = reshaped(source_of(flat), (shape[0], count // shape[0], depth, 1))
        weights = weights_of(dense)[..., None, None]
        result = convolved(transposed(rows, (0, 2, 3, 1)), weights, bias_of(dense))
        yield reshaped(transposed(result, (0, 2, 3, 1)), shape)


def convolution_as_dense(node: ir.Node) -> Proposals:
    """Where the kernel covers the whole input."""
    window, (batch, *size) = geometry_of(node), shape_of(node.inputs[0])
    is_whole = window.kernel == window.input_size and window.dilation == (1, 1)
    if (
        is_whole
        and not any(window.pads_before + window.pads_after)
        and attribute(node, "group", 1) == 1
    ):
        weights = weights_of(node).reshape(result_shape(node)[1], -1)
        flat = reshaped(source_of(node), (batch, math.prod(size)))
        operands: list[Operand] = [flat, weights, bias_of(node) or np.zeros(len(weights))]
        dense = make("Gemm", operands, (batch, len(weights)), transB=1)
        yield reshaped(dense, result_shape(node))


def scale_as_convolution(node: ir.Node) -> Proposals:
    affine, shape = affine_of(node), result_shape(node)
    if affine is not None and len(shape) <= 4:
        maps = reshaped(variable_inputs(node)[0], (*shape, 1, 1)[:4])
        weights = affine.scale.reshape(-1, 1, 1, 1)
        yield reshaped(convolved(maps, weights, affine.shift, group=shape[1]), shape)
