"""How well a tensor's values fit the range of its coding."""

from dataclasses import dataclass

import numpy as np

from engine.net.coding import Coding, Logarithmic, PerChannel, Real

AnyCoding = Coding | PerChannel


@dataclass(frozen=True)
class Saturation:
    """Counts of elements. Those that need float values are None without them."""

    at_limit: int  # an end that stands for zero, as after a ReLU, is not counted
    below: int | None  # float values more than half a step past the limit
    above: int | None
    zeroed: int | None  # not zero in float, and zero once quantized
    codes_used: int
    codes_available: int


def limits_of(coding: AnyCoding) -> np.ndarray:
    """The lowest and highest real value: one pair, or one for each channel that has a scale."""
    if not isinstance(coding, PerChannel):
        return np.array([coding.limits], np.float64)
    if coding.dtype == "int64":  # a bias: the width of the chip's register is not recorded
        return np.array([[-np.inf, np.inf]])
    return np.outer(coding.scales, [np.iinfo(coding.dtype).min, np.iinfo(coding.dtype).max])


def saturation_of(
    coding: AnyCoding, codes: np.ndarray, quantized: np.ndarray, reference: np.ndarray | None
) -> Saturation | None:
    """None where the coding has no limits."""
    limits = limits_of(coding)
    if isinstance(coding, Real) or not np.isfinite(limits).all() or not codes.size:
        return None
    low, high = limits[:, :1], limits[:, 1:]
    slack = _half_step(coding)
    quantized = quantized.reshape(len(limits), -1)
    at_low, at_high = quantized < low + slack, quantized > high - slack
    at_limit = _count(at_low & (low != 0)) + _count(at_high & (high != 0))
    below = above = zeroed = None
    if reference is not None:
        reference = reference.reshape(quantized.shape)
        below, above = _count(reference < low - slack), _count(reference > high + slack)
        zeroed = _count((quantized == 0) & (reference != 0))
    return Saturation(at_limit, below, above, zeroed, _distinct(codes), _available(coding))


def _half_step(coding: AnyCoding) -> np.ndarray | float:
    """At the ends of the range."""
    assert not isinstance(coding, Real)
    if isinstance(coding, Logarithmic):
        return float(coding.limits[1] * (2 ** (0.5 / coding.steps) - 1))
    return coding.scales.reshape(-1, 1) / 2 if isinstance(coding, PerChannel) else coding.scale / 2


def _count(mask: np.ndarray) -> int:
    return int(np.count_nonzero(mask))


def _distinct(codes: np.ndarray) -> int:
    if codes.itemsize > 2:
        return len(np.unique(codes))
    seen = np.zeros(256**codes.itemsize, bool)
    seen[codes.ravel()] = True
    return _count(seen)


def _available(coding: AnyCoding) -> int:
    if isinstance(coding, Logarithmic):
        return len(coding.levels)
    return int(256 ** np.dtype(coding.dtype).itemsize)
