"""From sums to codes: rescale or activate, then encode and store."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.simulate.kernels.native.arguments import (
    DOUBLE,
    FIXED_POINT,
    LANES,
    LOGARITHMIC,
    NARROW,
    NONE,
    PLAIN,
    SLOPE,
    WIDE,
)
from engine.simulate.kernels.native.codes import write
from engine.simulate.kernels.native.logarithms import encode_logarithmic
from engine.simulate.kernels.native.vectors import Buffer, Code, Value, Variable, vector_code

# Wide results are saturated to this before they go back into 32 bits.
SATURATION = 2**30


def _parameter(scaling: Any, row: int, channel: Value, dtype: type) -> Value:
    start = scaling.table + scaling.row_step * row
    return (start + channel * np.dtype(dtype).itemsize).load(dtype, LANES)


def _even_lanes(values: Value) -> Value:
    """In 64 bits, in the form that LLVM knows as an operand of a widening multiply."""
    return (values.view(np.int64) << 32) >> 32


def _odd_lanes(values: Value) -> Value:
    return _even_lanes(values.pick(lane | 1 for lane in range(LANES)))


def narrow_rescaler(scaling: Any, channel: Value) -> Callable[[Value], Value]:
    """Only the product needs 64 bits. `tables.narrow_rows` explains the parameters."""
    multiplier, rounding, tie, shift = (
        _parameter(scaling, row, channel, np.int32) for row in range(4)
    )
    even_multiplier, odd_multiplier = _even_lanes(multiplier), _odd_lanes(multiplier)
    to_low_half, to_high_half = (
        scaling.first_shift,
        scaling.first_shift.like(32) - scaling.first_shift,
    )

    def rescale(sums: Value) -> Value:
        even = (_even_lanes(sums) * even_multiplier).shift_in_zeros(to_low_half).view(np.int32)
        odd = ((_odd_lanes(sums) * odd_multiplier) << to_high_half).view(np.int32)
        product = even.pick((lane + LANES * (lane % 2) for lane in range(LANES)), odd)
        return (product + rounding - ((product >> 31) & tie)) >> shift

    return rescale


def _shift_half_up(values: Value, bits: Value) -> Value:
    return (values + (bits.like(1) << bits).shift_in_zeros(1)) >> bits


def _wide_rescale(sums: Value, scaling: Any, channel: Value) -> Value:
    multiplier, up, away = (_parameter(scaling, row, channel, np.int64) for row in range(3))
    product = _shift_half_up(sums.to(np.int64) * multiplier, up)
    return _shift_half_up(product.negated_where(product < 0), away).negated_where(product < 0)


def _round_half_away(values: Value) -> Value:
    """To int32, which the values must fit."""
    whole = values.to(np.int32)
    rest = values - whole
    return (whole + 1).where(rest >= 0.5, whole.where(rest > -0.5, whole - 1))


def _saturated(values: Value) -> Value:
    return values.at_least(-SATURATION).at_most(SATURATION)


def rescaled(code: Code, sums: Value, scaling: Any, channel: Value) -> Value:
    """Integer sums, rescaled in whichever mode the scaling has, in their own type."""
    result = Variable(sums)
    is_narrow = sums.dtype == np.int32
    if is_narrow:
        with code.when(scaling.mode.equals(NARROW)):
            result.value = narrow_rescaler(scaling, channel)(sums)
    with code.when(scaling.mode.equals(WIDE), likely=not is_narrow):
        wide = _wide_rescale(sums, scaling, channel)
        result.value = _saturated(wide).to(np.int32) if is_narrow else wide
    return result.value


def _integer_steps(code: Code, sums: Value, finishing: Any, channel: Value) -> Value:
    steps = Variable(rescaled(code, sums, finishing.rescale, channel))
    with code.when(finishing.rescale.mode.equals(DOUBLE), likely=False):
        product = sums.to(np.float64) * _parameter(finishing.rescale, 0, channel, np.float64)
        steps.value = _round_half_away(_saturated(product)).to(sums.dtype)
    with code.when(finishing.negative.mode > NONE):
        negative = rescaled(code, sums, finishing.negative, channel)
        steps.value = negative.where(sums < 0, steps.value)
    return steps.value.at_least(finishing.low).at_most(finishing.high).to(np.int32)


def _activate(code: Code, sums: Value, finishing: Any, channel: Value) -> Value:
    values = Variable(sums)
    with code.when(finishing.negative.mode.equals(SLOPE)):
        slope = _parameter(finishing.negative, 0, channel, np.float32)
        values.value = (sums * slope).where(sums < 0, sums)
    return values.value.at_least(finishing.floor).at_most(finishing.ceiling)


def _write_steps(code: Code, address: Value, count: Value, steps: Value, finishing: Any) -> None:
    for stored in map(np.dtype, (np.int8, np.int16)):
        with code.when(finishing.size.equals(stored.itemsize)):
            write(code, address, count, steps.to(stored) + finishing.zero)


def _in_steps(values: Value, finishing: Any) -> Value:
    steps = values / finishing.scale
    return steps.where(steps.equals(steps), 0).at_least(finishing.low).at_most(finishing.high)


def _encode(code: Code, address: Value, count: Value, values: Value, finishing: Any) -> None:
    is_plain = finishing.form.equals(PLAIN)
    with code.when(is_plain), code.either(finishing.size.equals(4)) as (real, linear):
        with real:
            write(code, address, count, values)
        with linear:
            steps = _round_half_away(_in_steps(values, finishing))
            _write_steps(code, address, count, steps, finishing)
    with code.when(finishing.form.equals(FIXED_POINT)):
        write(code, address, count, _in_steps(values, finishing).to(np.int32))
    with code.when(finishing.form.equals(LOGARITHMIC)):
        codes = encode_logarithmic(values, finishing)
        for stored in map(np.dtype, (np.int8, np.int16)):
            with code.when(finishing.size.equals(stored.itemsize)):
                write(code, address, count, codes.to(stored))


@vector_code
def finish_column(
    code: Code,
    sums: Buffer,
    lane: Value,
    pitch: Value,
    pixels: Value,
    targets: Value,
    offset: Value,
    channel: Value,
    count: Value,
    finishing: Any,
) -> None:
    """Finish up to LANES channels of some pixels.

    Pixel p has its sums at index `lane + p * pitch`, and its codes `offset` bytes past the
    address in entry p of `targets`.
    """

    def sums_of(pixel: Value) -> Value:
        return (sums.address + (lane + pixel * pitch) * sums.dtype.itemsize).load(sums.dtype, LANES)

    remaining = Variable(pixels)
    if sums.dtype == np.int32:
        # Nearly all the work of an 8-bit network, so it gets a loop without a branch.
        is_plain = finishing.rescale.mode.equals(NARROW) & finishing.negative.mode.equals(NONE)
        with code.when(is_plain & finishing.size.equals(1) & (count >= LANES)):
            rescale = narrow_rescaler(finishing.rescale, channel)
            with code.loop(0, pixels) as pixel:
                steps = rescale(sums_of(pixel)).at_least(finishing.low).at_most(finishing.high)
                (targets.item(pixel) + offset).store(steps.to(np.int8) + finishing.zero)
            remaining.value = pixels.like(0)
    with code.loop(0, remaining.value) as pixel:
        address = targets.item(pixel) + offset
        if sums.dtype.kind == "f":
            values = _activate(code, sums_of(pixel), finishing, channel)
            _encode(code, address, count, values, finishing)
        else:
            steps = _integer_steps(code, sums_of(pixel), finishing, channel)
            _write_steps(code, address, count, steps, finishing)
