"""Layers that only pick values, as a convolution of ones and zeros: Focus, shuffles, reorgs.

No spelling is looked for. The layers are run on the positions of their input, and the outcome
shows whether a convolution can do the same.
"""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.fitting.sketching import MOST_WEIGHTS, Proposals, convolved, make, result_shape
from engine.graph.padding import padding_of
from engine.graph.values import (
    attribute,
    constant_input,
    is_static_float,
    shape_of,
    variable_inputs,
)

RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity")
MOVES = (*RESHAPES, "Transpose", "Slice", "Split", "Gather", "Pad", "SpaceToDepth", "DepthToSpace")
_ZERO = -1  # the position of a value that padding made
_LONGEST_CHAIN = 8
_LARGEST_MAP = 1 << 25


def as_convolution(node: ir.Node) -> Proposals:
    for root, picks in _traces(node):
        if (value := _gathered(root, picks)) is not None:
            yield value


def as_deconvolution(node: ir.Node) -> Proposals:
    for root, picks in _traces(node):
        if (value := _scattered(root, picks)) is not None:
            yield value


def _traces(node: ir.Node) -> Iterator[tuple[ir.Value, np.ndarray]]:
    """Each map that the node's output is picked from, the nearest first, with the positions."""
    shape = result_shape(node)
    if len(shape) != 4:
        return
    starts = node.inputs if node.op_type == "Concat" else node.outputs
    first, *others = [_ancestors(value) for value in starts if value is not None]
    for root in first:
        is_shared = root is not node.outputs[0] and all(root in chain for chain in others)
        before = shape_of(root)
        is_map = len(before) == 4 and before[0] == shape[0]
        if is_shared and is_map and math.prod(before) <= _LARGEST_MAP:
            yield root, _positions(node.outputs[0], root)


def _ancestors(value: ir.Value) -> list[ir.Value]:
    chain = [value]
    while len(chain) <= _LONGEST_CHAIN and (node := chain[-1].producer()) and _is_move(node):
        chain += variable_inputs(node)
    return chain


def _is_move(node: ir.Node) -> bool:
    if node.domain or node.op_type not in MOVES:
        return False
    sources = variable_inputs(node)
    if sources != [node.inputs[0]] or not all(map(is_static_float, [*sources, *node.outputs])):
        return False
    if node.op_type != "Pad":
        return True
    padding = padding_of(node)
    return padding is not None and (padding.mode, padding.value) == ("constant", 0)


def _positions(value: ir.Value | None, root: ir.Value) -> np.ndarray:
    shape = shape_of(value)
    if value is root:
        return np.arange(math.prod(shape), dtype=np.int32).reshape(shape)
    node = None if value is None else value.producer()
    assert node is not None
    axis = attribute(node, "axis", 0)
    if node.op_type == "Concat":
        return np.concatenate([_positions(part, root) for part in node.inputs], axis)
    array = _positions(node.inputs[0], root)
    block = attribute(node, "blocksize")
    match node.op_type:
        case "Transpose":
            array = array.transpose(attribute(node, "perm"))
        case "Slice":
            array = array[slices_of(node)]
        case "Split":
            ends = np.cumsum([shape_of(part)[axis] for part in node.outputs])
            array = np.split(array, ends[:-1], axis)[node.outputs.index(value)]
        case "Gather":
            array = array.take(np.asarray(constant_input(node, 1)), axis)
        case "Pad":
            padding = padding_of(node)
            assert padding is not None
            widths = list(zip(padding.before, padding.after, strict=True))
            array = np.pad(array, widths, constant_values=_ZERO)
        case "SpaceToDepth" | "DepthToSpace" if block:
            inner, order = block_shuffle(node)
            array = array.reshape(inner).transpose(order)
    return array.reshape(shape)


def slices_of(node: ir.Node) -> tuple[Any, ...]:
    """A Slice node as a NumPy index."""
    starts, ends, axes, steps = (constant_input(node, index) for index in range(1, 5))
    assert starts is not None and ends is not None
    index = [slice(None)] * len(result_shape(node))
    for place, axis in enumerate(range(len(starts)) if axes is None else axes):
        step = 1 if steps is None else int(steps[place])
        index[axis] = slice(int(starts[place]), int(ends[place]), step)
    return tuple(index)


def block_shuffle(node: ir.Node) -> tuple[tuple[int, ...], tuple[int, ...]]:
    """The six axes and their order, by which SpaceToDepth and DepthToSpace are defined."""
    (batch, depth, height, width), block = shape_of(node.inputs[0]), attribute(node, "blocksize")
    if node.op_type == "SpaceToDepth":
        return (batch, depth, height // block, block, width // block, block), (0, 3, 5, 1, 2, 4)
    if attribute(node, "mode", "DCR") == "DCR":
        return (batch, block, block, depth // block**2, height, width), (0, 3, 4, 1, 5, 2)
    return (batch, depth // block**2, block, block, height, width), (0, 1, 4, 2, 5, 3)


def _gathered(root: ir.Value, picks: np.ndarray) -> ir.Value | None:
    """Each output channel must be one input channel, sampled on one grid from its own corner."""
    shape = shape_of(root)
    live = np.flatnonzero(picks[0, :, 0, 0] != _ZERO)
    if not live.size or (np.delete(picks, live, 1) != _ZERO).any():
        return None
    corners, grid = picks[0, live, 0, 0], picks[0, live[0]]
    down = (grid[1, 0] - grid[0, 0]) // shape[3] if grid.shape[0] > 1 else shape[2]
    across = grid[0, 1] - grid[0, 0] if grid.shape[1] > 1 else shape[3]
    stride = np.array([down, across])
    batch, _, row, column = np.ogrid[tuple(map(slice, picks.shape))]
    steps = batch * math.prod(shape[1:]) + row * down * shape[3] + column * across
    if stride.min() < 1 or not np.array_equal(picks[:, live], steps + corners[:, None, None]):
        return None
    if corners.max() >= math.prod(shape[1:]):
        return None
    channel, *offsets = np.unravel_index(corners, shape[1:])
    room = np.array(shape[2:]) - (np.array(picks.shape[2:]) - 1) * stride
    kernel = np.maximum(np.max(offsets, 1) + 1, room - stride + 1)
    full = (picks.shape[1], shape[1], *kernel)
    if (kernel > np.minimum(room, stride)).any() or math.prod(full) > MOST_WEIGHTS:
        return None
    weights = np.zeros(full, np.float32)
    weights[live, channel, *offsets] = 1
    return convolved(root, weights, stride=stride)


def _scattered(root: ir.Value, picks: np.ndarray) -> ir.Value | None:
    """Each cell of the output's blocks must be one input channel."""
    batch, depth, height, width = shape_of(root)
    (down, spare_rows), (across, spare_columns) = map(divmod, picks.shape[2:], (height, width))
    full = (depth, picks.shape[1], down, across)
    if spare_rows or spare_columns or down * across == 1 or math.prod(full) > MOST_WEIGHTS:
        return None
    blocks = picks.reshape(batch, -1, height, down, width, across).transpose(0, 1, 3, 5, 2, 4)
    channel = blocks[0, ..., 0, 0] // (height * width) % depth
    if not np.array_equal(blocks, _positions(root, root)[:, channel]):
        return None
    weights = np.zeros(full, np.float32)
    weights[channel, *np.indices(channel.shape)] = 1
    block = [down, across]
    return make("ConvTranspose", [root, weights], picks.shape, kernel_shape=block, strides=block)
