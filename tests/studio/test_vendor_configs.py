"""Vendors' configs, problems and marks, through the real window."""

import shutil

from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from engine.examples import copy_example
from engine.project import Project


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def config_field(user, key, index=0):
    return user.panels.settings.config.page.form.fields[f"{key}#{index}"]


def choose(field, label):
    field.editor.setCurrentIndex(index := field.editor.findText(label))
    assert index >= 0
    field.editor.activated.emit(index)


def click_problem(user, words):
    problems = user.panels.problems
    row = next(i for i, found in enumerate(problems.model.rows) if words in found.message)
    user.click_cell(problems.table, row, 2)


def box_of(user, layer):
    boxes = user.panels.graph.canvas.boxes
    return next(i for i in boxes if i.box.name == layer and i.box.role == "source")


def menu_entry(user, layer, title):
    user.wait(lambda: user.document.survey_is_current)
    graph, item = user.panels.graph, box_of(user, layer)
    graph.canvas.centerOn(item)
    place = graph.canvas.mapFromScene(item.pos())
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, place, graph.mapToGlobal(place))
    QApplication.sendEvent(graph.canvas.viewport(), event)
    return next(action for action in graph.menu.actions() if title in action.text())


def toggle(user, layer, title):
    entry, menu = menu_entry(user, layer, title), user.panels.graph.menu
    user.click(menu, menu.actionGeometry(entry).center())


def test_a_config_opens_by_itself_and_saving_changes_only_the_edited_line(user):
    folder = copy_example("fashion_nnie")
    (folder / "project.toml").unlink()
    file = folder / "fashion.cfg"
    file.write_bytes("# 量化\r\n".encode("gbk") + file.read_bytes().replace(b"\n", b"\r\n"))
    before = contents(folder)
    user.window.open_project(file)
    user.wait(lambda: user.document.survey)
    assert not user.window.isWindowModified() and contents(folder) == before

    user.show(user.panels.settings)
    view = user.panels.settings.config
    assert not config_field(user, "mean_file").isEnabled()
    user.type(config_field(user, "batch_num").editor, 16)
    assert "[batch_num] 16\n" in view.editor.text
    user.click(view.view.buttons[1])
    view.editor.go_to(8)
    user.qtbot.keyClicks(view.editor, ".25")
    assert config_field(user, "sparse_rate").editor.text() == "0.25"
    user.window.save_action.trigger()
    edited = before[file].replace(b"num] 1", b"num] 16").replace(b"rate] 0", b"rate] 0.25")
    assert contents(folder) == before | {file: edited}

    user.run()
    assert not user.notice and user.document.report.target == "hi3559a"


def test_a_contradiction_shows_at_once_and_leads_to_its_line(user):
    user.open_example("fashion_nnie")
    user.show(user.panels.settings)
    choose(config_field(user, "image_type"), "Feature map")
    assert "with image_type 0" in config_field(user, "norm_type").note.text()
    click_problem(user, "with image_type 0")
    editor = user.panels.settings.config.editor
    assert editor.isVisible() and editor.textCursor().block().text() == "[norm_type] 3"
    user.qtbot.keyClick(editor, Qt.Key.Key_Backspace)
    user.qtbot.keyClicks(editor, "0")
    assert not [found for found in user.panels.problems.model.rows if found.severity == "error"]

    user.click(user.panels.settings.config.add_input)
    user.type(config_field(user, "image_list", 1).editor, "samples.txt")
    assert editor.text.count("[image_list]") == 2


def test_a_problem_of_the_checker_leads_to_its_layer_and_follows_the_chip(user):
    folder = copy_example("fashion_nnie")
    net = folder / "fashion.prototxt"
    net.write_text(net.read_text().replace("kernel_size: 3 pad: 1", "kernel_size: 257 pad: 128", 1))
    (folder / "fashion.caffemodel").unlink()
    user.window.open_project(folder)
    problems = user.panels.problems
    user.wait(lambda: user.document.survey)
    assert "would refuse" in problems.accepted.text() and "✓" in problems.simulates.text()
    click_problem(user, "257")
    item = box_of(user, "conv1_hp")
    assert user.panels.graph.isVisible() and item.highlighted and item.problems
    # A rewrite keeps it on the NPU here, while the vendor's tool would refuse it.
    assert any("257" in found.message for found in item.problems) and item.reason is None

    user.document.set_text("target", "int8")
    user.wait(lambda: "int8" in problems.accepted.text())


def test_one_missing_file_is_located_and_the_others_follow(user, tmp_path, monkeypatch):
    folder = copy_example("fashion_nnie")
    (tmp_path / "apart").mkdir()
    shutil.copy(folder / "fashion.cfg", tmp_path / "apart")
    user.window.open_project(tmp_path / "apart" / "fashion.cfg")
    view = user.panels.settings.config
    assert view.missing.message.text().count("./") == 3
    chosen = str(folder / "fashion.caffemodel"), ""
    monkeypatch.setattr(QFileDialog, "getOpenFileName", lambda *_: chosen)
    user.click(view.locate_button)
    assert not view.missing.isVisible()
    user.window.save_action.trigger()
    assert Project.open(tmp_path / "apart").job().model == folder / "fashion.prototxt"
    assert user.document.vendor.config.text == (folder / "fashion.cfg").read_text()


def test_marks_are_edited_in_the_prototxt_and_a_run_heeds_them_unsaved(user):
    user.open_example("fashion_nnie")
    net = user.document.folder / "fashion.prototxt"
    before = net.read_bytes()
    choose(config_field(user, "compile_mode"), "Low bandwidth")
    toggle(user, "conv1_hp", "High precision")
    toggle(user, "pool3", "Report")
    toggle(user, "pool2", "CPU")
    user.wait(lambda: user.document.survey_is_current)
    with user.answering(QMessageBox.StandardButton.Yes):
        toggle(user, "conv2", "High precision")
    assert config_field(user, "compile_mode").editor.currentText() == "User specified"
    user.run()
    assert not user.notice and net.read_bytes() == before
    assert "pool2_cpu" in [x.name for x in user.document.layers if x.placement == "cpu"]
    user.window.save_action.trigger()
    expected = before.replace(b"conv1_hp", b"conv1").replace(b"pool3_report", b"pool3")
    for old, new in ((b"pool2", b"pool2_cpu"), (b"conv2", b"conv2_hp")):
        expected = expected.replace(b'name: "%s"' % old, b'name: "%s"' % new)
    assert net.read_bytes() == expected


def test_a_native_job_keeps_marks_in_its_lists(user):
    user.open_example("fashion_nvdla")
    entry = menu_entry(user, "conv2", "High precision")
    assert not entry.isEnabled() and "only 8 bits" in entry.text()
    user.panels.graph.menu.close()
    toggle(user, "pool2", "CPU")
    assert user.document.job().cpu_layers == ("pool2",)
    user.wait(lambda: box_of(user, "pool2").reason)
    toggle(user, "pool2", "CPU")
    assert not user.document.modified


def test_a_tidl_import_is_marked_in_its_config_and_then_its_inference_runs(user):
    user.open_example("fashion_tidl")
    toggle(user, "stem.conv", "High precision")
    assert "outputFeature16bitNamesList" in user.document.vendor.config.text
    net = user.document.job().output
    net.parent.mkdir(exist_ok=True)
    net.write_bytes(b"as TI's importer left it")  # so the import writes beside it
    user.run()
    assert not user.notice and any("16" in layer.coding for layer in user.document.layers)
    tree = user.panels.tree
    user.click(tree.viewport(), tree.visualItemRect(tree.topLevelItem(0).child(1)).center())
    assert config_field(user, "netBinFile").problem is None
    user.run()
    samples = user.panels.results.samples
    assert not user.notice and samples.quantized.isVisible() and not samples.reference.isVisible()
    assert user.panels.layers.table.isColumnHidden(3) and user.document.modified
