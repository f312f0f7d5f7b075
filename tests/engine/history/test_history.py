import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx
import pytest

from engine.analysis.report import SampleName
from engine.examples import copy_example
from engine.history import diff_runs, headline, record_run, runs_of, staleness
from engine.history.places import history_folder
from engine.project import Project
from tests.made_up_runs import chain_of, report_of
from tests.onnx_files import write_onnx

STORED = Path(__file__).parents[1] / "stored" / "run_v1.json"


@pytest.fixture
def project(tmp_path):
    return copy_example("fashion_onnx", tmp_path / "我的 projects")


def job_of(folder, **settings):
    return Project.open(folder).job(None, {key: str(value) for key, value in settings.items()})


def record(job, layers=(("a", 30), ("b", 20)), **fields):
    report = report_of(layers, **fields)
    return record_run(job, report, chain_of(report))


def flip_a_bit(path):
    status, content = path.stat(), bytearray(path.read_bytes())
    content[len(content) // 2] ^= 1
    path.write_bytes(content)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns + 2 * 10**9))


def test_each_job_keeps_its_newest_fifty_runs(project):
    job, other = job_of(project, name="a/b"), job_of(project, name="A_B")
    kept = record(other)
    made = [record(job) for _ in range(52)]
    assert runs_of(job) == made[:1:-1]
    assert len(list(history_folder(job).iterdir())) == 50
    assert [run.number for run in runs_of(job, 2)] == [52, 51]
    assert runs_of(other) == [kept]
    assert history_folder(job).parent == project / "build" / "history"


def test_a_record_of_the_first_version_still_opens(project):
    job = job_of(project)
    history_folder(job).mkdir(parents=True)
    shutil.copy(STORED, history_folder(job) / "run-0001-0.json")
    (run,) = runs_of(job)
    assert run.report.model == str(project / "net.onnx")
    assert len(run.outline.boxes) == len(run.report.layers) + 2
    assert None not in headline(run.report)
    assert run.settings["scale"] == "1/128"


@pytest.mark.parametrize(
    ("spoil", "reason"),
    [
        (lambda data: data[:200], "damaged"),
        (lambda data: b"\xff\xfe", "damaged"),
        (lambda data: data.replace(b'"end":2', b'"end":9'), "damaged"),
        (lambda data: b'{"version": 2, "else": []}', "newer"),
    ],
)
def test_an_unreadable_record_is_skipped_with_a_warning(project, caplog, spoil, reason):
    job = job_of(project)
    first, _ = record(job), record(job)
    newest = max(history_folder(job).iterdir())
    newest.write_bytes(spoil(newest.read_bytes()))
    assert runs_of(job, 1) == [first]
    assert reason in caplog.text and newest.name in caplog.text
    assert record(job).number == 3


def test_a_history_that_cannot_be_written_costs_only_a_warning(project, caplog):
    (project / "build").mkdir(exist_ok=True)
    (project / "build" / "history").write_text("in the way")
    assert record(job_of(project)).number == 1
    assert "not kept in the history" in caplog.text
    assert runs_of(job_of(project)) == []


def test_changed_settings_are_named_unless_they_have_no_effect(project):
    run = record(job_of(project))
    assert staleness(run, job_of(project, log_level=3, precision=8)) == []
    changed = job_of(project, precision=16, **{"inputs.image.mean": 5})
    assert staleness(run, changed) == [
        "Precision was 8, and is now 16",
        "Mean (image) was not set, and is now 5",
    ]


@pytest.mark.parametrize(
    ("example", "pattern", "title"),
    [
        ("fashion_onnx", "*.onnx", "Model"),
        ("fashion_onnx", "labels.txt", "Labels"),
        ("fashion_onnx", "calibration/*", "Calibration samples"),
        ("fashion_onnx", "samples/*", "Test samples"),
        ("fashion_nnie", "*.caffemodel", "Weights"),
        ("fashion_nnie", "*.cfg", "Vendor config"),
        ("fashion_nnie", "calibration/*", "Calibration samples"),
        ("fashion_nvdla", "calibration.json", "Calibration table"),
    ],
)
def test_a_changed_or_missing_file_is_named(tmp_path, example, pattern, title):
    project = copy_example(example, tmp_path)
    job, path = job_of(project), max(project.glob(pattern))
    run, name = record(job), path.relative_to(project).as_posix()
    os.utime(path, (1, 1))
    assert staleness(run, job) == []
    flip_a_bit(path)
    assert staleness(run, job) == [f"{title}: {name} has changed"]
    path.unlink()
    assert f"{title}: {name} is missing" in staleness(run, job)


def test_a_new_sample_in_a_folder_is_a_change(project):
    job = job_of(project)
    run = record(job)
    (project / "calibration" / "notes.txt").write_text("no sample")
    assert staleness(run, job) == []
    shutil.copy(min((project / "samples").iterdir()), project / "calibration" / "new.png")
    assert staleness(run, job) == ["Calibration samples: calibration holds other files"]


def test_files_that_a_target_or_a_model_names_are_followed(project):
    (project / "chip.toml").write_text('extends = "family.toml"\n')
    (project / "family.toml").write_text('extends = "int8"\n')
    graph, weights = "(float[1,4] x) => (y) { y = Add(x, w) }", {"w": np.ones(4, np.float32)}
    model = write_onnx(project / "split.onnx", graph, weights=weights)
    onnx.save(onnx.load(model), model, save_as_external_data=True, location="w", size_threshold=0)
    job = job_of(project, model=model, target=project / "chip.toml")
    run = record(job)
    flip_a_bit(project / "w")
    flip_a_bit(project / "family.toml")
    assert staleness(run, job) == ["Model: w has changed", "Target: family.toml has changed"]


def test_a_moved_project_keeps_its_runs_fresh(project, tmp_path):
    outside = shutil.copy(project / "labels.txt", tmp_path / "labels.txt")
    picture = min((project / "samples").iterdir())
    before = record(job_of(project, labels=outside), samples=(SampleName("s", str(picture)),))
    moved = shutil.copytree(project, tmp_path / "a" / "b" / "c", copy_function=shutil.copyfile)
    job = job_of(moved, labels=outside)
    (run,) = runs_of(job)
    assert staleness(run, job) == []
    assert run.report.samples[0].picture == str(moved / "samples" / picture.name)
    assert diff_runs(before, record(job)).settings == ()
    (moved / "fashion.onnx").unlink()  # the original's copy must not stand in
    assert staleness(run, job) == ["Model: fashion.onnx is missing"]


def test_a_diff_matches_layers_by_name_and_kind(project):
    a = record(job_of(project), [("gone", 50), ("fc", 90, "reshape"), ("fc", 30), ("last", 90)])
    flip_a_bit(project / "fashion.onnx")
    b = record(job_of(project, precision=16), [("fc", 20), ("new", 40), ("last", 60, "dense")])
    diff = diff_runs(a, b)
    assert [(s.key, s.before, s.after) for s in diff.settings] == [("precision", "8", "16")]
    assert diff.files == ("Model: fashion.onnx has changed",)
    assert (diff.sqnr_db.change, diff.latency_ms.change) == (-30, None)
    changes = [(layer.name, layer.sqnr_db(alone=True).change) for layer in diff.layers]
    assert changes == [("fc", -10), ("new", None), ("last", -30), ("gone", None), ("fc", None)]
    assert [layer.name for layer in diff.most_changed()] == ["fc", "last"]


def test_reading_the_history_loads_nothing_heavy(project):
    record(job_of(project))
    code = (
        "import sys; from engine.history import *; from engine.project import Project\n"
        "job = Project.open(sys.argv[1]).job(); assert staleness(runs_of(job)[0], job) == []\n"
        "print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code, project], text=True).split()
    assert not {"onnx", "onnx_ir", "onnxruntime", "llvmlite", "jinja2"} & set(loaded)
