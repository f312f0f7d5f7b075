"""The loop of a convolution or a pooling: stage a band of rows, then sum and finish its pixels."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from engine.simulate.kernels.native.arguments import CHUNK, LANES, PART, SUMS_AT, Block, SlideCall
from engine.simulate.kernels.native.codes import address_in, read, write
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value

BLOCK_BYTES = 8 * len(Block._fields)
LISTED = 4  # addresses that are worked out at once


class Band(NamedTuple):
    image: Value
    first: Value  # of the output's rows
    rows: Value
    target: Value  # their address
    unread: Value  # the source's first row past those staged


@Routine
def stage(
    code: Code,
    at: Value,
    staged: Value,
    image: Value,
    first_row: Value,
    rows: Value,
    *,
    dtype: type,
    size: int,
    form: int,
) -> None:
    """Turn source rows into operands, with padding wherever the source has no pixel."""
    call, itemsize = at.record(SlideCall), np.dtype(dtype).itemsize
    source, sliding, decoding = call.source, call.sliding, call.decoding
    decoding.size, decoding.form = size, form
    channels, width, step = sliding.staged_channels, sliding.staged_width, sliding.pixel_step
    start = sliding.left.at_least(0).at_most(width)
    stop = (sliding.left + source.width).at_most(width).at_least(start)
    is_dense = source.channels.equals(channels) & source.pixel_step.equals(channels * size)
    together = (stop - start).at_least(1).where(is_dense, 1)
    element = sliding.fill if dtype is np.float32 else sliding.fill.to(np.int64)
    padding, lanes = element.to(dtype).repeated(LANES), 64 // itemsize

    def pad(line: Value, first: Any, last: Value) -> None:
        """This may write up to a vector too much, so go from left to right."""
        with code.loop(line + step * first, line + step * last, LANES * itemsize) as address:
            address.store(padding)

    with code.loop(0, rows) as row:
        y, line = first_row + row, staged + row * width * step
        is_inside = (y >= 0) & (y < source.height)
        pad(line, 0, start.where(is_inside, width))
        with code.when(is_inside):
            with code.loop(start, stop, together) as x:
                codes = address_in(source, image, y, x - sliding.left)
                operands = line + x * step + call.first_input * itemsize
                for done, count in code.vectors(together * source.channels, lanes):
                    values = read(code, codes + done * size, count, decoding, dtype, lanes)
                    write(code, operands + done * itemsize, count, values)
            pad(line, stop, width)


@contextmanager
def staged_bands(code: Code, call: Any, staged: Value) -> Iterator[Band]:
    target, sliding = call.target, call.sliding
    with code.loop(0, target.batch) as image, code.loop(0, target.height, sliding.band) as first:
        rows = sliding.band.at_most(target.height - first)
        needed = (rows - 1) * sliding.stride_down + sliding.reach
        top = first * sliding.stride_down - call.top
        sliding.stage.run(call.at, staged, image, top, needed)
        yield Band(image, first, rows, address_in(target, image, first, 0), top + needed)


@contextmanager
def wanted_blocks(code: Code, call: Any, every: int = 1) -> Iterator[Any]:
    """Gives each block that has channels in the target, with `start` and `stop` cut to those."""
    with code.loop(0, call.summing.block_count, every) as index:
        block = (call.summing.blocks + index * BLOCK_BYTES).record(Block)
        block.start = block.first.at_least(call.first_output)
        block.stop = block.stop.at_most(call.first_output + call.target.channels)
        with code.when(block.start < block.stop):
            yield block


def finish_block(call: Any, block: Any, sums: Value, pixels: Value, targets: Value) -> None:
    finishing, itemsize = call.finishing, call.sliding.sum_size
    wanted = sums + (block.start - block.first) * itemsize
    offset = (block.start - call.first_output) * finishing.size
    channels = block.start, block.stop - block.start
    finishing.routine.run(finishing.at, wanted, block.pitch, pixels, targets, offset, *channels)


def _list_pixels(
    code: Code, table: Value, first: Value, count: Value, width: Value, *image: Value
) -> None:
    """The addresses of some pixels of an image, which is given as its start and its two steps.

    This may write up to a vector too much.
    """
    start, down, across = image
    neighbours = code.constant(list(range(LISTED)), np.int64, LISTED) * across
    with code.loop(first / width, (first + count + width - 1) / width) as y:
        skipped = first - y * width
        with code.loop(skipped.at_least(0), (skipped + count).at_most(width), LISTED) as x:
            (table + (x - skipped) * 8).store(neighbours + (start + y * down + x * across))


def _needed_next(
    call: Any, block: Any, band: Band, chunk: Value, pixels: Value
) -> tuple[Value, Value]:
    """The address and size of the next block's weights, the next rows, or the next layer's."""
    source, size = call.source, call.summing.pieces.item(1) * block.pitch
    is_last = block.stop.equals(call.first_output + call.target.channels)
    weights = call.upcoming.where(is_last & (call.upcoming > 0), block.weights + size)
    share = source.row_step * call.sliding.stride_down / call.target.width
    rows = address_in(source, band.image, band.unread, 0) + chunk * share
    wants_rows = is_last & (band.unread < source.height - 1)
    return rows.where(wants_rows, weights), (pixels * share).where(wants_rows, size)


@Routine
def slide(code: Code, at: Value, scratch: Value) -> None:
    call = at.record(SlideCall)
    target, sliding = call.target, call.sliding
    origins, targets = scratch, scratch + SUMS_AT // 2
    sums, staged = scratch + SUMS_AT, scratch + call.squares.staged_at
    with staged_bands(code, call, staged) as band:
        total, steps = band.rows * target.width, (target.row_step, target.pixel_step)
        with code.loop(0, total, CHUNK) as chunk:
            pixels = (total - chunk).at_most(CHUNK)
            _list_pixels(
                code, origins, chunk, pixels, target.width, staged, sliding.down, sliding.across
            )
            _list_pixels(code, targets, chunk, pixels, target.width, band.target, *steps)
            divisors = call.divisors + (band.first * target.width + chunk) * 8
            with wanted_blocks(code, call) as block:
                is_whole = ((block.stop - block.start) * sliding.sum_size).equals(block.pitch)
                with code.either(is_whole & (block.fused > 0)) as (fused, apart):
                    with fused:
                        ahead = _needed_next(call, block, band, chunk, pixels)
                        block.fused.run(at, block.at, origins, targets, pixels, *ahead)
                    with apart, code.loop(0, pixels, PART) as part:
                        count, entry = (pixels - part).at_most(PART), part * 8
                        places = origins + entry, divisors + entry
                        block.routine.run(call.summing.at, block.at, *places, count, sums)
                        finish_block(call, block, sums, count, targets + entry)
