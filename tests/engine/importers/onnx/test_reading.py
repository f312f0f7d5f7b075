import sys

import numpy as np
import onnx
import pytest

from engine.errors import InputError
from engine.graph.custom import CUSTOM_DOMAIN
from engine.graph.layout import source_shape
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


@pytest.mark.parametrize("location", ["../w.bin", "..\\w.bin", "{}/w.bin"])
def test_external_weights_outside_the_folder(whole, location):
    with pytest.raises(InputError, match="outside the model's folder"):
        load(split(whole, location.format(whole.parent))[0])


@pytest.mark.skipif(sys.platform == "win32", reason="making links needs a privilege")
@pytest.mark.parametrize("linked", ["data", "data/w.bin"])
def test_a_link_does_not_lead_out_of_the_folder(whole, linked):
    path, _ = split(whole, "data/w.bin")
    link = path.parent / linked
    link.symlink_to(link.rename(whole.parent / "elsewhere"))
    with pytest.raises(InputError, match="outside the model's folder"):
        load(path)


@pytest.mark.skipif(sys.platform == "win32", reason="making links needs a privilege")
def test_a_download_cache_that_links_both_files_into_one_folder(whole):
    files = split(whole, "w.bin")
    (blobs := whole.parent / "blobs").mkdir()
    for number, link in enumerate(files):
        link.symlink_to(link.rename(blobs / str(number)))
    np.testing.assert_array_equal(load(files[0]).run(INPUTS)["y"], load(whole).run(INPUTS)["y"])


@pytest.mark.parametrize("place", ["attribute", "branch", "function", "list", "sparse"])
def test_external_data_is_confined_wherever_a_tensor_stands(whole, place):
    path, _ = split(whole, "../w.bin")
    proto = onnx.load(path, load_external_data=False)
    tensor, node = proto.graph.initializer.pop(), proto.graph.node.add(output=["w"])
    if place == "function":
        node.op_type, node.domain = "Weights", "local"
        function = proto.functions.add(name="Weights", domain="local", output=["w"])
        node = function.node.add(output=["w"])
    node.op_type = "Constant"
    held = {
        "branch": onnx.GraphProto(initializer=[tensor]),
        "list": [tensor],
        "sparse": onnx.SparseTensorProto(values=tensor),
    }
    node.attribute.append(onnx.helper.make_attribute("value", held.get(place, tensor)))
    path.write_bytes(proto.SerializeToString())
    with pytest.raises(InputError, match=r"outside the model's folder|not read"):
        load(path)


def test_a_file_cannot_pose_as_our_own_graph(whole):
    proto = onnx.load(whole)
    proto.graph.input[0].metadata_props.add(key="npu_studio.order", value="[9]")
    whole.write_bytes(proto.SerializeToString())
    assert source_shape(load(whole).graph.inputs[0]) == (1, 2, 4, 4)
    proto.graph.node[0].domain = CUSTOM_DOMAIN
    whole.write_bytes(proto.SerializeToString())
    with pytest.raises(InputError, match="reserved"):
        load(whole)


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
