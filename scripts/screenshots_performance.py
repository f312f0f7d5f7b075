"""Regenerate the pictures of docs/ide-performance.md by driving the real window.

python -m scripts.screenshots_performance [--project FOLDER] [--target NAME] [--out FOLDER]
"""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from scripts.screenshots import EXAMPLE, wait
from studio.app import application
from studio.panels.performance.chips import ChipsPanel
from studio.panels.performance.details import View
from studio.panels.performance.panel import PerformancePanel
from studio.window import MainWindow


def photograph(window: MainWindow, out: Path) -> None:
    runner, workspace = window.runner, window.workspace
    performance, chips = window.findChild(PerformancePanel), window.findChild(ChipsPanel)
    assert performance and chips

    def save(name: str) -> None:
        wait(lambda: runner.is_idle and not chips.worker.busy)
        if window.notice.isVisible():
            sys.exit(window.notice.message.text())
        window.grab().save(str(out / f"performance-{name}.png"))

    window.run_action.trigger()
    wait(lambda: not runner.running)
    workspace.docks[-1].hide()  # the log names folders of this computer
    workspace.show_panel(performance)
    window.document.selection.select_layer(min(3, len(window.document.layers) - 1))
    for view in (View.TIMELINE, View.MEMORY):
        performance.details.views.buttons[view].click()
        save(view.name.lower())
    workspace.show_panel(chips)
    chips.compare()
    save("chips")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--project", type=Path, help="by default, a copy of an example")
    parser.add_argument("--target", default="nvdla-small")
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "images")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as home:
        os.environ["NPU_STUDIO_HOME"] = home
        application()
        window = MainWindow()
        window.statusBar().setFixedHeight(0)  # it would show a temporary path
        window.resize(1366, 768)
        window.show()
        try:
            if options.project:
                window.open_project(options.project)
            else:
                window.open_example(EXAMPLE)
            window.document.set_text("target", options.target)
            photograph(window, options.out)
        finally:
            window.document.open(None)  # so that nothing asks about the changed target
            window.close()


if __name__ == "__main__":
    main()
