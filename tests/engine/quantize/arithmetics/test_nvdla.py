"""Networks lowered to NVDLA's programs, beside the float model."""

import json

import numpy as np
import pytest

import engine
from engine.errors import InputError
from engine.events import collecting_warnings
from engine.net import layers
from engine.net.compiled_file import Compiled, read_compiled, write_compiled
from engine.net.network import NpuSegment
from engine.quantize.arithmetics import nvdla_registers as registers
from engine.quantize.arithmetics.nvdla import Nvdla
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.simulate import kernels, specification
from engine.simulate.functional import Simulator
from engine.simulate.kernels.base import CompiledKernel
from engine.targets.target import find_target
from tests.onnx_files import random_array, write_onnx

SCHEMES = ["per_tensor", "per_channel"]
WEIGHTS = {
    "w": random_array(6, 6, 3, 3, seed=1) / 7,
    "v": random_array(6, 6, 1, 1, seed=2) / 9,
    "d": random_array(6, 1, 3, 3, seed=3),
    "fc": random_array(6 * 8 * 8, 5, seed=4),
    "b": random_array(6, seed=5),
    "g": np.array([1.5, -0.7, 0, 2, 0.3, 1], np.float32),
    "var": np.ones(6, np.float32),
    "slopes": random_array(6, 1, 1, seed=6) / 3,
    "plane": random_array(1, 6, 8, 8, seed=7),
    "huge": random_array(1, 6, 8, 8, seed=7) * 5000,
    **{name: np.float32(value) for name, value in {"zero": 0, "one": 1, "less": -0.5}.items()},
}
CONV = "Conv<pads=[1,1,1,1]>(x, w, b)"
BODIES = {
    "convolution": f"c = {CONV} y = Relu(c)",
    "capped": f"c = {CONV} y = Clip(c, zero, one)",
    "depthwise": "y = Conv<group=6, strides=[2,2]>(x, d)",
    "deconvolution": "y = ConvTranspose<strides=[2,2]>(x, w, b)",
    "dense": "f = Flatten(x) y = MatMul(f, fc)",
    "batch_norm": "n = BatchNormalization(x, g, b, b, var) y = Relu(n)",
    "relu": "y = Relu(x)",
    "clip": "y = Clip(x, less, one)",
    "leaky": "y = LeakyRelu<alpha=0.1>(x)",
    "prelu": "y = PRelu(x, slopes)",
    "add": f"c = {CONV} s = Add(c, x) y = Relu(s)",
    "doubled": "y = Add(x, x)",
    "subtract": f"c = {CONV} y = Sub(c, x)",
    "product": f"c = {CONV} y = Mul(c, x)",
    "max": f"c = {CONV} y = Max(c, x)",
    "add_constant": "y = Add(x, plane)",
    "add_huge_constant": "y = Add(x, huge)",
    "times_constant": "y = Mul(x, plane)",
    "max_pool": "y = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)",
    "average": "y = AveragePool<kernel_shape=[3,2], pads=[1,0,1,1], count_include_pad=1>(x)",
    "concat": f"c = {CONV} j = Concat<axis=1>(c, x) p, q = Split<axis=1>(j) y = Add(p, q)",
}
NOT_COMPILED = ("prelu", "add_huge_constant")


def model_of(folder, body, shape="1,6,8,8", **weights):
    used = {name: v for name, v in (WEIGHTS | weights).items() if f" {name}" in body}
    graph = f"(float[{shape}] x) => (y) {{ {body} }}"
    return engine.load(write_onnx(folder / "net.onnx", graph, weights=used))


def converted(model, samples, **recipe):
    """For a chip with NVDLA's arithmetic that takes every kind of layer."""
    target = find_target("int8").model_copy(update={"arithmetic": "nvdla", "schemes": SCHEMES})
    return convert_model(model, target, samples, Recipe(calibrator="minmax", **recipe))


def sample_for(model):
    return {"x": random_array(*model.inputs["x"])}


def sqnr(model, network, sample):
    wanted, got = model.run(sample)["y"], Simulator(network).run(sample)["y"]
    return 10 * np.log10((wanted**2).sum() / ((wanted - got) ** 2).sum())


def layer_of(network, kind):
    return next(layer for layer in network.layers() if layer.kind == kind)


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("name", BODIES)
def test_a_layer_is_near_float_and_its_kernel_equals_the_specification(name, scheme, tmp_path):
    model = model_of(tmp_path, BODIES[name])
    sample = sample_for(model)
    write_compiled(Compiled(converted(model, [sample], scheme=scheme)), tmp_path / "net.npu")
    network = read_compiled(tmp_path / "net.npu").network
    assert [type(segment) for segment in network.segments] == [NpuSegment]
    assert sqnr(model, network, sample) > 30
    values = Simulator(network).trace(sample)
    for layer in network.layers():
        expected = specification.compute(layer, [values[tensor] for tensor in layer.inputs])
        np.testing.assert_array_equal(values[layer.output], expected, strict=True)
        if not isinstance(layer, layers.Move) and name not in NOT_COMPILED:
            assert isinstance(kernels.prepare(layer), CompiledKernel)


@pytest.mark.parametrize("scheme", SCHEMES)
def test_a_cap_holds_under_a_wider_scale(scheme, tmp_path):
    model = model_of(tmp_path, f"c = {CONV} r = Clip(c, zero, one) y = Concat<axis=1>(r, x)")
    sample = sample_for(model)
    network = converted(model, [sample], scheme=scheme)
    assert layer_of(network, "convolution").finish.bn.alu.operation == "min"
    assert sqnr(model, network, sample) > 30


@pytest.mark.parametrize(
    ("size", "windows"),
    [
        ("7,7", [(7, 7)]),
        ("14,56", [(7, 8), (2, 7)]),
        ("13,3", [(8, 3), (2, 1)]),
        ("83,22", [(8, 2), (8, 8), (2, 2)]),
    ],
)
def test_a_global_average_is_a_chain_of_small_ones(size, windows, tmp_path):
    model = model_of(tmp_path, "y = GlobalAveragePool(x)", f"1,6,{size}")
    sample = {"x": sample_for(model)["x"] / 8 + WEIGHTS["b"].reshape(-1, 1, 1)}
    network = converted(model, [sample])
    pools = [layer for layer in network.layers() if isinstance(layer, layers.Pool)]
    assert [pool.window.kernel for pool in pools] == windows
    (coding,) = {tensor.coding for pool in pools for tensor in (*pool.inputs, pool.output)}
    error = Simulator(network).run(sample)["y"] - model.run(sample)["y"]
    assert np.abs(error).max() < 2 * coding.scale


def test_every_reciprocal_fits_its_register():
    passes = [each for size in range(1, 8193) for each in registers.pooling_passes(size)]
    assert all(kernel <= 8 and reciprocal <= 2**16 for kernel, reciprocal in passes)


def test_an_average_that_leaves_out_its_padding_gets_a_warning(tmp_path):
    model = model_of(tmp_path, "y = AveragePool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)")
    sample = {"x": np.ones((1, 6, 8, 8), np.float32)}
    with collecting_warnings() as warnings:
        network = converted(model, [sample])
    assert any("counts all padding" in warning for warning in warnings)
    assert Simulator(network).run(sample)["y"][0, 0, 0, 0] == pytest.approx(4 / 9, abs=0.01)


def test_an_add_takes_the_larger_range_from_samples_and_the_later_from_a_table(tmp_path):
    model = model_of(tmp_path, f"early = {CONV} late = Conv(early, v) y = Add(late, early)")
    sample = sample_for(model)
    early = model.session(["early"]).run(sample, ["early"])["early"]
    scales = [t.coding.scale for t in layer_of(converted(model, [sample]), "add").inputs]
    assert scales == pytest.approx([np.abs(early).max() / 127] * 2)

    entries = {"x": 0.03, "early": 0.5, "late": 0.125, "y": 0.25}
    (tmp_path / "t.json").write_text(json.dumps({k: {"scale": v} for k, v in entries.items()}))
    network = converted(model, None, scale_table=tmp_path / "t.json")
    read = [t for layer in network.layers() for t in layer.inputs if t.name in ("early", "late")]
    assert [tensor.coding.scale for tensor in read] == [0.125] * 3


@pytest.mark.parametrize("scheme", SCHEMES)
@pytest.mark.parametrize("gains", [[0, 1, 1, 1, 1, 1], [1e-12, 1e-5, 1, 1, 1, 1], [0], [1e-12]])
def test_a_filter_of_zeros_or_next_to_it_keeps_its_bias(gains, scheme, tmp_path):
    weights = WEIGHTS["w"] * np.array(gains, np.float32).reshape(-1, 1, 1, 1)
    model = model_of(tmp_path, f"y = {CONV}", w=weights)
    sample = sample_for(model)
    assert sqnr(model, converted(model, [sample], scheme=scheme), sample) > 30


def test_a_filter_that_would_spoil_the_common_shift_is_raised(tmp_path):
    weights = WEIGHTS["w"] * np.array([1e-5, 1, 1, 1, 1, 1], np.float32).reshape(-1, 1, 1, 1)
    model = model_of(tmp_path, f"y = {CONV}", w=weights)
    for scheme, count in (("per_tensor", 0), ("per_channel", 1)):
        with collecting_warnings() as warnings:
            converted(model, [sample_for(model)], scheme=scheme)
        assert sum("raised 1 faint filter" in warning for warning in warnings) == count
        assert not any("put a bias off" in warning for warning in warnings)


@pytest.mark.parametrize(
    ("largest", "shift"), [(0, 0), (32767, 0), (-32768, 0), (32768, 1), (-32769, 1), (2**20, 6)]
)
def test_a_bias_never_wraps(largest, shift):
    operand = registers.shifted_operand(np.array([largest, 0]))
    assert operand.left_shift == shift
    assert operand.read(2).tolist() == [largest >> shift << shift, 0]


@pytest.mark.parametrize(
    "asked", [{"sparsity": 0.5}, {"weight_bits": 4}, {"wide_outputs": frozenset("a")}]
)
def test_settings_that_the_chip_lacks_are_refused_by_name(asked):
    with pytest.raises(InputError, match=next(iter(asked))):
        Nvdla(Recipe(**asked))


def test_a_kind_without_a_program_is_refused_by_name(tmp_path):
    model = model_of(tmp_path, "y = Sigmoid(x)")
    with pytest.raises(InputError, match="sigmoid"):
        converted(model, [sample_for(model)])
