"""Which tensors NNIE rounds, how often, and in which coding."""

import numpy as np
import pytest

import engine
from engine.net import layers
from engine.net.coding import FixedPoint, Logarithmic, Unrounded
from engine.net.compiled_file import Compiled, read_compiled, write_compiled
from engine.simulate.functional import Simulator
from tests.caffe_files import layer
from tests.nnie_networks import converted, convolution, named
from tests.onnx_files import random_array, write_onnx

SAMPLE = random_array(1, 4, 9, 9)
SHAPE = (4, 4, 1, 1)
WEIGHTS = {
    name: [random_array(*SHAPE, seed=seed) * (seed + 1), random_array(4, seed=seed)]
    for seed, name in enumerate("abc")
}
FORK = "".join(convolution(*pair, SHAPE) for pair in [("a", "data"), ("b", "a"), ("c", "a")])
JOIN = "".join(convolution(name, "data", SHAPE) for name in "ab") + layer("Concat", "j", ["a", "b"])


def rounded(values, bits=8, like=None):
    """The format's rule, stated with logarithms."""
    steps, top = {8: (16, 127), 16: (128, 1407)}[bits]
    offset = np.floor(steps * np.log2(np.abs(values if like is None else like).max())) - top
    least, t = values < 0, steps * np.log2(np.abs(values).astype(np.float64) + 1e-300) - offset
    k = np.clip(np.round(t), least, top)
    return np.sign(values) * np.exp2((k + offset) / steps) * (t >= least - steps * 1.0)


def convolved(name, values, bits=None, like=None):
    weights, bias = WEIGHTS[name]
    if bits:
        weights, values = rounded(weights, bits), rounded(values, bits, like)
    return np.einsum("oi,nihw->nohw", weights[:, :, 0, 0], values) + bias[:, None, None]


def assert_exits_as(network, **expected):
    outputs = Simulator(network).run({"data": SAMPLE})
    for name, values in expected.items():
        steps = outputs[name] * 4096
        assert (steps % 1 == 0).all()
        assert np.abs(steps - np.trunc(values * 4096)).max() <= 1


@pytest.mark.parametrize("bits", [8, 16])
def test_readers_that_agree_get_codes_from_the_writer(bits, tmp_path):
    _, network = converted(tmp_path, FORK, WEIGHTS, SAMPLE, bits=bits)
    assert named(network, "a").output.coding.bits == bits
    assert "requantize" not in [x.kind for x in network.layers()]
    a, in_float = convolved("a", SAMPLE, bits), convolved("a", SAMPLE)
    assert_exits_as(network, b=convolved("b", a, bits, in_float))


def test_readers_of_different_widths_each_round_once(tmp_path):
    _, network = converted(tmp_path, FORK, WEIGHTS, SAMPLE, wide_inputs=frozenset("c"))
    assert [named(network, name).weights.coding.bits for name in "abc"] == [8, 8, 16]
    a, in_float = convolved("a", SAMPLE, 8), convolved("a", SAMPLE)
    write_compiled(Compiled(network), tmp_path / "net.npu")
    network = read_compiled(tmp_path / "net.npu").network
    assert_exits_as(network, b=convolved("b", a, 8, in_float), c=convolved("c", a, 16, in_float))


def test_a_wide_output_widens_its_readers(tmp_path):
    _, network = converted(tmp_path, FORK, WEIGHTS, SAMPLE, wide_outputs=frozenset("a"))
    assert [named(network, name).inputs[0].coding.bits for name in "abc"] == [8, 16, 16]


def test_a_tensor_that_also_leaves_is_rounded_once_each_way(tmp_path):
    text = FORK.replace('"c" type', '"c_cpu" type')
    _, network = converted(tmp_path, text, WEIGHTS | {"c_cpu": WEIGHTS["c"]}, SAMPLE)
    a, in_float = convolved("a", SAMPLE, 8), convolved("a", SAMPLE)
    assert_exits_as(network, b=convolved("b", a, 8, in_float))
    leaving = Simulator(network).trace({"data": SAMPLE})[network.segments[1].inputs[0]] * 4096
    assert (leaving % 1 == 0).all() and np.abs(leaving - np.trunc(a * 4096)).max() <= 1


def test_a_concat_quantizes_each_input_by_its_own_range(tmp_path):
    _, network = converted(tmp_path, JOIN, WEIGHTS, SAMPLE)
    parts = [rounded(convolved(n, SAMPLE, 8), like=convolved(n, SAMPLE)) for n in "ab"]
    assert_exits_as(network, j=np.concatenate(parts, axis=1))


def test_a_concat_before_normalize_passes_values_through(tmp_path):
    settings = "norm_param { across_spatial: false channel_shared: false }"
    text = JOIN + layer("Normalize", "n", "j", settings)
    _, network = converted(tmp_path, text, WEIGHTS | {"n": [np.ones(8)]}, SAMPLE)
    joined, in_float = (
        np.concatenate([convolved(name, SAMPLE, bits) for name in "ab"], 1) for bits in (8, None)
    )
    values = rounded(joined, like=in_float)
    assert_exits_as(network, n=values / np.linalg.norm(values, axis=1, keepdims=True))


def test_a_final_permute_passes_values_through(tmp_path):
    order = "permute_param { order: 0 order: 2 order: 3 order: 1 }"
    text = convolution("a", "data", SHAPE) + layer("Permute", "p", "a", order)
    _, network = converted(tmp_path, text, WEIGHTS, SAMPLE)
    assert named(network, "a").output.coding == FixedPoint()
    assert_exits_as(network, p=convolved("a", SAMPLE, 8).transpose(0, 2, 3, 1))


def test_a_separate_scale_reads_unquantized(tmp_path):
    text = convolution("a", "data", SHAPE) + layer("ReLU", "r", "a") + layer("Scale", "s", "r")
    factors = np.array([1, 2, 3, -1.3])
    _, network = converted(tmp_path, text, WEIGHTS | {"s": [factors]}, SAMPLE)
    assert named(network, "s").inputs[0].coding == Unrounded()
    assert_exits_as(network, s=convolved("a", SAMPLE, 8).clip(0) * factors[:, None, None])


@pytest.mark.parametrize("bits", [8, 16])
def test_a_pointwise_function_becomes_a_table(bits, tmp_path):
    _, network = converted(tmp_path, layer("TanH", "t"), {}, SAMPLE, bits=bits)
    assert isinstance(named(network, "t"), layers.Lookup)
    assert_exits_as(network, t=np.tanh(rounded(SAMPLE, bits)))


def test_an_index_leaves_as_it_is(tmp_path):
    graph = "(float[1,4] x) => (int64[1,1] y) { r = Relu(x) y = ArgMax<axis=1>(r) }"
    sample = {"x": np.array([[1, 2, 9, 3]], np.float32)}
    net = engine.convert(engine.load(write_onnx(tmp_path / "m.onnx", graph)), "hi3559a", [sample])
    assert net.run(sample)["y"].tolist() == [[2]]


@pytest.mark.parametrize("calibrator", ["percentile", "mse", "kl"])
def test_other_calibrators_stay_within_the_max_rule(calibrator, tmp_path):
    sample = random_array(1, 4, 64, 64) ** 3
    model, network = converted(
        tmp_path, FORK, WEIGHTS, sample, calibrator=calibrator, percentile=99.99
    )
    widest = Logarithmic.holding(np.abs(convolved("a", sample)).max(), 8).offset
    clipped_steps = widest - named(network, "a").output.coding.offset
    assert (calibrator == "percentile") <= clipped_steps < 48
    expected, actual = (runner.run({"data": sample})["b"] for runner in (model, Simulator(network)))
    assert np.linalg.norm(actual - expected) < 0.2 * np.linalg.norm(expected)


@pytest.mark.parametrize("setting", [{"weight_bits": 4}, {"wide_weights": frozenset("b")}])
def test_widths_that_the_chip_lacks_are_refused_by_name(setting, tmp_path):
    with pytest.raises(engine.InputError, match=next(iter(setting))):
        converted(tmp_path, FORK, WEIGHTS, SAMPLE, **setting)
