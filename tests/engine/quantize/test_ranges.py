"""Histograms, and the ranges that calibrators read from them."""

import numpy as np
import pytest

from engine.quantize.arithmetics.litert import LiteRt
from engine.quantize.calibrators import choose_span
from engine.quantize.histogram import Histogram, Span
from engine.quantize.recipe import Recipe


def histogram_of(*arrays):
    histogram = Histogram()
    for array in arrays:
        histogram.add(np.asarray(array, np.float32))
    return histogram


def coding_for(span):
    return LiteRt(Recipe()).coding(span, 8)


def span_of(values, calibrator, **recipe):
    return choose_span(histogram_of(values), Recipe(calibrator=calibrator, **recipe), coding_for)


def heavy_tailed(count=400_000):
    return np.random.default_rng(0).laplace(size=count).astype(np.float32)


def test_a_streamed_histogram_is_that_of_all_values_in_any_order():
    parts = [heavy_tailed(1000) * size for size in (1e-12, 0, 3, 1e-3, 700)]
    whole = histogram_of(np.concatenate(parts))
    centres, counts = whole.occupied()
    edges = np.arange(-4096, 4097) * whole.bin_width
    expected = np.histogram(np.concatenate([p for p in parts if p.any()]), edges)[0]
    np.testing.assert_array_equal(counts, expected[expected > 0])
    for order in (parts, parts[::-1]):
        streamed = histogram_of(*order)
        assert (streamed.span, streamed.zeros) == (whole.span, 1000)
        np.testing.assert_array_equal(streamed.occupied(), (centres, counts))


def test_values_that_no_coding_holds_are_counted_apart():
    histogram = histogram_of([1, -2, np.inf, np.nan, -3e38])
    assert (histogram.span, histogram.skipped) == (Span(-2, 1), 3)


def test_minmax_takes_the_extremes_and_zero():
    assert span_of([2, 5], "minmax") == Span(0, 5)


def test_percentile_agrees_with_numpy():
    values = heavy_tailed()
    span = span_of(values, "percentile", percentile=99.9)
    assert span.high == -span.low == pytest.approx(np.percentile(np.abs(values), 99.9), rel=0.005)


def test_mse_is_as_good_as_a_search_over_the_values_themselves():
    values = heavy_tailed()

    def error(span):
        coding = coding_for(span)
        weights = np.where(np.clip(values, *coding.limits) == values, 1, 3)  # clipping counts more
        return (weights * (coding.decode(coding.encode(values)) - values) ** 2).mean()

    best = min(error(Span(-limit, limit)) for limit in np.linspace(5, 14, 30))
    assert error(span_of(values, "mse")) < min(1.03 * best, 0.9 * error(Span.of(values)))


def test_kl_clips_an_outlier_and_keeps_the_bulk():
    values = np.maximum(heavy_tailed(), 0)
    values[0] = 100
    assert np.percentile(values, 99.9) < span_of(values, "kl").high < 30


@pytest.mark.parametrize("calibrator", ["percentile", "kl", "mse"])
def test_a_uniform_tensor_is_not_clipped(calibrator):
    span = span_of(np.random.default_rng(0).uniform(-1, 3, 200_000), calibrator)
    assert span == pytest.approx((-1, 3), rel=0.06)


@pytest.mark.parametrize("calibrator", ["percentile", "kl", "mse"])
@pytest.mark.parametrize("values", [[0.0], [7.0], [-7.0, -7.0], [0.0, 255.0]])
def test_few_distinct_values_are_kept(calibrator, values):
    assert span_of(values, calibrator) == pytest.approx(Span.of(np.array(values)), rel=0.01)
