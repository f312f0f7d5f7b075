"""A tensor's histogram, and the elements that a scatter plot of it shows."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from engine.analysis.channels import channel_ranges
from engine.analysis.saturation import AnyCoding, limits_of
from engine.net.coding import Logarithmic, PerChannel, Real

MOST_BINS = 128
TYPICAL_POINTS, WORST_POINTS = 2500, 300


@dataclass(frozen=True)
class Axis:
    """What a histogram's edges measure. Codes are evenly spaced along it."""

    unit: Literal["value", "steps", "logarithm"]  # steps: each value over its channel's scale
    limits: tuple[float, float]
    ticks: tuple[tuple[float, float], ...] = ()  # on a logarithmic axis: a place and its value


class Histogram(NamedTuple):
    axis: Axis
    edges: np.ndarray
    counts: list[np.ndarray]


def histogram_of(coding: AnyCoding, arrays: list[np.ndarray]) -> Histogram:
    """The first array is the quantized one.

    Every bin holds the same whole number of codes. Other bins would beat against the codes, and
    draw a comb that is not in the data.
    """
    limits = limits_of(coding)
    low, high = limits[0].tolist()
    axis, origin, step = Axis("value", (low, high)), 0.0, 1.0
    if isinstance(coding, Logarithmic):
        arrays, axis = [_logarithms(coding, a) for a in arrays], _logarithmic_axis(coding)
    elif isinstance(coding, Real) or not math.isfinite(high):
        origin, step = _lattice(arrays[0])
    elif not isinstance(coding, PerChannel):
        step = coding.scale
    elif np.ptp(coding.scales) == 0:
        step = float(coding.scales[0])
    else:
        scales = coding.scales.astype(np.float32).reshape(-1, 1)
        arrays = [a.reshape(len(scales), -1) / scales for a in arrays]
        axis = Axis("steps", (round(low / coding.scales[0]), round(high / coding.scales[0])))
    edges = _edges(arrays, origin, step)
    numbers = (a if a.dtype.kind == "f" else a.astype(np.float64) for a in arrays)
    counts = [np.histogram(a, len(edges) - 1, (edges[0], edges[-1]))[0] for a in numbers]
    return Histogram(axis, edges, counts)


def _edges(arrays: list[np.ndarray], origin: float, step: float) -> np.ndarray:
    """Midway between codes. A step of zero means that the values lie anywhere."""
    ranges = np.concatenate([channel_ranges(a.reshape(1, -1)) for a in arrays])
    low, high = float(ranges.min()), float(ranges.max())
    bins = min(MOST_BINS, max(16, 2 * math.isqrt(arrays[0].size)))
    step = step or (high - low) / (bins - 1) or 1.0
    step = max(step, 1e-6 * max(-low, high))  # float32 tells nothing finer apart
    first, last = math.ceil((low - origin) / step - 0.5), math.floor((high - origin) / step + 0.5)
    codes = max(last - first + 1, 1)
    per_bin = math.ceil(codes / bins)
    return origin + step * (first - 0.5 + per_bin * np.arange(math.ceil(codes / per_bin) + 1))


def _lattice(values: np.ndarray) -> tuple[float, float]:
    """The origin and step of floats that were codes a layer earlier, or else zeros."""
    some = values.ravel()[:: values.size // 50_000 + 1].astype(np.float64)
    levels = np.unique(some[np.isfinite(some)])
    if len(levels) > 2:
        gaps = np.diff(levels) / np.diff(levels).min()
        if gaps.sum() < 2**16 and np.abs(gaps - np.rint(gaps)).max() < 0.01:
            return float(levels[0]), float(np.ptp(levels) / np.rint(gaps).sum())
    return 0.0, 0.0


def _logarithms(coding: Logarithmic, values: np.ndarray) -> np.ndarray:
    """A code's k, moved out by an octave: all that is smaller than that is stored as zero."""
    with np.errstate(divide="ignore"):
        k = coding.steps * np.log2(np.abs(values, dtype=np.float32)) - coding.offset
    return np.copysign(np.maximum(k + coding.steps, 0), values)


def _logarithmic_axis(coding: Logarithmic) -> Axis:
    top = coding.largest + coding.steps
    values = coding.limits[1] / 8.0 ** np.arange(coding.largest // (3 * coding.steps) + 1)
    values = np.r_[-values, 0, values[::-1]]
    ticks = zip(_logarithms(coding, values).tolist(), values.tolist(), strict=True)
    return Axis("logarithm", (-top, top), tuple(ticks))


def scatter_of(reference: np.ndarray, quantized: np.ndarray) -> np.ndarray:
    """Flat indices: a fixed random sample, with the largest errors and both extremes."""
    reference, quantized = reference.ravel(), quantized.ravel()
    with np.errstate(invalid="ignore", over="ignore"):
        errors = np.abs(np.subtract(quantized, reference, dtype=np.float32))
    picked = np.arange(min(errors.size, TYPICAL_POINTS + WORST_POINTS))
    if errors.size > len(picked):
        typical = np.random.default_rng(0).choice(errors.size, TYPICAL_POINTS, replace=False)
        # Only what exceeds the sample's own worst can be among the worst of all.
        floor = np.sort(np.nan_to_num(errors[typical], posinf=0))[-WORST_POINTS]
        large = np.flatnonzero((errors > floor) & np.isfinite(errors))
        if len(large) > WORST_POINTS:
            large = large[np.argpartition(errors[large], -WORST_POINTS)[-WORST_POINTS:]]
        ends = [reference.argmin(), reference.argmax()]
        picked = np.unique(np.r_[typical, large, ends])
    return picked[np.isfinite(errors[picked])]
