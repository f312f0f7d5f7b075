import numpy as np
import pytest

from engine.analysis.classification import best_classes
from engine.analysis.comparison import Comparison
from engine.analysis.metrics import SQNR_LIMIT_DB, ErrorMeter
from engine.compiler import compile_network
from engine.graph import parallel, streaming
from engine.simulate import specification
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator
from engine.targets.target import find_target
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


BRANCHED = """(float[1,3,20,20] x) => (y, found) {
    a = Conv<pads=[1,1,1,1]>(x, w)  r = Relu(a)  s = Sigmoid(r)  sum = Add(r, s)
    joined = Concat<axis=1>(sum, r)  [odd] curved = Erf(joined)
    pooled = GlobalAveragePool(curved)  flat = Flatten(pooled)  y = Gemm(flat, v)
    large = Greater(pooled, half)  found = NonZero(large) }"""


@pytest.fixture(scope="module")
def branched(tmp_path_factory):
    weights = {"w": random_array(16, 3, 3, 3), "v": random_array(32, 5), "half": np.float32(0.8)}
    return load_graph(tmp_path_factory.mktemp("branched"), BRANCHED, weights)


@pytest.mark.parametrize("target", ["int8", "hi3559a", "nvdla-small"])
def test_every_error_is_that_of_whole_tensors_and_the_specification(branched, target, monkeypatch):
    monkeypatch.setattr(streaming, "PIECE_BYTES", 1)
    monkeypatch.setattr(parallel, "THREADS", 3)
    samples = noise(branched, 5)
    network = network_of(branched, samples, target, on_cpu=frozenset(["odd"]))
    simulator = Simulator(network)
    session = branched.session(v.name for node in branched.graph for v in node.outputs)
    traces = [simulator.trace(sample) for sample in samples]

    floats, comparison = [], Comparison(branched, simulator, threads=3)

    def observe(reference, codes, _):
        sample = samples[len(floats)]
        expected = sample | session.run(sample)
        for name, values in reference.items():
            np.testing.assert_allclose(values, expected[name], rtol=1e-4, atol=1e-4)
        np.testing.assert_equal(dict(codes), traces[len(floats)])
        floats.append(reference)

    outputs = [quantized for _, quantized in list(comparison.add_each(samples, observe))]
    np.testing.assert_equal(outputs, [simulator.run(sample) for sample in samples])

    checked = 0
    for layer, report in zip(network.layers(), comparison.layers(), strict=True):
        if report.accumulated and hasattr(layer, "output"):
            output, exact = layer.output, [values[report.tensor] for values in floats]
            expected = sqnr(exact, output.coding.decode(np.stack([t[output] for t in traces])))
            assert report.accumulated.sqnr_db == pytest.approx(expected, abs=0.01)
            if all(tensor.name in floats[0] for tensor in layer.inputs):
                fed = ([t.coding.encode(values[t.name]) for t in layer.inputs] for values in floats)
                alone = np.stack([specification.compute(layer, codes) for codes in fed])
                expected = sqnr(exact, output.coding.decode(alone))
                assert report.alone.sqnr_db == pytest.approx(expected, abs=0.01)
                checked += 1
    assert checked > 5

    chip = ChipSimulator(compile_network(network, find_target(target).hardware))
    for other in (Comparison(branched, simulator), Comparison(branched, simulator, 3, chip)):
        list(other.add_each(samples))
        assert (other.layers(), other.outputs()) == (comparison.layers(), comparison.outputs())


def test_the_five_best_classes_have_their_labels():
    best = best_classes(np.float32([1, 7, 3, 7, 0, 5]), "abcdef")
    assert [guess.label for guess in best] == ["b", "d", "f", "c", "a"]
