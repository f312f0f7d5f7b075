"""An 8-bit depthwise convolution with AVX-512 VNNI.

A column of the window is shuffled so that each channel's 32 bits hold up to four of its rows, which
one instruction multiplies and adds. The next pixel of a row keeps the columns that it shares.
"""

import numpy as np

from engine.simulate.kernels.native.arguments import REGISTER
from engine.simulate.kernels.native.instructions import (
    BYTES,
    add_byte_products,
    in_every_128_bits,
    shuffled,
)
from engine.simulate.kernels.native.tiles import TileRoutine, Work, offset_of
from engine.simulate.kernels.native.vectors import Code, Value, Variable

# The shuffle that gives each channel's byte to all four of its lane. It follows the cells' offsets
# in their table, because LLVM turns a constant shuffle into slower ones.
SPREAD = np.arange(REGISTER, dtype=np.uint8).repeat(4).view(np.int32)


@TileRoutine
def by_columns(code: Code, work: Work, *, side: int, fresh: int, registers: int) -> None:
    """The window is square, and `fresh` of its columns were not under it at the pixel before."""
    summing, block, origins, _, pixels, sums = work
    spread = (summing.offsets + 4 * side * side).load(np.int8, BYTES)
    down, across = offset_of(summing, side), offset_of(summing, 1)
    slots = code.constant([byte % 4 for byte in range(BYTES)], np.int8, BYTES)
    steps = side * -(-side // 4)
    weights = [(block.weights + BYTES * i).load(np.int8, BYTES) for i in range(steps * registers)]
    biases = [(block.bias + BYTES * i).load(np.int32, REGISTER) for i in range(registers)]

    def four_rows(top: Value, rows: range) -> Value:
        cells = [shuffled(code, in_every_128_bits(top + down * row), spread) for row in rows]
        for slot in range(1, len(cells)):
            cells[0] = cells[slot].where(slots.equals(slot), cells[0])
        return cells[0]

    def columns(origin: Value, first: int, stop: int) -> list[Value]:
        """In the order of their weights."""
        return [
            four_rows(origin + block.input_offset + across * x + REGISTER * i, range(side)[y:][:4])
            for x in range(first, stop)
            for y in range(0, side, 4)
            for i in range(registers)
        ]

    pixel = Variable(pixels.like(0))
    with code.repeat_while(lambda: pixel.value < pixels):
        origin = Variable(origins.item(pixel.value))
        kept = list(map(Variable, columns(origin.value, 0, side - fresh)))
        with code.repeat_while(
            lambda: (pixel.value < pixels) & origins.item(pixel.value).equals(origin.value)
        ):
            window = [each.value for each in kept] + columns(origin.value, side - fresh, side)
            for i, total in enumerate(biases):
                for operand, weight in list(zip(window, weights, strict=True))[i::registers]:
                    total = add_byte_products(code, total, operand, weight)
                (sums + (pixel.value * registers + i) * BYTES).store(total)
            for each, column in zip(kept, window[len(window) - len(kept) :], strict=True):
                each.value = column
            origin.value += across * fresh
            pixel.value += 1
