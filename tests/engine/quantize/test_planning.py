"""Each kind of layer, planned in float and then quantized, against ONNX Runtime."""

import numpy as np
import pytest

from engine.net.network import CpuLayer
from engine.quantize.planning import plan_network
from engine.rewrites import rewrite
from engine.simulate import specification
from engine.simulate.functional import Simulator
from engine.targets.partition import partition
from engine.targets.target import find_target
from tests.onnx_files import random_array, run_original
from tests.quantized import load_graph, network_of, noise, sqnr


def ints(*values):
    return np.array(values, np.int64)


def floats(*values):
    return np.array(values, np.float32)


CONSTANTS = {
    "w": random_array(4, 6, 3, 2),
    "grouped": random_array(4, 3, 3, 3),
    "per_channel": random_array(12, 1, 3, 3),
    "transposed": random_array(6, 2, 3, 4),
    "line": random_array(4, 6, 5),
    "matrix": random_array(10, 4),
    "b": random_array(4),
    "slopes": random_array(6, 1, 1),
    "plane": random_array(7, 10),
    "three": np.float32(3),
    "six": np.float32(6),
    "zero": np.float32(0),
    "rows": ints(1, 6, 70),
    "shuffled": ints(1, 2, 3, 7, 10),
    "whole": ints(1, 6, 7, 10),
    "starts": ints(-2, 1),
    "ends": ints(-100, 9),
    "axes": ints(2, 3),
    "steps": ints(-2, 3),
    "parts": ints(1, 2, 3),
    "pads": ints(0, 0, 1, 2, 0, 0, 3, 0),
    "picked": ints(5, -1, 0),
    "factors": floats(1, 1, 2, 1.5),
    "size": ints(1, 6, 4, 23),
}
CASES = {
    "convolution": "y = Conv<strides=[2,1], dilations=[1,3], pads=[1,0,2,3]>(x, w, b)",
    "grouped": "y = Conv<group=2, strides=[3,3]>(x, grouped)",
    "depthwise": "y = Conv<group=6, pads=[1,1,1,1]>(x, per_channel)",
    "sequence": "a = Reshape(x, rows) y = Conv<strides=[3], pads=[2,1]>(a, line, b)",
    "deconvolution": "y = ConvTranspose<group=2, strides=[2,3], pads=[1,0,0,2], "
    "output_padding=[1,2]>(x, transposed, b)",
    "cropping deconvolution": "y = ConvTranspose<strides=[2,2], dilations=[1,2], "
    "pads=[4,1,3,8]>(x, transposed)",
    "dense on the last axis": "a = MatMul(x, matrix) y = Add(a, b)",
    "max pool": "y = MaxPool<kernel_shape=[3,3], strides=[2,2], ceil_mode=1>(x)",
    "average without pads": "y = AveragePool<kernel_shape=[3,2], pads=[1,1,1,0]>(x)",
    "average with overhang": "y = AveragePool<kernel_shape=[3,3], strides=[2,2], pads=[1,1,1,1], "
    "ceil_mode=1, count_include_pad=1>(x)",
    "global pools": "a = GlobalMaxPool(x) c = ReduceMean(x, axes) y = Add(a, c)",
    "scale": "a = Mul(x, slopes) y = Sub(three, a)",
    "leaky": "y = LeakyRelu<alpha=0.2>(x)",
    "prelu": "y = PRelu(x, slopes)",
    "hard swish": "a = Add(x, three) c = Clip(a, zero, six) d = Mul(x, c) y = Div(d, six)",
    "curves": "a = Tanh(x) c = Sigmoid(x) d = Concat<axis=-1>(a, c, a) y = HardSwish(d)",
    "excitation": "a = GlobalMaxPool(x) y = Mul(a, x)",
    "lower rank": "a = ReduceMean<keepdims=0>(x, axes) c = Transpose(x) d = Transpose(a) "
    "y = Add(c, d)",
    "constant operand": "a = Max(plane, x) y = Sub(a, plane)",
    "three operands": "a = Relu(x) y = Sum(x, a, x)",
    "shuffle": "a = Reshape(x, shuffled) c = Transpose<perm=[0,2,1,3,4]>(a) y = Reshape(c, whole)",
    "slice": "y = Slice(x, starts, ends, axes, steps)",
    "split": "a, unused, c = Split<axis=1>(x, parts) y = Concat<axis=1>(c, a)",
    "gather": "y = Gather<axis=1>(x, picked)",
    "pad": 'a = Pad(x, pads, three) y = Pad<mode="reflect">(a, pads)',
    "nearest": 'y = Resize<mode="nearest">(x, "", factors)',
    "bilinear": 'y = Resize<mode="linear">(x, "", factors)',
    "aligned corners": 'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">'
    '(x, "", "", size)',
}


def model_of(folder, case):
    return load_graph(folder, f"(float[1,6,7,10] x) => (y) {{ {CASES[case]} }}", CONSTANTS)


@pytest.mark.parametrize("case", CASES)
def test_the_float_plan_is_the_model(tmp_path, case):
    model = model_of(tmp_path, case)
    simplified = rewrite(model)
    parts = partition(simplified, find_target("int8"))
    plan = plan_network(simplified, parts, "int8", lambda layer, activation: True)
    (inputs,) = noise(model, 1)
    values = dict(inputs)
    for layer in plan.layers():
        values[layer.output.name] = specification.compute(
            layer, [values[t.name] for t in layer.inputs]
        )
    np.testing.assert_allclose(values["y"], run_original(model.path, inputs)["y"], atol=2e-5)


@pytest.mark.parametrize(("bits", "decibels"), [(8, 32), (16, 42)])
@pytest.mark.parametrize("case", CASES)
def test_the_quantized_network_is_close_and_all_on_the_npu(tmp_path, case, bits, decibels):
    model = model_of(tmp_path, case)
    samples = noise(model)
    network = network_of(model, samples, bits=bits)
    assert not [layer for layer in network.layers() if isinstance(layer, CpuLayer)]
    expected = run_original(model.path, samples[0])["y"]
    assert sqnr(expected, Simulator(network).run(samples[0])["y"]) > decibels


def test_activations_fuse_and_keep_their_names(tmp_path):
    graph = """(float[1,6,7,10] x) => (y) {
        [conv] a = Conv(x, w)  [cap] d = Clip(a, zero, six)
        [gate] e = Sigmoid(d)  [product] y = Mul(d, e) }"""
    model = load_graph(tmp_path, graph, CONSTANTS)
    _, conv, curve, _ = network_of(model, noise(model)).layers()
    assert (conv.sources, conv.output.name) == (("conv", "cap"), "d")
    assert (curve.kind, curve.sources) == ("curve", ("gate", "product"))


def test_an_activation_does_not_fuse_when_its_input_is_needed(tmp_path):
    graph = "(float[1,6,7,10] x) => (a, y) { a = Conv(x, w) y = Relu(a) }"
    model = load_graph(tmp_path, graph, CONSTANTS)
    samples = noise(model)
    outputs = Simulator(network_of(model, samples)).run(samples[0])
    assert outputs["a"].min() < -1
    assert outputs["y"].min() == 0
