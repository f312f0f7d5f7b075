"""The sum of two 8-bit tensors as arithmetic, which is quicker than their table of 65,536 pairs.

With all codes as unsigned bytes, an entry is nearly always

    clamp((first gain * first + second gain * second + constant) >> shift)

Where that sum falls just past a whole number, the layer's own roundings may have gone the other
way, so the kernel reads the table. A formula is used only if it gives every other entry.
"""

import math
from collections.abc import Sequence

import numpy as np

from engine.simulate.kernels.native.arguments import Decoding, Finishing, Formula
from engine.simulate.kernels.native.lookups import LOW_BITS

FINEST_SHIFT = 22
DOUBT = 2**9  # the width of the band: rounded gains move a sum by 128 at most
MOST_DOUBTS = 2**16 // 500


def _pair(first: int, second: int) -> int:
    return int(np.array([first, second], np.int16).view(np.int32)[0])


def formula_for(
    entries: np.ndarray, gains: Sequence[float], inputs: Sequence[Decoding], output: Finishing
) -> Formula | None:
    """`entries` are by the bits of the second code and then of the first."""
    flip = 128 if entries.dtype.kind == "i" else 0
    zero = output.zero + flip
    lowest, highest = output.low + zero, output.high + zero
    middle = zero + 0.5 + sum(g * (128 - each.zero) for g, each in zip(gains, inputs, strict=True))
    reach = abs(middle) + 128 * sum(map(abs, gains)) + 1
    shift = min(31 - math.frexp(reach)[1], FINEST_SHIFT)
    if 2**shift <= DOUBT:
        return None
    factors = [round(gain * 2**shift) for gain in gains]
    first, second = (
        ((np.arange(256, dtype=np.int32) ^ each.flip) - 128) * factor
        for each, factor in zip(inputs, factors, strict=True)
    )
    wanted, certain = entries.view(np.uint8).reshape(256, 256) ^ flip, 2**shift - DOUBT
    # The second margin puts exact ties, which simple gains make many of, just past the band.
    for margin in (DOUBT // 2, DOUBT):
        constant = round(middle * 2**shift) + margin
        sums = np.add.outer(second + constant, first)
        doubts = sums & certain == 0
        is_right = doubts | (np.clip(sums >> shift, lowest, highest) == wanted)
        if np.count_nonzero(doubts) <= MOST_DOUBTS and is_right.all():
            high_gains, low_gains = zip(*(divmod(f, 2**LOW_BITS) for f in factors), strict=True)
            numbers = _pair(*low_gains), _pair(*high_gains), constant - 128 * sum(factors), shift
            return Formula(inputs[0].flip, inputs[1].flip, *numbers, certain, lowest, highest, flip)
    return None
