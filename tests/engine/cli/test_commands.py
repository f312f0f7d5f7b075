import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import engine
from tests.onnx_files import random_array, write_onnx


@pytest.mark.parametrize("name", ["fashion_caffe", "fashion_onnx"])
def test_run_converts_simulates_and_reports(npu_studio, example, name):
    result = npu_studio("run", example(name), "--json")
    report = result.json
    assert report["classification"]["agreement"] >= 0.9
    assert report["classification"]["quantized_top1"] >= 0.75
    assert all(error["sqnr_db"] > 25 for error in report["outputs"].values())
    assert all(layer["accumulated"] and layer["alone"] for layer in report["layers"])
    assert report["warnings"] == []
    compiled = Path(report["compiled_file"])
    assert engine.read(compiled).target == "int8"
    assert json.loads(compiled.with_suffix(".report.json").read_bytes()) == report


def test_run_prints_a_report_for_people(npu_studio, example):
    result = npu_studio("run", example("fashion_caffe"))
    assert "Ankle boot" in result.out and "Same top class as float" in result.out
    assert "Calibrated" in result.err and "Calibrated" not in result.out


def test_log_levels_add_detail(npu_studio, example):
    project = example("fashion_caffe")
    lengths = [len(npu_studio("convert", project, "--log-level", n).err) for n in range(3)]
    assert lengths[0] < lengths[1] < lengths[2]


def test_a_compiled_file_simulates_and_compares_by_itself(npu_studio, example, tmp_path):
    project = example("fashion_onnx")
    compiled = npu_studio("convert", project, "--out", "made", "--json").json["compiled_file"]
    assert Path(compiled).parent == tmp_path / "made"
    report = npu_studio("compare", project, "--compiled", compiled, "--json").json
    assert not (project / "build").exists()

    (project / "fashion.onnx").unlink()
    picture = report["samples"][0]["picture"]
    (sample,) = npu_studio("simulate", compiled, "--set", f"samples={picture}", "--json").json[
        "samples"
    ]
    assert sample["top"] == report["classification"]["predictions"][0]["quantized"]
    with np.load(sample["file"]) as outputs:
        assert outputs["probabilities"].argmax() == sample["top"][0]["index"]
    refused = npu_studio("simulate", compiled, "--set", f"samples={picture}", "--set", "mean=3")
    assert refused.status == 1 and "fixes mean" in refused.err


def test_a_new_project_on_pictures_of_any_size_and_mode(npu_studio, tmp_path):
    graph = '(float[1,1,h,w] x) => (y) { ["[bold]conv"] y = Conv(x, w) }'
    write_onnx(tmp_path / "tiny.onnx", graph, weights={"w": random_array(2, 1, 3, 3)})
    (tmp_path / "pictures").mkdir()
    for seed, shape in enumerate([(20, 9, 3), (4, 31), (17, 17, 4)]):
        pixels = np.random.default_rng(seed).integers(0, 256, shape, np.uint8)
        Image.fromarray(pixels).save(tmp_path / "pictures" / f"{seed}.png")
    settings = ["--set", "calibration=pictures", "--set", "shape=1,1,5,8"]
    assert npu_studio("new", "made", "--model", "tiny.onnx", *settings).status == 0
    report = npu_studio("run", "made", "--json").json
    assert len(report["samples"]) == 3 and report["classification"] is None
    assert report["outputs"]["y"]["sqnr_db"] > 35
    assert "[bold]conv" in npu_studio("compare", "made").out


def test_new_copies_an_example(npu_studio):
    project = npu_studio("new", "here", "--example", "fashion_caffe", "--json").json["project"]
    assert npu_studio("convert", project).status == 0
    assert npu_studio("new", "here", "--example", "fashion_caffe").out.startswith("Kept")


def test_a_foreign_file_at_the_output_path_is_kept(npu_studio, example, tmp_path):
    (tmp_path / "board.wk").write_bytes(b"the only copy")
    result = npu_studio("convert", example("fashion_caffe"), "--set", "output=board.wk", "--json")
    assert (tmp_path / "board.wk").read_bytes() == b"the only copy"
    assert engine.read(result.json["compiled_file"]).target == "int8"
    assert "is kept" in result.err


def test_targets(npu_studio):
    assert "int8" in [target["name"] for target in npu_studio("targets", "--json").json]


def truncate(path):
    path.write_bytes(path.read_bytes()[:-100])


def empty(folder):
    for file in folder.iterdir():
        file.unlink()


def widen_a_layer(prototxt):
    prototxt.write_text(prototxt.read_text().replace("num_output: 10", "num_output: 11"))


@pytest.mark.parametrize(
    ("name", "file", "damage", "cause"),
    [
        ("fashion_onnx", "fashion.onnx", Path.unlink, "no such file"),
        ("fashion_onnx", "fashion.onnx", truncate, "fashion.onnx"),
        ("fashion_onnx", "fashion.onnx", lambda p: p.write_bytes(b"PK\3\4..."), "zip"),
        ("fashion_caffe", "fashion.caffemodel", truncate, "fashion.caffemodel"),
        ("fashion_caffe", "fashion.prototxt", widen_a_layer, "but the file has"),
        ("fashion_caffe", "calibration", empty, "calibration"),
        ("fashion_caffe", "samples/00_ankle_boot.png", truncate, "00_ankle_boot.png"),
    ],
)
def test_bad_input_is_one_message_and_status_1(npu_studio, example, name, file, damage, cause):
    project = example(name)
    damage(project / file)
    result = npu_studio("run", project, "--json")
    assert (result.status, result.out, result.err.count("Error: ")) == (1, "", 1)
    assert cause in result.err.partition("Error: ")[2]


@pytest.mark.parametrize(
    "arguments", [["frobnicate"], ["run"], ["run", ".", "--set", "x"], ["new", "folder"]]
)
def test_wrong_usage_is_status_2(npu_studio, arguments):
    assert npu_studio(*arguments).status == 2


@pytest.mark.parametrize(
    ("words", "hint"),
    [
        (["--traget", "int8"], "Did you mean '--target'?"),
        (["--effort=best"], "use --set effort=VALUE"),
        (["--inMean", "3"], "Only TIDL configs"),
        (["other.onnx"], "takes one SOURCE"),
    ],
)
def test_a_wrong_word_gets_a_hint(npu_studio, example, words, hint):
    result = npu_studio("run", example("fashion_caffe"), *words)
    assert result.status == 2 and hint in result.err


def test_an_interruption_has_a_status_of_its_own(npu_studio, example, monkeypatch):
    def interrupt(job):
        raise KeyboardInterrupt

    monkeypatch.setattr("engine.pipeline.check_job", interrupt)
    result = npu_studio("check", example("fashion_caffe"), "--json")
    assert (result.status, result.out, result.err.strip()) == (130, "", "Interrupted.")


def test_without_a_command_the_window_opens(npu_studio, example):
    project = example("fashion_caffe")
    assert npu_studio().status == npu_studio(project).status == 0
    assert npu_studio.windows == [None, project]


def test_the_command_line_needs_neither_a_desktop_nor_the_network(example):
    script = """
import sys
def forbid(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise SystemExit(event)
sys.addaudithook(forbid)
sys.modules["PySide6"] = sys.modules["pygraphviz"] = None  # both link to a desktop's libraries
from studio.__main__ import main
main()
"""
    command = [sys.executable, "-c", script, "run", example("fashion_onnx")]
    result = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert result.returncode == 0, result.stderr
    assert "Kernels: " in result.stderr
