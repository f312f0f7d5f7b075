"""The sums under a sliding window, for a tile of a few pixels by a block of channels.

The staged image's dtype selects the multiplication: uint8 goes by fours (VNNI), int16 by pairs,
and float32 one term at a time. With int64 sums, each piece is summed in 32 bits and then added.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from engine.simulate.kernels.native.arguments import (
    CACHE_LINE,
    INSTRUCTIONS,
    REGISTER,
    TILE_CHANNELS,
    Block,
    Summing,
)
from engine.simulate.kernels.native.instructions import (
    add_byte_products,
    add_float_products,
    add_pair_products,
)
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value, Variable

# The order in which x86 interleaves the channels of two registers: by fours, within 128 bits.
INTERLEAVED = np.arange(TILE_CHANNELS).reshape(-1, 2, 4).transpose(1, 0, 2).ravel()


class Work(NamedTuple):
    """What a Block's routine is given: it fills `sums`, a row for each pixel."""

    summing: Any
    block: Any
    origins: Value  # a table of each pixel's address in the staged image
    divisors: Value
    pixels: Value
    sums: Value


class TileRoutine(Routine):
    def _arity(self, variant: dict[str, Any]) -> int:
        return len(Work._fields)

    def _body(self, code: Code, arguments: list[Value], variant: dict[str, Any]) -> None:
        summing, block, *rest = arguments
        self._emit(code, Work(summing.record(Summing), block.record(Block), *rest), **variant)


class Tile(NamedTuple):
    """A tile while one piece is summed."""

    code: Code
    dtype: np.dtype  # of the staged image
    origins: list[Value]  # each pixel's address in the staged image
    totals: list[list[Variable]]  # each pixel's registers
    weights: Variable  # the address of the next step's weights

    def next_weights(self) -> list[Value]:
        address, registers = self.weights.value, self.totals[0]
        self.weights.value = address + 4 * REGISTER * len(registers)
        dtype = registers[0].value.dtype
        return [(address + 4 * REGISTER * i).load(dtype, REGISTER) for i in range(len(registers))]

    def accumulate(self, pixel: int, operands: list[Value], weights: list[Value]) -> None:
        add = {"u": add_byte_products, "i": add_pair_products, "f": add_float_products}
        for total, operand, weight in zip(self.totals[pixel], operands, weights, strict=True):
            total.value = add[self.dtype.kind](self.code, total.value, operand, weight)


def offset_of(summing: Any, index: Any) -> Value:
    return (summing.offsets + index * 4).load(np.int32)


def matrix_step(tile: Tile, summing: Any, step: Value) -> None:
    """32 bits of neighbouring operands, which go to all the channels."""
    weights, offset = tile.next_weights(), offset_of(summing, step)
    for pixel, origin in enumerate(tile.origins):
        operand = (origin + offset).load(weights[0].dtype).repeated(REGISTER)
        tile.accumulate(pixel, [operand] * len(weights), weights)


def _depthwise_step(tile: Tile, summing: Any, step: Value) -> None:
    """One cell of the window in floats, or two in integers."""
    weights, terms = tile.next_weights(), 4 // tile.dtype.itemsize
    offsets = [offset_of(summing, step * terms + term) for term in range(terms)]
    order = INTERLEAVED if terms == 2 else np.arange(TILE_CHANNELS)
    halves = np.add.outer(order, TILE_CHANNELS * np.arange(terms)).reshape(2, -1)
    for pixel, origin in enumerate(tile.origins):
        cells = [(origin + offset).load(tile.dtype, TILE_CHANNELS) for offset in offsets]
        operands = [cells[0].pick(half, cells[-1]) for half in halves]
        tile.accumulate(pixel, operands, weights)


def _picked(pair: list[Value], order: np.ndarray) -> list[Value]:
    return [pair[0].pick(half, pair[1]) for half in order.reshape(2, -1)]


def tiles_of(code: Code, stops: dict[int, Value]) -> Iterator[list[Value]]:
    """Emits its body for each height, with a tile's pixels. No tile passes its height's stop."""
    done = Variable(code.constant(0))
    for height, stop in stops.items():
        with code.loop(done.value, stop - (height - 1), height) as first:
            yield [first + pixel for pixel in range(height)]
            done.value = first + height


def prefetcher(start: Value, size: Value, pixels: Value, registers: int) -> Callable[[], None]:
    """To be emitted in each step. Between them, the tiles fetch `size` bytes for every step."""
    ahead = Variable(start)
    rate = (size * INSTRUCTIONS.tiles[registers] / pixels + 1).at_most(CACHE_LINE)

    def fetch_ahead() -> None:
        ahead.value.prefetch()
        ahead.value += rate

    return fetch_ahead


def sum_weighted(
    code: Code, work: Work, staged: type, dtype: type, registers: int, is_depthwise: bool
) -> None:
    """The sums of a convolution."""
    summing, block, origins, _, pixels, sums = work
    columns = [REGISTER * np.dtype(dtype).itemsize * i for i in range(registers + 1)]
    pitch = columns.pop()
    step_bytes = pixels.like(4 * REGISTER * registers)
    next_weights = block.weights + summing.pieces.item(1) * step_bytes
    fetch_ahead = prefetcher(next_weights, step_bytes, pixels, registers)
    is_interleaved = is_depthwise and staged is np.int16

    def biases() -> list[Value]:
        return [(block.bias + column).load(dtype, REGISTER) for column in columns]

    def piece_sums(starts: list[Value], weights: Variable, piece: Value) -> list[list[Value]]:
        zeros = code.constant(0, np.float32 if staged is np.float32 else np.int32, REGISTER)
        # Floats take their bias last, as the specification does.
        firsts = biases() if dtype is np.int32 else [zeros] * registers
        firsts = _picked(firsts, INTERLEAVED) if is_interleaved else firsts
        totals = [[Variable(first) for first in firsts] for _ in starts]
        tile = Tile(code, np.dtype(staged), starts, totals, weights)
        with code.loop(piece.item(0), piece.item(1)) as index:
            if not is_depthwise:
                fetch_ahead()
            (_depthwise_step if is_depthwise else matrix_step)(tile, summing, index)
        rows = [[total.value for total in row] for row in totals]
        return [_picked(r, np.argsort(INTERLEAVED)) for r in rows] if is_interleaved else rows

    def sum_tile(first: Value, height: int) -> None:
        starts = [origins.item(first + p) + block.input_offset for p in range(height)]
        rows, weights = sums + first * pitch, Variable(block.weights)
        if dtype is not np.int64:
            totals = piece_sums(starts, weights, summing.pieces)
            if dtype is np.float32:
                last = biases()
                totals = [list(map(Value.__add__, row, last)) for row in totals]
            for p, i in np.ndindex(height, registers):
                (rows + (p * pitch + columns[i])).store(totals[p][i])
            return
        with code.loop(0, summing.piece_count) as index:
            piece = summing.pieces + index * 24
            totals, shift = piece_sums(starts, weights, piece), piece.item(2)
            for p, i in np.ndindex(height, registers):
                row = rows + p * pitch
                so_far = (block.bias.where(index.equals(0), row) + columns[i]).load(dtype, REGISTER)
                (row + columns[i]).store(so_far + (totals[p][i].to(dtype) << shift))

    for tile_pixels in tiles_of(code, dict.fromkeys((INSTRUCTIONS.tiles[registers], 2, 1), pixels)):
        sum_tile(tile_pixels[0], len(tile_pixels))


weighted = TileRoutine(sum_weighted)
