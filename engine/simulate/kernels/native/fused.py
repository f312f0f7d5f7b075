"""A tile whose sums become 8-bit codes while they are still in registers.

It does the work of `tiles.weighted` and `finish`, for a block whose channels are all wanted.
"""

import numpy as np

from engine.simulate.kernels.native.arguments import INSTRUCTIONS, REGISTER, Block, SlideCall
from engine.simulate.kernels.native.finish import byte_codes, rescaler
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.tiles import Tile, matrix_step, prefetcher, tiles_of
from engine.simulate.kernels.native.vectors import Code, Value, Variable


def _even_heights(pixels: Value, tallest: int) -> dict[int, Value]:
    """A low tile would wait for its weights, so several are one pixel short instead."""
    short = (pixels + (tallest - 1)) / tallest * tallest - pixels
    return {tallest: pixels - short * (tallest - 1), tallest - 1: pixels, 1: pixels}


@Routine
def sum_and_finish(
    code: Code,
    at: Value,
    block_at: Value,
    origins: Value,
    targets: Value,
    pixels: Value,
    ahead: Value,
    ahead_bytes: Value,
    *,
    staged: type,
    registers: int,
    rescale: int,
) -> None:
    """`origins` and `targets` are tables of the pixels' addresses.

    Meanwhile, so many bytes from `ahead` on are fetched into the cache.
    """
    call, block = at.record(SlideCall), block_at.record(Block)
    summing, finishing, steps = call.summing, call.finishing, call.summing.pieces.item(1)
    columns, offset = range(0, REGISTER * registers, REGISTER), block.first - call.first_output
    rescalers = [rescaler(rescale, finishing.rescale, block.first + column) for column in columns]
    fetch_ahead = prefetcher(ahead, ahead_bytes / steps, pixels, registers)
    for tile_pixels in tiles_of(code, _even_heights(pixels, INSTRUCTIONS.tiles[registers])):
        starts = [origins.item(pixel) + block.input_offset for pixel in tile_pixels]
        biases = [(block.bias + 4 * column).load(np.int32, REGISTER) for column in columns]
        totals = [list(map(Variable, biases)) for _ in starts]
        tile = Tile(code, np.dtype(staged), starts, totals, Variable(block.weights))
        with code.loop(0, steps) as step:
            fetch_ahead()
            matrix_step(tile, summing, step)
        for pixel, row in zip(tile_pixels, totals, strict=True):
            parts = [step(total.value) for step, total in zip(rescalers, row, strict=True)]
            (targets.item(pixel) + offset).store(byte_codes(code, parts, finishing))
