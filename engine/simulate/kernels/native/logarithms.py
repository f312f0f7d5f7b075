"""Logarithmic codes, by the tables of `net.coding.Logarithmic`."""

from typing import Any

import numpy as np

from engine.simulate.kernels.native.vectors import Value


def decode_logarithmic(codes: Value, decoding: Any) -> Value:
    top, whole = 8 * codes.dtype.itemsize - 1, codes.to(np.int32)
    k = (whole & (2**top - 1)).at_most(decoding.largest)
    return decoding.levels.gather(k + k + (whole >> top))


def _rough_log2(bits: Value) -> Value:
    """Of a positive float32, given its bits. It is within 0.0011, a seventh of the finest step."""
    fraction = (bits & (2**23 - 1)).to(np.float32) * 2.0**-23
    curve = ((fraction * 0.1564 - 0.5773) * fraction + 1.4209) * fraction
    return ((bits >> 23) - 127).to(np.float32) + curve


def encode_logarithmic(values: Value, finishing: Any) -> Value:
    """In int32. An estimate leaves two neighbours, and their threshold decides between them."""
    bits = values.view(np.int32) & (2**31 - 1)
    sizes, negative, table = bits.view(np.float32), values < 0, finishing.thresholds
    estimate = (_rough_log2(bits) * finishing.scale - finishing.zero).to(np.int32)
    below = estimate.at_least(0).at_most(finishing.high - 1)
    k = (below + 1).where(sizes >= table.gather(below + 2), below)
    sign = k.like(1) << (finishing.size * 8 - 1)
    least = sizes.like((table + 4).load(np.float32)).where(negative, table.load(np.float32))
    return (k.at_least(1) | sign).where(negative, k).where(sizes >= least, sign)
