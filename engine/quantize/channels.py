"""Each channel's extremes and moments over any number of samples."""

import numpy as np


class Channels:
    """Channels lie on axis 1. A tensor of a lower rank is one channel."""

    def __init__(self, low: np.ndarray, high: np.ndarray, sums: np.ndarray, count: int) -> None:
        self.low, self.high, self.count = low, high, count
        self._sums = sums  # of the values, and of their squares

    @classmethod
    def of(cls, values: np.ndarray) -> "Channels":
        shape = values.shape if values.ndim > 1 else (1, 1)
        rows = values.reshape(shape[0], shape[1], -1)
        with np.errstate(all="ignore"):
            sums = np.stack([np.einsum("ncp->nc", rows), np.einsum("ncp,ncp->nc", rows, rows)])
        count = rows.shape[0] * rows.shape[2]
        return cls(rows.min((0, 2)), rows.max((0, 2)), sums.sum(1, np.float64), count)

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
