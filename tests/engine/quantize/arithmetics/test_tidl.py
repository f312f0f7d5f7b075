"""Whole networks in TIDL's arithmetic, with ONNX Runtime's float results as the reference."""

import math

import numpy as np
import pytest

import engine
from engine.net import layers
from engine.net.coding import Linear
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.simulate.functional import Simulator
from engine.simulate.specification import compute
from engine.targets.target import find_target
from tests.onnx_files import random_array, write_onnx

SCHEMES = ["per_tensor", "power_of_two", "per_channel"]
BRANCHES = """(float[1,3,12,12] x) => (y) {
    [first] a0 = Conv<pads=[1,1,1,1]>(x, w1, b1)
    a = Relu(a0)
    [second] b = Conv<pads=[1,1,1,1]>(a, w2, b2)
    [add] c0 = Add(a, b)
    c = Relu(c0)
    [leaky] d = LeakyRelu<alpha=0.1>(b)
    [join] e = Concat<axis=1>(c, d)
    [largest] f = MaxPool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1]>(e)
    [average] g = AveragePool<kernel_shape=[2,2], strides=[2,2]>(f)
    h = Sigmoid(g)
    gate = Conv(g, w4)
    i = Mul(h, gate)
    j = GlobalAveragePool(i)
    k = Flatten(j)
    [last] y = Gemm<transB=1>(k, w3, b3)
}"""
WEIGHTS = {
    "w1": random_array(8, 3, 3, 3, seed=1) / 5,
    "b1": random_array(8, seed=2) / 4,
    "w2": random_array(8, 8, 3, 3, seed=3) / 8,
    "b2": random_array(8, seed=4) / 4,
    "w3": random_array(10, 16, seed=5),
    "b3": random_array(10, seed=6),
    "w4": random_array(16, 16, 1, 1, seed=7) / 4,
}
ONE_LAYER = "(float[1,3,6,6] x) => (y) { y = Conv(x, w, b) }"


class Converted:
    def __init__(self, folder, graph=BRANCHES, weights=WEIGHTS, feed=lambda x: x, **recipe):
        model = engine.load(write_onnx(folder / "net.onnx", graph, weights=weights))
        samples = [{"x": feed(random_array(*model.inputs["x"], seed=seed))} for seed in range(4)]
        recipe = Recipe(**{"calibrator": "minmax", **recipe})
        self.network = convert_model(model, find_target("am68a"), samples, recipe)
        self.codes = Simulator(self.network).trace(samples[0])
        self.expected, self.result = model.run(samples[0])["y"], self.codes[self.network.outputs[0]]
        self.layers = list(self.network.layers())
        self.named = {x.name: x for x in self.layers if not x.kind.endswith("quantize")}
        self.weighted = [x for x in self.layers if isinstance(x, layers.Convolution | layers.Dense)]
        for layer in self.layers:
            specified = compute(layer, [self.codes[tensor] for tensor in layer.inputs])
            np.testing.assert_array_equal(self.codes[layer.output], specified, layer.name)

    @property
    def decibels(self):
        signal = self.expected.astype(np.float64)
        return 10 * np.log10((signal**2).sum() / (((signal - self.result) ** 2).sum() + 1e-30))

    def types(self, *names):
        return [self.named[name].output.coding.dtype for name in names]


def is_power_of_two(value):
    return math.log2(value) == pytest.approx(round(math.log2(value)), abs=1e-9)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize(("bits", "least"), [(8, 25), (16, 65)])
def test_a_network_stays_close_to_float(tmp_path, scheme, bits, least):
    assert Converted(tmp_path, scheme=scheme, bits=bits, calibrator=None).decibels > least


def test_per_tensor_rescales_by_shifts_with_a_byte_of_bias(tmp_path):
    net = Converted(tmp_path, scheme="per_tensor")
    for layer in net.weighted:
        (step,) = set(layer.weights.coding.scales)
        rescale, source = layer.finish.rescale, layer.inputs[0].coding
        assert rescale.multiplier.tolist() == [1]
        assert layer.output.coding.scale == pytest.approx(
            source.scale * step * 2.0 ** rescale.shift_up[0]
        )
        multiplier = max(np.gcd.reduce(layer.bias), 1)
        assert np.abs(layer.bias // multiplier).max() <= 128
        assert multiplier <= source.code_range[1] + 1
    add, pool = net.named["add"], net.named["largest"]
    assert add.output.coding.scale / max(t.coding.scale for t in add.inputs) in (0.5, 1, 2)
    assert pool.output.coding == pool.inputs[0].coding
    assert not is_power_of_two(add.output.coding.scale)
    assert net.types("first", "second", "add", "join") == ["uint8", "int8", "uint8", "int8"]


def test_power_of_two_has_no_other_scales(tmp_path):
    net = Converted(tmp_path, scheme="power_of_two")
    codings = [tensor.coding for tensor in net.codes if isinstance(tensor.coding, Linear)]
    assert all(is_power_of_two(coding.scale) and not coding.zero_point for coding in codings)
    assert all(is_power_of_two(layer.weights.coding.scales[0]) for layer in net.weighted)


def test_per_channel_has_zero_points_and_a_scale_for_each_filter(tmp_path):
    layer = Converted(tmp_path, scheme="per_channel").named["second"]
    assert layer.output.coding.zero_point
    assert np.abs(layer.weights.codes).max(axis=(1, 2, 3)).min() >= 126


def test_luck_of_the_samples_makes_only_an_input_unsigned(tmp_path):
    weights = {"w": random_array(4, 3, 1, 1), "b": np.full(4, 20, np.float32)}
    net = Converted(tmp_path, ONE_LAYER, weights, np.abs, scheme="per_tensor")
    (layer,) = net.weighted
    assert net.expected.min() > 0
    assert (layer.inputs[0].coding.dtype, layer.output.coding.dtype) == ("uint8", "int8")


@pytest.mark.parametrize(("bits", "weight_bits"), [(16, 12), (16, 15), (8, 12), (8, 5)])
def test_weight_bits_limit_the_codes(tmp_path, bits, weight_bits):
    net = Converted(tmp_path, scheme="per_tensor", bits=bits, weight_bits=weight_bits)
    largest = np.abs(net.named["first"].weights.codes.astype(int)).max()
    assert 2 ** (weight_bits - 1) - 1 <= largest <= 2 ** (weight_bits - 1)
    assert net.types("second") == ["int16" if weight_bits > 8 else "int8"]


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_wide_concat_widens_its_inputs_up_to_a_layer_that_may_narrow(tmp_path, scheme):
    net = Converted(tmp_path, scheme=scheme, wide_outputs=frozenset({"join"}))
    assert all("16" in dtype for dtype in net.types("add", "leaky", "join", "largest"))
    assert all("8" in dtype for dtype in net.types("first", "second", "average"))
    assert net.decibels > 25


@pytest.mark.parametrize("scheme", SCHEMES)
def test_the_two_lists_widen_weights(tmp_path, scheme):
    lists = {"wide_outputs": frozenset({"last"}), "wide_weights": frozenset({"first"})}
    net = Converted(tmp_path, scheme=scheme, weight_bits=8, **lists)
    stored = [net.named[name].weights.codes for name in ("first", "second", "last")]
    assert [np.abs(codes.astype(int)).max() > 128 for codes in stored] == [True, False, True]
    assert net.types("first", "last") == ["uint8", "int16"]
    assert net.decibels > 25


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize(
    ("weight", "bias", "gain"),
    [(1e-9, 50, 1), (0, 3, 1), (0, 0, 1), (1, 0, 0), (1e-35, 0, 1), (1e12, 1e-20, 1e12)],
)
def test_degenerate_numbers(tmp_path, scheme, bits, weight, bias, gain):
    weights = {"w": random_array(4, 3, 1, 1) * np.float32(weight), "b": random_array(4) * bias}
    weights["w"][0] = 0
    net = Converted(
        tmp_path, ONE_LAYER, weights, lambda x: x * np.float32(gain), scheme=scheme, bits=bits
    )
    tolerance = np.abs(net.expected).max() / 20 + 1e-30
    np.testing.assert_allclose(net.result, net.expected, atol=tolerance)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_full_scale_sums_of_16_bits_do_not_overflow(tmp_path, scheme):
    graph = "(float[1,100000] x) => (y) { y = Gemm<transB=1>(x, w) }"
    weights = {"w": np.ones((2, 100_000), np.float32) * np.float32([[1], [-1]])}
    assert Converted(tmp_path, graph, weights, np.ones_like, scheme=scheme, bits=16).decibels > 70


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("operator", ["Add", "Sub", "Mul", "Max", "Min"])
def test_operands_of_unlike_ranges(tmp_path, scheme, operator):
    graph = f"(float[1,3,6,6] x) => (y) {{ a = Conv(x, w, b) y = {operator}(x, a) }}"
    weights = {"w": random_array(3, 3, 1, 1), "b": np.full(3, 500, np.float32)}
    assert Converted(tmp_path, graph, weights, scheme=scheme).decibels > 25
