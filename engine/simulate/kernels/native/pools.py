"""The maximum, the total or the average under a sliding window."""

from typing import Any

import numpy as np

from engine.simulate.kernels.native.arguments import TILE_CHANNELS, WIDEST_TILE
from engine.simulate.kernels.native.tiles import TileRoutine, Work, offset_of
from engine.simulate.kernels.native.vectors import Code, Value, Variable


def channels_at_once(staged: type) -> int:
    return WIDEST_TILE if staged is np.uint8 else TILE_CHANNELS


def larger(left: Value, right: Value) -> Value:
    """As NumPy's maximum: NaN if either is."""
    return left.at_least(right).where(right.equals(right), right)


def _average(total: Value, count: Value, zero: Value) -> Value:
    if total.is_float:
        return total / count
    stored = total + zero * count
    # Far below 2**53, a quotient in float64 truncates to the exact one.
    size = (stored.negated_where(stored < 0) + (count >> 1)).to(np.float64)
    return (size / count).to(total.dtype).negated_where(stored < 0) - zero


@TileRoutine
def pooled(code: Code, work: Work, *, staged: type, dtype: type, operation: str) -> None:
    """The operation is "max", "total" or "average"."""
    summing, block, origins, divisors, pixels, sums = work
    lanes, combine = channels_at_once(staged), larger if operation == "max" else Value.__add__
    cells, bias = summing.pieces.item(1), block.bias.load(dtype, lanes)
    with code.loop(0, pixels) as pixel:
        origin = origins.item(pixel) + block.input_offset

        def cell(index: Any) -> Value:
            return (origin + offset_of(summing, index)).load(staged, lanes)

        so_far = Variable(cell(0) if operation == "max" else cell(0).to(dtype))
        with code.loop(1, cells) as index:
            so_far.value = combine(so_far.value, cell(index))
        total = so_far.value if dtype is np.float32 else so_far.value.to(dtype) + bias
        if operation == "average":
            total = _average(total, divisors.item(pixel), summing.zero)
        (sums + pixel * block.pitch).store(total)
