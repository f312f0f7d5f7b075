"""The pair of interpolated tables that SDP and CDP each have."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from engine.net.nvdla.integers import SignedShift, saturate, shift_left, shift_right
from engine.net.record import Int32, Record

Engine = Literal["sdp", "cdp"]
Choice = Literal["le", "lo"]
Bound = Annotated[int, Meta(ge=-(2**40), le=2**40)]

_UNDER, _HIT, _OVER = -1, 0, 1
_WIDEST_BASE = 47  # any slope saturates from here on, and its product still fits 64 bits


class Slope(Record, frozen=True):
    """How a table goes on past one of its ends. A negative shift is to the left."""

    scale: Int32 = 0
    shift: SignedShift = 0

    def apply(self, distances: np.ndarray) -> np.ndarray:
        if self.shift < 0:
            return shift_left(distances * self.scale, -self.shift)
        return saturate(shift_right(distances * self.scale, self.shift), 32)


class Table(Record, frozen=True):
    """Entry i is for start + i * 2**index_shift, or in "exp" mode start + 2**(i + index_shift)."""

    entries: np.ndarray  # int16
    mode: Literal["linear", "exp"]
    start: Bound
    end: Bound
    index_shift: Annotated[int, Meta(ge=-128, le=62)]
    underflow: Slope = Slope()
    overflow: Slope = Slope()

    def read(self, values: np.ndarray, engine: Engine) -> tuple[np.ndarray, np.ndarray]:
        """The results, and whether each value lies under, in or over the table."""
        entries, distances = self.entries.astype(np.int64), values - self.start
        index, fraction, bits = self._locate(np.maximum(distances, 1))
        is_under, is_over = (distances <= 0) | (index < 0), index >= len(entries) - 1
        index = np.clip(index, 0, len(entries) - 2)
        near, far = entries[index], entries[index + 1]
        if engine == "cdp":
            inside = near + shift_right((far - near) * ((fraction << 16) >> bits), 16)
        else:
            inside = shift_right((near << bits) + (far - near) * fraction, bits)
        under = entries[0] + self.underflow.apply(distances - self._base(engine))
        over = entries[-1] + self.overflow.apply(values - self.end)
        results = np.select([is_under, is_over], [under, over], inside)
        places = np.select([is_under, is_over], [_UNDER, _OVER], _HIT)
        return saturate(results, 16 if engine == "cdp" else 32), places

    def _locate(self, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | int]:
        """The entry below each distance, the fraction of the way to the next, and its width."""
        shift = self.index_shift
        if self.mode == "exp":
            exponents = np.frexp(distances)[1].astype(np.int64) - 1
            return exponents - shift, distances - (1 << exponents), exponents
        if shift < 0:
            return shift_left(distances, -shift), np.zeros_like(distances), 0
        return distances >> shift, distances % 2**shift, shift

    def _base(self, engine: Engine) -> int:
        """The distance from which the slope under the table is measured."""
        has_base = self.mode == "exp" and self.index_shift >= (0 if engine == "cdp" else 1)
        return 1 << min(self.index_shift, _WIDEST_BASE) if has_base else 0


class TablePair(Record, frozen=True):
    """A table that alone holds a value wins. Otherwise the priorities decide."""

    le: Table  # 65 entries
    lo: Table  # 257 entries
    underflow_priority: Choice = "le"
    overflow_priority: Choice = "le"
    hybrid_priority: Choice = "le"  # both hold the value, or they miss it on opposite sides

    def apply(self, values: np.ndarray, engine: Engine) -> np.ndarray:
        (le, le_place), (lo, lo_place) = self.le.read(values, engine), self.lo.read(values, engine)
        takes_le = np.select(
            [
                (le_place == _HIT) != (lo_place == _HIT),
                (le_place == _UNDER) & (lo_place == _UNDER),
                (le_place == _OVER) & (lo_place == _OVER),
            ],
            [le_place == _HIT, self.underflow_priority == "le", self.overflow_priority == "le"],
            self.hybrid_priority == "le",
        )
        return np.where(takes_le, le, lo)
