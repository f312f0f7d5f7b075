"""Regenerate docs/images/accuracy.png: an example's runs on three targets."""

import os
import sys
import tempfile
from pathlib import Path

from screenshots import EXAMPLE, wait

from studio.app import application
from studio.panels.accuracy.panel import AccuracyPanel
from studio.window import MainWindow

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "accuracy.png"


def photograph(window: MainWindow) -> None:
    window.open_example(EXAMPLE)
    for target in ("nvdla-small", "int8", "tda4vm"):
        window.document.set_text("target", target)
        window.run_action.trigger()
        wait(lambda: not window.runner.running)
        if window.notice.isVisible():
            sys.exit(window.notice.message.text())
    panel = window.findChild(AccuracyPanel)
    window.workspace.show_panel(panel)
    window.workspace.docks[-1].hide()  # the log names folders of this computer
    window.document.selection.select_layer(panel.worst_model.rows[0].index)
    wait(lambda: window.runner.is_idle)
    window.grab().save(str(PICTURE))


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.environ["NPU_STUDIO_HOME"] = home
        application()
        window = MainWindow()
        window.statusBar().setFixedHeight(0)  # it would show a temporary path
        window.resize(1366, 768)
        window.show()
        try:
            photograph(window)
        finally:
            window.document.open(None)  # so that nothing asks about unsaved changes
            window.close()


if __name__ == "__main__":
    main()
