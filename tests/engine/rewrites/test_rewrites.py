"""Each rewrite keeps the float result, the ancestry, and the meaning of every name that stays."""

import numpy as np
import pytest

from engine.graph.ancestry import sources_of
from engine.rewrites import rewrite
from tests.onnx_files import random_array, random_inputs, run_original
from tests.quantized import load_graph

CONSTANTS = {
    "w": random_array(4, 4, 3, 3),
    "halves": random_array(4, 2, 3, 3),
    "matrix": random_array(120, 4),
    "b": random_array(4, seed=1),
    "variance": random_array(4, seed=2) ** 2 + np.float32(0.1),
    "channels": random_array(4, 1, 1, seed=3),
    "columns": random_array(6, seed=4),
    "pads": np.array([0, 0, 1, 0, 0, 0, 1, 2]),
    "one": np.float32(1),
    "two": np.float32(2),
    "also_two": np.float32(2),
    "ones": np.ones(4, np.float32),
    "nearly_ones": np.float32([1, 1, 1.15, 1]),
    "never": np.zeros(6, bool),
    "sometimes": np.arange(6) > 2,
}
NORM = "BatchNormalization({}, b, variance, b, variance)"
CASES = {
    "batch norm": (f"a = Conv(x, w) y = {NORM.format('a')}", ["Conv"]),
    "scale and bias": ("a = Conv(x, w, b) c = Div(a, channels) y = Sub(channels, c)", ["Conv"]),
    "grouped deconvolution": (
        f"a = ConvTranspose<group=2>(x, halves, b) y = {NORM.format('a')}",
        ["ConvTranspose"],
    ),
    "dense": (
        f"a = Flatten(x) c = Gemm<alpha=2.0, beta=0.5>(a, matrix, b) y = {NORM.format('c')}",
        ["Flatten", "Gemm"],
    ),
    "matmul": ("a = Flatten(x) c = MatMul(a, matrix) y = Add(b, c)", ["Flatten", "Gemm"]),
    "shared weights": (
        "a = Conv(x, w) c = Mul(a, channels) d = Conv(x, w) y = Add(c, d)",
        ["Conv", "Conv", "Add"],
    ),
    "needed twice": ("a = Conv(x, w) c = Mul(a, channels) y = Add(a, c)", ["Conv", "Mul", "Add"]),
    "not per channel": ("a = Conv<pads=[1,1,1,1]>(x, w) y = Mul(a, columns)", ["Conv", "Mul"]),
    "affines": (f"a = {NORM.format('x')} y = Mul(a, channels)", ["BatchNormalization"]),
    "identities": ("a = Dropout(x) c = Relu(a) y = Identity(c)", ["Relu"]),
    "resize by one": ('a = Relu(x) y = Resize<mode="linear">(a, , ones)', ["Relu"]),
    "resize to the same size": (
        'a = Resize<mode="linear">(x, , nearly_ones) y = Relu(a)',
        ["Resize", "Relu"],
    ),
    "settled choice": ("a = Relu(x) c = Where(never, x, a) y = Tanh(c)", ["Relu", "Tanh"]),
    "true choice": ("a = Relu(x) y = Where(sometimes, x, a)", ["Relu", "Where"]),
    "argmax of channels last": (
        "a = Transpose<perm=[0,2,3,1]>(x) y = ArgMax<axis=-1,keepdims=0>(a)",
        ["ArgMax"],
    ),
    "argmax of a turned map": (
        "a = Transpose<perm=[0,3,2,1]>(x) y = ArgMax<axis=-1,keepdims=0>(a)",
        ["Transpose", "ArgMax"],
    ),
    "twins": (
        "a = Pow(x, two) c = Pow(x, also_two) d = Tanh(a) e = Tanh(c) y = Add(d, e)",
        ["Pow", "Tanh", "Add"],
    ),
    "other constants": ("a = Max(x, one) c = Max(x, two) y = Add(a, c)", ["Max", "Max", "Add"]),
    "other attributes": ("a = Elu(x) c = Elu<alpha=2.0>(x) y = Add(a, c)", ["Elu", "Elu", "Add"]),
    "pad": ("a = Pad(x, pads) y = Conv<pads=[0,1,0,0]>(a, w)", ["Conv"]),
    "pad of ones": ("a = Pad(x, pads, one) y = Conv(a, w)", ["Pad", "Conv"]),
    "pad and average": ("a = Pad(x, pads) y = AveragePool<kernel_shape=[3,3]>(a)", ["AveragePool"]),
    "pad and max": ("a = Pad(x, pads) y = MaxPool<kernel_shape=[3,3]>(a)", ["Pad", "MaxPool"]),
    "pad after relu": (
        "r = Relu(x) a = Pad(r, pads) y = MaxPool<kernel_shape=[3,3]>(a)",
        ["Relu", "MaxPool"],
    ),
}


def model_of(folder, body):
    return load_graph(folder, f"(float[1,4,5,6] x) => (y) {{ {body} }}", CONSTANTS)


@pytest.mark.parametrize("case", CASES)
def test_rewrite(tmp_path, case):
    body, operators = CASES[case]
    model = model_of(tmp_path, body)
    inputs, simplified = random_inputs(model), rewrite(model)
    assert [node.op_type for node in simplified.graph] == operators
    np.testing.assert_allclose(
        simplified.run(inputs)["y"], run_original(model.path, inputs)["y"], rtol=1e-4, atol=1e-4
    )
    kept = {name for node in simplified.graph for name in sources_of(node)}
    assert set(model.layers) - kept <= {n for n, s in model.layers.items() if s.type == "Dropout"}

    names = {node.outputs[0].name for node in simplified.graph}
    names &= {node.outputs[0].name for node in model.graph}
    before, after = (version.session(names).run(inputs) for version in (model, simplified))
    for name in names:
        np.testing.assert_allclose(after[name], before[name], rtol=1e-4, atol=1e-4)


def test_a_layer_can_be_kept_apart(tmp_path):
    model = model_of(tmp_path, "[conv] a = Conv(x, w) [scale] y = Mul(a, channels)")
    assert [sources_of(node) for node in rewrite(model).graph] == [("conv", "scale")]
    assert [sources_of(node) for node in rewrite(model, {"scale"}).graph] == [("conv",), ("scale",)]


def test_a_twin_that_is_kept_apart_stays(tmp_path):
    model = model_of(tmp_path, "[first] a = Relu(x) [second] c = Relu(x) [sum] y = Add(a, c)")
    assert [sources_of(node) for node in rewrite(model).graph] == [("first", "second"), ("sum",)]
    assert len(rewrite(model, {"second"}).graph) == 3


def test_a_quantize_pair_keeps_its_range(tmp_path):
    graph = "(float[1,3] x) => (y) { q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z) }"
    model = load_graph(tmp_path, graph, {"s": np.float32(0.5), "z": np.int8(-120)})
    result = rewrite(model).run({"x": np.float32([[-9, 0.3, 500]])})["y"]
    np.testing.assert_allclose(result, [[-4, 0.3, 123.5]], rtol=1e-6)
