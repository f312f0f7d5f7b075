from pathlib import Path

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog

from studio.panels.log.places import place_named
from studio.state.document import Place
from studio.worker.messages import LogLine

NET = Path("/models/my net.prototxt")


@pytest.mark.parametrize(
    ("message", "place"),
    [
        ("my net.prototxt:12: layer 'conv/1': error: too wide", Place(NET, 12, "conv/1")),
        ("C:\\models\\my net.prototxt:3: expected a value", Place(NET, 3)),
        ("conv/1 (convolution): (1, 8, 4, 4), int8", Place(layer="conv/1")),
        ("On the CPU: data, because it is", Place(layer="data")),
        ("Input takes data from other_my net.prototxt:3", None),
        ("Layer 'absent' cannot be run", None),
    ],
)
def test_the_place_that_a_message_names(message, place):
    assert place_named(message, [NET], {"conv/1", "data"}) == place


def open_log(user, lines):
    user.open_example("fashion_caffe")
    user.settle()
    user.document.run_started.emit(0)
    for line in lines:
        user.document.logged.emit(line)
    user.wait(lambda: user.panels.log.model.rows)
    return user.panels.log


def test_a_long_log_is_narrowed_copied_and_saved(user, tmp_path, monkeypatch):
    log = open_log(user, (LogLine(f"步 Step {n}", n % 4) for n in range(100_000)))
    scroll_bar = log.view.verticalScrollBar()
    assert log.model.rowCount() == 25_000
    user.click(log.level.buttons[3])
    assert log.model.rowCount() == 100_000
    user.wait(lambda: scroll_bar.value() == scroll_bar.maximum() > 99_000)
    scroll_bar.setValue(5)
    user.document.logged.emit(LogLine("two\nlines", severity="error"))
    user.wait(lambda: scroll_bar.maximum() and log.model.rowCount() == 100_002)
    assert scroll_bar.value() == 5

    user.type(log.filter, "step 9999")
    shown = [f"步 Step {n}" for n in (9999, *range(99_990, 100_000))]
    user.click(log.copy_button)
    assert QApplication.clipboard().text().splitlines() == shown
    user.click_cell(log.view, 2)
    user.qtbot.keyClick(log.view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == shown[2]

    path = tmp_path / "log.txt"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(path), ""))
    user.click(log.save_button)
    assert path.read_text("utf-8").splitlines() == shown
    path /= "below a file.txt"
    user.click(log.save_button)
    assert "cannot be written" in user.notice


def test_a_click_leads_to_the_line_or_the_layer(user):

    lines = ["fashion.prototxt:7: warning: odd", "On the CPU: conv2, because", "Done"]
    log, places = open_log(user, map(LogLine, lines)), []
    user.document.reveal_requested.connect(places.append)
    editor = user.view("editor").editor
    user.click_cell(log.view, 0)
    assert editor.isVisible() and editor.textCursor().blockNumber() + 1 == 7
    user.click_cell(log.view, 1)
    user.click_cell(log.view, 2)
    assert places[1:] == [Place(layer="conv2")]
