"""The range and the error of each channel of a tensor."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.analysis.metrics import SQNR_LIMIT_DB, bounded

BLOCK = 2**20  # elements worked on at once, so that the copies in float64 stay small


@dataclass(frozen=True)
class ChannelErrors:
    sqnr_db: np.ndarray
    share: np.ndarray  # of the tensor's squared error
    largest: np.ndarray
    worst_element: np.ndarray  # where the largest is


def blocks(rows: np.ndarray) -> Iterator[slice]:
    step = max(1, BLOCK // max(1, rows.shape[1]))
    return (slice(start, start + step) for start in range(0, len(rows), step))


def channel_ranges(rows: np.ndarray) -> np.ndarray:
    """The least and the greatest finite value of each row, or zeros if it has none."""
    ranges = np.zeros((len(rows), 2))
    for block in blocks(rows):
        values = rows[block] if rows.dtype.kind == "f" else rows[block].astype(np.float64)
        finite = np.isfinite(values)
        where = True if finite.all() else finite
        ranges[block, 0] = values.min(axis=1, initial=np.inf, where=where)
        ranges[block, 1] = values.max(axis=1, initial=-np.inf, where=where)
    return np.nan_to_num(ranges, posinf=0, neginf=0)


def channel_errors(reference: np.ndarray, quantized: np.ndarray) -> ChannelErrors:
    signal, noise, largest = np.zeros((3, len(reference)))
    worst = np.zeros(len(reference), np.int64)
    for block in blocks(reference) if reference.size else ():
        exact = bounded(reference[block])
        sizes = np.abs(bounded(quantized[block]) - exact)
        signal[block], noise[block] = (np.einsum("ij,ij->i", a, a) for a in (exact, sizes))
        largest[block], worst[block] = sizes.max(axis=1), sizes.argmax(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        sqnr = np.where(noise > 0, 10 * np.log10(signal / noise), SQNR_LIMIT_DB)
    sqnr = np.clip(sqnr, -SQNR_LIMIT_DB, SQNR_LIMIT_DB)
    return ChannelErrors(sqnr, noise / (noise.sum() or 1), largest, worst)
