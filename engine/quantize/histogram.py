"""A tensor's distribution over any number of samples, in fixed memory."""

import math
from typing import NamedTuple

import numpy as np

from engine.quantize.channels import Channels

BINS = 8192
_NARROWEST = -100  # exponents of two, within which float32 can scale values to bins
_WIDEST = 100


class Span(NamedTuple):
    """A range of real values that always holds zero."""

    low: float
    high: float

    @property
    def magnitude(self) -> float:
        return max(-self.low, self.high)

    def union(self, other: "Span") -> "Span":
        return Span(min(self.low, other.low), max(self.high, other.high))

    def times(self, factor: float) -> "Span":
        return Span(self.low * factor, self.high * factor)

    @classmethod
    def of(cls, values: np.ndarray) -> "Span":
        return cls(float(values.min(initial=0)), float(values.max(initial=0)))


class Histogram:
    """Equal bins from -2**exponent to 2**exponent.

    A value beyond them doubles the range and merges neighbours. That loses nothing, so the result
    does not depend on the order of the samples. Exact zeros, which every coding holds without
    error, are counted apart.
    """

    def __init__(self) -> None:
        self.span = Span(0.0, 0.0)
        self.channels: Channels | None = None
        self.zeros = 0
        self.skipped = 0  # NaN, infinities, and values as far out as an attention mask's
        self._exponent = _NARROWEST
        self._counts = np.zeros(BINS, np.int64)

    def add(self, values: np.ndarray) -> None:
        if not values.size:
            return
        channels = Channels.of(values)
        self.channels = self.channels.joined(channels) if self.channels else channels
        values = values.ravel()
        span = Span.of(np.concatenate([channels.low, channels.high]))
        if not span.magnitude < 2.0**_WIDEST:
            usable = np.abs(values) < 2.0**_WIDEST
            self.skipped += values.size - int(np.count_nonzero(usable))
            values = values[usable]
            span = Span.of(values)
        self.span = self.span.union(span)
        if span.magnitude:
            self._widen(math.frexp(span.magnitude)[1])
        bins = np.floor(values * np.float32(BINS / 2 / 2.0**self._exponent)).astype(np.intp)
        bins += BINS // 2
        self._counts += np.bincount(bins, minlength=BINS)
        zeros = values.size - int(np.count_nonzero(values != 0))
        self._counts[BINS // 2] -= zeros
        self.zeros += zeros

    def _widen(self, exponent: int) -> None:
        # After this many merges everything lies in the two middle bins, and stays there.
        for _ in range(min(exponent - self._exponent, BINS.bit_length())):
            self._counts = np.pad(self._counts.reshape(-1, 2).sum(axis=1), BINS // 4)
        self._exponent = max(self._exponent, exponent)

    def occupied(self) -> tuple[np.ndarray, np.ndarray]:
        """The centres and counts of the bins that hold anything, in ascending order."""
        bins = np.flatnonzero(self._counts)
        centres = (bins + 0.5 - BINS // 2) * self.bin_width
        return np.clip(centres, *self.span), self._counts[bins]

    @property
    def bin_width(self) -> float:
        return 2.0**self._exponent * 2 / BINS
