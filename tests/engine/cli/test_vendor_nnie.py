from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from engine.importers.caffe.caffemodel import to_blob
from engine.pipeline import run_job
from engine.project import open_job
from tests.caffe_files import input_layer, layer, write_caffe
from tests.shared_data import SHARED, needs_shared, zoo

RUNNABLE = SHARED / "corpus/nnie/runnable"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_the_marks_of_the_example_take_effect(npu_studio, example):
    project = example("fashion_nnie")
    report = npu_studio("run", project, "--json").json
    assert set(report["outputs"]) == {"prob", "pool3_report"}
    assert [row["name"] for row in report["layers"] if row["placement"] == "cpu"] == ["prob_cpu"]
    assert "16" in report["layers"][0]["coding"] and report["verdicts"]["vendor_accepts"]
    assert report["compiled_file"] == str(project / "build/fashion_func.wk")
    assert not list(project.rglob("*.log"))
    picture = f"samples={project / 'samples/18_bag.png'}"
    result = npu_studio("simulate", report["compiled_file"], "--set", picture, "--json").json
    assert result["samples"][0]["top"][0]["label"] == "Bag"


def test_level_3_writes_a_log_and_dumps_of_the_last_picture_into_out(npu_studio, example, tmp_path):
    project = example("fashion_nnie")
    with (project / "fashion.cfg").open("a") as config:
        config.write("[log_level] 3\n[batch_numb] 1\n")
    before = files_in(project)
    assert npu_studio("convert", project, "--out", "out").status == 0
    assert files_in(project) == before
    (log,) = (tmp_path / "out").glob("*.log")
    assert "batch_numb" in log.read_text("utf-8") and "Calibrated" in log.read_text("utf-8")
    (dump,) = (tmp_path / "out/mapper_quant").glob("conv1_hp_input0_*.float")
    last = (project / "calibration.txt").read_text().split()[-1]
    expected = np.asarray(Image.open(project / last)).ravel() / 256
    np.testing.assert_allclose(np.loadtxt(dump), expected, rtol=0.01)


def test_the_log_file_holds_the_error(npu_studio, example):
    project = example("fashion_nnie")
    (project / "calibration.txt").write_text("nowhere.png")
    assert npu_studio("run", project / "fashion.cfg", "--set", "log_level=0").status == 1
    assert "nowhere.png" in next(project.glob("*.log")).read_text("utf-8")


def test_the_mappers_own_files_are_kept_and_named(npu_studio, example):
    project = example("fashion_nnie")
    header = bytes(8) + b"\xc0\0\0\0" + bytes(4) + b"\1\1\1\1" + bytes(200)
    theirs = {"build/fashion_func.wk": header, "mapper_quant/conv2_weight.hex": b"7f\n"}
    for name, content in theirs.items():
        (project / name).parent.mkdir()
        (project / name).write_bytes(content)
    for _ in range(2):
        assert npu_studio("convert", project, "--log-level", "3").status == 0
    assert {name: (project / name).read_bytes() for name in theirs} == theirs
    assert len(list(project.glob("mapper_quant*/conv2_weight.hex"))) == 2
    wk = project / "build/fashion_func.wk"
    for arguments in (["simulate", wk], ["compare", project, "--compiled", wk]):
        result = npu_studio(*arguments)
        assert result.status == 1 and "HiSilicon's mapper" in result.err


def test_each_input_gets_its_own_settings_in_the_models_order(tmp_path):
    text = input_layer((1, 3, 8, 8), "z") + input_layer((1, 3, 8, 8), "a")
    write_caffe(tmp_path, text + layer("Eltwise", "sum", ["z", "a"]))
    random = np.random.default_rng(0)
    picture, mean, tensor = random.integers(0, 256, (3, 3, 8, 8)).astype(np.float32)
    Image.fromarray(picture.transpose(1, 2, 0).astype(np.uint8)).save(tmp_path / "p.bmp")
    (tmp_path / "list.txt").write_text("D:\\work\\p.bmp\r\n")
    (tmp_path / "mean.binaryproto").write_bytes(to_blob(mean[None]).SerializeToString())
    np.savetxt(tmp_path / "maps.txt", tensor.reshape(1, -1))
    (tmp_path / "net.cfg").write_text(
        "[prototxt_file] net.prototxt\n[caffemodel_file] net.caffemodel\n[net_type] 0\n"
        "[data_scale] 0.5\n"
        "[image_list] list.txt\n[image_type] 1\n[norm_type] 4\n[mean_file] mean.binaryproto\n"
        "[image_list] maps.txt\n[image_type] 0\n[norm_type] 0\n[mean_file] null\n"
    )
    run = run_job(open_job(tmp_path / "net.cfg"))
    seen = {row.tensor: run.inspect(row.index, 0).reference[0] for row in run.report.layers}
    np.testing.assert_array_equal(seen["z"], (picture[::-1] - mean) / 2)
    np.testing.assert_array_equal(seen["a"], tensor)


def test_a_check_only_job_gives_a_window_its_verdicts(example):
    project = example("fashion_nnie")
    (project / "fashion.caffemodel").unlink()
    report = run_job(open_job(project, None, {"is_check_prototxt": "1"})).report
    assert report.verdicts.vendor_accepts and not report.layers and not report.compiled_file


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("config", sorted(RUNNABLE.rglob("*.cfg")), ids=lambda path: path.stem)
def test_real_projects_run_unchanged(npu_studio, tmp_path, config):
    few = ["--set", "calibration_count=2", "--set", "sample_count=1"]
    report = npu_studio("run", config, "--out", "out", "--json", *few).json
    assert report["verdicts"]["vendor_accepts"]
    assert Path(report["compiled_file"]).parent == tmp_path / "out"
    # In 8 bits the detectors' boxes reach only about 0.82 on these pictures, which show no face.
    assert min(error["cosine"] for error in report["outputs"].values()) > 0.7


@needs_shared
@pytest.mark.parametrize(
    ("compile_mode", "least"), [(0, 0.95), pytest.param(1, 0.995, marks=pytest.mark.slow)]
)
def test_mobilefacenet_runs_from_a_published_config(npu_studio, tmp_path, compile_mode, least):
    (card,) = (card for card in zoo("caffe") if card["name"] == "mobilefacenet")
    (tmp_path / "mean.txt").write_text("127.5\n" * 3)
    changes = {
        "prototxt_file": card["folder"] / card["files"]["model"],
        "caffemodel_file": card["folder"] / card["files"]["weights"],
        "image_list": SHARED / "data/faces/s01",
        "mean_file": "mean.txt",
        "RGB_order": "RGB",
        "compile_mode": compile_mode,
        "log_level": 0,
    }
    settings = [word for key, value in changes.items() for word in ("--set", f"{key}={value}")]
    config = SHARED / "corpus/nnie/configs/quoted/mobilefacenet.cfg"
    report = npu_studio("run", config, "--out", "out", "--json", *settings).json
    assert report["outputs"]["fc1"]["cosine"] > least
