"""The pictures of docs/ide-performance.md."""

import sys
from pathlib import Path

from scripts.screenshots.stage import EXAMPLE, hide_paths, run, show, wait
from studio.panels.performance.chips import ChipsPanel
from studio.panels.performance.details import View
from studio.panels.performance.panel import PerformancePanel
from studio.window.main_window import MainWindow


def photograph(window: MainWindow, out: Path) -> None:
    window.open_example(EXAMPLE)
    window.document.set_text("target", "nvdla-small")
    runner, workspace = window.runner, window.workspace
    performance, chips = show(window, "gauge", PerformancePanel), show(window, "chip", ChipsPanel)

    def save(name: str) -> None:
        wait(lambda: runner.is_idle and not chips.bar.worker.busy)
        if window.notice.isVisible():
            sys.exit(window.notice.message.text())
        window.grab().save(str(out / f"performance-{name}.png"))

    run(window)
    hide_paths(window)
    workspace.show_panel(performance)
    window.document.selection.select_layer(min(3, len(window.document.layers) - 1))
    for view in (View.TIMELINE, View.MEMORY):
        performance.details.views.buttons[view].click()
        save(view.name.lower())
    workspace.show_panel(chips)
    chips.compare()
    save("chips")
