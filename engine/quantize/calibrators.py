"""Four ways to choose a tensor's range from its histogram."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import get_args

import numpy as np

from engine.config.quantization import Calibrator
from engine.net.coding import Coding, Linear
from engine.quantize.curves import Curve
from engine.quantize.histogram import Histogram, Span
from engine.quantize.recipe import Recipe

CodingFor = Callable[[Span], Coding]

# The fractions of the whole range that a search tries, widest first so that ties clip least.
_FRACTIONS = np.geomspace(1, 1 / 128, 89).tolist()
_COARSE = 8
# Rounding errors cancel in later sums. Clipping errs to one side, and on the strongest features.
CLIPPING_COST = 3.0


def choose_span(
    histogram: Histogram,
    recipe: Recipe,
    coding_for: CodingFor,
    curve: Curve | None = None,
    clipping_cost: float = CLIPPING_COST,
) -> Span:
    """`curve` is what the tensor's readers make of it, if they are all activation functions."""
    if recipe.calibrator == "minmax" or not histogram.span.magnitude:
        return histogram.span
    if recipe.calibrator == "percentile":
        return percentile(histogram, recipe.percentile)
    centres, counts = histogram.occupied()
    if recipe.calibrator == "kl":
        return _search(histogram.span, lambda span: divergence(centres, counts, coding_for(span)))
    loss = _squared_error(histogram, curve, clipping_cost)
    return _search(histogram.span, lambda span: loss(coding_for(span)))


def best_span(
    histogram: Histogram,
    held: Histogram,
    recipe: Recipe,
    coding_for: CodingFor,
    curve: Curve | None,
    clipping_cost: float,
) -> Span:
    """Of all the calibrators' ranges, the best when samples that they have not seen count too."""
    recipes = [replace(recipe, calibrator=name) for name in get_args(Calibrator)]
    spans = [choose_span(histogram, each, coding_for, curve, clipping_cost) for each in recipes]
    seen, unseen = (_squared_error(each, curve, clipping_cost) for each in (histogram, held))
    return min(spans, key=lambda span: seen(coding_for(span)) + unseen(coding_for(span)))


def percentile(histogram: Histogram, kept: float) -> Span:
    """Clip the values of the largest magnitude, and keep this percentage."""
    centres, counts = histogram.occupied()
    order = np.argsort(-np.abs(centres), kind="stable")
    dropped = (counts.sum() + histogram.zeros) * (1 - kept / 100)
    first_kept = min(int(np.searchsorted(counts[order].cumsum(), dropped, "right")), len(order) - 1)
    limit = abs(float(centres[order[first_kept]])) + histogram.bin_width
    return Span(max(histogram.span.low, -limit), min(histogram.span.high, limit))


def _search(whole: Span, loss: Callable[[Span], float]) -> Span:
    """Shrink both ends together, then each end alone."""
    best = _least(lambda f: _within(whole, whole.magnitude * f), loss)
    if whole.low and whole.high:
        best = min(best, _least(lambda f: Span(whole.low * f, best.high), loss), key=loss)
        best = min(best, _least(lambda f: Span(best.low, whole.high * f), loss), key=loss)
    return best


def _within(whole: Span, magnitude: float) -> Span:
    return Span(max(whole.low, -magnitude), min(whole.high, magnitude))


def _least(shrunk: Callable[[float], Span], loss: Callable[[Span], float]) -> Span:
    """Coarsely over all fractions, then finely around the best."""
    coarse = min(range(0, len(_FRACTIONS), _COARSE), key=lambda i: loss(shrunk(_FRACTIONS[i])))
    near = _FRACTIONS[max(coarse - _COARSE + 1, 0) : coarse + _COARSE]
    return min(map(shrunk, near), key=loss)


def _squared_error(
    histogram: Histogram, curve: Curve | None, clipping_cost: float
) -> Callable[[Coding], float]:
    centres, counts = histogram.occupied()
    exact = centres if curve is None else np.nan_to_num(curve(centres), posinf=0, neginf=0)

    # Running sums give the error of all the bins that round to one code at once.
    moments, weighted = np.zeros((3, len(centres) + 1)), counts * exact.astype(np.float64)
    np.cumsum([counts, weighted, weighted * exact], axis=1, out=moments[:, 1:])

    def seen(rounded: np.ndarray) -> np.ndarray:
        return rounded if curve is None else np.interp(rounded, centres, exact)

    def by_code(coding: Linear) -> float:
        (lowest, highest), (low, high) = coding.code_range, coding.limits
        steps = np.arange(lowest - 1, highest + 2) - coding.zero_point
        levels, edges = steps * coding.scale, (steps[1:] - 0.5) * coding.scale
        # The first and the last level stand for what is clipped.
        levels[0], levels[-1], edges[0], edges[-1] = low, high, low, np.nextafter(high, np.inf)
        ends = moments.take(np.concatenate([[0], centres.searchsorted(edges), [len(centres)]]), 1)
        (count, total, power), values = ends[:, 1:] - ends[:, :-1], seen(levels)
        errors = power + values * (values * count - 2 * total)
        return float(errors.sum() + (clipping_cost - 1) * (errors[0] + errors[-1]))

    def by_bin(coding: Coding) -> float:
        kept = np.clip(centres, *coding.limits)
        errors = seen(coding.decode(coding.encode(kept))) - exact
        weights = np.where(kept == centres, counts, counts * clipping_cost)
        return float(np.einsum("i,i,i", weights, errors, errors))

    # Many ranges give one coding, if that is symmetric or logarithmic.
    return cache(lambda coding: by_code(coding) if isinstance(coding, Linear) else by_bin(coding))


def divergence(centres: np.ndarray, counts: np.ndarray, coding: Coding) -> float:
    """KL divergence of the quantized distribution from the clipped one (Migacz, GTC 2017)."""
    low, high = coding.limits
    first, end = np.searchsorted(centres, low, "left"), np.searchsorted(centres, high, "right")
    if first >= end:
        return np.inf
    inside = counts[first:end].astype(np.float64)
    clipped = inside.copy()
    clipped[0] += counts[:first].sum()
    clipped[-1] += counts[end:].sum()
    # Each code spreads its count evenly over the occupied bins that it stands for.
    _, code = np.unique(coding.encode(centres[first:end]), return_inverse=True)
    spread = (np.bincount(code, inside) / np.bincount(code))[code]
    # Both are shares of all values, so that what is clipped away counts as lost.
    return float((clipped * np.log(clipped / spread)).sum() / counts.sum())
