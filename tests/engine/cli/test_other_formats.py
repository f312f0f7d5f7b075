"""TFLite, TensorFlow and Tengine files, wherever an ONNX file can go."""

import numpy as np
import pytest
from PIL import Image

from engine.analysis.outline import outline_model
from engine.importers import load
from engine.project import Project
from tests import tensorflow_files, tflite_files
from tests.tmfiles import Tmfile


def write_model(suffix, folder):
    path = folder / f"net{suffix}"
    if suffix == ".tflite":
        g = tflite_files.Graph()
        return g.save(path, g.conv(g.conv(g.input((1, 6, 8, 3)), 3, 4), 4, 5))
    if suffix == ".pb":
        g = tensorflow_files.Graph()
        g.op("Relu", g.window("Conv2D", g.input((1, 6, 8, 3)), g.weights(3, 3, 3, 4)))
        return g.save(path)
    g = Tmfile((1, 3, 6, 8))
    g.add("ReLU", [g.x], {"negative_slope": 0.0})
    return g.save(folder)


@pytest.fixture
def picture(tmp_path):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 8, 3), np.uint8)
    Image.fromarray(pixels).save(tmp_path / "a.png")
    return tmp_path / "a.png"


@pytest.mark.parametrize("suffix", [".tflite", ".pb", ".tmfile"])
def test_a_new_project_runs(suffix, npu_studio, picture, tmp_path):
    model = write_model(suffix, tmp_path)
    assert not npu_studio("new", "p", "--model", model, "--set", f"calibration={picture}").status
    assert Project.open(tmp_path / "p").job().model.resolve() == model.resolve()
    (output,) = npu_studio("run", "p", "--json").json["outputs"].values()
    assert output["sqnr_db"] > 20


@pytest.mark.parametrize(("model_type", "suffix"), [(1, ".pb"), (3, ".tflite")])
def test_a_tidl_import_config_runs(model_type, suffix, npu_studio, picture, tmp_path):
    (tmp_path / "list.txt").write_text(picture.name)
    (tmp_path / "import.txt").write_text(
        f'modelType = {model_type}\ninputNetFile = "{write_model(suffix, tmp_path).name}"\n'
        'outputNetFile = "net.bin"\noutputParamsFile = "io_"\n'
        "inWidth = 8\ninHeight = 6\ninNumChannels = 3\n"
        "inDataNorm = 1\ninMean = 128 128 128\ninScale = 0.0078125 0.0078125 0.0078125\n"
        'inFileFormat = 2\ninData = "list.txt"\n'
    )
    (output,) = npu_studio("run", "import.txt", "--json").json["outputs"].values()
    assert output["sqnr_db"] > 20


def test_the_source_graph_has_the_files_own_shapes(tmp_path):
    arrows = outline_model(load(write_model(".tflite", tmp_path))).arrows
    assert [arrow.shape for arrow in arrows] == [(1, 6, 8, 3), (1, 6, 8, 4), (1, 6, 8, 5)]


def test_a_quantized_model_needs_no_calibration_to_compare_chips(npu_studio, example):
    arguments = "--all-targets", "--set", "sample_count=1", "--json"
    rows = npu_studio("profile", example("fashion_tflite"), *arguments).json
    assert all(row["sqnr_db"] > 0 for row in rows)
