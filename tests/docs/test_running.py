"""The manual's walk-throughs and its Python are run as they stand."""

import importlib.util
import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import engine
from engine.examples import EXAMPLES_FOLDER
from engine.plugins.layer import IMPORTED_LAYERS
from tests.caffe_files import input_layer, layer, write_caffe
from tests.docs.pages import MANUAL
from tests.onnx_files import random_array, write_onnx

HAS_TORCH = importlib.util.find_spec("torch") is not None

# A page that makes a project goes on from there. On other pages, commands name the reader's files.
WALK_THROUGHS = [
    page
    for page in MANUAL
    if any(
        words[:2] == ["npu-studio", "new"] and "FOLDER" not in words
        for block in page.blocks
        for words in block.commands()
    )
]
WITH_PYTHON = [
    page
    for page in MANUAL
    if page not in WALK_THROUGHS
    and any(re.search(r"\b(engine|net)\b", b.text) for b in page.blocks if b.language == "python")
]
USUAL_FILES = {
    "fashion.prototxt": "fashion_caffe/fashion.prototxt",
    "fashion.caffemodel": "fashion_caffe/fashion.caffemodel",
    "mobilenet_int8.tflite": "fashion_tflite/fashion.tflite",
}


@pytest.fixture(autouse=True)
def forget_custom_layers():
    before = dict(IMPORTED_LAYERS)
    yield
    IMPORTED_LAYERS.clear()
    IMPORTED_LAYERS.update(before)


def write_net(shape):
    graph = f"(float[{shape}] images) => (scores) {{ y = Conv(images, w) scores = Relu(y) }}"
    write_onnx(Path("net.onnx"), graph, weights={"w": random_array(2, 3, 1, 1)})


@pytest.mark.parametrize("page", WALK_THROUGHS, ids=repr)
def test_a_walk_through(page, npu_studio, monkeypatch):
    write_net("1,3,8,8")  # stands in for PyTorch's export, where PyTorch is absent
    Path("pictures").mkdir()
    for seed in range(2):
        pixels = np.random.default_rng(seed).integers(0, 256, (9, 9, 3), np.uint8)
        Image.fromarray(pixels).save(f"pictures/{seed}.png")
    names = {}
    for block in page.blocks:
        if saved := re.search(r"Save this as `(.+?)`", block.lead):
            Path(saved[1]).write_text(block.text, "utf-8")
        elif block.language == "python" and (HAS_TORCH or "import torch" not in block.text):
            exec(block.text, names)
        for program, *words in block.commands():
            if program == "cd":
                monkeypatch.chdir(words[0])
            elif program == "npu-studio" and not words[0].isupper():
                in_this_process = ["--workers", "0"] * (words[0] in ("evaluate", "bench"))
                result = npu_studio(*words, *in_this_process)
                assert result.status == 0, (words, result.err, result.out)


@pytest.mark.parametrize("page", WITH_PYTHON, ids=repr)
def test_python(page, tmp_path, monkeypatch):
    """Snippets may take `engine`, a converted `net`, and files of the usual names as given."""
    monkeypatch.chdir(tmp_path)
    for name, source in USUAL_FILES.items():
        shutil.copyfile(EXAMPLES_FOLDER / source, name)
    write_caffe(tmp_path, input_layer((1, 3, 8, 8)) + layer("ReLU", "relu", "data"))
    shutil.copyfile("net.prototxt", "train_val.prototxt")
    write_net("1,3,h,w")
    model = engine.load("fashion.prototxt", "fashion.caffemodel")
    samples = [{name: random_array(*shape) for name, shape in model.inputs.items()}]
    if any(".tmfile" in block.text for block in page.blocks):
        for_tengine = engine.convert(model, "nvdla-small", samples, toolchain="tengine")
        for_tengine.export("tmfile", "resnet18_int8.tmfile")
    names = {"engine": engine, "net": engine.convert(model, "int8", samples), "__name__": "page"}
    for block in page.blocks:
        if block.language == "python":
            exec(compile(block.text, page.name, "exec"), names)


def test_toml_is_well_formed():
    blocks = [block for page in MANUAL for block in page.blocks if block.language == "toml"]
    assert blocks and all(tomllib.loads(block.text) for block in blocks)
