"""Calibration's inner loops, on contiguous float32. Importing this loads Numba."""

import numpy as np

from engine.simulate.kernels.native.compiler import EntryPoint

_BLOCK = 1024
_LANES = 128
_ZERO_SLOTS = 16  # after a ReLU half the values are zero, and one counter would make them queue


@EntryPoint
def count_into_bins(
    values: np.ndarray, factor: float, counts: np.ndarray, zeros: np.ndarray
) -> None:
    """Bin `floor(value * factor)` from the middle of `counts` must exist for every value."""
    bins, scale = len(counts), np.float32(factor)
    middle = np.int32(bins // 2)
    tally = np.zeros(bins + _ZERO_SLOTS, np.int64)
    slots = np.empty(_BLOCK, np.uint16)
    for start in range(0, len(values), _BLOCK):
        block = values[start : start + _BLOCK]
        # Apart from the counting, so that this loop becomes vector code.
        for place in range(len(block)):
            slot = np.uint16(np.int32(np.floor(block[place] * scale)) + middle)
            slots[place] = (
                slot if block[place] != 0 else np.uint16(bins + (place & (_ZERO_SLOTS - 1)))
            )
        for place in range(len(block)):
            tally[slots[place]] += 1
    for index in range(bins):
        counts[index] += tally[index]
    for index in range(bins, bins + _ZERO_SLOTS):
        zeros[0] += tally[index]


@EntryPoint
def summarize_rows(rows: np.ndarray, summary: np.ndarray) -> None:
    """For each row: its lowest and highest value, its sum, and the sum of its squares.

    The sums run in a fixed number of lanes, so that every CPU adds in the same order.
    """
    length = rows.shape[1]
    lanes = min(length, _LANES)
    low, high = np.empty(lanes, np.float32), np.empty(lanes, np.float32)
    sums, squares = np.empty(lanes, np.float32), np.empty(lanes, np.float32)
    for index in range(len(rows)):
        for lane in range(lanes):
            low[lane], high[lane], sums[lane], squares[lane] = np.inf, -np.inf, 0, 0
        for start in range(0, length, lanes):
            part = rows[index, start : start + lanes]
            for lane in range(len(part)):
                value = part[lane]
                low[lane] = value if value < low[lane] else low[lane]
                high[lane] = value if value > high[lane] else high[lane]
                sums[lane] += value
                squares[lane] += value * value
        lowest, highest, total, power = low[0], high[0], 0.0, 0.0
        for lane in range(lanes):
            lowest = low[lane] if low[lane] < lowest else lowest
            highest = high[lane] if high[lane] > highest else highest
            total += sums[lane]
            power += squares[lane]
        if np.isnan(power):  # which the comparisons pass over
            lowest = highest = np.float32(np.nan)
        summary[0, index], summary[1, index] = lowest, highest
        summary[2, index], summary[3, index] = total, power
