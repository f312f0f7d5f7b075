"""Sums, means, extremes and their indices, along axes that a chip does not reduce."""

import math

import numpy as np
import onnx_ir as ir

from engine.fitting.sketching import (
    Proposals,
    convolved,
    make,
    reshaped,
    result_shape,
    source_of,
    transposed,
)
from engine.graph.values import attribute, constant_input, shape_of
from engine.targets.kinds import kind_of


def _axes(node: ir.Node) -> list[int]:
    """Empty unless they are listed, or are those of a global pool."""
    rank, listed = len(shape_of(node.inputs[0])), constant_input(node, 1)
    if kind_of(node) == "global_average_pool":
        return list(range(2, rank))
    return [] if listed is None or not rank else sorted((listed.ravel() % rank).tolist())


def _runs(node: ir.Node) -> tuple[int, int, int] | None:
    """The sizes before, along and after the reduced axes, if those are neighbours."""
    shape, axes = shape_of(node.inputs[0]), _axes(node)
    if not axes or axes != list(range(axes[0], axes[-1] + 1)):
        return None
    first, end = axes[0], axes[-1] + 1
    return math.prod(shape[:first]), math.prod(shape[first:end]), math.prod(shape[end:])


def _share(node: ir.Node, count: int) -> float:
    return 1.0 if node.op_type == "ReduceSum" else 1 / count


def over_height(node: ir.Node) -> Proposals:
    """A run of axes is reshaped to be the height, and is kept."""
    if runs := _runs(node):
        maps = reshaped(source_of(node), (1, *runs))
        result = make(node.op_type, [maps, [2]], (1, runs[0], 1, runs[2]), keepdims=1)
        yield reshaped(result, result_shape(node))


def as_product(node: ir.Node) -> Proposals:
    """A sum or a mean is the product with a column, or a row, of equal numbers."""
    if (runs := _runs(node)) is None:
        return
    (before, count, after), source = runs, source_of(node)
    batch = math.gcd(before, shape_of(source)[0])
    outer, column = (batch, before // batch), np.full((count, 1), _share(node, count))
    if after == 1:
        product = make("MatMul", [reshaped(source, (*outer, count)), column], (*outer, 1))
    else:
        matrices = reshaped(source, (*outer, count, after))
        product = make("MatMul", [column.T, matrices], (*outer, 1, after))
    yield reshaped(product, result_shape(node))


def as_convolution(node: ir.Node) -> Proposals:
    """A sum or a mean of a map: over its channels, or within each of them."""
    shape, axes = shape_of(node.inputs[0]), _axes(node)
    if len(shape) != 4 or not axes or 0 in axes:
        return
    kernel = [shape[axis] if axis in axes else 1 for axis in (1, 2, 3)]
    groups = shape[1] // kernel[0]
    weights = np.full((groups, *kernel), _share(node, math.prod(kernel)))
    yield reshaped(convolved(source_of(node), weights, group=groups), result_shape(node))


def argmax_with_kept_axis(node: ir.Node) -> Proposals:
    """The axis stays where it is, or else goes where chips have their channels."""
    if attribute(node, "keepdims", 1):
        return
    rank = len(shape_of(node.inputs[0]))
    axis, last = attribute(node, "axis", 0) % rank, attribute(node, "select_last_index", 0)
    for place in dict.fromkeys([axis, max(rank - 3, 0), min(1, rank - 1)]):
        order = [each for each in range(rank) if each != axis]
        order.insert(place, axis)
        value = source_of(node) if place == axis else transposed(source_of(node), order)
        kept = (*result_shape(node)[:place], 1, *result_shape(node)[place:])
        indices = make("ArgMax", [value], kept, axis=place, keepdims=1, select_last_index=last)
        result = reshaped(indices, result_shape(node))
        indices.dtype = result.dtype = ir.DataType.INT64
        yield result
