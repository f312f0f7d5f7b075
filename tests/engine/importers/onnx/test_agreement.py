"""What ONNX Runtime refuses only when it runs is refused at import, by layer."""

import numpy as np
import pytest

from engine.errors import InputError
from engine.importers import load
from tests.onnx_files import assert_matches_original, random_array, run_original, write_onnx

WEIGHTS = {
    "w": random_array(6, 4, 3, 3),
    "halves": random_array(5, 2, 3, 3),
    "three": random_array(3),
    "dense": random_array(144, 2),
    "gates": random_array(1, 8, 2),
    "size": np.int64([1, 100]),
    "step": np.float32(0.1),
    "zeros": np.zeros(4, np.int8),
    "rows": np.int64([6, 4, 6]),
}


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("y = Reshape(x, size)", "cannot take the shape"),
        ("y = Conv(x, w, three)", r"bias must have the shape \[6\]"),
        ("y = Conv<kernel_shape=[2,2]>(x, w)", "kernel_shape"),
        ("y = Conv<group=2>(x, halves)", "do not make 2 groups"),
        ("y = Conv<dilations=[3,3]>(x, w)", "smaller than its window"),
        ("y = PRelu(x, three)", "slope"),
        ("y = InstanceNormalization(x, three, three)", "scale"),
        ("y = LayerNormalization(x, three)", "scale"),
        ("f = Flatten(x) y = Gemm(f, dense, three)", "bias"),
        ("y = Gather<axis=1>(x, size)", "no element 100"),
        ("y = Transpose<perm=[1,0]>(x)", "no order"),
        ("y = MaxPool<kernel_shape=2.0>(x)", "must be INTS, not FLOAT"),
        ("y = Clip(x, three)", "one number"),
        ("y = QuantizeLinear(x, step, zeros)", "4 zero points for 1 scale"),
        ("y = SpaceToDepth<blocksize=4>(x)", "blocks of 4"),
        ("s = Reshape(x, rows) y = LSTM<hidden_size=2>(s, gates, gates)", r"\[1, 8, 6\]"),
    ],
)
def test_the_fault_is_named(body, message, tmp_path):
    path = write_onnx(tmp_path / "m.onnx", f"(float[1,4,6,6] x) => (y) {{ {body} }}", 17, WEIGHTS)
    with pytest.raises(Exception, match="ONNXRuntimeError"):
        run_original(path, {"x": random_array(1, 4, 6, 6)})
    with pytest.raises(InputError, match=message) as caught:
        load(path)
    assert (caught.value.file, caught.value.layer) == (path, "y")


def test_a_backward_slice_from_before_the_start_means_what_numpy_would_read(tmp_path):
    weights = {name: np.int64([n]) for name, n in zip("abcd", (-99, -99, 0, -1), strict=True)}
    graph = "(float[3,2] x) => (y) { y = Slice(x, a, b, c, d) }"
    model = load(write_onnx(tmp_path / "m.onnx", graph, 13, weights))
    assert_matches_original(model)
    start, end = (value.const_value.numpy().item() for value in model.graph[0].inputs[1:3])
    assert np.zeros((3, 2))[start:end:-1].shape == model.outputs["y"]


def test_a_failure_in_a_run_names_the_file_and_the_layer(tmp_path, capfd):
    graph = "(float[3] x, int64[1] i) => (y) { [pick] y = Gather(x, i) }"
    model = load(write_onnx(tmp_path / "m.onnx", graph))
    with pytest.raises(InputError, match=r"m\.onnx: layer 'pick': .* out of data bounds"):
        model.run({"x": np.zeros(3), "i": [7]})
    assert not capfd.readouterr().out
