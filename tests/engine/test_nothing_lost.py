"""The last good project and compiled file outlast kills, full disks and second windows."""

import errno
import os
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from engine.config.prototxt_marks import MarkedPrototxt
from engine.config.vendor import VendorConfig
from engine.errors import InputError
from engine.files import ChangedOnDisk
from engine.pipeline import convert_job, converting, run_job
from engine.project import Project, open_job
from tests.kills import save_project, survive
from tests.scored_projects import write_classifier
from tests.vendor_configs import NNIE, write_config


@pytest.fixture
def folder(tmp_path):
    write_classifier(tmp_path, count=2)
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_kills_while_saving_and_converting_lose_nothing(tmp_path):
    counts = survive("project", 12, 0, tmp_path / "saved") + survive("run", 2, 0, tmp_path / "run")
    assert counts["in_a_write"] > 0


def test_a_full_disk_changes_no_file(folder, monkeypatch):
    def disk_full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    convert_job(open_job(folder))
    before, project = contents(folder), Project.open(folder)
    project.set_value(None, "mean", 100)
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", disk_full)
        for write in (project.save, lambda: convert_job(project.job())):
            with pytest.raises(InputError, match="cannot be written: No space left"):
                write()
    assert contents(folder) == before
    assert project.modified
    project.save()
    assert open_job(folder).mean == (100,)


def test_what_is_read_only_is_refused_before_any_work(folder, monkeypatch):
    before = contents(folder)
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    monkeypatch.setattr(converting, "load_model", None)
    with pytest.raises(InputError, match="the file is read-only"):
        save_project(folder, 0)
    with pytest.raises(InputError, match="this folder is read-only"):
        convert_job(open_job(folder))
    assert contents(folder) == before


def test_a_second_window_does_not_save_over_the_first(folder):
    config, prototxt = write_config(folder, NNIE), folder / "models" / "net.prototxt"
    for path, read, edit in [
        (folder / "project.toml", Project.open, lambda file, n: file.set_value(None, "mean", n)),
        (config, VendorConfig.read, lambda file, n: file.set_value("batch_num", n)),
        (prototxt, MarkedPrototxt, lambda file, n: setattr(file, "text", f"# {n}")),
    ]:
        first, second, idle = read(path), read(path), read(path)
        edit(first, 1)
        edit(second, 2)
        first.save()
        saved = path.read_bytes()
        idle.save()
        with pytest.raises(ChangedOnDisk):
            second.save()
        assert path.read_bytes() == saved
        assert second.modified


def test_saves_at_one_moment_lose_no_edit(folder):
    def count_up(_):
        while True:
            project = Project.open(folder)
            project.set_value(None, "top_k", (project.value(None, "top_k") or 0) + 1)
            project.set_value(None, "toolchain", os.urandom(8).hex())  # or equal edits would merge
            with suppress(ChangedOnDisk):
                return project.save()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(count_up, range(12)))
    assert open_job(folder).top_k == 12


def test_a_project_too_large_to_open_again_is_not_saved(folder):
    project, before = Project.open(folder), contents(folder)
    project.set_value(None, "cpu_layers", ["x" * 1000] * 300)
    with pytest.raises(InputError, match="over the limit"):
        project.save()
    assert contents(folder) == before


def test_a_mistyped_name_of_samples_leaves_the_compiled_file(folder):
    convert_job(open_job(folder))
    before = contents(folder)
    with pytest.raises(InputError, match=r"typo\.jpg: no such file"):
        run_job(open_job(folder, None, {"samples": "typo.jpg", "mean": "100"}))
    assert contents(folder) == before
