"""What the terminal says: each thing once, and nothing from a library."""

import json
import subprocess
import sys

import numpy as np
import pytest

from tests.caffe_files import input_layer, layer, write_caffe


@pytest.fixture
def curves(tmp_path):
    """Six layers that NVDLA lacks, and a sample."""
    names = ["data", *(f"curve{n}" for n in range(6))]
    text = "".join(layer("TanH", names[n + 1], names[n]) for n in range(6))
    write_caffe(tmp_path, input_layer((1, 2, 3, 3)) + text)
    np.save(tmp_path / "x.npy", np.linspace(-1, 1, 18, dtype=np.float32).reshape(1, 2, 3, 3))
    return "net.prototxt", "--target", "nvdla-small"


def test_like_problems_share_a_line_and_json_keeps_each(npu_studio, curves):
    table = npu_studio("check", *curves).out
    assert table.count("TanH:") == 1 and "curve0, curve1, curve2 and 3 more" in table
    result = npu_studio("convert", *curves, "--set", "calibration=x.npy", "--json")
    assert result.err.count("TanH:") == 1 and "'curve2' and 3 more: error" in result.err
    assert [p["layer"] for p in result.json["problems"]] == [f"curve{n}" for n in range(6)]
    assert len(json.loads(npu_studio("check", *curves, "--json").out)["problems"]) == 6


def test_advice_to_set_something_gives_the_option(npu_studio, curves):
    assert npu_studio("convert", *curves).err.endswith("--set calibration=VALUE\n")
    assert "--set" not in npu_studio("convert", "absent.onnx").err


def test_the_log_tells_of_each_list_once(npu_studio, example):
    log = npu_studio("run", example("fashion_nnie"), "--log-level", 1).err
    lines = [line for line in log.splitlines() if line.startswith("Paths in")]
    assert len(lines) == len(set(lines)) == 3
    assert "Quantizing with 8 bits; wide inputs: conv1_hp" in log


@pytest.mark.parametrize(
    ("name", "top", "warns"),
    [
        ("a", "a_cpu", True),
        ("a", "a_hp", True),
        ("a_report", "a", True),
        ("a_hp", "a_hp", False),
        ("a_report", "a_report", False),
    ],
)
def test_a_mark_in_the_wrong_place_gets_a_warning(npu_studio, tmp_path, name, top, warns):
    text = input_layer((1, 2, 3, 3)) + layer("TanH", name, tops=top)
    write_caffe(tmp_path, text + layer("ReLU", "relu", top, tops=top) + layer("TanH", "b", top))
    result = npu_studio("check", "net.prototxt", "--target", "hi3559a")
    assert ("has no effect" in result.err) == warns


def test_paths_that_the_system_refuses_get_a_message(npu_studio, curves):
    result = npu_studio("run", "x" * 300 + ".onnx")
    assert result.status == 1 and result.err.startswith("Error: ")
    assert npu_studio("x" * 300).status == 2
    result = npu_studio("convert", *curves, "--set", "calibration=x.npy", "--out", "x.npy")
    assert result.status == 1 and "in place of its folder" in result.err


def test_drawing_a_graph_prints_nothing():
    # In a process of its own, since Fontconfig complains only when it is first loaded.
    code = """
from engine.analysis.diagram import Arrow, Box, Outline
from engine.analysis.graph_picture import graph_picture
boxes = Box("x", "input", "input"), Box("y", "dense", "npu")
assert b">1x3<" in graph_picture(Outline(boxes, (Arrow(0, 1, (1, 3)),)))
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, check=False)
    assert (done.returncode, done.stderr) == (0, b"")
