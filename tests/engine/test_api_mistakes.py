import numpy as np
import pytest

import engine
from tests.onnx_files import random_inputs, write_onnx


@pytest.fixture
def model(tmp_path):
    return engine.load(write_onnx(tmp_path / "m.onnx", "(float[2,3] x) => (y) { y = Relu(x) }"))


@pytest.mark.parametrize("mode", ["functional", "chip"])
def test_nan_does_not_pass_for_a_number(model, mode):
    inputs = random_inputs(model)
    net = engine.convert(model, "int8", [inputs])
    assert net.run(inputs, mode, threads=np.int64(2))["y"].shape == (2, 3)
    inputs["x"][1, 1] = np.nan
    with pytest.raises(engine.InputError, match="'x' holds NaN"):
        net.run(inputs, mode)


def test_arguments_of_the_wrong_kind_are_named(model):
    inputs = random_inputs(model)
    for calibration in (inputs, None, "pictures"):
        with pytest.raises(engine.InputError, match="calibration is a list"):
            engine.convert(model, "int8", calibration)
    with pytest.raises(engine.InputError, match="a model from"):
        engine.check("m.onnx", "int8")
    with pytest.raises(engine.InputError, match="a target is given"):
        engine.convert(model, None, [inputs])
    with pytest.raises(engine.InputError, match="this is a folder"):
        engine.convert(model, "int8", [inputs]).save(".")


def test_a_raw_input_takes_plain_numbers_and_nothing_else(model):
    raw = np.arange(6, dtype=np.float32).reshape(2, 3)
    folded = engine.with_raw_input(model, "x", mean=[1, 2, 3], scale=0.5)
    assert np.array_equal(folded.run({"x_raw": raw})["y"], [[0, 0, 0], [1, 1, 1]])
    for mean in ("imagenet", np.nan, None, [[1], [2, 3]]):
        with pytest.raises(engine.InputError, match="mean must be finite numbers"):
            engine.with_raw_input(model, "x", mean=mean)
