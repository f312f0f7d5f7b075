"""A tensor's distribution over any number of samples, in fixed memory."""

import math
from typing import NamedTuple

import numpy as np

from engine.quantize.channels import Channels

_HALF_OCTAVES = 12  # half of the bins, as a power of two
BINS = 2 << _HALF_OCTAVES
_ZERO_COUNTERS = 16  # which follow the bins, as `count_into_bins` has them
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


class Packed(NamedTuple):
    """A histogram as plain data."""

    low: float
    high: float
    zeros: int
    skipped: int
    exponent: int
    first_bin: int
    counts: bytes
    channels: bytes
    per_channel: int  # values


class Histogram:
    """Equal bins from -2**exponent to 2**exponent.

    A value beyond them doubles the range and merges neighbours. That loses nothing, so the result
    does not depend on the order of the samples. Exact zeros, which every coding holds without
    error, are counted apart.
    """

    def __init__(self) -> None:
        self.span = Span(0.0, 0.0)
        self.channels: Channels | None = None
        self.skipped = 0  # NaN, infinities, and values as far out as an attention mask's
        self._exponent = _NARROWEST
        self._counters = np.zeros(BINS + _ZERO_COUNTERS, np.int64)

    @property
    def _counts(self) -> np.ndarray:
        return self._counters[:BINS]

    @property
    def zeros(self) -> int:
        return int(self._counters[BINS:].sum())

    def add(self, values: np.ndarray) -> None:
        self.join(self.count(values))

    def count(self, values: np.ndarray) -> Channels | None:
        """The part of `add` in which the order of the samples does not matter."""
        from engine.simulate.kernels.measuring import count_into_bins

        if not values.size:
            return None
        channels = Channels.of(values)
        values = np.ascontiguousarray(values, np.float32).ravel()
        span = Span(float(channels.low.min(initial=0)), float(channels.high.max(initial=0)))
        if not span.magnitude < 2.0**_WIDEST:
            usable = np.abs(values) < 2.0**_WIDEST
            self.skipped += values.size - int(np.count_nonzero(usable))
            values = values[usable]
            span = Span.of(values)
        self.span = self.span.union(span)
        if span.magnitude:
            self._widen(math.frexp(span.magnitude)[1])
        count_into_bins(values, _HALF_OCTAVES - self._exponent, self._counters)
        return channels

    def join(self, channels: Channels | None) -> None:
        """The rest of `add`. Sums of floats depend on their order."""
        if channels:
            self.channels = self.channels.joined(channels) if self.channels else channels

    def _widen(self, exponent: int) -> None:
        if exponent > self._exponent:
            # Once everything lies in the two middle bins, it stays there.
            merged = min(2 ** (exponent - self._exponent), BINS // 2)
            counts = self._counts.reshape(-1, merged).sum(axis=1)
            self._counts[:] = 0
            self._counts[(BINS - len(counts)) // 2 :][: len(counts)] = counts
            self._exponent = exponent

    def packed(self) -> Packed:
        bins, channels = np.flatnonzero(self._counts), self.channels
        first, end = (int(bins[0]), int(bins[-1]) + 1) if len(bins) else (0, 0)
        return Packed(
            *self.span,
            self.zeros,
            self.skipped,
            self._exponent,
            first,
            self._counts[first:end].astype("<i8").tobytes(),
            channels.summary.astype("<f8").tobytes() if channels else b"",
            channels.count if channels else 0,
        )

    @classmethod
    def unpacked(cls, packed: Packed) -> "Histogram":
        histogram, counts = cls(), np.frombuffer(packed.counts, "<i8")
        histogram.span, histogram._exponent = Span(packed.low, packed.high), packed.exponent
        histogram._counters[BINS], histogram.skipped = packed.zeros, packed.skipped
        histogram._counts[packed.first_bin :][: len(counts)] = counts
        if packed.channels:
            summary = np.frombuffer(packed.channels, "<f8").reshape(4, -1)
            histogram.channels = Channels.of_summary(summary, packed.per_channel)
        return histogram

    def occupied(self) -> tuple[np.ndarray, np.ndarray]:
        """The centres and counts of the bins that hold anything, in ascending order."""
        bins = np.flatnonzero(self._counts)
        centres = (bins + 0.5 - BINS // 2) * self.bin_width
        return np.clip(centres, *self.span), self._counts[bins]

    @property
    def bin_width(self) -> float:
        return 2.0**self._exponent * 2 / BINS
