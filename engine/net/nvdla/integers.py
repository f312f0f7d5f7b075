"""The clamps, shifts and converters that all engines are built from. Values are int64."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from engine.net.record import Int32, Record

Shift = Annotated[int, Meta(ge=0, lt=1024)]  # the widest register has ten bits
SignedShift = Annotated[int, Meta(ge=-128, lt=128)]


def saturate(values: np.ndarray, bits: int) -> np.ndarray:
    return np.clip(values, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)


def shift_left(values: np.ndarray, bits: int) -> np.ndarray:
    """Saturated to 32 bits, however far the shift goes."""
    return saturate(saturate(values, 32) << min(bits, 31), 32)


def shift_right(values: np.ndarray, bits: np.ndarray | int) -> np.ndarray:
    """Ties go away from zero. A shift of 63 or more gives zero."""
    usable = np.minimum(bits, 62)
    rounded = (np.abs(values) + ((np.int64(1) << usable) >> 1)) >> usable
    return np.sign(values) * rounded * (usable == bits)


class Converter(Record, frozen=True):
    offset: Int32 = 0
    scale: Int32 = 1
    shift: Shift = 0

    def apply(self, values: np.ndarray, bits: int) -> np.ndarray:
        return saturate(shift_right((values - self.offset) * self.scale, self.shift), bits)
