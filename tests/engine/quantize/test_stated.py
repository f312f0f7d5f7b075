import logging

import numpy as np
import pytest

import engine
from engine.graph.stated import Stated
from engine.net import layers
from engine.net.coding import Linear
from tests.onnx_files import random_array, write_onnx

CODINGS = {"x": Linear(2.0**-5, 3), "r": Linear(3 * 2.0**-7, -128), "y": Linear(0.125, -20)}
WEIGHT_SCALES = np.array([0.002, 0.003, 0.005], np.float32)
GRAPH = """(float[1,2,5,4] x) => (y) {
    c = Conv<pads=[1,1,1,1]>(x, w, b)  r = Relu(c)  f = Flatten(r)  y = MatMul(f, v) }"""


def stated(scales, zero_point=0, dtype="int8", codes=None):
    scales = np.array(scales, np.float32, ndmin=1)
    return Stated(scales, np.full(len(scales), zero_point), dtype, codes=codes)


@pytest.fixture
def codes():
    """None fills its range, so scales chosen afresh would differ. float32 cannot hold the bias."""
    random = np.random.default_rng(0)
    return {
        "w": random.integers(-90, 90, (3, 2, 3, 3)),
        "b": np.array([2**24 + 1, -700, 5]),
        "v": random.integers(-50, 50, (60, 4)),
    }


@pytest.fixture
def model(tmp_path, codes):
    sum_scales = WEIGHT_SCALES * np.float32(CODINGS["x"].scale)
    scales = {"w": WEIGHT_SCALES.reshape(3, 1, 1, 1), "b": sum_scales, "v": np.float32(0.001)}
    weights = {name: (codes[name] * scales[name]).astype(np.float32) for name in codes}
    model = engine.load(write_onnx(tmp_path / "m.onnx", GRAPH, weights=weights))
    model.stated = {name: stated(c.scale, c.zero_point) for name, c in CODINGS.items()} | {
        "w": stated(WEIGHT_SCALES, codes=codes["w"]),
        "b": stated(sum_scales, dtype="int32", codes=codes["b"]),
        "v": stated(0.001, codes=codes["v"]),
    }
    return model


def weighted(net):
    return [layer for layer in net._compiled.network.layers() if isinstance(layer, layers.Weighted)]


def test_stated_numbers_are_kept_with_no_samples(model, codes, caplog):
    convolution, dense = weighted(engine.convert(model, "int8", []))
    assert convolution.inputs[0].coding == CODINGS["x"]
    assert convolution.output.coding == dense.inputs[0].coding == CODINGS["r"]
    assert dense.output.coding == CODINGS["y"]
    np.testing.assert_array_equal(convolution.weights.codes, codes["w"])
    np.testing.assert_array_equal(convolution.bias, codes["b"])
    np.testing.assert_array_equal(dense.weights.codes, codes["v"].T)
    assert "requantized" not in caplog.text


def test_what_is_not_stated_is_calibrated(model):
    del model.stated["y"]
    with pytest.raises(engine.InputError, match="no calibration samples"):
        engine.convert(model, "int8", [])
    _, dense = weighted(engine.convert(model, "int8", [{"x": random_array(1, 2, 5, 4)}]))
    assert dense.inputs[0].coding == CODINGS["r"]
    assert dense.output.coding != CODINGS["y"]


def test_weights_that_left_their_grid_are_coded_afresh(model, caplog):
    model.stated["w"] = stated(WEIGHT_SCALES * 1.1)
    convolution, _ = weighted(engine.convert(model, "int8", []))
    assert np.abs(convolution.weights.codes).max() == 127
    assert "0 of 4 tensors and 1 of 2 sets of weights were requantized" in caplog.text


@pytest.mark.parametrize(
    ("target", "precision"),
    [("tda4vm", "8"), ("hi3559a", "8"), ("nvdla-small", "8"), ("int8", "16")],
)
def test_other_chips_take_the_ranges_and_say_so_once(model, target, precision, caplog):
    with caplog.at_level(logging.WARNING):
        net = engine.convert(model, target, [], precision=precision)
    assert caplog.text.count("requantized from their stated ranges") == 1
    top = weighted(net)[0].inputs[0].coding.limits[1]
    assert 0.9 < top / CODINGS["x"].limits[1] < 2.2
