"""Weights, in the order in which tiles read them."""

from typing import NamedTuple

import numpy as np

from engine.simulate.kernels.native.arguments import INSTRUCTIONS, REGISTER, TILE_CHANNELS
from engine.simulate.kernels.native.depthwise import SPREAD
from engine.simulate.kernels.native.tiles import INTERLEAVED

# A step adds two products of a 16-bit operand and a weight byte, so at most 2**23.
STEPS_IN_32_BITS = 255


class Steps(NamedTuple):
    weights: np.ndarray  # (groups, outputs, steps, the terms in 32 bits)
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


def matrix_steps(weights: np.ndarray, groups: int, offsets: np.ndarray, itemsize: int) -> Steps:
    """Cells that are neighbours in memory form one run, so few channels waste few lanes."""
    outputs, inputs = len(weights) // groups, weights.shape[1]
    is_adjacent = (np.diff(offsets, axis=1) == inputs * itemsize).all()
    starts = offsets[:, 0] if is_adjacent else offsets.ravel()
    terms = 4 // itemsize
    by_run = _grown(
        weights.transpose(0, 2, 3, 1).reshape(groups, outputs, len(starts), -1), 3, terms
    )
    offsets = np.add.outer(starts, 4 * np.arange(by_run.shape[3] // terms))
    return Steps(by_run.reshape(groups, outputs, -1, terms), offsets)


def depthwise_steps(weights: np.ndarray, offsets: np.ndarray, itemsize: int) -> Steps:
    terms = 4 // itemsize
    cells = _grown(_grown(weights.reshape(len(weights), -1), 0, TILE_CHANNELS), 1, terms)
    if terms == 2:
        cells = cells.reshape(-1, TILE_CHANNELS, cells.shape[1])[:, INTERLEAVED]
    steps = cells.reshape(1, -1, cells.shape[-1] // terms, terms)
    return Steps(steps, _grown(offsets.ravel(), 0, terms))


def column_steps(weights: np.ndarray, offsets: np.ndarray) -> Steps:
    """For `depthwise.by_columns`: a step is up to four rows of one column."""
    columns = _grown(weights[:, 0].swapaxes(1, 2), 2, 4)
    return Steps(columns.reshape(1, len(weights), -1, 4), np.append(offsets, SPREAD))


def block_widths(outputs: int, widest: int) -> list[int]:
    """Tiles that cover the channels, none wider than needed or, if possible, than `widest`."""
    widths = sorted((REGISTER * count for count in INSTRUCTIONS.tiles), reverse=True)
    left, blocks = outputs + -outputs % widths[-1], []
    for width in widths:
        if width <= max(widest, widths[-1]):
            blocks += [width] * (left // width)
            left %= width
    return blocks


def pack(steps: np.ndarray, widths: list[int], packed: np.ndarray) -> None:
    """Fill flat memory: block by block, then by group, by step, and by channel."""
    groups, _, count, _ = steps.shape
    words, first = packed.view(np.uint32), 0
    for width in widths:
        block = np.ascontiguousarray(steps[:, first : first + width], packed.dtype).view(np.uint32)
        place = words[first * groups * count :][: width * groups * count]
        place.reshape(groups, count, width)[..., : block.shape[1]] = block[..., 0].swapaxes(1, 2)
        first += width


def split_for_64_bits(weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Steps as one or two planes of bytes, and the pieces whose sums fit 32 bits."""
    low = weights.astype(np.int8)
    high = ((weights.astype(np.int32) - low) >> 8).astype(np.int16)
    planes: list[np.ndarray] = [low, high] if high.any() else [low]
    steps = weights.shape[2]
    pieces = [
        (first, min(first + STEPS_IN_32_BITS, steps), 8 * plane)
        for plane in range(len(planes))
        for first in range(0, steps, STEPS_IN_32_BITS)
    ]
    return np.concatenate(planes, axis=2), np.array(pieces)
