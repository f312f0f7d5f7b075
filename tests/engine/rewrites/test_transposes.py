"""ONNX files as converters from TensorFlow write them."""

import numpy as np
import pytest

from engine.importers import load
from engine.rewrites import rewrite
from tests.onnx_files import assert_matches_original, random_array, write_onnx

FIRST, LAST = "Transpose<perm=[0,3,1,2]>", "Transpose<perm=[0,2,3,1]>"
WEIGHTS = {
    "w": random_array(4, 3, 1, 1),
    "v": random_array(2, 4, 1, 1),
    "bias": random_array(4),
    "mean": random_array(3),
    "map": random_array(5, 7, 1),
    "dense": random_array(140, 6),
    "edges": np.int64([0, 1, 0, 0, 0, 2, 3, 0]),
    "space": np.int64([1, 2]),
    "flat": np.int64([1, -1]),
    "zero": np.int64([0]),
    "four": np.int64([4]),
    "last": np.int64([-1]),
}
AGAIN = f"e = {FIRST}(d) y = Conv(e, v)"


@pytest.mark.parametrize(
    "rest",
    [
        f"p = Add(c, bias) q = Relu(p) r = Mul(map, q) d = Add(r, c) {AGAIN}",
        f"p = Pad(c, edges) d = Softmax(p) {AGAIN}",
        f"p, q = Split<axis=3, num_outputs=2>(c) r = Concat<axis=-1>(q, c, p) "
        f"d = Slice(r, zero, four, last) {AGAIN}",
        f"p = ReduceMean(c, space) q = Sigmoid(p) d = Mul(c, q) {AGAIN}",
        "y = ReduceMax<keepdims=0>(c, space)",
        "p = Tanh(c) q = Reshape(p, flat) y = MatMul(q, dense)",
    ],
)
def test_one_transposition_is_left_and_it_is_at_the_input(rest, tmp_path):
    start = f"s = Sub(x, mean) t = Abs(s) a = {FIRST}(t) b = Conv(a, w) c = {LAST}(b)"
    graph = f"(float[1,5,7,3] x) => (y) {{ {start} {rest} }}"
    model = rewrite(load(write_onnx(tmp_path / "net.onnx", graph, 18, WEIGHTS)))
    assert_matches_original(model)
    left = [node for node in model.graph if node.op_type == "Transpose"]
    assert [node.inputs[0].name for node in left] == ["x"]


def test_outputs_keep_their_names_and_layout(tmp_path):
    body = f"b = Conv(x, w) c = {LAST}(b) y = Relu(c) z = ReduceSum<keepdims=0>(y, last)"
    graph = f"(float[1,3,5,7] x) => (c, y, z) {{ {body} }}"
    assert_matches_original(rewrite(load(write_onnx(tmp_path / "net.onnx", graph, 18, WEIGHTS))))
