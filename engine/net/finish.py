"""A layer's last step: from its sums to the codes of its output.

Arrays here hold one value for the whole tensor, or one per channel. Channels are on axis 1.
"""

import math

import numpy as np

from engine.net.coding import Coding, Linear, round_half_away
from engine.net.nvdla.sdp import Sdp
from engine.net.nvdla.windows import Pdp
from engine.net.record import Record


def along_channels(values: np.ndarray, rank: int) -> np.ndarray:
    """Shape a per-channel array so that it broadcasts over a tensor of this rank."""
    return values.reshape(-1, *[1] * (rank - 2)) if values.size > 1 else values.reshape(())


def shift_half_up(values: np.ndarray, bits: np.ndarray | int) -> np.ndarray:
    return (values + ((np.int64(1) << bits) >> 1)) >> bits


def shift_half_away(values: np.ndarray, bits: np.ndarray | int) -> np.ndarray:
    return np.sign(values) * shift_half_up(np.abs(values), bits)


class Rescale(Record, frozen=True):
    """Multiply, then shift right twice: first with ties up, then with ties away from zero.

    LiteRT uses both shifts; other chips use one and leave the other at 0. All arrays are int64
    and of one length, multipliers lie in 0 .. 2**31 - 1, and the shifts add up to 62 at most.
    """

    multiplier: np.ndarray
    shift_up: np.ndarray
    shift_away: np.ndarray

    @classmethod
    def of(
        cls,
        multiplier: np.ndarray | int = 1,
        shift_up: np.ndarray | int = 0,
        shift_away: np.ndarray | int = 0,
    ) -> "Rescale":
        arrays = np.broadcast_arrays(multiplier, shift_up, shift_away)
        return cls(*(np.array(array, np.int64, ndmin=1) for array in arrays))

    def apply(self, sums: np.ndarray) -> np.ndarray:
        multiplier, up, away = (
            along_channels(array, sums.ndim)
            for array in (self.multiplier, self.shift_up, self.shift_away)
        )
        return shift_half_away(shift_half_up(sums * multiplier, up), away)


class DoubleRescale(Record, frozen=True):
    """Multiply in float64 and round half away from zero, as LiteRT's dense layer does."""

    factor: np.ndarray

    def apply(self, sums: np.ndarray) -> np.ndarray:
        product = sums * along_channels(self.factor, sums.ndim)
        return round_half_away(product).astype(np.int64)


class IntegerFinish(Record, frozen=True):
    """Rescale, add the output's zero point and clamp. The layer sums codes less zero points."""

    rescale: Rescale | DoubleRescale
    low: int
    high: int
    # A leaky or parametric ReLU: this one is for negative sums. Its multipliers may be negative.
    negative: Rescale | None = None

    def apply(self, sums: np.ndarray, coding: Coding) -> np.ndarray:
        assert isinstance(coding, Linear)
        scaled = self.rescale.apply(sums)
        if self.negative is not None:
            scaled = np.where(sums < 0, self.negative.apply(sums), scaled)
        return np.clip(scaled + coding.zero_point, self.low, self.high).astype(coding.dtype)


class FloatFinish(Record, frozen=True):
    """Activate, then encode. The layer sums decoded values, in float32."""

    low: float = -math.inf
    high: float = math.inf
    slope: np.ndarray | None = None  # float32, for negative sums; applied before the clamp

    @property
    def is_identity(self) -> bool:
        return (self.low, self.high) == (-math.inf, math.inf) and self.slope is None

    def apply(self, sums: np.ndarray, coding: Coding) -> np.ndarray:
        if self.slope is not None:
            sums = np.where(sums < 0, sums * along_channels(self.slope, sums.ndim), sums)
        return coding.encode(np.clip(sums, np.float32(self.low), np.float32(self.high)))


Finish = IntegerFinish | FloatFinish | Sdp | Pdp
