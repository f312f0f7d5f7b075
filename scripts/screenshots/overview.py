"""The pictures of docs/ide.md."""

import os
import sys
from pathlib import Path

from scripts.screenshots.stage import EXAMPLE, run, wait
from studio.state.document import CROSSINGS
from studio.window.main_window import MainWindow


def _without_home(command: str) -> str:
    return command.replace(os.environ["NPU_STUDIO_HOME"] + os.sep, "")


def photograph(window: MainWindow, out: Path) -> None:
    workspace = window.workspace

    def save(name: str) -> None:
        wait(lambda: window.runner.is_idle)
        if window.notice.isVisible():
            sys.exit(window.notice.message.text())
        window.command_bar.command.setText(_without_home(window.command_bar.command.text()))
        window.grab().save(str(out / f"{name}.png"))

    save("welcome")
    window.open_example("fashion_nnie")
    workspace.show_panel(workspace.settings)
    save("config")
    window.document.set_text("target", "nvdla-small")  # a chip that lacks some of its layers
    workspace.show_panel(workspace.graph)
    wait(lambda: window.runner.is_idle)
    workspace.problems.chosen.emit(workspace.problems.model.rows[0])
    save("problems")
    window.document.open(None)
    window.open_example(EXAMPLE)
    workspace.show_panel(workspace.settings)
    save("settings")
    run(window)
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
