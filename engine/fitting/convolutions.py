"""Convolutions whose kernel, stride or groups a chip does not take."""

import itertools
import math
from functools import reduce
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.fitting.sketching import (
    MOST_WEIGHTS,
    Proposals,
    bias_of,
    convolved,
    is_on_maps,
    joined,
    make,
    pointwise,
    pooled,
    result_shape,
    sliced,
    source_of,
    weights_of,
)
from engine.graph.values import attribute, constant_input, shape_of
from engine.graph.windows import Geometry, geometry_of

_MOST_TILES = 16


def _like(node: ir.Node, weights: np.ndarray, value: ir.Value | None = None, **changes: Any) -> Any:
    """The same convolution, apart from these changes."""
    window = geometry_of(node)
    settings = {
        "bias": bias_of(node),
        "stride": window.stride,
        "pads": _pads(window),
        "dilation": window.dilation,
        "group": attribute(node, "group", 1),
    }
    return convolved(value or source_of(node), weights, **settings | changes)


def _pads(window: Geometry) -> np.ndarray:
    return np.array([*window.pads_before, *window.pads_after])


def with_wider_kernel(node: ir.Node) -> Proposals:
    """Zeros around the kernel make it odd, or square."""
    if not is_on_maps(node):
        return
    window = geometry_of(node)
    kernel, side = np.array(window.kernel), max(window.kernel) | 1
    for size in dict.fromkeys([tuple(kernel | 1), (side, side), (side + 2, side + 2)]):
        spare = size - kernel
        if spare.any():
            # The odd cell goes where it evens out the padding.
            before = (spare + np.less(window.pads_before, window.pads_after)) // 2
            added = np.concatenate([before, spare - before])
            weights = np.pad(weights_of(node), np.array([(0, 0), (0, 0), added[::2], added[1::2]]))
            yield _like(node, weights, pads=_pads(window) + added * np.tile(window.dilation, 2))


def with_trimmed_kernel(node: ir.Node) -> Proposals:
    """Without the cells that never see anything but padding."""
    if not is_on_maps(node):
        return
    window = geometry_of(node)
    travel = np.tile(np.subtract(window.output_size, 1) * window.stride, 2)
    dilation = np.tile(window.dilation, 2)
    reached = np.array([*window.pads_before, *window.pads_used_after])
    idle = np.maximum(reached - travel, 0) // dilation
    (top, left), (bottom, right) = idle[:2], window.kernel - idle[2:]
    if idle.any() and top < bottom and left < right:
        weights = weights_of(node)[:, :, top:bottom, left:right]
        yield _like(node, weights, pads=_pads(window) - idle * dilation)


def as_sum_of_kernels(node: ir.Node) -> Proposals:
    if not is_on_maps(node):
        return
    kernel = geometry_of(node).kernel
    for side in (31, 15, 7, 5, 3):
        corners = list(itertools.product(*(range(0, size, side) for size in kernel)))
        if 1 < len(corners) <= _MOST_TILES:
            parts = [_tile(node, np.array(corner), side) for corner in corners]
            if None not in parts:
                yield reduce(lambda total, part: pointwise("Add", total, part), parts)


def _tile(node: ir.Node, corner: np.ndarray, side: int) -> Any:
    """The share of one tile of the kernel. A last tile is moved inwards, to keep the one size."""
    window = geometry_of(node)
    size = np.minimum(side, window.kernel)
    (top, left), (height, width) = (start := np.minimum(corner, window.kernel - size)), size
    weights = weights_of(node)[:, :, top : top + height, left : left + width].copy()
    weights[:, :, : corner[0] - top] = weights[:, :, :, : corner[1] - left] = 0
    unused = np.concatenate([start, window.kernel - size - start]) * np.tile(window.dilation, 2)
    pads, value = _pads(window) - unused, source_of(node)
    for axis, length in enumerate(window.input_size):
        first, end = int(max(-pads[axis], 0)), int(length + min(pads[axis + 2], 0))
        if first >= end:
            return None
        value = sliced(value, axis + 2, first, end)
    bias = None if corner.any() else bias_of(node)
    return _like(node, weights, value, bias=bias, pads=np.maximum(pads, 0))


def over_blocks(node: ir.Node) -> Proposals:
    """A patch embedding: blocks of pixels become channels, and the kernel and stride shrink."""
    window = geometry_of(node)
    if not is_on_maps(node) or attribute(node, "group", 1) > 1 or window.dilation != (1, 1):
        return
    common = math.gcd(*window.kernel, *window.stride, *window.input_size, *_pads(window))
    batch, depth, height, width = shape_of(node.inputs[0])
    for block in (size for size in (2, 3, 4, 8) if common % size == 0):
        shape = (batch, depth * block**2, height // block, width // block)
        blocks = make("SpaceToDepth", [source_of(node)], shape, blocksize=block)
        rows, columns = np.floor_divide(window.kernel, block)
        cells = weights_of(node).reshape(-1, depth, rows, block, columns, block)
        weights = cells.transpose(0, 3, 5, 1, 2, 4).reshape(-1, shape[1], rows, columns)
        stride = np.floor_divide(window.stride, block)
        yield _like(node, weights, blocks, stride=stride, pads=_pads(window) // block)


def with_subsampling(node: ir.Node) -> Proposals:
    """A smaller stride, and then a max pool of one cell, which drops what was not asked for."""
    stride = np.array(geometry_of(node).stride)
    for own in (8, 4, 2, 1) if is_on_maps(node) else ():
        if not (stride % own).any() and (stride > own).any():
            dense = _like(node, weights_of(node), stride=(own, own))
            yield pooled("MaxPool", dense, (1, 1), stride // own)


def can_expand(node: ir.Node) -> bool:
    return 1 < attribute(node, "group", 1) <= MOST_WEIGHTS / weights_of(node).size


def without_groups(node: ir.Node) -> Proposals:
    """Zeros between the groups."""
    groups, weights = attribute(node, "group", 1), weights_of(node)
    if not can_expand(node):
        return
    blocks = weights.reshape(groups, -1, *weights.shape[1:])
    full = np.zeros((groups, blocks.shape[1], groups, *weights.shape[1:]), np.float32)
    full[np.arange(groups), :, np.arange(groups)] = blocks
    operands = [node.inputs[0], full.reshape(len(weights), -1, *weights.shape[2:]), bias_of(node)]
    yield _restated(node, operands, result_shape(node), group=1)


def by_groups(node: ir.Node) -> Proposals:
    """Slices of the channels, each with fewer groups."""
    groups, source = attribute(node, "group", 1), source_of(node)
    batch, depth, *size = result_shape(node)
    bias = constant_input(node, 2)
    for count in (count for count in range(2, 9) if groups % count == 0):
        share, parts = shape_of(source)[1] // count, []
        for index, weights in enumerate(np.split(weights_of(node), count)):
            part = sliced(source, 1, index * share, (index + 1) * share)
            operands = [part, weights, None if bias is None else np.split(bias, count)[index]]
            shape = (batch, depth // count, *size)
            parts.append(_restated(node, operands, shape, group=groups // count))
        yield joined(parts, 1)


def _restated(node: ir.Node, operands: list[Any], shape: Any, **changes: Any) -> ir.Value:
    kept = {name: attribute(node, name) for name in node.attributes}
    present = [operand for operand in operands if operand is not None]
    return make(node.op_type, present, shape, **kept | changes)


def deconvolution_as_convolution(node: ir.Node) -> Proposals:
    """With a stride of 1 it is a convolution with the mirrored kernel."""
    window, groups = geometry_of(node), attribute(node, "group", 1)
    before = np.subtract(window.reach, window.pads_before)
    after = np.add(window.output_size, window.reach) - window.input_size - before
    if is_on_maps(node) and window.stride == (1, 1) and min(*before, *after) >= 0:
        weights = weights_of(node)
        grouped = weights.reshape(groups, -1, *weights.shape[1:]).swapaxes(1, 2)
        mirrored = grouped.reshape(-1, *grouped.shape[2:])[:, :, ::-1, ::-1]
        yield _like(node, mirrored, pads=[*before, *after])


def deconvolution_then_crop(node: ir.Node) -> Proposals:
    window = geometry_of(node)
    if is_on_maps(node) and _pads(window).any():
        size = _pads(window).reshape(2, 2).sum(0) + window.output_size
        value = _restated(node, list(node.inputs), (*result_shape(node)[:2], *size), pads=[0] * 4)
        for axis, start in enumerate(window.pads_before):
            value = sliced(value, axis + 2, start, start + window.output_size[axis])
        yield value
