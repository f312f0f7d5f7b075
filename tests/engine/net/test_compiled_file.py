import numpy as np
import pytest

import engine
from engine.net.compiled_file import MAGIC, VERSION, read_compiled, write_compiled
from tests.compiled_samples import FOLDER, records_in, schema_text, tree_of
from tests.onnx_files import random_array
from tests.quantized import load_graph, noise

SAMPLES = sorted(FOLDER.glob("v*/*.npu"))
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


@pytest.mark.parametrize("mode", ["functional", "chip"])
@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_stored_samples_of_every_version_give_the_same_numbers(sample, mode):
    sides = {"input": {}, "output": {}}
    with np.load(sample.with_suffix(".npz")) as arrays:
        for key, array in arrays.items():
            side, name = key.split(" ", 1)
            sides[side][name] = array
    net = engine.read(sample)
    np.testing.assert_equal(net.run(sides["input"], mode), sides["output"])
    assert net.profile().latency_ms > 0


def test_the_schema_changes_only_with_the_version():
    """To change it, step VERSION, keep reading the old one, and run tests.compiled_samples."""
    assert schema_text() == (FOLDER / f"v{VERSION}" / "schema.txt").read_text("utf-8")


def test_the_samples_hold_every_record():
    records = {line for line in schema_text().splitlines() if not line.startswith(" ")}
    trees = [tree_of(path.read_bytes()) for path in FOLDER.glob(f"v{VERSION}/*.npu")]
    held = {record["type"] for tree in trees for record in records_in(tree)}
    assert held == records - {"StoredArray"}


def test_this_version_s_samples_are_written_as_they_were(tmp_path):
    for path in FOLDER.glob(f"v{VERSION}/*.npu"):
        write_compiled(read_compiled(path), tmp_path / "again.npu")
        assert tree_of((tmp_path / "again.npu").read_bytes()) == tree_of(path.read_bytes())


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[: len(data) // 2], "damaged or cut short"),
        (lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:], "damaged or cut short"),
        (lambda data: data[:20], "not a network that NPU Studio compiled"),
        (lambda data: b"", "not a network that NPU Studio compiled"),
        (lambda data: MAGIC + b"\x63" + data[len(MAGIC) + 1 :], "version 99, so a newer"),
    ],
)
def test_a_damaged_file_is_refused(saved, damage, cause):
    _, path, _ = saved
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(engine.InputError, match=cause):
        engine.read(path)
