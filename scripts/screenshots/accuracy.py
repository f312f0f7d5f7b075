"""The pictures of docs/reports.md."""

from pathlib import Path

from scripts.screenshots.stage import EXAMPLE, hide_paths, run, show, wait
from studio.panels.accuracy.panel import AccuracyPanel
from studio.window.main_window import MainWindow


def photograph(window: MainWindow, out: Path) -> None:
    window.open_example(EXAMPLE)
    for target in ("nvdla-small", "int8", "tda4vm"):
        window.document.set_text("target", target)
        run(window)
    panel = show(window, "accuracy", AccuracyPanel)
    hide_paths(window)
    window.document.selection.select_layer(panel.worst_model.rows[0].index)
    wait(lambda: window.runner.is_idle)
    window.grab().save(str(out / "accuracy.png"))

    window.document.set_text("target", "hi3559a")
    panel.part.buttons[1].click()
    panel.tuning.tune.click()
    wait(lambda: not window.runner.running and window.runner.is_idle)
    window.grab().save(str(out / "tuning.png"))
