"""How a tensor's real values are stored."""

import numpy as np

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


class PerChannel(Record, frozen=True):
    """For weights: real = scales[channel] * code, with the channels on the first axis."""

    scales: np.ndarray
    dtype: str = "int8"

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return (codes * self.scales.reshape(-1, *[1] * (codes.ndim - 1))).astype(np.float32)

    def __str__(self) -> str:
        return f"{self.dtype}, scales {self.scales.min():.6g} to {self.scales.max():.6g}"


Coding = Real | Linear
