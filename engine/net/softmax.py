"""Softmax in the fixed point of LiteRT's 8-bit reference kernel."""

import numpy as np

from engine.net.finish import shift_half_away, shift_half_up
from engine.net.record import Record

_SUM_BITS = 12  # before the point
_OUTPUT_BITS = 8


def fraction_product(a: np.ndarray | int, b: np.ndarray | int) -> np.ndarray:
    """Of two numbers of which one has 31 bits after the point."""
    return shift_half_up(np.multiply(a, b, dtype=np.int64), 31)


class IntegerSoftmax(Record, frozen=True):
    """Its results count 256ths, up from the lowest code of their type."""

    axis: int
    # int64, 31 bits after the point: e**-x for each number of steps below the largest input.
    exponentials: np.ndarray

    def apply(self, codes: np.ndarray, dtype: str) -> np.ndarray:
        below = codes.max(self.axis, keepdims=True).astype(np.int64) - codes
        terms = self.exponentials[below]
        sums = shift_half_away(terms, _SUM_BITS).sum(self.axis, keepdims=True)
        length = np.frexp(sums)[1].astype(np.int64)
        reciprocal = _reciprocal((sums << 32) >> length)
        shares = shift_half_up(
            fraction_product(reciprocal, terms), length + _SUM_BITS - 1 - _OUTPUT_BITS
        )
        return (np.minimum(shares, 2**_OUTPUT_BITS - 1) + np.iinfo(dtype).min).astype(dtype)


def _reciprocal(values: np.ndarray) -> np.ndarray:
    """Three Newton steps. Values lie in 1 .. 2; they and the results have 31 fraction bits."""
    half = values >> 1
    estimate = round(2**29 * 48 / 17) + fraction_product(half, -round(2**29 * 32 / 17))
    for _ in range(3):
        estimate = estimate + 4 * fraction_product(
            estimate, 2**29 - fraction_product(half, estimate)
        )
    return np.minimum(2 * estimate, 2**31 - 1)
