import numpy as np
import onnx_ir as ir

from engine.importers import load
from tests.onnx_files import assert_matches_original, random_array, write_onnx


def operators(model):
    return [node.op_type for node in model.graph]


def test_shape_arithmetic_is_folded(tmp_path):
    graph = """(float[N,3,H,W] x) => (y) {
        shape = Shape(x)
        zero = Constant<value = int64 {0}>()
        batch = Gather(shape, zero)
        listed = Unsqueeze<axes=[0]>(batch)
        rest = Constant<value = int64[1] {-1}>()
        target = Concat<axis=0>(listed, rest)
        y = Reshape(x, target)
    }"""
    model = load(write_onnx(tmp_path / "m.onnx", graph, 11), shapes={"x": (2, 3, 4, 5)})
    assert operators(model) == ["Reshape"]
    assert model.outputs == {"y": (2, 60)}
    assert [(layer.name, layer.inputs) for layer in model.layers.values()] == [("y", ("x",))]
    assert_matches_original(model)


def test_quantized_weights_fold_and_quantized_activations_stay(tmp_path):
    graph = """(float[1,2] x) => (y) {
        q = QuantizeLinear(x, scale)
        real = DequantizeLinear(q, scale)
        w = DequantizeLinear(bytes, scale)
        b = DequantizeLinear(nibbles, scale)
        y = Gemm(real, w, b)
    }"""
    weights = {
        "scale": np.float32(0.1),
        "bytes": np.int8([[1, -20], [33, 4]]),
        "nibbles": np.array([-3, 7], ir.DataType.INT4.numpy()),
    }
    model = load(write_onnx(tmp_path / "m.onnx", graph, 21, weights))
    assert operators(model) == ["QuantizeLinear", "DequantizeLinear", "Gemm"]
    assert_matches_original(model)


def test_a_huge_constant_is_not_built(tmp_path):
    graph = "(float[1] x) => (y) { big = ConstantOfShape(size) y = Add(x, big) }"
    model = load(write_onnx(tmp_path / "m.onnx", graph, 13, {"size": np.int64([2**15, 2**15])}))
    assert operators(model) == ["ConstantOfShape", "Add"]


def test_a_branch_that_shapes_decide_is_inlined(tmp_path):
    graph = """(float[N,3] x) => (y) {
        size = Size(x)
        single = Equal(size, three)
        picked = If(single) <
            then_branch = a () => (float[3] p) <int64[1] axes = {0}> { p = Squeeze(x, axes) },
            else_branch = b () => (float[N,3] q) { q = Neg(x) }>
        y = Relu(picked)
    }"""
    path = write_onnx(tmp_path / "m.onnx", graph, 13, {"three": np.int64(3)})
    for batch, chosen in [(1, "Squeeze"), (2, "Neg")]:
        model = load(path, shapes={"x": (batch, 3)})
        assert operators(model) == [chosen, "Identity", "Relu"]
        assert_matches_original(model)


def test_shapes_that_depend_on_data_stay_open(tmp_path):
    graph = "(float[2,3] x) => (y) { kept = Relu(x) y = NonZero(kept) }"
    model = load(write_onnx(tmp_path / "m.onnx", graph))
    assert model.outputs == {"y": (2, -1)}
    assert_matches_original(model)


def test_a_constant_output(tmp_path):
    graph = "(float[3] x) => (anchors, y) { anchors = Neg(w) y = CastLike(anchors, x) }"
    model = load(write_onnx(tmp_path / "m.onnx", graph, 19, {"w": random_array(3)}))
    assert operators(model) == []
    assert_matches_original(model)
