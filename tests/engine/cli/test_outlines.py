from pathlib import Path

from tests.onnx_files import random_array, write_onnx


def test_stub_writes_a_class_for_the_unknown_layer(npu_studio, example):
    model = example("fashion_plugin") / "fashion.prototxt"
    path = Path(npu_studio("stub", model, "--out", "made", "--json").json["path"])
    assert path.parent.name == "made" and "class AffineChannel" in path.read_text("utf-8")


def test_heads_gives_the_two_keys_of_an_import_config(npu_studio, tmp_path):
    graph = "(float[1,3,32,32] x) => (y) { y = Conv<strides=[8,8]>(x, w) }"
    write_onnx(tmp_path / "yolo.onnx", graph, weights={"w": random_array(7, 3, 8, 8)})
    keys = npu_studio("heads", "yolo.onnx", "--set", "box_form=yolox", "--json").json
    assert keys["metaArchType"] == 6
    assert "tidl_yolo" in Path(keys["metaLayersNamesList"]).read_text("utf-8")
