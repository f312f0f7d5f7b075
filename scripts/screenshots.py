"""Regenerate the pictures in docs/images by driving the real window.

python scripts/screenshots.py [--project FOLDER] [--out FOLDER]
"""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEventLoop, QTimer

from studio.app import application
from studio.document import CROSSINGS
from studio.window import MainWindow

EXAMPLE, CONFIG_EXAMPLE = "fashion_onnx", "fashion_nnie"
PATIENCE_SECONDS = 300


def wait(until: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        loop = QEventLoop()
        QTimer.singleShot(200, loop.quit)
        loop.exec()
        if until():
            return
    sys.exit("the window did not come to rest")


def _without_home(command: str) -> str:
    return command.replace(os.environ["NPU_STUDIO_HOME"] + os.sep, "")


def photograph(window: MainWindow, project: Path | None, out: Path) -> None:
    workspace = window.workspace

    def save(name: str) -> None:
        wait(lambda: window.runner.is_idle)
        if window.notice.isVisible():
            sys.exit(window.notice.message.text())
        window.command_bar.command.setText(_without_home(window.command_bar.command.text()))
        window.grab().save(str(out / f"{name}.png"))

    save("welcome")
    window.open_example(CONFIG_EXAMPLE)
    workspace.show_panel(workspace.settings)
    save("config")
    window.document.set_text("target", "nvdla-small")  # a chip that lacks some of its layers
    workspace.show_panel(workspace.graph)
    wait(lambda: window.runner.is_idle)
    workspace.problems.chosen.emit(workspace.problems.model.rows[0])
    save("problems")
    window.document.open(None)
    if project:
        window.open_project(project)
    else:
        window.open_example(EXAMPLE)
    workspace.show_panel(workspace.settings)
    save("settings")
    window.run_action.trigger()
    wait(lambda: not window.runner.running)
    workspace.docks[-1].hide()  # the log names folders of this computer
    save("results")
    layers = window.document.layers
    workspace.show_panel(workspace.graph)
    window.document.selection.select_layer(layers[min(2, len(layers) - 1)].index)
    save("studio")
    workspace.show_panel(workspace.layers)
    coded = [layer for layer in layers if layer.placement == "npu" and layer.kind not in CROSSINGS]
    window.document.selection.select_layer((coded or layers)[-1].index)
    save("layers")
    window.document.set_text("calibrator", "percentile")
    workspace.show_panel(workspace.results)
    window.preferences.choose("theme", "light")
    window.rebuild()
    window = window.latest
    window.resize(1366, 768)
    save("light")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path, help="by default, a copy of an example")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["NPU_STUDIO_HOME"] = home
        application()
        window = MainWindow()
        window.resize(1366, 768)
        window.show()
        try:
            photograph(window, options.project, options.out)
        finally:
            window.latest.document.open(None)
            window.latest.close()


if __name__ == "__main__":
    main()
