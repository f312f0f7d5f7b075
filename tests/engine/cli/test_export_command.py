from pathlib import Path

import numpy as np

from tests.exported import run_tflite


def test_a_bundles_test_data_checks_a_board(npu_studio, example):
    project, few = example("fashion_onnx"), ("--target", "int8", "--set", "calibration_count=4")
    result = npu_studio("export", project, *few, "--out", "out", "--json").json
    bundle = Path(result["path"])
    assert (result["format"], bundle.parent.name) == ("tflite", "out")
    assert "--dumps" in (bundle / "README.md").read_text("utf-8")

    inputs = {path.stem: np.load(path) for path in (bundle / "test/1/inputs").iterdir()}
    (actual,) = run_tflite(*bundle.glob("*.tflite"), inputs).values()
    np.testing.assert_array_equal(actual, np.load(*(bundle / "test/1/expected").iterdir()))
    dumps = "--dumps", bundle / "test/1/expected", "--sample", 1
    compared = npu_studio("compare", project, *few, *dumps, "--json").json
    assert [pair["verdict"] for pair in compared["pairs"]] == ["identical"]


def test_what_cannot_be_done_is_refused_before_converting(npu_studio, example):
    project = example("fashion_onnx")
    (model,) = project.glob("*.onnx")
    before = model.read_bytes()
    for options, cause in (
        (("--target", "hi3559a", "--format", "tflite"), "or use nnie, caffe"),
        (("--to", project), "no export wrote"),
        (("--to", model), "the job's own model"),
    ):
        outcome = npu_studio("export", project, *options)
        assert outcome.status == 1 and cause in outcome.err and "Imported" not in outcome.err
    assert model.read_bytes() == before
