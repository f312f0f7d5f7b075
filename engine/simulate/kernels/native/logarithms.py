"""Logarithmic codes, by the tables of `net.coding.Logarithmic`.

An 8-bit code has 16 steps to an octave, and the bits of a float32 grow by 2**23 in one. So a step
is about 2**19 in those bits, and a table of one octave, which fits in registers, holds the rest.
"""

from typing import Any

import numpy as np

from engine.simulate.kernels.native.instructions import entries_of
from engine.simulate.kernels.native.vectors import Code, Value

STEPS, STEP_BITS = 16, 19
SPANS, SPAN_BITS = 32, 18  # of an octave, so narrow that none holds two thresholds


def octave_of_levels(levels: np.ndarray) -> np.ndarray | None:
    """For decoding 8 bits: each level's bits less its k steps, if all octaves agree on those."""
    bits = levels[::2].view(np.int32)
    rests = (bits - (np.arange(len(bits), dtype=np.int32) << STEP_BITS)).reshape(-1, STEPS)
    return rests[0] if (rests == rests[0]).all() else None


def octave_of_thresholds(thresholds: np.ndarray) -> np.ndarray | None:
    """For encoding 8 bits: the two least magnitudes, then what turns a span's bits into steps."""
    bits = thresholds[2:].view(np.int32)
    if (bits[STEPS:] - bits[:-STEPS] != 2**23).any():
        return None
    spans = (bits[0] >> SPAN_BITS) + np.arange(SPANS)
    below = np.searchsorted(bits, spans << SPAN_BITS, "right")
    added = ((below + 1) << STEP_BITS) - np.minimum(bits[below], (spans + 1) << SPAN_BITS)
    return np.r_[thresholds[:2].view(np.int32), np.roll(added, spans[0])].astype(np.int32)


def decode_logarithmic(code: Code, codes: Value, decoding: Any) -> Value:
    if decoding.size == 1:
        signed = codes.view(np.int8).to(np.int32)
        sign_and_steps = (signed << STEP_BITS) & (-(2**31) | 127 << STEP_BITS)
        bits = sign_and_steps + entries_of(code, decoding.levels, STEPS, signed)
        return bits.where(signed > -128, 0).view(np.float32)
    whole = codes.to(np.int32)
    k = (whole & (2**15 - 1)).at_most(decoding.largest)
    return decoding.levels.gather(k + k + (whole >> 15))


def _rough_log2(bits: Value) -> Value:
    """Of a positive float32, given its bits. It is within 0.0011, a seventh of the finest step."""
    fraction = (bits & (2**23 - 1)).to(np.float32) * 2.0**-23
    curve = ((fraction * 0.1564 - 0.5773) * fraction + 1.4209) * fraction
    return ((bits >> 23) - 127).to(np.float32) + curve


def _steps(code: Code, bits: Value, finishing: Any) -> Value:
    """k, from the bits of a magnitude."""
    table = finishing.thresholds
    if finishing.size == 1:
        added = entries_of(code, table + 8, SPANS, bits >> SPAN_BITS)
        return ((bits + added) >> STEP_BITS).at_least(0).at_most(127)
    # An estimate leaves two neighbours, and their threshold decides between them.
    estimate = (_rough_log2(bits) * finishing.scale - finishing.zero).to(np.int32)
    below = estimate.at_least(0).at_most(finishing.high - 1)
    return (below + 1).where(bits.view(np.float32) >= table.gather(below + 2), below)


def encode_logarithmic(code: Code, values: Value, finishing: Any, is_signed: bool) -> Value:
    """In int32."""
    table, sign = finishing.thresholds, 1 << (finishing.size * 8 - 1)
    bits, least = values.view(np.int32) & (2**31 - 1), table.load(np.float32)
    if not is_signed:
        return _steps(code, bits, finishing).where(values >= least, sign)
    k, sizes, negative = _steps(code, bits, finishing), bits.view(np.float32), values < 0
    least = sizes.like((table + 4).load(np.float32)).where(negative, least)
    return (k.at_least(1) | sign).where(negative, k).where(sizes >= least, sign)
