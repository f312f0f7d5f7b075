import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QHelpEvent, QTextCharFormat
from PySide6.QtWidgets import QApplication, QToolTip

from engine.examples import copy_example
from studio.panels.editor.panel import line_of_layer
from studio.widgets.editor.syntax import tokens

Key, Modifier = Qt.Key, Qt.KeyboardModifier


def open_editor(user, change=lambda content: content):
    net = copy_example("fashion_caffe") / "fashion.prototxt"
    net.write_bytes(change(net.read_text()).encode())
    user.window.open_project(net.parent)
    panel = user.view("editor")
    user.show(panel)
    user.settle()
    return panel, net


@pytest.mark.parametrize(
    ("line", "found"),
    [
        ('layer { name: "a#1" } # x', ["block layer", "key name", 'string "a#1"', "comment # x"]),
        ("[data_scale] 3.9e-3", ["key [data_scale]", "number 3.9e-3"]),
        ("inData = D:/v1/2.txt", ["key inData"]),
    ],
)
def test_tokens(line, found):
    assert [f"{kind} {line[at : at + size]}" for at, size, kind in tokens(line)] == found


def test_a_layer_is_not_mistaken_for_the_net_or_a_comment():
    text = 'name: "a"\nlayer {\n# name: "a"\n name: "ab" }\nlayer { name: \'a\' }'
    assert (line_of_layer(text, "a"), line_of_layer(text, "b")) == (5, None)


def test_a_mistake_shows_on_its_line_and_the_graph_follows_the_mending(user):
    panel, net = open_editor(user, lambda content: content.replace("\n", "\r\n"))
    editor, before = panel.editor, net.read_bytes()
    assert not user.document.modified
    line = line_of_layer(editor.text, "conv2")
    editor.go_to(line)
    user.qtbot.keyClicks(editor, " @")
    user.wait(lambda: line in editor.remarks)
    assert "'@'" in editor.remarks[line][0].message
    editor.grab()
    styles = [
        span.format.underlineStyle() for span in editor.textCursor().block().layout().formats()
    ]
    assert QTextCharFormat.UnderlineStyle.WaveUnderline in styles
    point = editor.cursorRect().center()
    hover = QHelpEvent(QHelpEvent.Type.ToolTip, point, editor.viewport().mapToGlobal(point))
    QApplication.sendEvent(editor.viewport(), hover)
    assert "has no place" in QToolTip.text()

    for _ in range(2):
        user.qtbot.keyClick(editor, Key.Key_Backspace)
    assert editor.find('name: "conv3')
    user.qtbot.keyClick(editor, Key.Key_Right)
    user.qtbot.keyClicks(editor, "x")
    user.wait(lambda: user.document.survey and "conv3x" in user.document.survey.tensors)
    assert line not in editor.remarks and net.read_bytes() == before
    user.document.save()
    assert net.read_bytes() == before.replace(b'name: "conv3"', b'name: "conv3x"')


def test_the_checker_marks_a_layer_and_a_selection_moves_the_cursor(user):
    wide = "kernel_size: 257 pad: 128"
    panel, _ = open_editor(user, lambda text: text.replace("kernel_size: 3 pad: 1", wide, 1))
    editor = panel.editor
    user.document.set_text("target", "hi3559a")
    user.wait(lambda: any(found[0].severity == "error" for found in editor.remarks.values()))
    line = next(line for line, found in editor.remarks.items() if "257" in found[0].message)
    assert 0 <= line_of_layer(editor.text, "conv1") - line <= 1
    user.click_cell(user.panels.problems.table, 0)
    assert editor.isVisible() and editor.textCursor().blockNumber() + 1 == line
    editor.go_to(1)
    user.qtbot.keyClick(editor, Key.Key_Return)
    assert line + 1 in editor.remarks  # before it is checked again

    user.settle()
    canvas = panel.sketch.canvas
    (box,) = [node for node in canvas.boxes if node.box.name == "conv2"]
    canvas.centerOn(box)
    user.click(canvas.viewport(), canvas.mapFromScene(box.pos()))
    assert 'name: "conv2"' in editor.textCursor().block().text()
    editor.go_to(line_of_layer(editor.text, "conv3") + 2)
    assert [node.box.name for node in canvas.boxes if node.highlighted] == ["conv3"]


def test_search_wraps_and_only_lines_in_view_are_coloured(user):
    panel, _ = open_editor(user, lambda text: text + "# filler\n" * 10_000 + "# Needle\n# needle")
    editor, search = panel.editor, panel.text_page
    user.qtbot.keyClick(editor, Key.Key_F, Modifier.ControlModifier)
    user.qtbot.keyClicks(search.sought, "NEEDLE")
    assert (search.count.text(), editor.textCursor().selectedText()) == ("1 of 2", "Needle")
    user.qtbot.keyClick(search.sought, Key.Key_F3, Modifier.ShiftModifier)
    assert search.count.text() == "2 of 2"
    user.qtbot.keyClick(search.sought, Key.Key_Return)
    assert search.count.text() == "1 of 2"
    editor.grab()
    assert len(editor.textCursor().block().layout().formats()) == 2
    assert not editor.document().findBlockByNumber(5000).layout().formats()
    user.qtbot.keyClicks(search.sought, "s")
    assert search.count.text() == "No matches"
    user.qtbot.keyClick(search.sought, Key.Key_Escape)
    assert not search.bar.isVisible() and not user.document.modified


def test_an_onnx_model_gets_advice_and_a_config_the_same_editor(user):
    user.open_example("fashion_onnx")
    assert "cannot be edited as text" in user.view("editor").pages.heading.text()
    user.window.open_example("fashion_nnie")
    user.show(user.panels.settings)
    config = user.panels.settings.config
    config.reveal_line(1)
    user.qtbot.keyClick(config.editor, Key.Key_Return)
    user.qtbot.keyClicks(config.editor, "[log_levl] 1")
    assert "log_level" in config.editor.remarks[2][0].message
