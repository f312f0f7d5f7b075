"""TIDL's rules for symmetric scales and shifts.

A scale here is TI's: codes per unit, the inverse of `Linear.scale`. A `top` is the number of codes
on the positive side: 256 for uint8 and 128 for int8. A value at the top itself saturates.
"""

import math

import numpy as np

# Keeps a quotient that is a whole number or a power of two but for rounding from passing it.
_SLACK = 1 - 1e-9


def top_of(bits: int, signed: bool) -> int:
    return 1 << (bits - signed)


def power_of_two_below(value: float) -> float:
    return value if math.isinf(value) else 2.0 ** math.floor(math.log2(value / _SLACK))


def full_scale(magnitude: float, top: int) -> float:
    """The scale that takes this magnitude to the top. Any scale holds zeros."""
    return top / magnitude if magnitude else math.inf


def entry_scale(magnitude: float, top: int) -> float:
    """Of float values that enter the NPU."""
    return power_of_two_below(full_scale(magnitude, top))


def weight_scale(wanted: float, input_scale: float, bias_scale: float, input_top: int) -> float:
    """The bias is one more weight, whose input must be a code too. That can lower the scale."""
    return min(wanted, input_top * bias_scale / input_scale)


def bias_in_sums(bias: np.ndarray, bias_scale: float, sum_scale: float, top: int) -> np.ndarray:
    """Signed codes below `top`, times one whole number."""
    multiplier = max(math.ceil(sum_scale / bias_scale * _SLACK), 1)
    codes = np.floor(bias.astype(np.float64) * (sum_scale / multiplier) + 0.5)
    return np.clip(codes, -top, top - 1).astype(np.int64) * multiplier


def fitting_scale(scale: float, magnitude: float, top: int) -> float:
    """The largest scale that is a shift away from this one, and holds the magnitude."""
    return scale * power_of_two_below(full_scale(magnitude, top) / scale)


def round_bits(sum_scale: float, magnitude: float, top: int) -> int:
    """The smallest right shift after which the magnitude fits."""
    return max(round(math.log2(sum_scale / fitting_scale(sum_scale, magnitude, top))), 0)


def shifted_scale(input_scale: float, weights_scale: float, shift: int) -> float:
    """Of a convolution's output."""
    return input_scale * weights_scale / (1 << shift)


def joined_scale(scales: list[float], magnitude: float, top: int, widening: int = 0) -> float:
    """Of an Add or a Concat: at most twice its smallest input scale, and the bits it gains."""
    smallest = min(scales)
    return min(fitting_scale(smallest, magnitude, top), smallest * (2 << widening))
