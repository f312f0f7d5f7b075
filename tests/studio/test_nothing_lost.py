"""Edits outlive a disk that refuses them, a second window, and damaged files."""

import errno
import os

import pytest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from engine.examples import copy_example
from engine.project import Project
from studio.state.document import Document
from studio.window.main_window import MainWindow
from studio.window.preferences import Preferences
from studio.worker import tasks

Button = QMessageBox.StandardButton


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
def test_edits_that_the_disk_refuses_stay_and_can_be_copied(user, tmp_path, monkeypatch, code):
    user.open_example("fashion_nnie")
    document = user.document
    edited = document.prototxt_text() + "# mine\n"
    document.set_prototxt_text(edited)
    before = {file: file.read_bytes() for file in document.folder.iterdir() if file.is_file()}

    def refuse(_descriptor):
        raise OSError(code, os.strerror(code))

    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", refuse)
        with user.answering(Button.Save):
            assert not user.window.close()
    assert os.strerror(code) in user.notice and document.prototxt_text() == edited
    assert before == {f: f.read_bytes() for f in document.folder.iterdir() if f.is_file()}

    (tmp_path / "fashion.prototxt").write_text("another")
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path))
    with user.answering(Button.Close):
        user.window.copy_action.trigger()
    assert (tmp_path / "fashion 2.prototxt").read_text() == edited
    assert (tmp_path / "fashion.prototxt").read_text() == "another"
    user.window.save_action.trigger()
    assert document.prototxt_path.read_text() == edited and not user.notice


def test_a_project_in_a_read_only_folder_runs_and_says_that_nothing_is_kept(tmp_path, monkeypatch):
    monkeypatch.setenv("NPU_STUDIO_HOME", str(tmp_path))
    folder = copy_example("fashion_caffe")
    monkeypatch.setattr(os, "access", lambda path, _mode: path != folder)  # root may write anywhere
    monkeypatch.setattr(tasks, "_last_run", None)
    job = Project.open(folder).job().model_copy(update={"sample_count": 1})
    report = tasks.run(job, None, None).report
    assert report.outputs and "read-only" in report.warnings[0] and not job.output.exists()


def test_a_second_window_never_saves_over_the_first_unasked(user):
    user.open_example()
    file, other = user.document.project.path, Document(user.window)
    other.open(Project.open(file))
    other.set_text("sample_count", "4")
    other.save()
    status = file.stat()
    user.document.follow_disk()
    user.document.set_text("sample_count", "5")
    other.set_text("sample_count", "6")
    other.save()
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))  # as on a disk with coarse times

    user.window.save_action.trigger()
    assert Project.open(file).job().sample_count == 6 and user.document.text("sample_count") == "5"
    user.click(user.window.safeguards.keep_button)
    user.window.save_action.trigger()
    other.follow_disk()
    assert other.text("sample_count") == "5" and not (other.modified or user.document.modified)


def test_a_deleted_or_damaged_project_file_leaves_its_text_in_the_window(user):
    user.open_example()
    file = user.document.project.path
    text = file.read_text()
    file.write_text("[[job\n")
    user.wait(lambda: "project.toml:1" in user.notice)
    assert user.document.project.text == text
    file.unlink()
    user.wait(user.window.safeguards.deleted.isVisible)
    user.window.save_action.trigger()
    assert file.read_text() == text and not user.window.safeguards.deleted.isVisible()


@pytest.mark.parametrize("damage", [b"", b"\xff\xfe\0{", b'{"title": 1}', b"[" * 100_000], ids=len)
def test_damaged_preferences_drafts_and_tables_are_passed_over(user, damage):
    folder, home = copy_example("fashion_onnx"), Preferences().folder
    for file in (home / "recovery" / "left.json", folder / "build" / "bench" / "bench.json"):
        file.parent.mkdir(parents=True)
        file.write_bytes(damage)
    for key in ("recent", "geometry", "docks", "theme", "language"):
        Preferences().choose(key, damage.decode("latin-1"))
    window = MainWindow()
    window.show()
    assert window.open_project(folder)
    assert not window.workspace.tabs.named("sweep").panel.rows.model.rows
    assert not window.notice.isVisible() and not window.safeguards.offer.isVisible()
    assert window.close()
    window.deleteLater()
