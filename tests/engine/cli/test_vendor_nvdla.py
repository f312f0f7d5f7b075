from pathlib import Path


def test_the_example_runs_from_its_table(npu_studio, example):
    result = npu_studio("run", example("fashion_nvdla"), "--json")
    assert result.json["classification"]["agreement"] >= 0.9
    assert result.json["outputs"]["prob"]["sqnr_db"] > 25 and "Calibrated" not in result.err


def test_a_model_and_a_table_convert_with_no_samples(npu_studio, example):
    project = example("fashion_nvdla")
    source = project / "fashion.prototxt", "--set", f"scale_table={project / 'calibration.json'}"
    report = npu_studio("run", *source, "--json").json
    assert report["target"] == "nvdla-small" and Path(report["compiled_file"]).exists()
    assert report["layers"] and not report["outputs"]
    assert any("could not be compared" in warning for warning in report["warnings"])
    assert npu_studio("run", *source).status == 0
    assert npu_studio("compare", *source).status == 1
