"""From sums to codes: rescale or activate, then encode and store."""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.simulate.kernels.native import arguments
from engine.simulate.kernels.native.arguments import (
    LANES,
    PATH,
    REGISTER,
    TILE_CHANNELS,
    WIDEST_TILE,
    Finishing,
)
from engine.simulate.kernels.native.codes import write
from engine.simulate.kernels.native.instructions import packed
from engine.simulate.kernels.native.logarithms import encode_logarithmic
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value, Variable

# Wide results are saturated to this before they go back into 32 bits.
SATURATION = 2**30

Step = Callable[[Value], Value]


def _parameter(scaling: Any, row: int, channel: Value, dtype: type) -> Value:
    start = scaling.table + scaling.row_step * row
    return (start + channel * np.dtype(dtype).itemsize).load(dtype, LANES)


def _even_lanes(values: Value) -> Value:
    """In 64 bits, in the form that LLVM knows as an operand of a widening multiply."""
    return (values.view(np.int64) << 32) >> 32


def _odd_lanes(values: Value) -> Value:
    return _even_lanes(values.pick(lane | 1 for lane in range(LANES)))


def _high_rescaler(scaling: Any, channel: Value, has_ties: bool) -> Step:
    """The result lies in the products' high halves. `tables.high_rows` explains the parameters."""
    multiplier, shift, *halves = (_parameter(scaling, row, channel, np.int32) for row in range(6))

    def in_64_bits(low: Value, high: Value, first: int) -> Value:
        lanes = np.add.outer(np.arange(first, LANES, 2), [0, LANES])
        return low.pick(lanes.ravel(), high).view(np.int64)

    def half(first: int) -> Step:
        widened = _odd_lanes if first else _even_lanes
        factor = widened(multiplier)
        usual, if_negative = (in_64_bits(halves[i], halves[i + 1], first) for i in (0, 2))

        def rounded(sums: Value) -> Value:
            product = widened(sums) * factor
            result = product + usual
            return (product + if_negative).where(product < 0, result) if has_ties else result

        return lambda sums: rounded(sums).view(np.int32)

    even, odd = half(0), half(1)
    high_halves = np.add.outer(np.arange(1, LANES, 2), [0, LANES]).ravel()
    return lambda sums: even(sums).pick(high_halves, odd(sums)) >> shift


def _narrow_rescaler(scaling: Any, channel: Value) -> Step:
    """Only the product needs 64 bits. `tables.narrow_rows` explains the parameters."""
    multiplier, rounding, tie, shift, dropped = (
        _parameter(scaling, row, channel, np.int32) for row in range(5)
    )
    even_multiplier, odd_multiplier = _even_lanes(multiplier), _odd_lanes(multiplier)
    to_low_half = dropped.view(np.int64) & 63
    to_high_half, when_negative = to_low_half.like(32) - to_low_half, rounding - tie

    def rescale(sums: Value) -> Value:
        even = (_even_lanes(sums) * even_multiplier).shift_in_zeros(to_low_half).view(np.int32)
        odd = ((_odd_lanes(sums) * odd_multiplier) << to_high_half).view(np.int32)
        product = even.pick((lane + LANES * (lane % 2) for lane in range(LANES)), odd)
        return (product + when_negative.where(product < 0, rounding)) >> shift

    return rescale


def _shift_half_up(values: Value, bits: Value) -> Value:
    return (values + (bits.like(1) << bits).shift_in_zeros(1)) >> bits


def _wide_rescale(sums: Value, scaling: Any, channel: Value) -> Value:
    multiplier, up, away = (_parameter(scaling, row, channel, np.int64) for row in range(3))
    product = _shift_half_up(sums.to(np.int64) * multiplier, up)
    wide = _shift_half_up(product.negated_where(product < 0), away).negated_where(product < 0)
    return _saturated(wide).to(np.int32) if sums.dtype == np.int32 else wide


def _double_rescale(sums: Value, scaling: Any, channel: Value) -> Value:
    product = sums.to(np.float64) * _parameter(scaling, 0, channel, np.float64)
    return _round_half_away(_saturated(product)).to(sums.dtype)


def _round_half_away(values: Value) -> Value:
    """To int32, which the values must fit."""
    whole = values.to(np.int32)
    rest = values - whole
    return (whole + 1).where(rest >= 0.5, whole.where(rest > -0.5, whole - 1))


def _saturated(values: Value) -> Value:
    return values.at_least(-SATURATION).at_most(SATURATION)


def rescaler(mode: int, scaling: Any, channel: Value) -> Step:
    """For sums of LANES channels, which keep their type."""
    match mode:
        case arguments.HIGH | arguments.HIGH_TIES:
            return _high_rescaler(scaling, channel, mode == arguments.HIGH_TIES)
        case arguments.NARROW:
            return _narrow_rescaler(scaling, channel)
        case arguments.WIDE:
            return lambda sums: _wide_rescale(sums, scaling, channel)
        case arguments.DOUBLE:
            return lambda sums: _double_rescale(sums, scaling, channel)
        case arguments.SLOPE:
            return lambda sums: sums * _parameter(scaling, 0, channel, np.float32)
    return lambda sums: sums


def _activation(finishing: Any, channel: Value, rescale: int, negative: int) -> Step:
    usual = rescaler(rescale, finishing.rescale, channel)
    if negative == arguments.NONE:
        return usual
    below_zero = rescaler(negative, finishing.negative, channel)
    return lambda sums: below_zero(sums).where(sums < 0, usual(sums))


def byte_codes(code: Code, parts: list[Value], finishing: Any) -> Value:
    """Of two or four registers, which are packed early so that less work is left."""
    registers = [p.pick(range(i, i + REGISTER)) for p in parts for i in range(0, LANES, REGISTER)]
    pairs = [packed(code, "packssdw", *registers[i : i + 2]) for i in range(0, len(registers), 2)]
    # From 0 to 255 above the lowest code, where the next packing saturates.
    lowest = pairs[0].like(finishing.low)
    name = f"llvm.ssub.sat.v{lowest.lanes}i16"
    above = [code.call(name, np.int16, lowest.lanes, pair, lowest) for pair in pairs]
    merged = packed(code, "packuswb", above[0], above[-1])
    fours = np.arange(REGISTER).reshape(-1, 4).T[: len(registers)].ravel()
    ordered = merged.view(np.int32).pick(fours).view(np.uint8)
    return ordered.at_most(finishing.high - finishing.low) + (finishing.low + finishing.zero)


def _encoded(code: Code, values: Value, finishing: Any, form: int) -> Value:
    """Codes less their zero point, in 32 bits."""
    values = values.at_least(finishing.floor).at_most(finishing.ceiling)
    if form in (arguments.LOGARITHMIC, arguments.POSITIVE_LOGARITHMIC):
        return encode_logarithmic(code, values, finishing, form == arguments.LOGARITHMIC)
    if form == arguments.PLAIN and finishing.size == 4:
        return values
    steps = values / finishing.scale
    steps = steps.where(steps.equals(steps), 0).at_least(finishing.low).at_most(finishing.high)
    return steps.to(np.int32) if form == arguments.FIXED_POINT else _round_half_away(steps)


@Routine
def finish(
    code: Code,
    at: Value,
    sums: Value,
    pitch: Value,
    pixels: Value,
    targets: Value,
    offset: Value,
    channel: Value,
    count: Value,
    *,
    dtype: type,
    rescale: int,
    negative: int,
    size: int,
    form: int,
) -> None:
    """Finish `count` channels of some pixels.

    Pixel p has its sums at `sums + p * pitch`, and its codes `offset` bytes past the address in
    entry p of `targets`.
    """
    finishing, itemsize = at.record(Finishing), np.dtype(dtype).itemsize
    finishing.size = size

    def column(first: Value, lanes: int, left: Value | None) -> None:
        starts = [first + lane for lane in range(0, lanes, LANES)]
        steps = [_activation(finishing, channel + start, rescale, negative) for start in starts]
        with code.loop(0, pixels) as pixel:
            loaded = [(sums + pixel * pitch + s * itemsize).load(dtype, LANES) for s in starts]
            parts = [step(part) for step, part in zip(steps, loaded, strict=True)]
            if dtype is np.float32:
                parts = [_encoded(code, part, finishing, form) for part in parts]
            codes = parts[0]
            if left is None:
                codes = byte_codes(code, parts, finishing)
            elif size < 4:
                if dtype is not np.float32:
                    codes = codes.at_least(finishing.low).at_most(finishing.high)
                codes = codes.to(f"i{size}") + (finishing.zero if form == arguments.PLAIN else 0)
            write(code, targets.item(pixel) + (offset + first * size), left, codes)

    done = Variable(count.like(0))
    # Nearly all the work of an 8-bit network gets wider loops.
    if itemsize == 4 and size == 1 and rescale <= arguments.NARROW and PATH != "portable":
        for lanes in range(WIDEST_TILE, REGISTER, -TILE_CHANNELS):
            with code.loop(done.value, count - (lanes - 1), lanes) as first:
                column(first, lanes, None)
                done.value = first + lanes
    with code.loop(done.value, count, LANES) as first:
        column(first, LANES, count - first)
