"""A model that normalises its own input, against ONNX Runtime on the original file."""

import numpy as np
import pytest

import engine
from engine.fitting import with_raw_input
from engine.graph.ancestry import sources_of
from tests.onnx_files import random_array, run_original, write_onnx
from tests.quantized import sqnr

SHAPE = (1, 3, 8, 10)
MEAN = np.array([120.0, 100.0, 90.0]).reshape(3, 1, 1)
SCALE = np.array([0.02, 0.01, 0.03]).reshape(3, 1, 1)
WEIGHTS = {"w": random_array(4, 3, 3, 2), "g": random_array(6, 1, 3, 2), "b": random_array(4)}


def load(tmp_path, body, shape=SHAPE):
    graph = f"(float{list(shape)} x) => (y) {{ {body} }}"
    return engine.load(write_onnx(tmp_path / "net.onnx", graph, weights=WEIGHTS))


def operators_after(model, mean, scale):
    raw = np.random.default_rng(0).uniform(0, 255, model.inputs["x"]).astype(np.float32)
    wanted = run_original(model.path, {"x": ((raw - mean) * scale).astype(np.float32)})["y"]
    result = with_raw_input(model, "x", mean, scale)
    np.testing.assert_allclose(result.run({"x_raw": raw})["y"], wanted, atol=1e-4)
    assert all(sources_of(node) for node in result.graph)
    return [node.op_type for node in result.graph]


@pytest.mark.parametrize(
    ("body", "mean", "operators"),
    [
        ("y = Conv(x, w, b)", MEAN, ["Conv"]),
        ("y = Conv<group=3>(x, g)", MEAN, ["Conv"]),
        ("y = Conv<pads=[1,0,0,1]>(x, w, b)", MEAN, ["Sub", "Conv"]),
        ("y = Conv<pads=[1,0,0,1]>(x, w, b)", 0 * MEAN, ["Conv"]),
        ("y = Conv(x, w)", 50 * random_array(3, 8, 10), ["Sub", "Conv"]),
        ("a = Conv(x, w) c = Conv(x, w, b) y = Add(a, c)", MEAN, ["Conv", "Conv", "Add"]),
        ("a = Relu(x) y = Add(a, x)", MEAN, ["Sub", "Mul", "Relu", "Add"]),
    ],
)
def test_what_can_go_into_the_weights_does(tmp_path, body, mean, operators):
    assert operators_after(load(tmp_path, body), mean, SCALE) == operators


def test_an_input_with_its_channels_last(tmp_path):
    model = load(tmp_path, "t = Transpose<perm=[0,3,1,2]>(x) y = Conv(t, w, b)", (1, 8, 10, 3))
    assert operators_after(model, MEAN.ravel(), SCALE.ravel()) == ["Transpose", "Conv"]


def test_it_is_converted_and_saved_as_any_other_model(tmp_path):
    model = with_raw_input(load(tmp_path, "y = Conv<pads=[1,0,0,1]>(x, w, b)"), "x", MEAN, SCALE)
    pixels = {"x_raw": np.random.default_rng(0).integers(0, 256, SHAPE).astype(np.float32)}
    assert not engine.check(model, "int8")
    engine.convert(model, "int8", [pixels]).save(tmp_path / "net.npu")
    assert sqnr(model.run(pixels)["y"], engine.read(tmp_path / "net.npu").run(pixels)["y"]) > 30


def test_numbers_that_do_not_suit_the_input_are_refused(tmp_path):
    model = load(tmp_path, "y = Relu(x)")
    with pytest.raises(engine.InputError, match="does not suit 'x'"):
        with_raw_input(model, "x", MEAN.ravel(), SCALE)
    with pytest.raises(engine.InputError, match="no input 'z'"):
        with_raw_input(model, "z", MEAN, SCALE)
