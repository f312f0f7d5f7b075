import numpy as np
import pytest

from engine.analysis.classification import best_classes
from engine.analysis.comparison import Comparison
from engine.analysis.metrics import SQNR_LIMIT_DB, ErrorMeter
from engine.simulate.functional import Simulator
from tests.onnx_files import random_array
from tests.quantized import load_graph, network_of, noise, sqnr


def test_errors_over_several_samples_are_those_of_all_values():
    exact = random_array(3, 50)
    actual = exact + 0.1 * random_array(3, 50, seed=1)
    meter = ErrorMeter()
    for pair in zip(exact, actual, strict=True):
        meter.add(*pair)
    error = meter.result()
    assert error.sqnr_db == pytest.approx(sqnr(exact, actual))
    assert error.largest_error == pytest.approx(np.abs(exact - actual).max())
    norms = np.linalg.norm(exact) * np.linalg.norm(actual)
    assert error.cosine == pytest.approx((exact * actual).sum() / norms, abs=1e-6)


@pytest.mark.parametrize(
    ("exact", "actual", "decibels"), [(1, 1, SQNR_LIMIT_DB), (0, 1, -SQNR_LIMIT_DB), (1, 0, 0)]
)
def test_extreme_errors_stay_finite(exact, actual, decibels):
    meter = ErrorMeter()
    meter.add(np.full(3, exact, np.float32), np.full(3, actual, np.float32))
    assert meter.result().sqnr_db == decibels


def test_the_error_alone_tells_the_culprit_from_its_victims(tmp_path):
    # One huge channel leaves the other almost no codes, and the next layer reads only the other.
    weights = {
        "spread": np.float32([1000, 1]).reshape(2, 1, 1, 1),
        "pick": np.float32([0, 1]).reshape(1, 2, 1, 1),
        "double": np.float32([2]).reshape(1, 1, 1, 1),
    }
    graph = """(float[1,1,8,8] x) => (y) {
        [first] a = Conv(x, spread)  [culprit] b = Conv(a, pick)  [victim] y = Conv(b, double) }"""
    model = load_graph(tmp_path, graph, weights)
    samples = noise(model)
    simulator = Simulator(network_of(model, samples))
    comparison = Comparison(model, simulator)
    reference, quantized = comparison.add(samples[0])
    np.testing.assert_array_equal(quantized["y"], simulator.run(samples[0])["y"])
    first, culprit, victim = (r for r in comparison.layers() if r.kind == "convolution")
    assert (first.name, culprit.name, victim.name) == ("first", "culprit", "victim")
    assert first.accumulated.sqnr_db > 35
    assert culprit.alone.sqnr_db < 3
    assert victim.accumulated.sqnr_db < 3 < 35 < victim.alone.sqnr_db
    assert comparison.outputs()["y"] == victim.accumulated

    seen = comparison.inspect(victim.index, samples[0], slice(None))
    np.testing.assert_array_equal(seen.reference, reference["y"])
    np.testing.assert_array_equal(seen.quantized, quantized["y"])
    assert seen.reference_counts.sum() == seen.quantized_counts.sum() == 64


def test_the_five_best_classes_have_their_labels():
    best = best_classes(np.float32([1, 7, 3, 7, 0, 5]), "abcdef")
    assert [guess.label for guess in best] == ["b", "d", "f", "c", "a"]
