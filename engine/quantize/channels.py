"""Each channel's extremes and moments over any number of samples."""

import numpy as np


class Channels:
    """Channels lie on axis 1. A tensor of a lower rank is one channel."""

    def __init__(self, low: np.ndarray, high: np.ndarray, sums: np.ndarray, count: int) -> None:
        self.low, self.high, self.count = low, high, count
        self._sums = sums  # of the values, and of their squares

    @classmethod
    def of(cls, values: np.ndarray) -> "Channels":
        from engine.simulate.kernels.measuring import summarize_rows

        rows = values.swapaxes(0, 1) if values.ndim > 1 else values.reshape(1, -1)
        rows = np.ascontiguousarray(rows, np.float32).reshape(len(rows), -1)
        return cls.of_summary(summarize_rows(rows), rows.shape[1])

    @classmethod
    def of_summary(cls, summary: np.ndarray, count: int) -> "Channels":
        low, high = summary[:2].astype(np.float32)
        return cls(low, high, summary[2:], count)

    @property
    def summary(self) -> np.ndarray:
        return np.vstack([self.low, self.high, self._sums])

    def joined(self, other: "Channels") -> "Channels":
        low, high = np.minimum(self.low, other.low), np.maximum(self.high, other.high)
        return Channels(low, high, self._sums + other._sums, self.count + other.count)

    @property
    def magnitude(self) -> np.ndarray:
        return np.maximum(-self.low, self.high).astype(np.float64)

    @property
    def mean(self) -> np.ndarray:
        return self._sums[0] / self.count

    @property
    def power(self) -> np.ndarray:
        """The mean square."""
        return self._sums[1] / self.count

    @property
    def variance(self) -> np.ndarray:
        return np.maximum(self.power - self.mean**2, 0)
