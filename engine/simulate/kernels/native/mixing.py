"""Layers without a window, which go by LANES channels of some pixels in a row."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from engine.simulate.kernels.native.arguments import (
    LANES,
    PART,
    SUMS_AT,
    WIDEST_TILE,
    BlendCall,
    CombineCall,
    EncodeCall,
    Operand,
)
from engine.simulate.kernels.native.codes import address_in, read
from engine.simulate.kernels.native.finish import rescaler
from engine.simulate.kernels.native.pools import larger
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value

PITCH = 8 * LANES  # from one pixel's sums to the next
COMBINE = {
    "first": lambda _, right: right,
    "add": Value.__add__,
    "subtract": Value.__sub__,
    "multiply": Value.__mul__,
    "max": larger,
    "min": lambda left, right: left.at_most(right).where(right.equals(right), right),
}


class Column(NamedTuple):
    image: Value
    y: Value
    x: Value
    pixels: Value
    first: Value  # of the target's channels
    channels: Value  # from there on


@contextmanager
def _finished_columns(code: Code, call: Any, scratch: Value) -> Iterator[Column]:
    """Gives each column of the target, and finishes the sums that the body leaves for it."""
    target, finishing = call.target, call.finishing
    with (
        code.loop(0, target.batch) as image,
        code.loop(0, target.height) as y,
        code.loop(0, target.width, PART) as x,
    ):
        pixels = (target.width - x).at_most(PART)
        with code.loop(0, pixels) as pixel:
            (scratch + pixel * 8).store(address_in(target, image, y, x + pixel))
        with code.loop(0, target.channels, LANES) as first:
            count = (target.channels - first).at_most(LANES)
            yield Column(image, y, x, pixels, first, count)
            place = scratch, first * finishing.size, call.first_channel + first, count
            finishing.routine.run(finishing.at, scratch + SUMS_AT, PITCH, pixels, *place)


@Routine
def merge(
    code: Code,
    at: Value,
    codes: Value,
    pixels: Value,
    channel: Value,
    count: Value,
    sums: Value,
    *,
    dtype: type,
    operation: str,
    alignment: int,
    size: int,
    form: int,
) -> None:
    """Read and align an operand, and combine the sums with it."""
    operand = at.record(Operand)
    operand.decoding.size, operand.decoding.form = size, form
    align = rescaler(alignment, operand.alignment, channel)
    with code.loop(0, pixels) as pixel:
        source, address = codes + pixel * operand.source.pixel_step, sums + pixel * PITCH
        values = align(read(code, source, count, operand.decoding, dtype))
        address.store(COMBINE[operation](address.load(dtype, LANES), values))


@Routine
def combine(code: Code, at: Value, scratch: Value) -> None:
    """An element-wise layer of one or two operands, whose views have the target's shape."""
    call = at.record(CombineCall)
    with _finished_columns(code, call, scratch) as (image, y, x, pixels, first, count):
        for operand in (call.first, call.second):
            with code.when(operand.routine > 0):
                codes = address_in(operand.source, image, y, x) + first * operand.decoding.size
                channel = call.first_channel + first
                operand.routine.run(operand.at, codes, pixels, channel, count, scratch + SUMS_AT)


@Routine
def encode(code: Code, at: Value, scratch: Value) -> None:
    """Floats are finished where they lie, as rows of a tile, but for the few that are left over."""
    call = at.record(EncodeCall)
    source, finishing, size = call.source_at.item(0), call.finishing, call.finishing.size
    most, left = code.constant(SUMS_AT // 8), (call.stop - call.first) & WIDEST_TILE - 1
    whole = call.stop - left
    with code.loop(0, most) as row:
        (scratch + row * 8).store(row * WIDEST_TILE * size)

    def finish(floats: Value, first: Value, rows: Any, lanes: Any) -> None:
        place = scratch, call.target + first * size, 0, lanes
        finishing.routine.run(finishing.at, floats, 4 * WIDEST_TILE, rows, *place)

    with code.loop(call.first, whole, most * WIDEST_TILE) as first:
        rows = ((whole - first) / WIDEST_TILE).at_most(most)
        finish(source + first * 4, first, rows, WIDEST_TILE)
    code.copy(scratch + SUMS_AT, source + whole * 4, left * 4)
    finish(scratch + SUMS_AT, whole, 1, left)


@Routine
def blend(code: Code, at: Value, scratch: Value, *, dtype: type, size: int, form: int) -> None:
    """A bilinear resize."""
    call = at.record(BlendCall)
    call.decoding.size, call.decoding.form = size, form

    def weight(blending: Any, index: Value) -> Value:
        return (blending.weights + index * np.dtype(dtype).itemsize).load(dtype)

    def weighted(column: Column, row: Value, x: Value) -> Value:
        codes = address_in(call.source, column.image, call.rows.places.item(row), x)
        values = read(code, codes + column.first * size, column.channels, call.decoding, dtype)
        return values * weight(call.rows, row)

    def blended_rows(column: Column, index: Value) -> Value:
        x = call.columns.places.item(index)
        near, far = (weighted(column, column.y * 2 + i, x) for i in range(2))
        return (near + far) * weight(call.columns, index)

    with _finished_columns(code, call, scratch) as column, code.loop(0, column.pixels) as pixel:
        index = (column.x + pixel) * 2
        sums = blended_rows(column, index) + blended_rows(column, index + 1)
        (scratch + SUMS_AT + pixel * PITCH).store(sums)
