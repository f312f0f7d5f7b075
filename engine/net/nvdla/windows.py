"""The engines that slide a window: CONV and PDP over rows and columns, CDP over channels."""

from typing import Annotated

import numpy as np
from msgspec import Meta
from numpy.lib.stride_tricks import sliding_window_view

from engine.net.coding import Coding
from engine.net.nvdla.integers import Converter, Shift, saturate, shift_right
from engine.net.nvdla.tables import TablePair
from engine.net.record import Record

RECIPROCAL_BITS = 16

Reciprocal = Annotated[int, Meta(ge=0, lt=2 ** (RECIPROCAL_BITS + 1))]
PadValue = Annotated[int, Meta(ge=-(2**18), lt=2**18)]
LocalSize = Annotated[int, Meta(gt=0, lt=256)]


class Conv(Record, frozen=True):
    """What CONV does before and after it sums."""

    input: Converter | None = None
    pad_value: PadValue = 0  # which the converter does not see
    truncate: Shift = 0

    def converted(self, codes: np.ndarray) -> np.ndarray:
        return codes if self.input is None else self.input.apply(codes, 8)

    def truncated(self, sums: np.ndarray) -> np.ndarray:
        return shift_right(saturate(sums, 34), self.truncate)


class Pdp(Record, frozen=True):
    """A pool's finish. An average hands it the sum of the whole window, padding included."""

    reciprocal_width: Reciprocal = 2**RECIPROCAL_BITS
    reciprocal_height: Reciprocal = 2**RECIPROCAL_BITS
    pad_value: PadValue = 0

    def apply(self, sums: np.ndarray, coding: Coding) -> np.ndarray:
        for reciprocal in (self.reciprocal_width, self.reciprocal_height):
            sums = shift_right(sums * reciprocal, RECIPROCAL_BITS)
        return saturate(sums, 8).astype(coding.dtype)


class Cdp(Record, frozen=True):
    """Each value, times a tabulated function of the sum of squares over nearby channels."""

    input: Converter
    local_size: LocalSize | None  # None looks up the value itself
    tables: TablePair
    multiplies: bool  # if not, the tables give the result
    output: Converter

    def apply(self, codes: np.ndarray) -> np.ndarray:
        values = keys = self.input.apply(codes.astype(np.int64), 9)
        if self.local_size is not None:
            widths = [(self.local_size // 2 * (axis == 1),) * 2 for axis in range(codes.ndim)]
            keys = sliding_window_view(np.pad(values**2, widths), self.local_size, 1).sum(axis=-1)
        found = self.tables.apply(keys, "cdp")
        return self.output.apply(found * values if self.multiplies else found, 8).astype(np.int8)
