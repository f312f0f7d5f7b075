"""An exported QDQ model, in ONNX's checker and in ONNX Runtime."""

import numpy as np
import onnx
import pytest

import engine
from tests.exported import BODIES, converted, run_onnx, small_model, specified
from tests.onnx_files import random_array, write_onnx

LINEAR = ["int8", "tda4vm", "am68a", "nvdla-small"]
# The shape that the reshape is given is worked out in int64, and LRN runs on the CPU.
FLOAT_IN_THE_MIDDLE = """
    d = LRN<size=3>(c)  sizes = Shape(d)  e = Reshape(d, rows)  f = LogSoftmax(e)
    g = Reshape(f, sizes)  h = Add(g, d)  i = Conv(h, square, bias)  y = Relu(i)
"""


def checked(net, inputs, path):
    net.export("onnx", path)
    onnx.checker.check_model(path, full_check=True)
    actual, expected = run_onnx(path, inputs), specified(net, inputs)
    assert list(actual) == list(expected)
    for name, wanted in expected.items():
        assert (actual[name].shape, actual[name].dtype) == (wanted.shape, wanted.dtype)
        assert len(np.unique(wanted)) > 1
        assert np.square(actual[name] - wanted).sum() <= np.square(wanted).sum() / 1000  # 30 dB
    return onnx.load(path)


def cases():
    """The default run takes every third body, on one arithmetic."""
    for place, body in enumerate(BODIES):
        for number, target in enumerate(LINEAR):
            marks = () if place % 3 == 0 and place % len(LINEAR) == number else pytest.mark.slow
            yield pytest.param(body, target, marks=marks)


@pytest.mark.parametrize(("body", "target"), list(cases()))
def test_onnx_runtime_is_close_to_the_simulation(body, target, tmp_path):
    checked(*converted(small_model(tmp_path, BODIES[body]), target), tmp_path / "qdq.onnx")


@pytest.mark.parametrize("target", LINEAR)
def test_a_float_layer_and_a_reshape_in_the_middle(target, tmp_path):
    net, inputs = converted(small_model(tmp_path, FLOAT_IN_THE_MIDDLE), target)
    nodes = checked(net, inputs, tmp_path / "qdq.onnx").graph.node
    writers = {node.output[0]: node.op_type for node in nodes}
    (softmax,) = (node for node in nodes if node.op_type == "LogSoftmax")
    assert writers[softmax.input[0]] == "Reshape"
    for node in (node for node in nodes if node.op_type == "Conv"):
        assert [writers[name] for name in node.input] == ["DequantizeLinear"] * 3


def test_integers_that_depend_on_the_data_pass_unquantized(tmp_path):
    body = "d = ArgMax<axis=1>(c)  e = Flatten(d)  y = Add(e, pick)  z = Conv(c, square)"
    checked(*converted(small_model(tmp_path, body), "nvdla-small"), tmp_path / "qdq.onnx")


@pytest.mark.parametrize("target", ["int8", "tda4vm"])
def test_16_bits(target, tmp_path):
    net, inputs = converted(small_model(tmp_path, BODIES["gate"]), target, precision="16")
    assert checked(net, inputs, tmp_path / "qdq.onnx").opset_import[0].version == 21


@pytest.mark.parametrize("target", ["int8", "am68a"])
def test_a_16_bit_layer_whose_bias_passes_32_bits(target, tmp_path):
    weights = {"w": random_array(2, 3, 1, 1) / 1000, "b": np.float32([4, -3])}
    graph = "(float[1,3,4,5] x) => (y) { y = Conv(x, w, b) }"
    model = engine.load(write_onnx(tmp_path / "net.onnx", graph, weights=weights))
    net, inputs = converted(model, target, precision="16")
    _, convolution, _ = net._compiled.network.layers()
    assert np.abs(convolution.bias).max() > 2**31
    checked(net, inputs, tmp_path / "qdq.onnx")


def test_it_opens_again_with_its_scales_and_needs_no_samples(tmp_path):
    net, inputs = converted(small_model(tmp_path, BODIES["residual"]))
    assert checked(net, inputs, tmp_path / "qdq.onnx").opset_import[0].version == 13
    again = engine.convert(engine.load(tmp_path / "qdq.onnx"), "int8")
    np.testing.assert_array_equal(specified(again, inputs)["y"], specified(net, inputs)["y"])


@pytest.mark.slow
def test_tuned_weights_are_the_ones_written(tmp_path):
    model = small_model(tmp_path, BODIES["depthwise"])
    samples = [{"x": random_array(1, 3, 10, 14, seed=seed)} for seed in range(16)]
    net = engine.convert(model, "tda4vm", samples, effort="best")
    checked(net, samples[0], tmp_path / "qdq.onnx")


def test_an_integer_recurrence_is_named(tmp_path):
    graph = "(float[3,1,4] x) => (y) { [memory] y = LSTM<hidden_size=2>(x, w, r) }"
    weights = {"w": random_array(1, 8, 4), "r": random_array(1, 8, 2)}
    net, _ = converted(engine.load(write_onnx(tmp_path / "net.onnx", graph, weights=weights)))
    with pytest.raises(engine.InputError, match=r"'memory.*run on the CPU"):
        net.export("onnx", tmp_path / "qdq.onnx")
    assert not (tmp_path / "qdq.onnx").exists()
