"""Four ways to choose a tensor's range from its histogram."""

from collections.abc import Callable

import numpy as np

from engine.net.coding import Coding
from engine.quantize.histogram import Histogram, Span
from engine.quantize.recipe import Recipe

CodingFor = Callable[[Span], Coding]

# The fractions of the whole range that a search tries, widest first so that ties clip least.
_FRACTIONS = np.geomspace(1, 1 / 32, 64)


def choose_span(histogram: Histogram, recipe: Recipe, coding_for: CodingFor) -> Span:
    if recipe.calibrator == "minmax" or not histogram.span.magnitude:
        return histogram.span
    if recipe.calibrator == "percentile":
        return percentile(histogram, recipe.percentile)
    loss = squared_error if recipe.calibrator == "mse" else divergence
    centres, counts = histogram.occupied()
    return _search(histogram.span, lambda span: loss(centres, counts, coding_for(span)))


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
    magnitudes = whole.magnitude * _FRACTIONS
    best = min(
        (Span(max(whole.low, -m), min(whole.high, m)) for m in magnitudes.tolist()), key=loss
    )
    if whole.low and whole.high:
        fractions = _FRACTIONS[: len(_FRACTIONS) // 3].tolist()
        best = min([best, *(Span(whole.low * f, best.high) for f in fractions)], key=loss)
        best = min([best, *(Span(best.low, whole.high * f) for f in fractions)], key=loss)
    return best


def squared_error(centres: np.ndarray, counts: np.ndarray, coding: Coding) -> float:
    errors = coding.decode(coding.encode(centres)) - centres
    return float((counts * errors**2).sum())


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
