"""Scores with their confidence intervals."""

import math
from collections.abc import Callable, Iterator
from statistics import NormalDist

import numpy as np

from engine.evaluation.result import CONFIDENCE, Agreement, Interval, Metric

# Takes rows of weights, which say how often each sample counts. Gives each score for each row,
# or NaN where it is not defined.
Statistic = Callable[[np.ndarray], dict[str, np.ndarray]]

RESAMPLES = 500
_AT_ONCE = 20
_Z = NormalDist().inv_cdf((1 + CONFIDENCE) / 2)


def paired_hits(reference: np.ndarray, quantized: np.ndarray) -> Metric:
    """Bonett and Price's interval, which keeps a width where few samples or none differ."""
    count = len(reference) + 2
    gained = (int((quantized & ~reference).sum()) + 1) / count
    lost = (int((reference & ~quantized).sum()) + 1) / count
    reach = _Z * math.sqrt((gained + lost - (gained - lost) ** 2) / count)
    interval = max(-1.0, gained - lost - reach), min(1.0, gained - lost + reach)
    difference = (int(quantized.sum()) - int(reference.sum())) / len(reference)
    return Metric(float(reference.mean()), float(quantized.mean()), difference, interval)


def share_of_hits(hits: np.ndarray) -> Agreement:
    """With Wilson's interval."""
    count, share = len(hits), float(hits.mean())
    centre = share + _Z**2 / (2 * count)
    reach = _Z * math.sqrt(share * (1 - share) / count + (_Z / (2 * count)) ** 2)
    low, high = ((centre + sign * reach) / (1 + _Z**2 / count) for sign in (-1, 1))
    return Agreement(share, (max(0.0, min(low, share)), min(1.0, max(high, share))))


def paired_bootstrap(count: int, reference: Statistic, quantized: Statistic) -> dict[str, Metric]:
    """Both networks are scored on the same resamples, so that the samples' own luck cancels."""

    def differences(weights: np.ndarray) -> dict[str, np.ndarray]:
        before = reference(weights)
        return {name: after - before[name] for name, after in quantized(weights).items()}

    before, after = _on_all(count, reference), _on_all(count, quantized)
    return {
        name: Metric(before[name], after[name], found.value, found.interval)
        for name, found in bootstrap(count, differences).items()
    }


def bootstrap(count: int, statistic: Statistic) -> dict[str, Agreement]:
    """With percentile intervals. A score that is not defined is left out."""
    values = _on_all(count, statistic)
    drawn = [statistic(weights) for weights in _resamples(count)] if values else []
    return {
        name: Agreement(value, _middle(np.concatenate([scores[name] for scores in drawn]), value))
        for name, value in values.items()
    }


def mean_of(name: str, values: np.ndarray) -> Statistic:
    return lambda weights: {name: (weights * values).sum(axis=1) / weights.sum(axis=1)}


def ratio(above: np.ndarray, below: np.ndarray) -> np.ndarray:
    """NaN where there is nothing to divide by."""
    return above / np.where(below > 0, below, np.nan)


def _on_all(count: int, statistic: Statistic) -> dict[str, float]:
    scores = statistic(np.ones((1, count), np.int32)) if count else {}
    return {name: float(value[0]) for name, value in scores.items() if not np.isnan(value[0])}


def _resamples(count: int) -> Iterator[np.ndarray]:
    rng = np.random.default_rng(0)
    for _ in range(RESAMPLES // _AT_ONCE):
        drawn = rng.integers(count, size=(_AT_ONCE, count))
        yield np.array([np.bincount(row, minlength=count) for row in drawn], np.int32)


def _middle(drawn: np.ndarray, value: float) -> Interval:
    tail = (1 - CONFIDENCE) / 2
    low, high = np.nanquantile(np.append(drawn, value), [tail, 1 - tail])
    return min(float(low), value), max(float(high), value)
