import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import engine
from engine.net.compiled_file import read_compiled
from engine.targets.target import builtin_targets


def test_profile_needs_no_samples_and_writes_its_files(npu_studio, example, tmp_path):
    model = example("fashion_onnx") / "fashion.onnx"
    result = npu_studio("profile", model, "--target", "tda4vm", "--out", "o", "--json").json
    low, high = result["latency_range_ms"]
    assert low < result["latency_ms"] < high
    assert sum(layer["ms"] for layer in result["layers"]) == pytest.approx(result["latency_ms"])
    assert "stem.conv" in (tmp_path / "o/fashion.asm.txt").read_text(encoding="utf-8")
    assert json.loads((tmp_path / "o/fashion.trace.json").read_bytes())["traceEvents"]
    with (tmp_path / "o/fashion.perf.csv").open(encoding="utf-8") as stream:
        assert "lyrNum" in next(csv.reader(stream))[0]
    assert "Latency on int8" in npu_studio("profile", model).out


def test_every_target_side_by_side(npu_studio, example):
    rows = npu_studio("profile", example("fashion_onnx"), "--all-targets", "--json").json
    by_name = {row["target"]: row for row in rows}
    assert list(by_name) == list(builtin_targets())
    assert all(row["failure"] is None and row["sqnr_db"] > 8 for row in rows)
    assert by_name["tda4vm"]["vendor_accepts"]
    assert not by_name["hi3559a"]["vendor_accepts"]  # its mapper reads Caffe alone
    assert by_name["nvdla-large"]["latency_ms"] < by_name["nvdla-small"]["latency_ms"]
    alone = npu_studio(
        "run", example("fashion_onnx"), "--target", "tda4vm", "--set", "sample_count=8", "--json"
    ).json
    sqnr = alone["outputs"]["probabilities"]["sqnr_db"]
    assert by_name["tda4vm"]["sqnr_db"] == pytest.approx(sqnr, abs=0.01)
    assert by_name["tda4vm"]["latency_ms"] == alone["profile"]["latency_ms"]


def test_nnie_keys_reach_the_compiler(npu_studio, example):
    project = example("fashion_nnie")

    def run(*settings):
        flags = [word for setting in settings for word in ("--set", setting)]
        return npu_studio("run", project, "--json", "--set", "sample_count=3", *flags).json

    functional = run("is_simulation=1", "batch_num=1", "internal_stride=16")
    assert read_compiled(Path(functional["compiled_file"])).program is None
    chip = run("is_simulation=0", "batch_num=8", "internal_stride=32")
    assert read_compiled(Path(chip["compiled_file"])).program is not None
    assert (functional["mode"], chip["mode"]) == ("functional", "chip")
    assert chip["layers"] == functional["layers"]
    before, after = functional["profile"], chip["profile"]
    assert after["arena_bytes"] > before["arena_bytes"]
    assert after["batch"]["dram_bytes_per_sample"] < before["batch"]["dram_bytes_per_sample"]
    assert run("is_simulation=0", "sparse_rate=0.8")["profile"]["dram_bytes"] < before["dram_bytes"]


def test_a_chip_mode_file_runs_in_a_new_process_without_its_model(npu_studio, example, tmp_path):
    project = example("fashion_onnx")
    flags = ["--target", "nvdla-small", "--set", "mode=chip", "--out", "o", "--json"]
    compiled = npu_studio("convert", project, *flags).json["compiled_file"]
    (project / "fashion.onnx").unlink()
    image = np.random.default_rng(0).uniform(0, 1, (1, 1, 28, 28)).astype(np.float32)
    np.save(tmp_path / "image.npy", image)
    command = [sys.executable, "-m", "studio", "simulate", compiled, "--json", "--out", tmp_path]
    command += ["--set", f"samples={tmp_path / 'image.npy'}"]
    result = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[3])
    assert "Chip mode: executing" in result.stderr
    with np.load(json.loads(result.stdout)["samples"][0]["file"]) as outputs:
        expected = engine.read(compiled).run({"image": image}, mode="functional")
        np.testing.assert_array_equal(outputs["probabilities"], expected["probabilities"])
