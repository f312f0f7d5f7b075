"""Float sums that pass over operands which are zero, as more than half are after a ReLU.

Without fused multiply-add a term costs two instructions, so that is worth a branch. The sums are
the same, since weights are finite and a sum that starts at +0 never becomes -0. The input
channels must be whole registers, so that neighbouring steps can be tested at once.
"""

import numpy as np

from engine.simulate.kernels.native import tiles
from engine.simulate.kernels.native.arguments import REGISTER, WIDEST_TILE
from engine.simulate.kernels.native.instructions import BYTES
from engine.simulate.kernels.native.tiles import TileRoutine, Work, offset_of
from engine.simulate.kernels.native.vectors import Code, Value, Variable

REGISTERS = WIDEST_TILE // REGISTER
RUN = 64  # steps whose weights stay in the L1 cache while every pixel takes them
SAMPLED_PIXELS, MOST_PRESENT = 4, 0.7


def _present(work: Work, pixel: Value, first: Value) -> Value:
    """A bit for each step of a run, set unless its operand is +0."""
    origin, left = work.origins.item(pixel) + work.block.input_offset, work.summing.pieces.item(1)
    bits = first.like(0)
    for step in range(0, RUN, REGISTER):
        operands = (origin + offset_of(work.summing, first + step)).load(np.uint32, REGISTER)
        bits |= (operands > 0).bits().to(np.int64) << step
    return bits & first.like(-1).shift_in_zeros((first + RUN - left).at_least(0))


def _sum_present(code: Code, work: Work) -> None:
    summing, block, origins, _, pixels, sums = work
    steps, pitch = summing.pieces.item(1), BYTES * REGISTERS
    columns, zeros = range(0, pitch, BYTES), code.constant(0, np.float32, REGISTER)
    with code.loop(sums, sums + pixels * pitch, BYTES) as address:
        address.store(zeros)
    with code.loop(0, steps, RUN) as first:
        weights, offsets = block.weights + first * pitch, summing.offsets + first * 4
        ahead = Variable(weights + RUN * pitch)
        share = pixels.like(RUN * pitch) / pixels
        with code.loop(0, pixels) as pixel:
            with code.loop(ahead.value, ahead.value + share, BYTES) as address:
                address.prefetch()
            ahead.value += share
            origin, row = origins.item(pixel) + block.input_offset, sums + pixel * pitch
            totals = [Variable((row + column).load(np.float32, REGISTER)) for column in columns]
            for step in code.set_bits(_present(work, pixel, first)):
                operand = (origin + (offsets + step * 4).load(np.int32)).load(np.float32)
                for total, column in zip(totals, columns, strict=True):
                    weight = (weights + step * pitch + column).load(np.float32, REGISTER)
                    total.value += weight * operand
            for total, column in zip(totals, columns, strict=True):
                (row + column).store(total.value)
    biases = [(block.bias + column).load(np.float32, REGISTER) for column in columns]
    with code.loop(sums, sums + pixels * pitch, pitch) as row:
        for bias, column in zip(biases, columns, strict=True):
            (row + column).store((row + column).load(np.float32, REGISTER) + bias)


@TileRoutine
def sparse_or_dense(code: Code, work: Work) -> None:
    """As `tiles.weighted` for the widest tile. A few operands mid-window choose the way."""
    steps = work.summing.pieces.item(1)
    middle = (steps >> 1) & -RUN
    samples = ((work.pixels * (2 * i + 1)) / (2 * SAMPLED_PIXELS) for i in range(SAMPLED_PIXELS))
    present = [_present(work, pixel, middle) for pixel in samples]
    counts = [code.call("llvm.ctpop.i64", np.int64, None, bits) for bits in present]
    most = (steps - middle).at_most(RUN).to(np.float32) * (SAMPLED_PIXELS * MOST_PRESENT)
    with code.either(most > sum(counts[1:], counts[0])) as (sparse, dense):
        with sparse:
            _sum_present(code, work)
        with dense:
            tiles.sum_weighted(code, work, np.float32, np.float32, REGISTERS, is_depthwise=False)
