"""Moves and normalizations that a chip has only along some axes, or in some forms."""

import math

import numpy as np
import onnx_ir as ir

from engine.fitting.selections import block_shuffle, slices_of
from engine.fitting.sketching import (
    Proposals,
    affine,
    is_on_maps,
    joined,
    make,
    pointwise,
    pooled,
    reshaped,
    result_shape,
    sliced,
    source_of,
    transposed,
)
from engine.graph.values import attribute, constant_input, shape_of

_MOST_COPIES = 16


def transpose_as_reshape(node: ir.Node) -> Proposals:
    """Where only axes of size 1 move."""
    moving = _moving_axes(node)
    if moving == sorted(moving):
        yield make("Reshape", [source_of(node), result_shape(node)], result_shape(node))


def transpose_as_rotation(node: ir.Node) -> Proposals:
    """Two runs of axes that change places are the channels going last, between reshapes."""
    shape, moving = shape_of(node.inputs[0]), _moving_axes(node)
    batch = shape[0] if moving[:1] == [0] else 1
    rest = moving[batch > 1 :]
    start = rest.index(min(rest)) if rest else 0
    if start and rest[start:] + rest[:start] == sorted(rest):
        last, first = (math.prod(shape[a] for a in run) for run in (rest[:start], rest[start:]))
        turned = transposed(reshaped(source_of(node), (batch, first, last, 1)), (0, 2, 3, 1))
        yield reshaped(turned, result_shape(node))


def _moving_axes(node: ir.Node) -> list[int]:
    shape = shape_of(node.inputs[0])
    return [a for a in attribute(node, "perm", range(len(shape))[::-1]) if shape[a] > 1]


def blocks_as_transpose(node: ir.Node) -> Proposals:
    inner, order = block_shuffle(node)
    yield reshaped(transposed(reshaped(source_of(node), inner), order), result_shape(node))


def slice_as_pool(node: ir.Node) -> Proposals:
    """Every nth row or column is a max pool of one cell."""
    if not is_on_maps(node):
        return
    value = source_of(node)
    runs = [range(size)[cut] for size, cut in zip(shape_of(value), slices_of(node), strict=True)]
    steps = [run.step for run in runs]
    if steps[:2] == [1, 1] and min(steps) > 0 and max(steps) > 1:
        for axis, run in enumerate(runs):
            value = sliced(value, axis, run.start, run.stop)
        yield pooled("MaxPool", value, (1, 1), steps[2:])


def gather_as_slice(node: ir.Node) -> Proposals:
    """Where the indices are consecutive."""
    shape, indices = shape_of(node.inputs[0]), np.ravel(np.asarray(constant_input(node, 1)))
    axis = attribute(node, "axis", 0) % len(shape)
    indices = indices % shape[axis]
    if (np.diff(indices) == 1).all():
        part = sliced(source_of(node), axis, int(indices[0]), int(indices[-1]) + 1)
        yield reshaped(part, result_shape(node))


def expand_as_concat(node: ir.Node) -> Proposals:
    shape, before = result_shape(node), shape_of(node.inputs[0])
    value = reshaped(source_of(node), (1,) * (len(shape) - len(before)) + before)
    copies = np.floor_divide(shape, shape_of(value))
    if copies.max(initial=1) <= _MOST_COPIES:
        for axis in np.flatnonzero(copies > 1):
            value = joined([value] * copies[axis], int(axis))
        yield value


def softmax_on_last_axis(node: ir.Node) -> Proposals:
    rank = len(result_shape(node))
    axis = attribute(node, "axis", -1) % rank
    if axis != rank - 1:
        order = [*range(axis), *range(axis + 1, rank), axis]
        result = pointwise("Softmax", transposed(source_of(node), order), axis=rank - 1)
        yield transposed(result, np.argsort(order).tolist())


def norm_over_width(node: ir.Node) -> Proposals:
    """A layer norm of several axes, or an instance norm, as a layer norm of the last axis."""
    shape = result_shape(node)
    gain, offset = constant_input(node, 1), constant_input(node, 2)
    is_instance = node.op_type == "InstanceNormalization"
    axis = 2 if is_instance else attribute(node, "axis", -1) % len(shape)
    if gain is None or max(gain.ndim, np.ndim(0 if offset is None else offset)) > len(shape) - axis:
        return
    width = math.prod(shape[axis:])
    given = [1.0, 0.0] if is_instance else [gain, 0.0 if offset is None else offset]
    constants = [np.broadcast_to(each, shape[axis:]).ravel() for each in given]
    rows = reshaped(source_of(node), (*shape[:axis], width))
    epsilon = attribute(node, "epsilon", 1e-5)
    result = reshaped(pointwise("LayerNormalization", rows, *constants, epsilon=epsilon), shape)
    yield affine(result, gain, np.asarray(offset)) if is_instance else result
