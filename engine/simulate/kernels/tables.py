"""Codings and finishes, restated as the numbers that compiled loops take."""

from functools import cache

import numpy as np

from engine.net.coding import Coding, FixedPoint, Linear, Logarithmic, PerChannel, Real, Unrounded
from engine.net.finish import DoubleRescale, Finish, FloatFinish, IntegerFinish, Rescale
from engine.simulate.kernels.memory import Constants
from engine.simulate.kernels.native import arguments, logarithms
from engine.simulate.kernels.native.arguments import WIDEST_TILE, Decoding, Finishing, Scaling
from engine.simulate.kernels.native.finish import SATURATION
from engine.simulate.kernels.native.finish import finish as finish_routine

CODE_TYPES = ("int8", "uint8", "int16", "uint16")
INT32_LIMIT = 2**31 - 1


class NoKernel(Exception):
    """The compiled loops do not cover this layer, so the specification runs it."""


@cache  # for good, because compiled kernels hold their addresses
def _logarithms(coding: Logarithmic) -> tuple[np.ndarray, np.ndarray]:
    """The tables for decoding and for encoding. Both ways need normal floats."""
    if coding.thresholds[0] < np.finfo(np.float32).tiny or np.isinf(coding.levels[-1]):
        raise NoKernel
    if coding.bits == 16:
        return coding.levels, coding.thresholds
    levels = logarithms.octave_of_levels(coding.levels)
    thresholds = logarithms.octave_of_thresholds(coding.thresholds)
    if levels is None or thresholds is None:
        raise NoKernel
    return levels, thresholds


def decoding(coding: Coding | PerChannel, finish: Finish) -> Decoding:
    if type(finish) is FloatFinish:
        if coding in (Real(), Unrounded()):
            return Decoding(4, 0, 0, 1.0)
        if type(coding) is FixedPoint:
            return Decoding(4, 0, 0, coding.scale, arguments.FIXED_POINT)
        if type(coding) is Logarithmic:
            table = _logarithms(coding)[0].ctypes.data, coding.largest
            return Decoding(coding.bits // 8, 0, 0, 1.0, arguments.LOGARITHMIC, *table)
    if type(coding) is not Linear or coding.dtype not in CODE_TYPES:
        raise NoKernel
    lowest, highest = coding.code_range
    if not lowest <= coding.zero_point <= highest:
        raise NoKernel
    size = np.dtype(coding.dtype).itemsize
    return Decoding(size, -lowest, int(coding.zero_point) - lowest, float(coding.scale))


def largest_operand(decoded: Decoding) -> int:
    return max(decoded.zero, 256**decoded.size - 1 - decoded.zero)


def sum_type(finish: Finish, bound: float, limit: int = INT32_LIMIT) -> type:
    """The type for sums whose size never passes the bound."""
    if type(finish) is FloatFinish:
        return np.float32
    return np.int32 if bound <= limit else np.int64


def _roundings(rescale: Rescale) -> tuple[np.ndarray, np.ndarray]:
    """Both roundings together are (product + rounding - tie) >> (up + away).

    The tie is for negative products only.
    """
    up, away = rescale.shift_up, rescale.shift_away
    return ((1 << up) >> 1) + ((1 << away) >> 1 << up), np.where(away > 0, 1 << up, 0)


def high_rows(rescale: Rescale) -> np.ndarray | None:
    """A rescale by less than a half, restated with a shift of at least 32.

    The rows are the multiplier, the shift less 32, and two halves each of what is added to a
    positive and to a negative product.
    """
    shift = rescale.shift_up + rescale.shift_away
    lift, (rounding, tie) = np.maximum(32 - shift, 0), _roundings(rescale)
    if (np.abs(rescale.multiplier) > INT32_LIMIT >> lift).any():
        return None
    added = [part << lift >> bits for part in (rounding, rounding - tie) for bits in (0, 32)]
    return np.stack([rescale.multiplier << lift, shift + lift - 32, *added]).astype(np.int32)


def narrow_rows(rescale: Rescale, bound: np.ndarray | float) -> np.ndarray | None:
    """A rescale in 32 bits after its product, if sums within the bound allow it.

    The rounding and the tie are multiples of 2**(up - 1), so that many low bits of the product
    can be dropped first. The rows are the multiplier, those two, the shift that is left, and the
    number of bits dropped.
    """
    up, away = rescale.shift_up, rescale.shift_away
    largest = np.abs(rescale.multiplier) * np.asarray(bound, np.float64)
    # A channel that always gives zero must not force its huge shift on the others.
    matters = largest >= np.ldexp(0.25, up + away)
    dropped = int(np.clip(np.where(matters, up - 1, 32).min(), 0, 32))
    rounding, tie = (part >> dropped for part in _roundings(rescale))
    columns = np.broadcast_arrays(rescale.multiplier, rounding, tie, up + away - dropped, matters)
    rows = np.stack(columns[:4]) * matters
    peak = np.ldexp(largest, -dropped) * matters + rows[1] + rows[2] + 2
    fits = peak.max() < INT32_LIMIT and np.abs(rows).max() <= INT32_LIMIT and rows[3].max() < 32
    return np.vstack([rows, np.full_like(rows[0], dropped)]) if fits else None


class Tables(Constants):
    """The per-channel tables of one layer."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self._channels = channels

    def _table(self, mode: int, rows: np.ndarray, dtype: type) -> Scaling:
        # A row for the whole tensor must also serve a tensor that is flattened into rows.
        length = max(self._channels, WIDEST_TILE) if rows.shape[1] == 1 else self._channels
        address = self.add(np.broadcast_to(rows, (len(rows), length)), dtype)
        return Scaling(mode, address, length * np.dtype(dtype).itemsize)

    def scaling(
        self,
        rescale: Rescale | DoubleRescale | None,
        sums: type,
        bound: np.ndarray | float,
        keeps_negatives: bool = True,
    ) -> Scaling:
        """The quickest mode that is exact."""
        if rescale is None:
            return Scaling()
        if type(rescale) is DoubleRescale:
            return self._table(arguments.DOUBLE, rescale.factor.reshape(1, -1), np.float64)
        if type(rescale) is not Rescale:
            raise NoKernel
        shift = rescale.shift_up + rescale.shift_away
        if (rescale.multiplier == 1 << shift).all() and np.max(bound) <= SATURATION:
            return Scaling()
        if sums is np.int32:
            high = high_rows(rescale)
            if high is not None and not (keeps_negatives and rescale.shift_away.any()):
                return self._table(arguments.HIGH, high, np.int32)
            if (narrow := narrow_rows(rescale, bound)) is not None:
                return self._table(arguments.NARROW, narrow, np.int32)
            if high is not None:
                return self._table(arguments.HIGH_TIES, high, np.int32)
        return self._wide(rescale)

    def _wide(self, rescale: Rescale) -> Scaling:
        rows = np.stack([rescale.multiplier, rescale.shift_up, rescale.shift_away])
        return self._table(arguments.WIDE, rows, np.int64)

    def finishing(
        self, finish: Finish, coding: Coding, sums: type, bound: np.ndarray | float
    ) -> Finishing:
        numbers = self._numbers(finish, coding, sums, bound)
        rescale, negative = numbers.rescale.mode, numbers.negative.mode
        routine = finish_routine(
            dtype=sums, rescale=rescale, negative=negative, size=numbers.size, form=numbers.form
        )
        return numbers._replace(routine=routine)

    def _numbers(
        self, finish: Finish, coding: Coding, sums: type, bound: np.ndarray | float
    ) -> Finishing:
        size, flip, unsigned_zero, scale, form = decoding(coding, finish)[:5]
        zero = unsigned_zero - flip
        if type(finish) is IntegerFinish:
            if not -flip <= finish.low <= finish.high < 256**size - flip:
                raise NoKernel
            low, high = int(finish.low) - zero, int(finish.high) - zero
            rescale = self.scaling(finish.rescale, sums, bound, keeps_negatives=low < 0)
            negative = Scaling()
            if finish.negative is not None:
                negative = self.scaling(finish.negative, sums, bound)
                if negative.mode == arguments.NONE:  # which here would mean the same as the other
                    negative = self._wide(finish.negative)
            return Finishing(rescale, negative, 0.0, 0.0, size, scale, zero, low, high)
        if type(finish) is not FloatFinish:
            raise NoKernel
        slope = Scaling()
        if finish.slope is not None:
            slope = self._table(arguments.SLOPE, finish.slope.reshape(1, -1), np.float32)
        clamp = float(finish.low), float(finish.high)
        low, high = -unsigned_zero, 256**size - 1 - unsigned_zero
        thresholds = 0
        if isinstance(coding, FixedPoint):
            low, high = coding.code_range
        elif isinstance(coding, Logarithmic):
            thresholds = _logarithms(coding)[1].ctypes.data
            form = form if finish.low < 0 or finish.high < 0 else arguments.POSITIVE_LOGARITHMIC
            if coding.bits == 16:
                scale, zero, high = float(coding.steps), coding.offset, coding.largest
        return Finishing(Scaling(), slope, *clamp, size, scale, zero, low, high, form, thresholds)
