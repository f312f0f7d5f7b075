"""The layers of transformers and recent vision networks, against ONNX Runtime."""

import numpy as np
import pytest

import engine
from engine.compiler import compile_network
from engine.net import layers
from engine.net.network import CpuLayer
from engine.simulate.chip import ChipSimulator
from engine.simulate.functional import Simulator
from engine.targets.target import find_target
from tests.onnx_files import random_array, run_original
from tests.quantized import load_graph, network_of, noise, run_float_plan, sqnr

CONSTANTS = {
    "gain": random_array(6, seed=1),
    "shift": random_array(6, seed=2),
    "plane": random_array(4, 6, seed=3),
    "stack": random_array(8, 6, 3, seed=4),
    "left": random_array(5, 4, seed=5),
    "squeeze": random_array(2, 8, 1, 1, seed=6),
    "excite": random_array(8, 2, 1, 1, seed=7),
    "last": np.array([-1]),
    "rows": np.array([2]),
    "space": np.array([-2, -1]),
    **{
        name: np.float32(value)
        for name, value in {
            "half": 0.5,
            "one": 1,
            "two": 2,
            "three": 3,
            "root": 2**0.5,
            "tiny": 1e-5,
            "cubic": 0.044715,
            "slope": 0.7979,
        }.items()
    },
}
CENTRED = "m = ReduceMean(x, {0}) d = Sub(x, m) s = {1} v = ReduceMean(s, {0}) e = Add(v, tiny) "
NORM = CENTRED.format("last", "Pow(d, two)") + "r = Sqrt(e) n = Div(d, r) "

# Each with the kinds that it becomes on `int8`.
CASES = {
    "silu": ("a = Sigmoid(x) y = Mul(x, a)", "curve"),
    "gelu": ("y = Gelu(x)", "gelu"),
    "gelu by erf": (
        "a = Div(x, root) b = Erf(a) c = Add(b, one) d = Mul(x, c) y = Mul(d, half)",
        "curve",
    ),
    "gelu by tanh": (
        "a = Pow(x, three) b = Mul(a, cubic) c = Add(x, b) d = Mul(c, slope) e = Tanh(d) "
        "f = Add(e, one) g = Mul(x, half) y = Mul(g, f)",
        "curve",
    ),
    "mish": ("a = Exp(x) b = Add(a, one) c = Log(b) d = Tanh(c) y = Mul(x, d)", "curve"),
    "squeeze and excite": (
        "a = GlobalAveragePool(x) b = Conv(a, squeeze) c = Relu(b) d = Conv(c, excite) "
        "e = HardSigmoid(d) y = Mul(x, e)",
        "global_average_pool convolution hard_sigmoid multiply",
    ),
    "attention": (
        "k = Transpose<perm=[0,1,3,2]>(x) a = MatMul(x, k) b = Softmax(a) y = MatMul(b, x)",
        "transpose matmul softmax",
    ),
    "product with a stack": ("y = MatMul(x, stack)", "matmul"),
    "product from the left": ("a = MatMul(left, x) y = Relu(a)", "matmul"),
    "product with a vector": ("y = MatMul(x, gain)", "matmul"),
    "layer norm": ("y = LayerNormalization(x, gain, shift)", "layer_norm"),
    "layer norm written out": (NORM + "g = Mul(n, gain) y = Add(g, shift)", "layer_norm"),
    "layer norm of two axes": (
        CENTRED.format("space", "Mul(d, d)")
        + "r = Sqrt(e) i = Reciprocal(r) n = Mul(i, d) y = Mul(n, plane)",
        "layer_norm",
    ),
    "softmax written out": (
        "m = ReduceMax(x, rows) d = Sub(x, m) e = Exp(d) s = ReduceSum(e, rows) y = Div(e, s)",
        "softmax",
    ),
    "depth to space": ("y = DepthToSpace<blocksize=2>(x)", "depth_to_space"),
    "pixel shuffle": ('y = DepthToSpace<blocksize=2, mode="CRD">(x)', "depth_to_space"),
    "space to depth": ("y = SpaceToDepth<blocksize=2>(x)", "space_to_depth"),
}


def model_of(folder, body, outputs="y"):
    return load_graph(folder, f"(float[2,8,4,6] x) => ({outputs}) {{ {body} }}", CONSTANTS, 20)


def kinds_of(network):
    return {layer.kind for layer in network.layers() if "quantize" not in layer.kind}


@pytest.mark.parametrize("case", CASES)
def test_each_is_planned_as_the_model_and_quantized_closely(tmp_path, case):
    body, kinds = CASES[case]
    model = model_of(tmp_path, body)
    samples = noise(model, 2)
    expected = run_original(model.path, samples[0])["y"]
    np.testing.assert_allclose(run_float_plan(model, samples[0])["y"], expected, atol=2e-5)
    for name in ("int8", "tda4vm"):
        target, network = find_target(name), network_of(model, samples, name, calibrator="minmax")
        result = Simulator(network).run(samples[0])["y"]
        assert sqnr(expected, result) > 28
        if name == "int8":
            assert kinds_of(network) == set(kinds.split())
            assert not any(isinstance(layer, CpuLayer) for layer in network.layers())
        chip = ChipSimulator(compile_network(network, target.hardware))
        np.testing.assert_array_equal(chip.run(samples[0])["y"], result)


@pytest.mark.parametrize(("target", "decibels"), [("am68a", 36), ("hi3559a", 30)])
def test_a_product_of_two_inputs(tmp_path, target, decibels):
    model = load_graph(tmp_path, "(float[2,5,9] a, float[9,7] b) => (y) { y = MatMul(a, b) }")
    samples = noise(model, 2)
    network = network_of(model, samples, target, calibrator="minmax")
    assert any(isinstance(layer, layers.MatMul) for layer in network.layers())
    assert sqnr(model.run(samples[0])["y"], Simulator(network).run(samples[0])["y"]) > decibels


def test_the_estimate_counts_a_product_from_either_side(tmp_path):
    model = model_of(tmp_path, "a = MatMul(left, x) y = MatMul(a, stack)")
    profile = engine.convert(model, "int8", noise(model, 1)).profile()
    assert [layer.macs for layer in profile.layers if layer.macs] == [
        16 * 5 * 4 * 6,
        16 * 5 * 6 * 3,
    ]


def test_a_layer_norm_stays_in_pieces_if_one_of_them_is_needed(tmp_path):
    model = model_of(tmp_path, NORM, "n, d")
    assert "layer_norm" not in kinds_of(network_of(model, noise(model, 1)))


def test_a_layer_norm_stays_in_pieces_if_the_chip_takes_only_those(tmp_path):
    model = model_of(tmp_path, CASES["layer norm of two axes"][0])
    assert "layer_norm" not in kinds_of(network_of(model, noise(model, 1), "tda4vm"))
