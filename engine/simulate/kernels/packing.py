"""Weights, in the order in which tiles read them."""

from typing import NamedTuple

import numpy as np

from engine.simulate.kernels.native.arguments import TILE_CHANNELS
from engine.simulate.kernels.native.tiles import INTERLEAVED
from engine.simulate.kernels.sliding import channel_blocks

# A step adds two products of a 16-bit operand and a weight byte, so at most 2**23.
STEPS_IN_32_BITS = 255


class Packed(NamedTuple):
    weights: np.ndarray  # (blocks, steps, TILE_CHANNELS, the terms in 32 bits)
    blocks: np.ndarray
    offsets: np.ndarray


def _grown(array: np.ndarray, axis: int, multiple: int) -> np.ndarray:
    """With zeros appended along an axis, up to a multiple."""
    widths = [(0, 0)] * array.ndim
    widths[axis] = (0, -array.shape[axis] % multiple)
    return np.pad(array, widths) if widths[axis][1] else array


def merge_groups(weights: np.ndarray, groups: int) -> tuple[np.ndarray, int]:
    """Join groups that are narrower than a tile, with zero weights between them."""
    outputs, inputs = len(weights) // groups, weights.shape[1]
    joined = max(n for n in range(1, max(TILE_CHANNELS // outputs, 1) + 1) if groups % n == 0)
    if joined == 1:
        return weights, groups
    merged = np.zeros((len(weights), joined, *weights.shape[1:]), weights.dtype)
    channels = np.arange(len(weights))
    merged[channels, channels // outputs % joined] = weights
    return merged.reshape(len(weights), joined * inputs, *weights.shape[2:]), groups // joined


def pack_matrix(weights: np.ndarray, groups: int, offsets: np.ndarray, itemsize: int) -> Packed:
    """Cells that are neighbours in memory form one run, so few channels waste few lanes."""
    outputs, inputs = len(weights) // groups, weights.shape[1]
    is_adjacent = (np.diff(offsets, axis=1) == inputs * itemsize).all()
    starts = offsets[:, 0] if is_adjacent else offsets.ravel()
    terms = 4 // itemsize
    by_run = weights.transpose(0, 2, 3, 1).reshape(groups, outputs, len(starts), -1)
    by_run = _grown(_grown(by_run, 1, TILE_CHANNELS), 3, terms)
    steps = by_run.shape[3] // terms
    packed = by_run.reshape(-1, TILE_CHANNELS, len(starts) * steps, terms).transpose(0, 2, 1, 3)

    group = np.arange(groups)[:, None, None]
    blocks = channel_blocks(outputs) * [1, 1, 0] + group * [outputs, outputs, inputs]
    return Packed(packed, blocks.reshape(-1, 3), np.add.outer(starts, 4 * np.arange(steps)))


def pack_depthwise(weights: np.ndarray, offsets: np.ndarray, itemsize: int) -> Packed:
    terms = 4 // itemsize
    cells = _grown(_grown(weights.reshape(len(weights), -1), 0, TILE_CHANNELS), 1, terms)
    packed = cells.reshape(-1, TILE_CHANNELS, cells.shape[1] // terms, terms).transpose(0, 2, 1, 3)
    if terms == 2:
        packed = packed[:, :, INTERLEAVED]
    return Packed(packed, channel_blocks(len(weights)), _grown(offsets.ravel(), 0, terms))


def split_for_64_bits(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Packed weights as one or two planes of bytes, and the pieces whose sums fit 32 bits."""
    low = weights.astype(np.int8)
    high = ((weights.astype(np.int32) - low) >> 8).astype(np.int16)
    planes: list[np.ndarray] = [low, high] if high.any() else [low]
    steps = weights.shape[1]
    pieces = [
        (first, min(first + STEPS_IN_32_BITS, steps), 8 * plane)
        for plane in range(len(planes))
        for first in range(0, steps, STEPS_IN_32_BITS)
    ]
    return np.concatenate(planes, axis=1), np.array(pieces)
