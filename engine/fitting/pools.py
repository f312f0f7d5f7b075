"""Pools that are too large for a chip."""

import itertools
import math

import numpy as np
import onnx_ir as ir

from engine.fitting.sketching import (
    Proposals,
    affine,
    convolved,
    make,
    pooled,
    reshaped,
    result_shape,
    source_of,
)
from engine.graph.values import attribute, shape_of
from engine.graph.windows import Geometry, geometry_of
from engine.targets.kinds import kind_of

_PIECES = range(8, 1, -1)


def as_overlapping_chain(node: ir.Node) -> Proposals:
    """The largest of the largest: each small window adds its reach, and the last one strides."""
    if (window := _window(node)) is None:
        return
    for piece in (7, 5, 3, 2):
        value, kernel, pads = source_of(node), np.array(window.kernel), _pads(window)
        while kernel.max() > piece:
            step = np.minimum(piece, np.maximum(kernel - piece + 1, 1) | (piece % 2))
            own = np.minimum(pads, np.tile(step // 2, 2))
            value = pooled("MaxPool", value, step, pads=own)
            kernel, pads = kernel - step + 1, pads - own
        if value is not source_of(node) and (pads < np.tile(kernel, 2)).all():
            yield pooled("MaxPool", value, kernel, window.stride, pads)


def as_tiled_chain(node: ir.Node) -> Proposals:
    """A pool of tiles, and then a pool of those, where the windows are made of whole tiles."""
    if (window := _window(node)) is None or not _divides_by_window(node, window):
        return
    operator = "MaxPool" if "Max" in node.op_type else "AveragePool"
    kernel, pads = np.array(window.kernel), _pads(window)
    stride = np.where(np.equal(window.output_size, 1), kernel, window.stride)
    common = np.gcd.reduce(np.array([kernel, stride, pads[:2], pads[2:], window.input_size]))
    for piece in _PIECES:
        tile = np.array([max(f for f in range(1, piece + 1) if n % f == 0) for n in common])
        if tile.max() == piece and (tile < kernel).any():
            tiles = pooled(operator, source_of(node), tile, tile)
            if node.op_type in ("MaxPool", "AveragePool"):
                yield pooled(
                    operator, tiles, kernel // tile, stride // tile, pads // np.tile(tile, 2)
                )
            else:
                yield _whole(operator, tiles, node)


def as_padded_chain(node: ir.Node) -> Proposals:
    """A global mean of a size that no tile divides: zeros are counted, and then made up for."""
    if not _is_global_mean(node):
        return
    size = shape_of(node.inputs[0])[2:]
    ways = [np.array(both).T for both in itertools.product(*map(_padded_tiles, size))]

    def merit(way: np.ndarray) -> tuple[bool, int, int]:
        """One more pool should end it. A mean keeps its input's step, so zeros cost precision."""
        tile, pads = way
        padded = size + 2 * pads
        return (padded // tile).max() > _PIECES[0], padded.prod(), -tile.prod()

    for tile, pads in sorted(ways, key=merit):
        if pads.any() and (tile < size).any():
            tiles = pooled("AveragePool", source_of(node), tile, tile, np.tile(pads, 2))
            mean = make("GlobalAveragePool", [tiles], (*shape_of(tiles)[:2], 1, 1))
            gain = (size + 2 * pads).prod() / math.prod(size)
            yield reshaped(affine(mean, gain), result_shape(node))


def _padded_tiles(size: int) -> list[tuple[int, int]]:
    """Each tile with its padding: the same on both sides, which is all that some formats state."""
    pads = {
        tile: next((pad for pad in range(tile) if (size + 2 * pad) % tile == 0), None)
        for tile in (*_PIECES, *[1] * (size == 1))
    }
    return [(tile, pad) for tile, pad in pads.items() if pad is not None]


def as_convolution(node: ir.Node) -> Proposals:
    window = _window(node)
    if window is not None and _divides_by_window(node, window):
        depth = shape_of(node.inputs[0])[1]
        weights = np.full((depth, 1, *window.kernel), 1 / math.prod(window.kernel))
        mean = convolved(source_of(node), weights, None, window.stride, _pads(window), group=depth)
        yield reshaped(mean, result_shape(node))


def _window(node: ir.Node) -> Geometry | None:
    shape = shape_of(node.inputs[0])
    if len(shape) != 4:
        return None
    if node.op_type == "ReduceMean":
        size = shape[2], shape[3]
        whole = Geometry(size, (1, 1), (1, 1), (0, 0), (0, 0), size, (1, 1))
        return whole if _is_global_mean(node) else None
    window = geometry_of(node)
    return window if window.dilation == (1, 1) else None


def _pads(window: Geometry) -> np.ndarray:
    """Those that give the same windows with no rounding up of the output's size."""
    declared = np.minimum(window.pads_after, np.add(window.pads_used_after, window.stride) - 1)
    return np.array([*window.pads_before, *np.maximum(window.pads_used_after, declared)])


def _divides_by_window(node: ir.Node, window: Geometry) -> bool:
    """Whether padding needs no care: true of maxima, and of means that count all of it."""
    if "Max" in node.op_type:
        return True
    if attribute(node, "count_include_pad", 0):
        return bool(np.less_equal(window.pads_used_after, window.pads_after).all())
    return max(*window.pads_before, *window.pads_used_after) <= 0


def _is_global_mean(node: ir.Node) -> bool:
    return len(shape_of(node.inputs[0])) == 4 and kind_of(node) == "global_average_pool"


def _whole(operator: str, value: ir.Value, node: ir.Node) -> ir.Value:
    result = make(f"Global{operator}", [value], (*shape_of(value)[:2], 1, 1))
    return reshaped(result, result_shape(node))
