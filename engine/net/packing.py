"""Weights in the order that the array reads them, and back.

From the outermost loop in: group of output lanes, block of input lanes, kernel row, kernel column,
output, input. The last group and the last block are short, not padded. This is NVDLA's order.
"""

import math
from collections.abc import Iterator

import numpy as np

from engine.graph.values import Shape
from engine.net.coding import PerChannel
from engine.net.hardware import Hardware
from engine.net.layers import Constant


def _full_and_rest(size: int, lanes: int) -> list[tuple[slice, int, int]]:
    """Each as its cut, its number of pieces and their size."""
    full = size // lanes * lanes
    parts = [(slice(0, full), size // lanes, lanes), (slice(full, size), 1, size - full)]
    return [part for part in parts if part[1] * part[2]]


def _pairs(
    weights: np.ndarray, packed: np.ndarray, hardware: Hardware
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Views of the same weights in both arrays."""
    outputs, inputs = weights.shape[:2]
    cells = math.prod(weights.shape[2:])
    weights, packed = weights.reshape(outputs, inputs, cells), packed.reshape(outputs, -1)
    for rows, groups, group_size in _full_and_rest(outputs, hardware.output_lanes):
        by_group = packed[rows].reshape(groups, -1)
        for columns, blocks, block_size in _full_and_rest(inputs, hardware.input_lanes):
            plain = weights[rows, columns].reshape(groups, group_size, blocks, block_size, cells)
            per_input = group_size * cells
            stored = by_group[:, columns.start * per_input : columns.stop * per_input]
            ordered = plain.transpose(0, 2, 4, 1, 3)
            yield ordered, stored.reshape(ordered.shape, copy=False)


def pack(weights: np.ndarray, hardware: Hardware) -> np.ndarray:
    packed = np.empty(weights.size, weights.dtype)
    for plain, stored in _pairs(weights, packed, hardware):
        stored[...] = plain
    return packed


def unpack(packed: np.ndarray, shape: Shape, hardware: Hardware) -> np.ndarray:
    weights = np.empty(shape, packed.dtype)
    for plain, stored in _pairs(weights, packed, hardware):
        plain[...] = stored
    return weights


def zero_code(weights: Constant) -> int:
    coding = weights.coding
    return 0 if isinstance(coding, PerChannel) else int(coding.encode(np.zeros(1, np.float32))[0])


def compress(packed: np.ndarray, zero: int) -> np.ndarray:
    """Bytes: a bit for each weight, then the weights that are not zero."""
    kept = packed != zero
    return np.concatenate([np.packbits(kept), packed[kept].view(np.uint8)])


def expand(compressed: np.ndarray, destination: np.ndarray, zero: int) -> None:
    mask_bytes = -(-destination.size // 8)
    kept = np.unpackbits(compressed[:mask_bytes], count=destination.size).view(bool)
    destination[...] = zero
    destination[kept] = compressed[mask_bytes:].copy().view(destination.dtype)
