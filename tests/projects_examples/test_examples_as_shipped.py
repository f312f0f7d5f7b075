"""The examples' files, judged by OpenCV and ONNX Runtime alone."""

import os
import runpy
import shutil
import tomllib
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image, ImageOps

import projects_examples
from engine.downloads import fetch, missing_download
from tests.shared_data import SHARED, needs_shared

EXAMPLES = Path(projects_examples.__file__).parent
RESNET = EXAMPLES / "resnet18_imagenet"


def read_job(folder):
    return tomllib.loads((folder / "project.toml").read_text(encoding="utf-8"))["job"][0]


def read_lines(path):
    return path.read_text(encoding="utf-8").splitlines()


def run_onnx(model, x):
    session = onnxruntime.InferenceSession(model)
    return session.run(None, {session.get_inputs()[0].name: x})[0].ravel()


def scores(folder, job, pixels):
    """The net's output for one picture, given as height, width, channels."""
    x = ((pixels - job.get("mean", 0)) * job["scale"]).transpose(2, 0, 1)[None].astype(np.float32)
    if "weights" not in job:
        return run_onnx(folder / job["model"], x)
    net = cv2.dnn.readNetFromCaffe(str(folder / job["model"]), str(folder / job["weights"]))
    net.setInput(x)
    return net.forward().ravel()


@pytest.mark.parametrize("name", ["fashion_caffe", "fashion_onnx"])
def test_an_offline_example_classifies_most_of_its_samples(name):
    folder = EXAMPLES / name
    job = read_job(folder)
    right = []
    for path, label in map(str.split, read_lines(folder / job["samples"])):
        output = scores(folder, job, np.asarray(Image.open(folder / path))[..., None])
        right.append(output.argmax() == int(label))
    assert len(right) >= 20
    assert np.mean(right) >= 0.8
    assert len(output) == len(read_lines(folder / job["labels"]))
    assert len(list((folder / job["calibration"]).iterdir())) >= 32
    assert missing_download(folder) is None


def test_the_resnet_graph_is_sound_and_has_a_label_for_each_class():
    job = read_job(RESNET)
    download = tomllib.loads((RESNET / "download.toml").read_text(encoding="utf-8"))
    model = onnx.parser.parse_model((RESNET / download["graph"]).read_text(encoding="utf-8"))
    onnx.checker.check_model(model, full_check=True)
    classes = model.graph.output[0].type.tensor_type.shape.dim[1].dim_value
    assert classes == len(read_lines(RESNET / job["labels"]))
    assert download["model"] == job["model"]


@pytest.fixture(scope="module")
def resnet(tmp_path_factory):
    if not os.environ.get("NPU_STUDIO_TEST_DOWNLOADS"):
        pytest.skip("this downloads 47 MB: set NPU_STUDIO_TEST_DOWNLOADS=1 to allow it")
    folder = shutil.copytree(RESNET, tmp_path_factory.mktemp("download") / RESNET.name)
    fetch(folder)
    return folder


@pytest.mark.parametrize(
    ("photo", "label"),
    [("cat", "Egyptian cat"), ("coffee", "espresso"), ("photographer", "tripod")],
)
def test_the_downloaded_resnet_names_its_photos(resnet, photo, label):
    job = read_job(resnet)
    picture = Image.open(resnet / "samples" / f"{photo}.jpg").convert("RGB")
    (side,) = job["resize_to"]
    picture = ImageOps.crop(ImageOps.fit(picture, (side, side)), (side - 224) // 2)
    output = scores(resnet, job, np.asarray(picture))
    assert read_lines(resnet / job["labels"])[output.argmax()] == label


@needs_shared
def test_the_downloaded_resnet_equals_an_independent_build(resnet, monkeypatch):
    monkeypatch.setenv("HF_HUB_DISABLE_TELEMETRY", "1")
    pytest.importorskip("huggingface_hub", reason="the other builder needs huggingface_hub")
    other = runpy.run_path(str(SHARED / "tools" / "make_resnet.py"))["build"](18)
    x = np.random.default_rng(0).standard_normal((1, 3, 224, 224), np.float32)
    expected = run_onnx(other.SerializeToString(), x)
    np.testing.assert_allclose(run_onnx(resnet / "resnet18.onnx", x), expected, atol=1e-4)
