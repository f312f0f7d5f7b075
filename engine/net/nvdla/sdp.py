"""SDP, the engine that works on each element: it ends every convolution, and can run alone."""

from typing import Literal

import numpy as np

from engine.net.coding import Coding
from engine.net.nvdla.integers import Converter, Shift, saturate, shift_left, shift_right
from engine.net.nvdla.tables import TablePair
from engine.net.record import Record

_OPERATIONS = {"sum": np.add, "max": np.maximum, "min": np.minimum}


class Operand(Record, frozen=True):
    values: np.ndarray  # a list of one or of one per channel, or else one per element
    left_shift: Shift = 0  # for the ALUs of BS and BN
    converter: Converter | None = None  # for EW

    def read(self, rank: int) -> np.ndarray:
        """As the arithmetic sees it, shaped to broadcast over a tensor of this rank."""
        values = shift_left(self.values.astype(np.int64), self.left_shift)
        if self.converter is not None:
            values = self.converter.apply(values, 32)
        return values.reshape(-1, *[1] * (rank - 2)) if values.ndim == 1 else values


class Alu(Record, frozen=True):
    operation: Literal["sum", "max", "min"]
    operand: Operand

    def apply(self, values: np.ndarray) -> np.ndarray:
        return _OPERATIONS[self.operation](values, self.operand.read(values.ndim))


class Multiplier(Record, frozen=True):
    """It shifts even without an operand. With `prelu` it passes over what is not negative."""

    operand: Operand | None = None
    shift: Shift = 0
    prelu: bool = False

    def apply(self, values: np.ndarray) -> np.ndarray:
        product = values if self.operand is None else values * self.operand.read(values.ndim)
        scaled = shift_right(product, self.shift)
        return saturate(np.where(values < 0, scaled, values) if self.prelu else scaled, 32)


class Unit(Record, frozen=True):
    """BS or BN."""

    alu: Alu | None = None
    multiplier: Multiplier = Multiplier()
    relu: bool = False

    def apply(self, values: np.ndarray) -> np.ndarray:
        values = self.multiplier.apply(values if self.alu is None else self.alu.apply(values))
        return np.maximum(values, 0) if self.relu else values


class ElementUnit(Record, frozen=True):
    """EW, which multiplies first. nv_small has none."""

    multiplier: Multiplier = Multiplier()
    alu: Alu | None = None
    tables: TablePair | None = None

    def apply(self, values: np.ndarray) -> np.ndarray:
        values = self.multiplier.apply(values)
        if self.alu is not None:
            values = saturate(self.alu.apply(values), 32)
        return values if self.tables is None else self.tables.apply(values, "sdp")


class Sdp(Record, frozen=True):
    """A finish. None bypasses a unit."""

    bs: Unit | None = None
    bn: Unit | None = None
    ew: ElementUnit | None = None
    output: Converter = Converter()

    def apply(self, sums: np.ndarray, coding: Coding) -> np.ndarray:
        values = saturate(sums, 32)
        for unit in (self.bs, self.bn, self.ew):
            if unit is not None:
                values = unit.apply(values)
        return self.output.apply(values, 8).astype(coding.dtype)
