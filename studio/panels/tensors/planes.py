"""A tensor of any rank as a stack of planes that can be drawn."""

import math

import numpy as np

from engine.analysis.inspection import Inspection


class Planes:
    """The last two axes longer than 1 make a plane. With fewer, the tensor is one row."""

    def __init__(self, inspection: Inspection) -> None:
        self.inspection = inspection
        self.shape = inspection.quantized.shape
        long = [size for size in self.shape if size != 1]
        self.is_vector = len(long) < 2 or 0 in long
        self.height: int = 1 if self.is_vector else long[-2]
        self.width: int = math.prod(long) if self.is_vector else long[-1]
        self.count = 1 if self.is_vector else math.prod(long[:-2])

    def channel(self, index: int) -> "Plane":
        return Plane(self, index)


class Plane:
    def __init__(self, planes: Planes, index: int) -> None:
        def cut(array: np.ndarray) -> np.ndarray:
            return array.reshape(planes.count, planes.height, planes.width)[index]

        inspection, reference = planes.inspection, planes.inspection.reference
        self.codes = cut(inspection.codes)
        self.quantized = cut(inspection.quantized).astype(np.float64)
        self.reference: np.ndarray | None = None
        self.difference: np.ndarray | None = None
        if reference is not None and reference.shape == planes.shape:
            self.reference = cut(reference).astype(np.float64)
            with np.errstate(invalid="ignore"):
                self.difference = self.quantized - self.reference
        self._shape, self._start = planes.shape, index * self.codes.size

    def position(self, element: int) -> str:
        """The index in the whole tensor of one of this plane's elements."""
        return ", ".join(map(str, np.unravel_index(self._start + element, self._shape))) or "0"


def finite_range(*arrays: np.ndarray | None) -> tuple[float, float]:
    values = np.concatenate([a[np.isfinite(a)] for a in arrays if a is not None])
    return (float(values.min()), float(values.max())) if values.size else (0.0, 0.0)
