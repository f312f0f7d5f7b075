import re
import subprocess
import sys
from pathlib import Path

import pytest

from engine.errors import InputError
from engine.project import Project, open_job

ROOT = Path(__file__).resolve().parents[2]
STORED = ROOT / "tests/engine/stored/project_v1"
TEXT = (STORED / "project.toml").read_text(encoding="utf-8")
HEAD = 'version = 1\n[[job]]\nmodel = "a.onnx"\n'


def project_of(folder, text):
    (folder / "project.toml").write_bytes(text.encode())
    return Project.open(folder)


def test_a_stored_version_1_project_opens():
    project = Project.open(STORED)
    assert (project.title, project.job_names) == ("Stereo depth", ["quick", "two eyes"])
    first, second = project.job(), project.job("two eyes")
    assert first.model == STORED / "models/net.prototxt"
    assert (first.mean, first.scale) == ((104, 117, 123), (1 / 255,))
    assert first.output == STORED / "build/quick.npu"
    assert second.precision == "16"
    assert second.feed("left.1").calibration == STORED / "data/left"
    assert (second.feed("left.1").mean, second.feed("right").mean) == ((0,), (127.5,))


def test_the_manuals_example_opens(tmp_path):
    manual = (ROOT / "docs/projects.md").read_text(encoding="utf-8")
    job = project_of(tmp_path, re.search(r"```toml\n(.*?)```", manual, re.S)[1]).job()
    assert (job.scale[0], job.feed("mask.1").scale) == (1 / 58.395, (1,))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "gbk", "utf-16"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_saving_changes_only_what_was_edited(tmp_path, encoding, line_end):
    def stored(text):
        return f"# 这是模型转换的配置文件\n{text}".replace("\n", line_end).encode(encoding)

    (tmp_path / "project.toml").write_bytes(stored(TEXT))
    project = Project.open(tmp_path)
    project.set_value("quick", "scale", (1 / 255,))
    assert not project.modified
    project.set_value("quick", "model", tmp_path / "b.onnx")
    project.set_value("quick", "color", None)
    assert project.modified
    project.save()
    assert not project.modified
    edited = TEXT.replace(r"models\net.prototxt", "b.onnx").replace('color = "BGR"\n', "")
    assert project.path.read_bytes() == stored(edited)


@pytest.mark.parametrize("name", ["quick", "two eyes"])
def test_new_keys_land_in_their_own_job(tmp_path, name):
    project = project_of(tmp_path, TEXT)
    others = {other: project.job(other) for other in project.job_names if other != name}
    project.set_value(name, "inputs.right.1.shape", "1x3x4x4")
    project.set_value(name, "sample_count", 5)
    project.save()
    again = Project.open(tmp_path)
    assert again.job(name).sample_count == 5
    assert again.value(name, "inputs.right.1.shape") == (1, 3, 4, 4)
    assert others == {other: again.job(other) for other in others}
    again.set_value(name, "inputs.right.1.shape", None)
    again.save()
    assert "right.1" not in again.path.read_text()


def test_an_input_can_be_added_beside_dotted_keys(tmp_path):
    project = project_of(tmp_path, HEAD + "inputs.a.mean = 1\n")
    project.set_value("main", "inputs.b.mean", 2)
    project.save()
    job = open_job(tmp_path)
    assert (job.feed("a").mean, job.feed("b").mean) == ((1,), (2,))


def test_a_new_key_goes_above_the_next_jobs_comment(tmp_path):
    project = project_of(tmp_path, TEXT)
    project.set_value("quick", "log_level", 2)
    project.save()
    assert project.path.read_text() == TEXT.replace('"1/255"\n', '"1/255"\nlog_level = 2\n')


def test_overrides_start_at_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    overrides = {"samples": "x", "mean": "", "target": "t.toml", "inputs.a.b.color": "bgr"}
    job = open_job(STORED, "quick", overrides)
    assert (job.samples, job.target) == (tmp_path / "x", str(tmp_path / "t.toml"))
    assert (job.mean, job.feed("a.b").color) == ((0,), "BGR")


@pytest.mark.parametrize(
    ("line", "key", "message"),
    [
        ('color = "red"', "color", "color cannot be 'red': it takes RGB or BGR"),
        ("sample_count = true", "sample_count", "a whole number"),
        ("meen = 3", "meen", "Did you mean 'mean'"),
        (r'labels = "data\names.txt"', "labels", "single quotes"),
        ("inputs.a.mean = [[1]]", "inputs.a.mean", "it takes numbers"),
        ("inputs = { a = { shape = 0 } }", "inputs.a.shape", "above 0"),
        ("inputs = 3", "inputs", "inputs.NAME.KEY"),
        ("[job.mean]", "mean", "it takes numbers"),
    ],
)
def test_an_invalid_setting_opens_and_can_be_mended(tmp_path, line, key, message):
    project = project_of(tmp_path, f"{HEAD}{line}\n")
    with pytest.raises(InputError, match=message) as caught:
        project.job()
    assert (caught.value.file, caught.value.line) == (project.path, 4)
    project.set_value("main", key, None)
    assert project.job().model == tmp_path / "a.onnx"


@pytest.mark.parametrize(
    ("text", "message", "line"),
    [
        ("\nversion = 2\nfuture = 1", "update NPU Studio", 2),
        ("", "version = 1", None),
        ("version = 1\n[job]\n", "double brackets", None),
        ('version = 1\nmodel = "a"\n', r"under \[\[job", 2),
        ("version = 1\n[[jobs]]\n", "Did you mean 'job'", None),
        (HEAD + "[[job]]\n", "two jobs are named 'main'", 4),
        (HEAD + r'labels = "D:\x y"', "single quotes", 4),
        (HEAD + 'model = "b"\n', "not valid TOML", None),
        ("version = 1\n[[job]]\n", "names no model", 2),
    ],
)
def test_broken_projects_are_explained(tmp_path, text, message, line):
    with pytest.raises(InputError, match=message) as caught:
        project_of(tmp_path, text).job()
    assert line in (None, caught.value.line)


def test_refused_edits_change_nothing(tmp_path):
    project = project_of(tmp_path, TEXT)
    for job, key, value in [
        ("quick", "name", "Two Eyes"),
        ("quick", "mean", "a"),
        ("x", "mean", 1),
    ]:
        with pytest.raises(InputError):
            project.set_value(job, key, value)
    assert not project.modified


def test_a_created_project_can_move(tmp_path, monkeypatch):
    (tmp_path / "old/模 型").mkdir(parents=True)
    monkeypatch.chdir(tmp_path / "old")
    for name in ("deploy.prototxt", "iter_9.CAFFEMODEL"):
        Path("模 型", name).touch()
    Project.create(
        "p", Path("模 型/deploy.prototxt"), title="T", calibration="data", mean=(1, 2, 3)
    )
    with pytest.raises(InputError, match="already"):
        Project.create("p", "模 型/deploy.prototxt")
    monkeypatch.chdir(tmp_path)
    new = (tmp_path / "old").rename(tmp_path / "new")
    job = open_job(new / "p/project.toml")
    assert (job.weights, job.calibration) == (new / "模 型/iter_9.CAFFEMODEL", new / "data")


def test_a_bare_model_takes_weights_only_without_doubt(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("net.prototxt", "a.caffemodel", "b.caffemodel"):
        Path(name).touch()
    job = open_job(Path("net.prototxt"))
    assert (job.weights, job.output) == (None, tmp_path / "build/net.npu")
    Path("net.caffemodel").touch()
    assert open_job(Path("net.prototxt")).weights == tmp_path / "net.caffemodel"
    with pytest.raises(InputError, match="no such file"):
        open_job(Path("gone.onnx"))
    Path("board.CFG").touch()
    with pytest.raises(InputError, match=r"not a project.* such as board\.CFG or net\.prototxt$"):
        open_job(tmp_path)


@pytest.mark.parametrize(("name", "stem"), [("../a:b", "%2E.%2Fa%3Ab"), ("nul", "%6Eul")])
def test_a_jobs_name_is_made_safe_for_its_file(name, stem):
    assert open_job(STORED, None, {"name": name}).output == STORED / "build" / f"{stem}.npu"


def test_projects_import_nothing_heavy():
    code = "import sys, engine.examples; print({'numpy', 'onnx', 'PIL'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=ROOT).strip() == b"set()"
