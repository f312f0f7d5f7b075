"""Files whose weights or activations are not float32."""

import numpy as np
import pytest

from engine.importers import load
from engine.rewrites import rewrite
from tests.tflite_files import RELU, Graph, assert_matches_litert, interpreter_for, run_litert

SHAPE = (1, 5, 7, 3)
STEPS = {"stride_h": 1, "stride_w": 1}


def coded_network(path, dtype):
    """A convolution whose range stands in for ReLU6, then a flatten and a dense layer."""
    g, limits = Graph(), np.iinfo(dtype)
    legacy, sums = dtype == "uint8", "int64" if dtype == "int16" else "int32"
    step, middle = 6 / (limits.max - limits.min), 128 * legacy
    lowest = 0 if dtype == "int16" else limits.min

    def weights(shape, scales, input_scale):
        codes = g.rng.integers(-127, 128, shape) + middle
        bias = np.round(g.rng.normal(0, 0.3, shape[0]) / (scales * input_scale)).astype(sums)
        stored = codes.astype("uint8" if legacy else "int8")
        return [g.constant(stored, (scales, middle)), g.constant(bias, (scales * input_scale, 0))]

    x = g.input(SHAPE, dtype, (step, middle))
    scales = np.float32([0.004] if legacy else [0.004, 0.002, 0.005, 0.003])
    inner = ((), dtype, (step, lowest))
    y = g.op("CONV_2D", [x, *weights((4, 3, 3, 3), scales, step)], "Conv2D", like=inner, **STEPS)
    flat = g.op("RESHAPE", [y, [1, -1]], like=inner)
    operands = [flat, *weights((6, 140), np.float32([0.001]), step)]
    last = ((), dtype, (2 * step, middle))
    return g.save(path, g.op("FULLY_CONNECTED", operands, "FullyConnected", like=last)), 2 * step


@pytest.mark.parametrize("dtype", ["int8", "uint8", "int16"])
def test_the_float_graph_is_within_a_step_of_litert_and_states_every_coding(dtype, tmp_path):
    path, step = coded_network(tmp_path / "net.tflite", dtype)
    inputs, expected = run_litert(interpreter_for(path))
    for model in (load(path), rewrite(load(path))):
        for name, array in model.run(inputs).items():
            assert np.abs(array - expected[name]).max() < 1.5 * step
        layers = [node for node in model.graph if node.op_type in ("Conv", "Gemm")]
        assert len(layers) == 2
        for node in layers:
            (clip,) = node.outputs[0].consumers()
            assert node.outputs[0].name not in model.stated
            for activation in (node.inputs[0], clip.outputs[0]):
                assert model.stated[activation.name].dtype == dtype
            for constant in node.inputs[1:]:
                stated = model.stated[constant.name]
                decoded = (stated.codes.T - stated.zero_points) * stated.scales
                assert stated.axis == 0
                np.testing.assert_allclose(decoded.T, constant.const_value.numpy(), rtol=1e-6)


def test_rewrites_keep_each_rounding_of_the_file(tmp_path):
    g = Graph()
    x = g.input(SHAPE, "int8", (0.05, 0))
    operands = [
        x,
        g.constant(np.ones((2, 1, 1, 3), np.int8), (0.5, 0)),
        g.constant([0, 0], (0.025, 0)),
    ]
    y = g.op("CONV_2D", operands, "Conv2D", like=((), "int8", (0.1, 0), "conv"), **STEPS)
    y = g.op("MUL", [y, g.constant(np.int8([3, 5]), (0.1, 0))], "Mul", like=((), "int8", (0.03, 1)))
    y = g.op("QUANTIZE", [y], like=((), "uint8", (0.2, 100), "coarse"))
    model = rewrite(load(g.save(tmp_path / "net.tflite", g.op("DEQUANTIZE", [y]))))
    names = [value.name for node in model.graph for value in node.outputs]
    scales = [model.stated[name].scales.item() for name in names if name in model.stated]
    assert list(dict.fromkeys(scales)) == pytest.approx([0.05, 0.1, 0.03, 0.2])


def test_float16_weights_are_folded(tmp_path):
    g = Graph()
    halves = [np.float16(g.rng.normal(0, 1, shape)) for shape in ((4, 3, 3, 3), (4,))]
    constants = [g.op("DEQUANTIZE", [half], like=(half.shape,)) for half in halves]
    operands = [g.input(SHAPE), *constants]
    y = g.op("CONV_2D", operands, "Conv2D", fused_activation_function=RELU, **STEPS)
    model = load(g.save(tmp_path / "net.tflite", y))
    assert [layer.type for layer in model.layers.values()] == ["CONV_2D"]
    assert not model.stated
    assert_matches_litert(model)


def test_dynamic_range_weights_are_stated_and_activations_are_not(tmp_path):
    g = Graph()
    codes = g.rng.integers(-127, 128, (1, 3, 3, 3)).astype(np.int8)
    operands = [g.input(SHAPE), g.constant(codes, ([0.01, 0.02, 0.005], 0, 3)), g.weights(3)]
    y = g.op("DEPTHWISE_CONV_2D", operands, "DepthwiseConv2D", depth_multiplier=1, **STEPS)
    model = load(g.save(tmp_path / "net.tflite", y))
    (stated,) = model.stated.values()
    assert (stated.axis, stated.codes.shape) == (0, (3, 1, 3, 3))
    # LiteRT rounds the input to 8 bits as it runs.
    assert_matches_litert(model, 0.02)


def test_four_bit_weights_are_unpacked(tmp_path):
    g = Graph()
    weights = g.constant(g.rng.integers(0, 256, 16).astype(np.uint8), (0.1, 0))
    g.stored.tensors[weights].shape, g.stored.tensors[weights].type = [4, 8], 17
    operands = [g.input((1, 8), "int8", (0.01, 0)), weights, -1]
    y = g.op("FULLY_CONNECTED", operands, "FullyConnected", like=((), "int8", (0.02, 0)))
    assert_matches_litert(load(g.save(tmp_path / "net.tflite", y)), 0.02)
