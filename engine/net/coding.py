"""How a tensor's real values are stored."""

import math
from functools import cache
from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from engine.net.record import Record


def round_half_away(values: np.ndarray) -> np.ndarray:
    whole = np.trunc(values)
    return whole + np.copysign(np.abs(values - whole) >= 0.5, values)


class Real(Record, frozen=True):
    """Not quantized: the values are stored as they are."""

    dtype: str = "float32"

    def encode(self, values: np.ndarray) -> np.ndarray:
        return values.astype(self.dtype, copy=False)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return codes

    @property
    def limits(self) -> tuple[float, float]:
        return -np.inf, np.inf

    def __str__(self) -> str:
        return self.dtype


class Unrounded(Real, frozen=True):
    """A result that stays inside the NPU as it was computed, so that each reader rounds it once."""

    def __str__(self) -> str:
        return "unrounded"


class Linear(Record, frozen=True):
    """real = scale * (code - zero_point)"""

    scale: float
    zero_point: int = 0
    dtype: str = "int8"

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Divide in float32, round half away from zero and saturate. NaN becomes zero."""
        lowest, highest = self.code_range
        with np.errstate(over="ignore"):
            steps = np.asarray(values, np.float32) / np.float32(self.scale)
        steps = np.clip(np.nan_to_num(steps), lowest - self.zero_point, highest - self.zero_point)
        return (round_half_away(steps).astype(np.int64) + self.zero_point).astype(self.dtype)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return (codes.astype(np.float32) - np.float32(self.zero_point)) * np.float32(self.scale)

    @property
    def code_range(self) -> tuple[int, int]:
        return int(np.iinfo(self.dtype).min), int(np.iinfo(self.dtype).max)

    @property
    def limits(self) -> tuple[float, float]:
        """The lowest and the highest real value that can be stored."""
        lowest, highest = self.code_range
        return self.scale * (lowest - self.zero_point), self.scale * (highest - self.zero_point)

    def __str__(self) -> str:
        return f"{self.dtype}, scale {self.scale:.6g}, zero point {self.zero_point}"


class FixedPoint(Record, frozen=True):
    """real = code / 2**fraction_bits, in an int32."""

    fraction_bits: Annotated[int, Meta(ge=0, lt=32)] = 12

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Truncate toward zero and saturate. NaN becomes zero."""
        values = np.clip(np.nan_to_num(np.asarray(values, np.float32)), *self.limits)
        return (values * np.float32(2**self.fraction_bits)).astype(np.int32)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return codes.astype(np.float32) * np.float32(self.scale)

    @property
    def dtype(self) -> str:
        return "int32"

    @property
    def scale(self) -> float:
        return 2.0**-self.fraction_bits

    @property
    def code_range(self) -> tuple[int, int]:
        """The ends of an int32, as far as float32 can tell them."""
        return -(2**31), 2**31 - 128

    @property
    def limits(self) -> tuple[float, float]:
        lowest, highest = self.code_range
        return self.scale * lowest, self.scale * highest

    def __str__(self) -> str:
        return f"fixed point {32 - self.fraction_bits}.{self.fraction_bits}"


class Logarithmic(Record, frozen=True):
    """real = +-2**((k + offset) / steps). A code is k, with its top bit set if negative.

    That bit alone stands for zero, so the code 0 is the smallest positive value.
    """

    offset: int
    bits: Literal[8, 16] = 8

    @classmethod
    def holding(cls, magnitude: float, bits: int) -> "Logarithmic":
        """The largest value is the last one at or below the magnitude, as NNIE's mapper has it."""
        unit = cls(0, 8 if bits == 8 else 16)
        # The floor keeps every level and threshold a normal float32.
        octaves = math.log2(max(magnitude or 1e-6, 2.0**-100))
        return cls(math.floor(unit.steps * octaves) - unit.largest, unit.bits)

    def encode(self, values: np.ndarray) -> np.ndarray:
        """Round k to nearest and saturate. NaN, and all an octave below the least, become zero."""
        values = np.asarray(values, np.float32)
        sizes, negative, thresholds = np.abs(values), values < 0, self.thresholds
        k = np.searchsorted(thresholds[2:], sizes, "right").astype(self.dtype)
        codes = np.where(negative, np.maximum(k, 1) | self.sign, k)
        is_kept = np.where(negative, sizes >= thresholds[1], sizes >= thresholds[0])
        return np.where(is_kept, codes, self.sign).astype(self.dtype, copy=False)

    def decode(self, codes: np.ndarray) -> np.ndarray:
        k = np.minimum(codes & (self.sign - 1), self.largest)
        return self.levels[2 * k + (codes >> (self.bits - 1))]

    @property
    def dtype(self) -> str:
        return f"uint{self.bits}"

    @property
    def steps(self) -> int:
        """In an octave."""
        return 16 if self.bits == 8 else 128

    @property
    def largest(self) -> int:
        """Of k."""
        return 127 if self.bits == 8 else 1407

    @property
    def sign(self) -> int:
        return 1 << (self.bits - 1)

    @property
    def levels(self) -> np.ndarray:
        """For each k in turn, its positive and then its negative value."""
        return _levels(self)

    @property
    def thresholds(self) -> np.ndarray:
        """The least magnitudes: of a positive code, of a negative one, then of k = 1, 2, ...

        Comparing with these gives the same code everywhere, which a logarithm would not.
        """
        return _thresholds(self)

    @property
    def limits(self) -> tuple[float, float]:
        return float(self.levels[-1]), float(self.levels[-2])

    def __str__(self) -> str:
        return f"{self.bits}-bit logarithmic, offset {self.offset}, up to {self.limits[1]:.6g}"


def _powers(coding: Logarithmic, exponents: np.ndarray) -> np.ndarray:
    return np.exp2((exponents + coding.offset) / coding.steps)


# Both tables are kept for good, because compiled kernels hold their addresses.
@cache
def _levels(coding: Logarithmic) -> np.ndarray:
    levels = np.outer(_powers(coding, np.arange(coding.largest + 1)), [1, -1]).ravel()
    levels[1] = 0
    return levels.astype(np.float32)


@cache
def _thresholds(coding: Logarithmic) -> np.ndarray:
    exponents = np.r_[-coding.steps, 1 - coding.steps, np.arange(coding.largest) + 0.5]
    exact = _powers(coding, exponents)
    nearest = exact.astype(np.float32)
    return np.where(nearest < exact, np.nextafter(nearest, np.float32(np.inf)), nearest)


class PerChannel(Record, frozen=True):
    """For weights: real = scales[channel] * code, with the channels on the first axis."""

    scales: np.ndarray
    dtype: str = "int8"

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return (codes * self.scales.reshape(-1, *[1] * (codes.ndim - 1))).astype(np.float32)

    def __str__(self) -> str:
        if not np.ptp(self.scales):
            return f"{self.dtype}, scale {self.scales[0]:.6g}"
        return f"{self.dtype}, scales {self.scales.min():.6g} to {self.scales.max():.6g}"


Coding = Real | Unrounded | Linear | FixedPoint | Logarithmic
