"""A fresh window to photograph, and waiting for it."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from PySide6.QtCore import QEventLoop, QTimer

from studio.app import application
from studio.widgets.basics import AnyWidget
from studio.window.main_window import MainWindow

EXAMPLE = "fashion_onnx"
PATIENCE_SECONDS = 300


@contextmanager
def fresh_window() -> Iterator[MainWindow]:
    with tempfile.TemporaryDirectory() as home:
        os.environ["NPU_STUDIO_HOME"] = home
        application()
        window = MainWindow()
        window.resize(1366, 768)
        window.show()
        try:
            yield window
        finally:
            window.latest.document.open(None)  # so that nothing asks about unsaved changes
            window.latest.close()


def show(window: MainWindow, name: str, kind: type[AnyWidget]) -> AnyWidget:
    view = window.workspace.tabs.named(name)
    assert view and isinstance(view.panel, kind)
    window.workspace.show_panel(view)
    return view.panel


def hide_paths(window: MainWindow) -> None:
    """The status bar and the log name folders of this computer."""
    window.statusBar().setFixedHeight(0)
    window.workspace.docks[-1].hide()


def run(window: MainWindow) -> None:
    window.run_action.trigger()
    wait(lambda: not window.runner.running)
    if window.notice.isVisible():
        sys.exit(window.notice.message.text())


def wait(until: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        _pause()
        if until():
            _pause()  # what has just arrived is not laid out yet
            return
    sys.exit("the window did not come to rest")


def _pause() -> None:
    loop = QEventLoop()
    QTimer.singleShot(200, loop.quit)
    loop.exec()
