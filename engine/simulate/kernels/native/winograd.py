"""A 3 by 3 convolution by Winograd's F(2, 3): 16 multiplications for a square of 4 outputs, not 36.

The weights' transform is doubled along each axis, so that it stays in integers. The sums are then
exactly four times the plain ones. Each of the 16 positions is a `Block` of a 1 by 1 convolution.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from engine.simulate.kernels.native.arguments import (
    REGISTER,
    REST_AT,
    SUMS_AT,
    TILE_CHANNELS,
    Block,
    SlideCall,
)
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value, Variable
from engine.simulate.kernels.native.windows import (
    BLOCK_BYTES,
    finish_block,
    staged_bands,
    wanted_blocks,
)

POSITIONS = 16
GAIN = 4
MOST_SQUARES = 60  # whole tiles, with room for the addresses of their outputs
FINISHED_AT_ONCE = 10


def _both_ways(transform: Callable[..., list[Any]], grid: list[list[Any]]) -> list[Any]:
    """Along the columns, then along the rows. The result is flat, row by row."""
    columns = [transform(*column) for column in zip(*grid, strict=True)]
    return [value for row in zip(*columns, strict=True) for value in transform(*row)]


def transformed_weights(weights: np.ndarray) -> np.ndarray:
    """From int8 (outputs, inputs, 3, 3) to int16 (POSITIONS, outputs, inputs)."""
    cells = np.ascontiguousarray(weights.transpose(2, 3, 0, 1), np.int16)
    grid = [list(row) for row in cells]
    return np.stack(_both_ways(lambda a, b, c: [2 * a, a + c + b, a + c - b, 2 * c], grid))


def _transform_operands(code: Code, call: Any, corner: Value, operands: Value) -> None:
    sliding = call.sliding
    with code.loop(0, sliding.pixel_step, 2 * TILE_CHANNELS) as done:
        rows = [corner + done + sliding.down * y for y in range(4)]
        grid = [
            [(row + sliding.across * x).load(np.int16, TILE_CHANNELS) for x in range(4)]
            for row in rows
        ]
        address = operands + done
        for value in _both_ways(lambda a, b, c, d: [a - c, b + c, c - b, b - d], grid):
            address.store(value)
            address += call.squares.plane


def _transform_products(
    code: Code, products: Value, plane: Value, pitch: Value, bias: Value, sums: Value
) -> None:
    with code.loop(0, pitch, 4 * REGISTER) as done:
        biases = (bias + done).load(np.int32, REGISTER)
        loaded = [(products + done + plane * i).load(np.int32, REGISTER) for i in range(POSITIONS)]
        grid = [loaded[first : first + 4] for first in range(0, POSITIONS, 4)]
        for pixel, value in enumerate(_both_ways(lambda a, b, c, d: [a + b + c, b - c - d], grid)):
            (sums + done + pitch * pixel).store((value >> 2) + biases)


def _sum_and_finish(code: Code, call: Any, block: Any, scratch: Value, count: Value) -> None:
    products, sums = scratch + call.squares.products_at, scratch + SUMS_AT
    bias = call.squares.bias + block.first * 4
    plane = block.pitch * (count | 1)  # odd, so that the positions spread over the cache's sets
    with code.loop(0, code.constant(POSITIONS)) as position:
        entry = (block.at + position * BLOCK_BYTES).record(Block)
        entry.routine.run(call.summing.at, entry.at, scratch, 0, count, products + plane * position)
    with code.loop(0, count, FINISHED_AT_ONCE) as first:
        squares = (count - first).at_most(FINISHED_AT_ONCE)
        with code.loop(0, squares) as square:
            source = products + (first + square) * block.pitch
            outputs = sums + square * block.pitch * 4
            _transform_products(code, source, plane, block.pitch, bias, outputs)
        finish_block(call, block, sums, squares * 4, scratch + SUMS_AT // 2 + first * 32)


@Routine
def slide_by_squares(code: Code, at: Value, scratch: Value) -> None:
    call = at.record(SlideCall)
    target, sliding, squares = call.target, call.sliding, call.squares
    staged, spare = scratch + squares.staged_at, scratch + squares.spare_at
    with staged_bands(code, call, staged) as (_, _, rows, band, _):
        y, x = Variable(rows.like(0)), Variable(rows.like(0))
        total = ((rows + 1) >> 1) * ((target.width + 1) >> 1)
        with code.loop(0, total, squares.at_once) as first:
            count = (total - first).at_most(squares.at_once)
            with code.loop(0, count) as square:
                operands = scratch + REST_AT + square * squares.pitch
                (scratch + square * 8).store(operands)
                corner = staged + y.value * sliding.down + x.value * sliding.across
                _transform_operands(code, call, corner, operands)
                for pixel in range(4):
                    row, column = y.value + pixel // 2, x.value + pixel % 2
                    address = band + row * target.row_step + column * target.pixel_step
                    address = address.where((row < rows) & (column < target.width), spare)
                    (scratch + square * 32 + (SUMS_AT // 2 + 8 * pixel)).store(address)
                stays = x.value + 2 < target.width
                y.value, x.value = y.value.where(stays, y.value + 2), (x.value + 2).where(stays, 0)
            with wanted_blocks(code, call, POSITIONS) as block:
                _sum_and_finish(code, call, block, scratch, count)
