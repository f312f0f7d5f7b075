import pickle

import pytest

from engine.errors import InputError
from engine.importers import load
from tests.onnx_files import write_onnx
from tests.shared_data import SHARED, needs_shared

RELU = "(float[1,3] x) => (y) { y = Relu(x) }"
PROTOTXT = """input: "x" input_shape { dim: 1 dim: 3 dim: 4 dim: 4 }
layer { name: "y" type: "ReLU" bottom: "x" top: "y" }"""


def test_the_suffix_chooses_the_reader_in_any_case(tmp_path):
    assert load(str(write_onnx(tmp_path / "网络 1.ONNX", RELU))).format == "onnx"
    (tmp_path / "net.ProtoTxt").write_text(PROTOTXT)
    assert load(tmp_path / "net.ProtoTxt").format == "caffe"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("m.onnx", b"", "empty"),
        ("m.onnx", b"hello, world", "not a whole ONNX model"),
        ("m.onnx", b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        ("m.prototxt", b"\n<!DOCTYPE html>", "web page"),
        ("m.onnx", b"\x1c\0\0\0TFL3", "TFLite.*ending .tflite"),
        ("m.onnx", b"\x0a\x10\x0a\x01x\x12\x0bPlaceholder", "TensorFlow"),
        ("m.onnx", b"PK\x03\x04", "zip archive or a PyTorch"),
        ("m.pth", pickle.dumps({}), "PyTorch"),
        ("m.onnx", PROTOTXT.encode(), r"ending \.prototxt"),
        ("m.caffemodel", b"weights", r"open its \.prototxt"),
        ("m.TFLite", b"model", "not a whole TFLite"),
        ("m.pb", b"model", "not a whole TensorFlow"),
        ("m.tmfile", b"model", "cut short or damaged"),
        ("m.txt", b"notes", r"must end in one of \.onnx, \.prototxt"),
    ],
)
def test_other_files_are_called_what_they_are(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError) as error:
        load(tmp_path / name)
    assert error.match(message) and error.value.file == tmp_path / name


@needs_shared
@pytest.mark.parametrize(
    ("suffix", "message"),
    [("tflite", "TFLite"), ("pb", "TensorFlow"), ("tmfile", "Tengine"), ("caffemodel", "Caffe")],
)
def test_real_files_of_other_formats_named_onnx(tmp_path, suffix, message):
    originals = sorted(SHARED.rglob(f"*.{suffix}"))
    assert originals
    for original in originals:
        (tmp_path / "m.onnx").write_bytes(original.read_bytes())
        with pytest.raises(InputError, match=f"this is a {message}"):
            load(tmp_path / "m.onnx")


@pytest.mark.parametrize("name", ["m.pb", "m.prototxt", "m"])
def test_onnx_under_another_name(tmp_path, name):
    with pytest.raises(InputError, match=r"ONNX model: give its name the ending \.onnx"):
        load(write_onnx(tmp_path / name, RELU))


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        load(tmp_path / "m.onnx")
    with pytest.raises(InputError, match="is a folder"):
        load(tmp_path)


def test_onnx_takes_no_weights_file(tmp_path):
    with pytest.raises(InputError, match="its own weights"):
        load(write_onnx(tmp_path / "m.onnx", RELU), weights="m.caffemodel")
