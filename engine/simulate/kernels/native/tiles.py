"""The sums under a sliding window, for a tile of pixels by TILE_CHANNELS channels.

The staged image's dtype selects the multiplication: uint8 goes by fours (VNNI), int16 by pairs,
and float32 one term at a time. With int64 sums, each piece is summed in 32 bits and then added.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from engine.simulate.kernels.native import arguments
from engine.simulate.kernels.native.arguments import TILE_CHANNELS, TILE_PIXELS
from engine.simulate.kernels.native.compiler import PATH
from engine.simulate.kernels.native.vectors import Buffer, Code, Value, Variable, vector_code

HALF = TILE_CHANNELS // 2  # the 32-bit lanes of a register
STEP_BYTES = 4 * TILE_CHANNELS  # the weights of one step: 32 bits for each channel
# At this rate, the tiles of one part fetch the next block's weights while they use this one's.
PREFETCH_BYTES = -(-STEP_BYTES * TILE_PIXELS // arguments.PART)
# The order in which x86 interleaves the channels of two registers: by fours, within 128 bits.
INTERLEAVED = np.arange(TILE_CHANNELS).reshape(-1, 2, 4).transpose(1, 0, 2).ravel()


def add_byte_products(code: Code, total: Value, unsigned: Value, signed: Value) -> Value:
    """Each 32-bit lane of the operands holds four bytes, whose products it sums."""
    operands = unsigned.view(np.uint8), signed.view(np.int8)
    return code.call("llvm.x86.avx512.vpdpbusd.512", np.int32, HALF, total, *operands)


def add_pair_products(code: Code, total: Value, left: Value, right: Value) -> Value:
    left, right = left.view(np.int16), right.view(np.int16)
    if PATH == "portable":
        products = left.to(np.int32) * right.to(np.int32)
        even, odd = (products.pick(range(first, 2 * HALF, 2)) for first in (0, 1))
        return total + (even + odd)
    name = "llvm.x86.avx2.pmadd.wd" if PATH == "avx2" else "llvm.x86.avx512.pmaddw.d.512"
    return total + code.call(name, np.int32, HALF, left, right)


def add_float_products(code: Code, total: Value, left: Value, right: Value) -> Value:
    return total + left * right


class Tile(NamedTuple):
    """A tile while one piece is summed."""

    code: Code
    dtype: np.dtype  # of the staged image
    origins: list[Value]  # each pixel's address in the staged image
    totals: list[list[Variable]]  # each pixel's two registers
    weights: Variable  # the address of the next step's weights
    ahead: Variable  # how far the weights of the next block have been prefetched

    def next_weights(self) -> list[Value]:
        address, dtype = self.weights.value, self.totals[0][0].value.dtype
        self.weights.value = address + STEP_BYTES
        return [(address + 4 * HALF * half).load(dtype, HALF) for half in range(2)]

    def accumulate(self, pixel: int, operands: list[Value], weights: list[Value]) -> None:
        add = {"u": add_byte_products, "i": add_pair_products, "f": add_float_products}
        for total, operand, weight in zip(self.totals[pixel], operands, weights, strict=True):
            total.value = add[self.dtype.kind](self.code, total.value, operand, weight)


def _offset(summing: Any, index: Any) -> Value:
    return (summing.offsets + index * 4).load(np.int32)


def _matrix_step(tile: Tile, summing: Any, step: Value) -> None:
    """32 bits of neighbouring operands, which go to all the channels."""
    tile.ahead.value.prefetch()
    tile.ahead.value += PREFETCH_BYTES
    weights, offset = tile.next_weights(), _offset(summing, step)
    for pixel, origin in enumerate(tile.origins):
        operand = (origin + offset).load(weights[0].dtype).repeated(HALF)
        tile.accumulate(pixel, [operand, operand], weights)


def _depthwise_step(tile: Tile, summing: Any, step: Value) -> None:
    """One cell of the window in floats, or two in integers."""
    weights, terms = tile.next_weights(), 4 // tile.dtype.itemsize
    offsets = [_offset(summing, step * terms + term) for term in range(terms)]
    order = INTERLEAVED if terms == 2 else np.arange(TILE_CHANNELS)
    halves = np.add.outer(order, TILE_CHANNELS * np.arange(terms)).reshape(2, -1)
    for pixel, origin in enumerate(tile.origins):
        cells = [(origin + offset).load(tile.dtype, TILE_CHANNELS) for offset in offsets]
        operands = [cells[0].pick(half, cells[-1]) for half in halves]
        tile.accumulate(pixel, operands, weights)


def _weighted_tile(
    code: Code,
    step: Callable[[Tile, Any, Value], None],
    dtype: np.dtype,
    origins: list[Value],
    sums: Buffer,
    weights: Value,
    ahead: Variable,
    bias: Value,
    summing: Any,
) -> None:
    zeros = code.constant(0, np.float32 if dtype.kind == "f" else np.int32, HALF)
    is_interleaved = step is _depthwise_step and dtype.kind == "i"
    order = np.argsort(INTERLEAVED) if is_interleaved else range(TILE_CHANNELS)
    rows = [sums.address + p * TILE_CHANNELS * sums.dtype.itemsize for p in range(len(origins))]
    next_weights = Variable(weights)

    def piece_sums(piece: Value) -> list[Value]:
        totals = [[Variable(zeros), Variable(zeros)] for _ in origins]
        tile = Tile(code, dtype, origins, totals, next_weights, ahead)
        with code.loop(piece.item(0), piece.item(1)) as index:
            step(tile, summing, index)
        return [low.value.pick(order, high.value) for low, high in totals]

    if sums.dtype != np.int64:
        totals = piece_sums(summing.pieces)
        biases = bias.load(sums.dtype, TILE_CHANNELS)
        for row, total in zip(rows, totals, strict=True):
            row.store(total + biases)
        return
    with code.loop(0, summing.piece_count) as index:
        piece = summing.pieces + index * 24
        for row, total in zip(rows, piece_sums(piece), strict=True):
            so_far = bias.where(index.equals(0), row).load(np.int64, TILE_CHANNELS)
            row.store(so_far + (total.to(np.int64) << piece.item(2)))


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


def _pooled_pixel(
    code: Code, staged: Buffer, origin: Value, dtype: np.dtype, bias: Value, summing: Any
) -> Value:
    def cell(index: Any) -> Value:
        return (origin + _offset(summing, index)).load(staged.dtype, TILE_CHANNELS)

    cells = summing.pieces.item(1)
    total = Variable(cell(0).to(dtype))
    with code.either(summing.operation.equals(arguments.LARGEST)) as (largest, added):
        with largest:
            best = Variable(cell(0))
            with code.loop(1, cells) as index:
                best.value = larger(best.value, cell(index))
            total.value = best.value.to(dtype)
        with added, code.loop(1, cells) as index:
            total.value += cell(index)
    return total.value if dtype.kind == "f" else total.value + bias.load(dtype, TILE_CHANNELS)


@vector_code
def add_up(
    code: Code,
    staged: Buffer,
    sums: Buffer,
    origins: Value,
    divisors: Value,
    pixels: Value,
    block: Value,
    summing: Any,
) -> None:
    """Fill `sums`, a row for each pixel, for one block of output channels."""
    entry = summing.blocks + block * 24
    bias = summing.bias + entry.item(0) * sums.dtype.itemsize
    weights = summing.weights + block * summing.block_step
    ahead = Variable(weights + summing.block_step)
    first_input = entry.item(2) * staged.dtype.itemsize

    def row(pixel: Value) -> Value:
        return sums.address + pixel * (TILE_CHANNELS * sums.dtype.itemsize)

    def cover(step: Callable[[Tile, Any, Value], None]) -> None:
        """Whole tiles first, then the pixels that are left, one by one."""
        done = Variable(pixels.like(0))
        for size in (TILE_PIXELS, 1):
            with code.loop(done.value, pixels - (size - 1), size) as pixel:
                starts = [origins.item(pixel + p) + first_input for p in range(size)]
                rows = Buffer(row(pixel), sums.dtype)
                _weighted_tile(
                    code, step, staged.dtype, starts, rows, weights, ahead, bias, summing
                )
                done.value = pixel + size

    with code.when(summing.operation.equals(arguments.MATRIX)):
        cover(_matrix_step)
    if staged.dtype == np.uint8:
        return
    with code.when(summing.operation.equals(arguments.DEPTHWISE)):
        cover(_depthwise_step)
    with code.when(summing.operation >= arguments.LARGEST), code.loop(0, pixels) as pixel:
        origin = origins.item(pixel) + first_input
        total = Variable(_pooled_pixel(code, staged, origin, sums.dtype, bias, summing))
        with code.when(summing.operation.equals(arguments.AVERAGE)):
            total.value = _average(total.value, divisors.item(pixel), summing.zero)
        row(pixel).store(total.value)
