"""A project through a day's work: jobs, undo, reopening, other programs, and a crash."""

import shlex
import shutil

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from engine.examples import copy_example
from engine.history import runs_of
from engine.project import Project
from studio import theme
from studio.panels.task_bar import TaskBar
from studio.state.document import Stage
from studio.state.recovery import Recovery
from studio.worker.layout import Drawing
from tests.studio.user import User


def drop(user, path):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(path)])
    how = Qt.DropAction.CopyAction, data, Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    for kind in (QDragEnterEvent, QDropEvent):
        QApplication.sendEvent(user.window, kind(QPoint(9, 9), *how))


def reopen(user):
    source = user.document.source
    user.window.close_action.trigger()
    assert user.window.open_project(source)


def test_results_reopen_with_their_tensors_and_go_stale(user):
    document, stale = user.document, user.panels.results.stale
    user.open_example()
    user.run()
    user.settle()
    report, layer, before = document.report, document.selection.layer, document.inspection
    reopen(user)
    user.runner.simulator.cancel()  # so that no process remembers the run
    assert document.report == report and user.panels.results.isVisible() and not stale.isVisible()
    stages = []
    user.runner.simulator.progressed.connect(lambda progress: stages.append(progress.stage))
    document.selection.select_layer(layer)
    user.settle()
    np.testing.assert_array_equal(document.inspection.codes, before.codes)
    assert "Simulating" in stages and not [stage for stage in stages if "alibrat" in stage]
    assert isinstance(document.drawings[Stage.CONVERTED], Drawing)
    assert len(runs_of(document.job())) == 1

    user.set("sample_count", 3)
    assert "is now 3" in stale.message.text()
    user.window.save_action.trigger()
    with (document.folder / "labels.txt").open("a") as labels:
        labels.write("Hat\n")
    reopen(user)
    assert "is now 3" in stale.message.text() and "labels.txt has changed" in stale.message.text()
    assert document.result.job.sample_count != 3
    document.selection.select_layer(layer)
    assert "out of date" in document.inspection.heading


def test_a_config_is_edited_in_the_form_and_run_again_in_chip_mode(user):
    user.open_example("fashion_nnie")
    user.show(user.panels.settings)
    field = user.panels.settings.config.page.form.fields["is_simulation#0"]
    reports = {}
    for value in "10":
        field.editor.activated.emit(field.editor.findData(value))
        user.run()
        assert not user.notice and not user.document.is_stale
        reports[user.document.report.mode] = user.document.report
    assert reports["chip"].classification == reports["functional"].classification
    user.window.save_action.trigger()
    assert not user.document.is_stale
    assert "[is_simulation] 0" in user.document.vendor.config.path.read_text()

    model, text = user.document.prototxt_path, user.document.prototxt_text()
    user.document.set_prototxt_text(text.replace('name: "pool2"', 'name: "second"'))
    assert user.document.changes == ["fashion.prototxt has been edited"]
    user.run()
    assert user.document.report.model == str(model) and not user.document.is_stale
    assert "second" in [layer.name for layer in user.document.layers]
    assert [run.report.model for run in runs_of(user.document.job())] == [str(model)] * 3
    user.window.undo_action.trigger()
    assert user.document.prototxt_text() == text and user.document.is_stale
    reopen(user)
    assert "second" in [layer.name for layer in user.document.layers]
    assert user.document.changes == ["Model: fashion.prototxt has changed"]


def test_jobs_are_duplicated_renamed_run_together_and_deleted(user):
    window, document = user.window, user.document
    user.open_example()
    window.jobs.duplicate.trigger()

    def rename(dialog):
        user.type(dialog.findChild(QLineEdit), "few")
        dialog.accept()

    with user.in_dialog(rename):
        window.jobs.rename.trigger()
    user.set("sample_count", 2)
    window.jobs.duplicate.trigger()
    user.set("model", "absent.onnx")
    assert document.job_names == ["fashion_onnx", "few", "few-2"]
    document.select_job(0)
    user.set("labels", "absent.txt")
    window.run_all_action.trigger()
    user.wait(lambda: not user.runner.running)
    assert [bool(slot.result) for slot in document.slots] == [False, True, False]
    assert "few-2: " in user.notice

    window.jobs.delete.trigger()
    assert document.job_name == "few" and len(document.report.samples) == 2
    window.save_action.trigger()
    assert Project.open(document.folder).job_names == ["few", "few-2"]
    assert window.command_bar.command.text().startswith("npu-studio job delete ")
    window.run_all_action.hover()
    user.click(window.command_bar.copy_button)
    commands = [shlex.split(part) for part in QApplication.clipboard().text().split(" && ")]
    assert commands[0] == ["npu-studio", "run", str(document.project.path), "--job", "few"]
    window.undo_action.trigger()
    assert document.job_name == "fashion_onnx" and window.isWindowModified()


def test_typing_is_undone_as_one_step_in_each_file(user):
    window, document = user.window, user.document
    user.open_example("fashion_nnie")
    user.show(user.panels.settings)
    config, project = document.vendor.config.text, document.project.text
    batch = user.panels.settings.config.page.form.fields["batch_num#0"].editor
    user.type(batch, 128)
    count = user.set("sample_count", "12x").editor
    window.undo_action.trigger()
    assert (document.project.text, count.text(), batch.text()) == (project, "", "128")
    window.undo_action.trigger()
    assert document.vendor.config.text == config and batch.text() == "1"
    assert not window.isWindowModified() and not window.undo_action.isEnabled()
    window.redo_action.trigger()
    window.redo_action.trigger()
    assert (batch.text(), count.text()) == ("128", "12x")


def test_a_file_changed_on_disk_is_reloaded_and_asks_only_over_unsaved_edits(user):
    user.open_example()
    document, guards, file = user.document, user.window.safeguards, user.document.project.path
    original = file.read_text()
    file.write_text(original + "sample_count = 4\n")
    user.wait(lambda: document.text("sample_count") == "4")
    assert not document.modified and not guards.conflict.isVisible()

    user.set("sample_count", 5)
    file.write_text(original + "sample_count = 66\n")
    user.window.save_action.trigger()
    assert "another program" in user.notice and "66" in file.read_text()
    user.click(guards.reload_button)
    assert document.text("sample_count") == "66" and not document.modified

    user.set("sample_count", 7)
    file.write_text(original + "sample_count = 888\n")
    user.wait(guards.conflict.isVisible)
    user.click(guards.keep_button)
    user.window.save_action.trigger()
    assert Project.open(file).job().sample_count == 7


def test_unsaved_edits_are_offered_after_a_crash(user):
    user.open_example("fashion_nnie")
    text = user.document.prototxt_text() + "# mine\n"
    user.document.set_prototxt_text(text)
    user.set("sample_count", 3)
    folder = user.window.preferences.folder / "recovery"
    user.wait(lambda: not user.window.safeguards.recovery.timer.isActive())
    assert Recovery(user.document, folder).left_behind() is None  # its window is still open
    shutil.copy(next(folder.glob("*.json")), folder / "crashed.json")
    with user.answering(QMessageBox.StandardButton.Discard):
        user.window.close_action.trigger()

    user.window.rebuild()
    user = User(user.window.latest, user.qtbot)
    user.click(user.window.safeguards.recover_button)
    assert user.document.prototxt_text() == text and user.document.text("sample_count") == "3"
    assert user.window.isWindowModified() and not (folder / "crashed.json").exists()


def test_a_dropped_ruyi_folder_gives_a_job_for_each_config(user):
    folder = copy_example("fashion_nnie")
    (folder / "project.toml").unlink()
    shutil.copy(folder / "fashion.cfg", folder / "second.CFG")
    (folder / ".project").write_text(
        "<projectDescription><comment>Hi3516DV300</comment><natures>"
        "<nature>com.hisilicon.acceleratoride.RuyiNature</nature></natures></projectDescription>"
    )
    drop(user, folder)
    user.wait(lambda: user.document.survey)
    assert user.document.job_names == ["fashion", "second"]
    assert user.document.survey.target == "hi3516dv300"
    assert not (folder / "project.toml").exists() and user.window.preferences.recent == [folder]


def test_a_ruyi_folders_chip_that_is_not_built_in_is_named(user):
    folder = copy_example("fashion_nnie")
    (folder / "project.toml").unlink()
    (folder / ".project").write_text("<comment>Hi9999V100</comment><nature>RuyiNature</nature>")
    user.window.open_project(folder)
    user.wait(lambda: "hi9999v100" in user.document.obstacle)


def test_a_dropped_model_starts_a_new_project(user):
    model, typed = copy_example("fashion_onnx") / "fashion.onnx", []
    drop(user, model)
    with user.in_dialog(lambda box: typed.extend(x.text() for x in box.findChildren(QLineEdit))):
        user.wait(lambda: typed)
    assert any(text.endswith("fashion.onnx") for text in typed)


def test_another_theme_keeps_the_edits_the_results_and_the_docks(user):
    user.open_example()
    user.set("sample_count", 2)
    user.run()
    report = user.document.report
    user.panels.docks[0].toggleViewAction().trigger()
    user.show(user.panels.layers)
    user.window.menus.theme.actions()[1].trigger()
    user = User(user.window.latest, user.qtbot)
    assert theme.colors is theme.LIGHT and user.panels.layers.isVisible()
    assert user.document.report == report and user.window.isWindowModified()
    assert not user.panels.tree.isVisible() and user.panels.tensors.isVisible()
    user.show(user.panels.settings)
    assert not user.panels.tensors.isVisible()
    user.window.undo_action.trigger()
    assert not user.window.isWindowModified() and user.document.is_stale


def test_no_theme_can_be_chosen_while_it_would_end_an_evaluation(user):
    user.open_example()
    views = {view.objectName(): view for view in user.panels.tabs.all}
    user.panels.show_panel(views["evaluate"])
    menus, bar = user.window.menus, user.window.findChild(TaskBar)
    for button, is_offered in ((bar.start_button, False), (bar.cancel_button, True)):
        button.click()
        menus.view.aboutToShow.emit()
        assert menus.theme.menuAction().isEnabled() == is_offered


def test_every_view_is_in_the_menu_and_the_window_fits_a_small_screen(user):
    user.open_example()
    tabs, entries = user.panels.tabs, user.window.menus.view.actions()
    for index in range(tabs.count()):
        if tabs.isTabVisible(index):
            next(entry for entry in entries if entry.text() == tabs.tabText(index)).trigger()
            assert tabs.currentIndex() == index
            assert user.panels.modes.button_for(tabs.widget(index)).isVisible()
    least = user.window.minimumSizeHint()
    assert least.width() <= 1366 and least.height() <= 700  # a laptop, less its bars
    user.window.resize(1366, least.height())
    user.wait(lambda: user.panels.modes.height() < 600)
    user.qtbot.waitUntil(user.panels.modes.button_for(tabs.settings).isVisible)
