"""Editing, saving and opening."""

import shutil
import subprocess
import sys
import sysconfig

import pytest
from msgspec.structs import replace
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QMessageBox

from engine.analysis.report import SampleName
from engine.examples import copy_example
from engine.project import Project
from studio.state.result import Advice, Result
from studio.widgets.lazy_view import LazyView
from studio.window import appearance
from studio.window.preferences import Preferences
from tests.made_up_runs import report_of

Button = QMessageBox.StandardButton


def test_a_bad_value_shows_as_it_is_typed_and_stops_the_run(user):
    user.open_example()
    field = user.set("percentile", "12")
    assert "from 90 to 100" in field.note.text()
    user.start()
    assert not user.runner.running and "percentile" in user.notice
    user.set("percentile", "99")
    assert field.note.text() == field.spec.help
    assert "Nothing is at this path" in user.set("labels", "absent.txt").note.text()


def test_changes_are_marked_until_they_are_saved(user):
    user.open_example()
    folder = user.document.folder
    assert not user.window.isWindowModified()
    user.set("mean", "1, 2")
    user.set("name", "renamed")
    assert user.window.isWindowModified() and Project.open(folder).job().mean == (0,)
    with user.answering(Button.Cancel):
        assert not user.window.close()
    with user.answering(Button.Save):
        user.window.close_action.trigger()
    assert Project.open(folder).job("renamed").mean == (1, 2)

    assert Preferences().recent == [folder / "project.toml"]
    user.wait(user.window.welcome.recent_cards[0].isVisible)
    user.click(user.window.welcome.recent_cards[0])
    assert user.panels.settings.form.fields["mean"].editor.text() == "1, 2"
    user.set("mean", "5")
    with user.answering(Button.Discard):
        user.window.close_action.trigger()
    assert user.document.project is None and Project.open(folder).job().mean == (1, 2)


def test_the_tree_switches_between_jobs(user):
    file = copy_example("fashion_onnx") / "project.toml"
    file.write_text(file.read_text() + '\n[[job]]\nname = "b"\nmodel = "b.onnx"\nprecision = 3\n')
    user.window.open_project(file)
    tree = user.panels.tree
    user.click(tree.viewport(), tree.visualItemRect(tree.topLevelItem(0).child(1)).center())
    fields = user.panels.settings.form.fields
    assert fields["model"].editor.text() == "b.onnx"
    assert "cannot be '3'" in fields["precision"].note.text()
    model = tree.topLevelItem(0).child(1).child(0)
    user.click(tree.viewport(), tree.visualItemRect(model).center())
    assert fields["model"].isVisible()


def test_a_broken_project_file_is_named_with_its_line(user, tmp_path):
    (tmp_path / "project.toml").write_text("version = 1\n[[job\n")
    user.window.open_project(tmp_path)
    assert "project.toml:2" in user.notice and user.window.welcome.isVisible()


def test_an_exception_in_a_slot_is_shown_and_passed_on(user, monkeypatch):
    from studio.app import reporting_exceptions

    passed_on = []
    with monkeypatch.context() as patch:
        patch.setattr(sys, "excepthook", lambda kind, *_: passed_on.append(kind))
        user.document.saved.connect(lambda: 1 / 0)
        with reporting_exceptions(user.window):
            user.document.saved.emit()
    assert "ZeroDivisionError" in user.notice and passed_on == [ZeroDivisionError]


def test_no_label_reads_its_text_as_markup(user):
    user.open_example()
    for view in user.window.findChildren(LazyView):
        view.build()
    worded = [label for label in user.window.findChildren(QLabel) if label.pixmap().isNull()]
    assert {label.textFormat() for label in worded if label.text()} == {Qt.TextFormat.PlainText}


def test_the_window_loads_no_heavy_library(tmp_path, monkeypatch):
    monkeypatch.setenv("NPU_STUDIO_HOME", str(tmp_path))
    code = "import sys, studio.__main__, studio.app as app; "
    code += "qt = app.application(); app.MainWindow().close(); print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert "studio.window.main_window" in loaded.stdout.split()
    heavy = {"onnx", "onnx_ir", "onnxruntime", "llvmlite", "pygraphviz", "pyqtgraph", "rich"}
    assert not heavy & {*loaded.stdout.split()}


def test_a_panel_is_built_when_it_is_first_shown_and_catches_up(user):
    def built():
        return {view.objectName() for view in user.window.findChildren(LazyView) if view.is_built}

    assert not built()
    user.open_example()
    assert built() == {"graph"}
    report = report_of([("a", 30), ("b", 7)])
    user.document.set_result(0, Result(user.document.job(), 0, report, Advice("")))
    user.document.selection.select_layer(1)
    user.show(user.panels.tabs.layers)
    assert user.panels.layers.table.currentIndex().row() == 1
    assert user.panels.tensors.name.text() == "b"
    user.show(user.panels.tabs.results)
    assert "y is far from float: 4.0 dB" in user.panels.results.warnings.message.text()


def test_a_run_without_samples_does_not_show_those_of_the_run_before(user):
    user.open_example()
    user.show(user.panels.results)
    report = replace(report_of([("a", 30)]), samples=(SampleName("cat", None),))
    for samples in (report.samples, ()):
        result = Result(user.document.job(), 0, replace(report, samples=samples), Advice(""))
        user.document.set_result(0, result)
        assert user.panels.results.samples.verdict.isVisible() == bool(samples)


def test_the_inspector_keeps_its_width_in_the_next_window(user):
    user.open_example()
    user.document.set_result(0, Result(user.document.job(), 0, report_of([("a", 30)]), Advice("")))
    user.panels.resizeDocks([user.panels.docks[1]], [500], Qt.Orientation.Horizontal)
    user.wait(lambda: user.panels.docks[1].width() == 500)
    user.window.rebuild()
    inspector = user.window.latest.workspace.docks[1]
    user.qtbot.waitUntil(lambda: inspector.isVisible() and inspector.width() == 500)


def test_a_chosen_language_is_installed_and_removed_again(user, application, tmp_path, monkeypatch):
    compiler = shutil.which("pyside6-lrelease", path=sysconfig.get_path("scripts"))
    if compiler is None:
        pytest.skip("Qt's lrelease is not installed")
    source = tmp_path / "npu_studio_zh_CN.ts"
    message = "<message><source>&amp;File</source><translation>文件</translation></message>"
    context = f"<context><name>Menus</name>{message}</context>"
    source.write_text(f'<TS version="2.1" language="zh_CN">{context}</TS>', "utf-8")
    subprocess.run([compiler, source], check=True, capture_output=True)
    monkeypatch.setattr(appearance, "TRANSLATIONS", tmp_path)
    user.window.menus.language.actions()[2].trigger()
    menus = user.window.latest.menus
    assert menus.file.title() == "文件"
    Preferences().choose("language", "en")
    appearance.apply(application, Preferences())
    assert menus.tr("&File") == "&File"
