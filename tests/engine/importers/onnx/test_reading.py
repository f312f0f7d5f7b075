import numpy as np
import onnx
import pytest

from engine.errors import InputError
from engine.importers import load
from tests.onnx_files import random_array, write_onnx

GRAPH = """(float[1,2,4,4] x) => (y) {
    [conv] a = Conv<auto_pad="SAME_UPPER", strides=[2,2]>(x, w)
    b = Clip<min=0.0>(a)
    y = Softmax(b)
}"""
INPUTS = {"x": random_array(1, 2, 4, 4)}


@pytest.fixture
def whole(tmp_path):
    return write_onnx(tmp_path / "whole.onnx", GRAPH, 9, {"w": random_array(2, 2, 3, 3)})


def split(whole, location):
    """A copy in a folder of its own, that looks for its weights at `location`."""
    proto = onnx.load(whole)
    path = whole.parent / "模型 1" / "m.onnx"
    side_file = path.parent / location.replace("\\", "/")
    path.parent.mkdir()
    side_file.parent.mkdir(exist_ok=True)
    weights = proto.graph.initializer[0]
    side_file.write_bytes(bytes(8) + weights.raw_data)
    weights.ClearField("raw_data")
    weights.data_location = onnx.TensorProto.EXTERNAL
    weights.external_data.add(key="location", value=location)
    weights.external_data.add(key="offset", value="8")
    path.write_bytes(proto.SerializeToString())
    return path, side_file


@pytest.mark.parametrize("location", ["w.bin", "data\\权重.bin"])
def test_external_weights_are_read_into_memory(whole, location):
    path, side_file = split(whole, location)
    model = load(path)
    side_file.unlink()
    np.testing.assert_array_equal(model.run(INPUTS)["y"], load(whole).run(INPUTS)["y"])


def test_external_weights_outside_the_folder(whole):
    with pytest.raises(InputError, match="outside the model's folder"):
        load(split(whole, "../w.bin")[0])


def test_truncated_and_missing_external_weights(whole):
    path, side_file = split(whole, "w.bin")
    side_file.write_bytes(bytes(20))
    with pytest.raises(InputError, match=r"'w\.bin', which is truncated"):
        load(path)
    side_file.unlink()
    with pytest.raises(InputError, match=r"'w\.bin', which is missing"):
        load(path)


def test_weights_shorter_than_their_shape(whole):
    proto = onnx.load(whole)
    proto.graph.initializer[0].raw_data = bytes(12)
    whole.write_bytes(proto.SerializeToString())
    with pytest.raises(InputError, match="'w' is damaged"):
        load(whole)


def test_names_that_are_not_utf8(whole):
    whole.write_bytes(whole.read_bytes().replace(b"conv", "卷积".encode("gbk")))
    with pytest.raises(InputError, match="UTF-8"):
        load(whole)


def test_every_truncation_is_refused(whole):
    data = whole.read_bytes()
    for length in range(len(data)):
        whole.write_bytes(data[:length])
        with pytest.raises(InputError, match=r"truncated|empty"):
            load(whole)
