"""The 16-bit sigmoid and tanh of a recurrent layer's gates, as LiteRT's integer LSTM has them.

Both come from exp(-|x|), by a polynomial and a product of constants, and then from a division by
Newton's method. Every step rounds to 16 bits, so the tables are a few codes off the true curves.
A number with n integer bits has 15 - n fraction bits. Results have none.
"""

import math
from functools import cache

import numpy as np

from engine.net.finish import shift_half_away, shift_half_up

LOWEST, HIGHEST = -(2**15), 2**15 - 1
GATE_INTEGER_BITS = 3
GATE_SCALE = 2.0 ** (GATE_INTEGER_BITS - 15)
MOST_INTEGER_BITS = 12

_EVERY_CODE = np.arange(LOWEST, HIGHEST + 1)
_NEWTON_STEPS = 3


def saturated(codes: np.ndarray) -> np.ndarray:
    return np.minimum(np.maximum(codes, LOWEST), HIGHEST)


@cache
def sigmoid_table() -> np.ndarray:
    """For each code of a gate, from the lowest up."""
    decay = _exp(-np.abs(_EVERY_CODE), GATE_INTEGER_BITS)
    upper = saturated(_two_over_one_plus(decay) << 1)
    return np.select([_EVERY_CODE > 0, _EVERY_CODE < 0], [upper, HIGHEST - upper], 2**14)


@cache
def tanh_table(integer_bits: int) -> np.ndarray:
    decay = _exp(-np.abs(_EVERY_CODE), integer_bits + 1)
    size = saturated((_two_over_one_plus(decay) - _code(1, 2)) << 2)
    return np.sign(_EVERY_CODE) * size


def _code(value: float, integer_bits: int = 0) -> int:
    return round(value * 2 ** (15 - integer_bits))


def _times(first: np.ndarray, second: np.ndarray | int) -> np.ndarray:
    """The product has the integer bits of both."""
    return shift_half_up(first * second, 15)


def _exp(codes: np.ndarray, integer_bits: int) -> np.ndarray:
    """Of numbers up to zero: a part of the last quarter, then each bit of the whole quarters."""
    fraction_bits = 15 - integer_bits
    quarter = 1 << (fraction_bits - 2)
    part = (codes & (quarter - 1)) - quarter
    result, whole = _exp_near_zero(part << integer_bits), part - codes
    for power in range(-2, min(integer_bits, 5)):
        has_bit = whole & (1 << (fraction_bits + power)) != 0
        result = np.where(has_bit, _times(result, _code(math.exp(-(2.0**power)))), result)
    result = np.where(codes < _code(-32, integer_bits), 0, result)
    return np.where(codes == 0, HIGHEST, result)


def _exp_near_zero(codes: np.ndarray) -> np.ndarray:
    """Taylor's series to the fourth power, around -1/8."""
    x = codes + _code(1 / 8)
    square = _times(x, x)
    upper_terms = shift_half_away(_times(square, square), 2) + _times(square, x)
    curvature = shift_half_away(_times(upper_terms, _code(1 / 3)) + square, 1)
    centre = _code(math.exp(-1 / 8))
    return saturated(centre + _times(x + curvature, centre))


def _two_over_one_plus(codes: np.ndarray) -> np.ndarray:
    """With two integer bits."""
    half = shift_half_away(codes + HIGHEST, 1)
    estimate = _code(48 / 17, 2) + _times(half, _code(-32 / 17, 2))
    for _ in range(_NEWTON_STEPS):
        error = _code(1, 2) - _times(half, estimate)
        estimate = estimate + saturated(_times(estimate, error) << 2)
    return estimate
