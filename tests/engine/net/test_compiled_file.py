from pathlib import Path

import numpy as np
import pytest

import engine
from engine.net.compiled_file import MAGIC
from tests.onnx_files import random_array
from tests.quantized import load_graph, noise

STORED = Path(__file__).parent / "samples"
GRAPH = """(float[1,3,6,6] x) => (y) {
    a = Conv<pads=[1,1,1,1]>(x, w)  b = Sigmoid(a)  c = Add(b, x)
    d = MaxPool<kernel_shape=[2,2]>(c)
    e = Flatten(d)  f = MatMul(e, m)  y = Softmax(f) }"""


def small_model(folder):
    return load_graph(folder, GRAPH, {"w": random_array(3, 3, 3, 3), "m": random_array(75, 4) / 9})


@pytest.fixture
def saved(tmp_path):
    model = small_model(tmp_path)
    net = engine.convert(model, "int8", noise(model))
    net.save(tmp_path / "网络 1.npu")
    return net, tmp_path / "网络 1.npu", noise(model, 1, seed=9)[0]


def test_a_saved_network_gives_the_same_numbers_and_bytes(saved, tmp_path):
    net, path, inputs = saved
    (tmp_path / "model.onnx").unlink()
    again = engine.read(path)
    assert (again.target, again.inputs, again.outputs) == (
        "int8",
        {"x": (1, 3, 6, 6)},
        {"y": (1, 4)},
    )
    np.testing.assert_array_equal(again.run(inputs, threads=2)["y"], net.run(inputs)["y"])
    np.testing.assert_array_equal(again.run(inputs, mode="chip")["y"], net.run(inputs)["y"])
    assert again.profile() == net.profile()
    again.save(tmp_path / "copy.npu")
    assert (tmp_path / "copy.npu").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("sample", sorted(STORED.glob("*.npu")), ids=lambda path: path.stem)
def test_stored_samples_of_the_format_still_run(sample):
    with np.load(sample.with_suffix(".npz")) as arrays:
        chip = engine.read(sample).run({"x": arrays["x"]}, mode="chip")
        np.testing.assert_allclose(chip["y"], arrays["y"], 1e-5)
        np.testing.assert_allclose(
            engine.read(sample).run({"x": arrays["x"]})["y"], arrays["y"], 1e-5
        )


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[: len(data) // 2], "damaged or cut short"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "damaged or cut short"),
        (lambda data: data[:20], "not a network that NPU Studio compiled"),
        (lambda data: b"", "not a network that NPU Studio compiled"),
        (lambda data: MAGIC + b"\x63" + data[len(MAGIC) + 1 :], "format 99, which needs a newer"),
    ],
)
def test_a_damaged_file_is_refused(saved, damage, cause):
    _, path, _ = saved
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(engine.InputError, match=cause):
        engine.read(path)
