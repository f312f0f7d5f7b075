"""From real factors and biases to the integers in NVDLA's registers, as NVIDIA's compiler goes.

It works in float32, and the order of its operations decides the last bit, so both are kept.
"""

import math

import numpy as np

from engine.net.nvdla.sdp import Operand
from engine.net.nvdla.windows import RECIPROCAL_BITS

LARGEST_OPERAND = 2**15 - 1
LARGEST_BIAS = LARGEST_OPERAND << 16
LARGEST_POOL = 8
FAINTEST_WEIGHT = 1e-4  # Tengine's back end zeroes a convolution's weights below this
_LARGEST_SHIFT = 62
_SMALLEST_SCALE = 1e-30


def nearest(values: np.ndarray) -> np.ndarray:
    return np.floor(values + np.float32(0.5)).astype(np.int64)


def multipliers(factors: np.ndarray, most: int = _LARGEST_SHIFT) -> tuple[np.ndarray, int]:
    """int16 m and one shift n with factor = m / 2**n. The largest m has 15 bits."""
    exponent = math.frexp(float(np.abs(factors).max()))[1]
    shift = max(min(15 - exponent, most, _LARGEST_SHIFT), 0)
    steps = np.floor(np.ldexp(np.array(factors, np.float64, ndmin=1), shift))
    return np.clip(steps, -LARGEST_OPERAND - 1, LARGEST_OPERAND).astype(np.int16), shift


def shifted_operand(values: np.ndarray) -> Operand:
    """Integers as an ALU takes them: 16 bits each, under one left shift."""
    values = np.clip(values, -LARGEST_BIAS, LARGEST_BIAS)
    shift = max((int(np.abs(values).max()) - 1).bit_length() - 15, 0)
    # NVIDIA's compiler stops here, and so wraps a largest value that is a power of two.
    shift += int(values.max() >> shift > LARGEST_OPERAND)
    return Operand((values >> shift).astype(np.int16), shift)


def weight_scales(
    weights: np.ndarray, bias: np.ndarray, source: np.float32, result: np.float32, per_filter: bool
) -> np.ndarray:
    """One for the layer, or one for each filter.

    NVIDIA's compiler divides by zero for an empty filter, and wraps a bias past 32 bits. Only in
    such a layer do scales rise here: the layer's until every bias fits, and a filter's towards
    the layer's until its bias needs no shift.
    """
    own = np.abs(weights).reshape(len(weights), -1).max(axis=1) / np.float32(127)
    needed = np.abs(bias.astype(np.float64)) / float(source) / LARGEST_BIAS
    common = own.max() if own.max() > _SMALLEST_SCALE else result / source
    if common < needed.max():
        common = np.float32(2 * needed.max())  # leaves half of the 32 bits to the products
    if not per_filter:
        return np.array([common], np.float32)
    is_empty = own <= _SMALLEST_SCALE
    if (is_empty | (own < needed)).any():
        own = np.where(is_empty, common, np.maximum(own, np.minimum(needed * 2**16, common)))
    return own.astype(np.float32)


def with_firm_filters(weights: np.ndarray, bias_steps: np.ndarray) -> np.ndarray:
    """The weights, with the largest of each faint filter raised to a floor.

    A toolchain takes a filter's scale from its largest weight, so nothing else can raise that
    scale. At the floor, the filter's bias costs the others two output steps at most.
    """
    rows = weights.reshape(len(weights), -1).copy()
    largest = np.arange(len(rows)), np.abs(rows).argmax(axis=1)
    sizes = np.abs(rows[largest])
    floors = np.maximum(sizes.max() * np.abs(bias_steps) / LARGEST_OPERAND, 2 * FAINTEST_WEIGHT)
    floors = np.minimum(floors, sizes.max() / 127)  # one step of a scale for the whole layer
    rows[largest] = np.copysign(np.maximum(sizes, floors), rows[largest])
    return rows.reshape(weights.shape)


def pooling_passes(size: int) -> list[tuple[int, int]]:
    """The kernels and reciprocals with which PDP averages a whole axis, in as few passes as fit.

    A size without a factor up to 8 is padded with zeros. The last reciprocal makes up for them.
    """
    kernels, left = [], size
    while left > LARGEST_POOL:
        kernels.append(next((k for k in range(LARGEST_POOL, 1, -1) if not left % k), LARGEST_POOL))
        left = -(-left // kernels[-1])
    one = 2**RECIPROCAL_BITS
    return [*((k, one // k) for k in kernels), (left, one * math.prod(kernels) // size)]
