"""Conversions that other tools get silently wrong, through the public interface."""

import tracemalloc

import numpy as np
import pytest

import engine
from engine.net.network import CpuLayer
from engine.targets.target import builtin_targets
from tests.onnx_files import random_array
from tests.quantized import load_graph, network_of, noise, sqnr
from tests.shared_data import needs_shared, zoo

ZOO = zoo("caffe", "onnx")


def convolution(folder, weights, bias, shape="1,3,6,6", attributes="", operator="Conv"):
    graph = f"(float[{shape}] x) => (y) {{ y = {operator}{attributes}(x, w, b) }}"
    return load_graph(folder, graph, {"w": np.float32(weights), "b": np.float32(bias)})


def both_results(model, precision="8"):
    samples = noise(model)
    net = engine.convert(model, "int8", samples, precision)
    return model.run(samples[0])["y"], net.run(samples[0])["y"]


@pytest.mark.parametrize("precision", ["8", "16"])
def test_tiny_weights_do_not_overflow_the_bias(tmp_path, precision):
    _, actual = both_results(convolution(tmp_path, np.full((2, 3, 3, 3), 1e-7), [3, -2]), precision)
    np.testing.assert_allclose(actual[0, :, 0, 0], [3, -2], atol=0.012)


@pytest.mark.parametrize("bias", [0, 0.75])
def test_an_all_zero_filter_gives_its_bias(tmp_path, bias):
    weights = random_array(2, 3, 1, 1) * np.reshape([0, 1], (2, 1, 1, 1))
    expected, actual = both_results(convolution(tmp_path, weights, [bias, 0]))
    np.testing.assert_allclose(actual[0, 0], bias, atol=0.01)
    assert sqnr(expected[0, 1], actual[0, 1]) > 35


@pytest.mark.parametrize("mean", [(0, 0, 0), (104, 117, 123)])
def test_one_black_picture_gives_finite_scales_and_a_warning(tmp_path, caplog, mean):
    model = convolution(tmp_path, random_array(2, 3, 3, 3), [0, 0])
    black = {"x": np.zeros((1, 3, 6, 6)) - np.reshape(mean, (3, 1, 1))}
    network = network_of(model, [black])
    assert "blank" in caplog.text
    for layer in list(network.layers())[:-1]:
        assert 0 < layer.output.coding.scale < np.inf


def test_ordinary_samples_draw_no_warning(tmp_path, caplog):
    both_results(convolution(tmp_path, random_array(2, 3, 3, 3), [0, 0]))
    assert not [record for record in caplog.records if record.levelname == "WARNING"]


def test_a_transposed_convolution_is_scaled_along_its_outputs(tmp_path):
    ranges = np.array([0.01, 1, 100])
    weights = random_array(3, 3, 2, 2) * ranges.reshape(1, 3, 1, 1)
    model = convolution(tmp_path, weights, [0, 0, 0], "1,3,6,6", "<strides=[2,2]>", "ConvTranspose")
    _, layer, _ = network_of(model, noise(model)).layers()
    np.testing.assert_allclose(
        layer.weights.coding.scales, np.abs(weights).max((0, 2, 3)) / 127, 1e-6
    )
    expected, actual = both_results(model, "16")
    assert sqnr(expected[0, 1], actual[0, 1]) > 35
    assert sqnr(*both_results(model)) > 35


def test_a_kernel_taller_than_its_input(tmp_path):
    model = convolution(tmp_path, random_array(1, 1, 9, 1), [0.1], "1,1,5,5", "<pads=[4,0,4,0]>")
    expected, actual = both_results(model)
    assert actual.shape == (1, 1, 5, 5)
    assert sqnr(expected, actual) > 35


def test_a_layer_that_the_target_lacks_runs_on_the_cpu(tmp_path):
    graph = """(float[1,3,6,6] x) => (y, best) {
        a = Conv(x, w)  [norm] c = LRN<size=3>(a)  y = Conv(c, w)
        [pick] best = ArgMax<axis=1>(y) }"""
    model = load_graph(tmp_path, graph, {"w": random_array(3, 3, 1, 1)})
    samples = noise(model)
    on_cpu = [layer for layer in network_of(model, samples).layers() if isinstance(layer, CpuLayer)]
    assert [layer.name for layer in on_cpu] == ["norm"]
    assert "lrn" in on_cpu[0].reason
    expected, actual = model.run(samples[0]), engine.convert(model, "int8", samples).run(samples[0])
    assert sqnr(expected["y"], actual["y"]) > 30
    assert (actual["best"] == actual["y"].argmax(1)).all()


@pytest.mark.parametrize(
    "body",
    [
        "y = Identity(x)",
        "y = Identity(w)",
        "a = Relu(x) c = NonZero(a) y = Cast<to=1>(c)",
        "a = Relu(x) c = ReduceSum<keepdims=0>(a) d = Greater(c, zero) y = If(d) <"
        "then_branch = t () => (p) { p = Neg(a) }, else_branch = e () => (q) { q = Abs(x) }>",
    ],
)
def test_odd_graphs_convert(tmp_path, body):
    weights = {"w": random_array(3), "zero": np.float32(0)}
    model = load_graph(tmp_path, f"(float[1,4] x) => (y) {{ {body} }}", weights)
    sample = {"x": np.float32([[1, -1, 0.5, 0]])}
    actual = engine.convert(model, "int8", [sample]).run(sample)["y"]
    np.testing.assert_allclose(actual, model.run(sample)["y"], atol=0.02)


def test_memory_does_not_grow_with_the_samples(tmp_path):
    model = convolution(tmp_path, random_array(4, 3, 1, 1), np.zeros(4), "1,3,64,64")

    def peak(count):
        tracemalloc.start()
        engine.convert(model, "int8", (noise(model, 1, seed)[0] for seed in range(count)))
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)
    assert peak(200) < 1.2 * peak(10)


@pytest.mark.parametrize(
    ("samples", "cause"),
    [
        ([], "no calibration samples"),
        ([{"other": np.zeros((1, 3, 6, 6))}], r"inputs are \['x'\]"),
        ([{"x": np.zeros((3, 6, 6))}], r"needs \(1, 3, 6, 6\)"),
        ([{"x": np.full((1, 3, 6, 6), np.nan)}], "sample 1 has NaN"),
        ([np.zeros((1, 3, 6, 6))], "name: array"),
    ],
)
def test_bad_samples_are_refused(tmp_path, samples, cause):
    with pytest.raises(engine.InputError, match=cause):
        engine.convert(convolution(tmp_path, random_array(1, 3, 1, 1), [0]), "int8", samples)


def test_weights_that_are_not_numbers_are_refused(tmp_path):
    model = convolution(tmp_path, np.full((1, 3, 1, 1), np.nan), [0])
    with pytest.raises(engine.InputError, match="layer 'y': its weights hold NaN"):
        engine.convert(model, "int8", noise(model))


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("place", range(len(ZOO)), ids=[card["name"] for card in ZOO])
def test_zoo_models_convert_and_run_in_both_modes(place):
    card = ZOO[place]
    files = {role: card["folder"] / name for role, name in card["files"].items()}
    shapes = {given["name"]: given["shape"] for given in card["inputs"]}
    model = engine.load(files["model"], files.get("weights"), shapes)
    try:
        model.require_runnable()
    except engine.InputError as error:
        pytest.skip(error.message)
    (sample,) = noise(model, 1)
    expected = model.run(sample)
    # One target for each model; benchmarks/compiler.py takes them all.
    targets = list(builtin_targets())
    net = engine.convert(model, targets[place % len(targets)], [sample])
    on_chip = net.run(sample, mode="chip")
    for name, actual in net.run(sample).items():
        np.testing.assert_array_equal(on_chip[name], actual)
        assert actual.shape == expected[name].shape
        assert np.isfinite(actual).all()


def test_the_bias_behind_a_transpose_is_corrected_for_rounded_weights(tmp_path):
    graph = "(float[1,6,5,40] x) => (y) { t = Transpose<perm=[0,3,1,2]>(x) y = Conv(t, w) }"
    weights = random_array(8, 40, 1, 1)
    model = load_graph(tmp_path, graph, {"w": weights - weights.mean(1, keepdims=True)})
    samples = [{"x": np.rint(random_array(1, 6, 5, 40, seed=n) * 4 + 200)} for n in range(8)]
    errors = (
        engine.convert(model, "int8", samples).run(samples[0])["y"] - model.run(samples[0])["y"]
    )
    # Uncorrected, rounding 40 weights on inputs of 200 would shift each channel by about 6.
    assert np.abs(errors.mean(axis=(0, 2, 3))).max() < 1.5
