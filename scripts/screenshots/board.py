"""The pictures of docs/board.md."""

from pathlib import Path

import numpy as np

from engine.analysis.dumps.tidl import write_tidl_traces
from engine.net.compiled_file import read_compiled
from engine.pipeline.simulating import samples_for
from engine.simulate.functional import Simulator, fed
from scripts.screenshots.stage import hide_paths, run, show, wait
from studio.dialogs.utilities.menu import ToolsMenu
from studio.panels.board.panel import BoardPanel
from studio.state.result import Result
from studio.window.main_window import MainWindow

FAULTY_STEP = 7


def write_faulty_traces(result: Result, folder: Path) -> None:
    """One layer gets a wrong channel, and those after it run on that."""
    compiled = read_compiled(Path(result.report.compiled_file or ""))
    codes = fed(compiled.network, samples_for(result.job, compiled)[3].inputs)
    for number, step in enumerate(Simulator(compiled.network).traced_steps):
        outputs = [np.array(each) for each in step.compute([codes[t] for t in step.inputs], 1)]
        if number == FAULTY_STEP:
            outputs[0][:, 5] = 200
        codes.update(zip(step.outputs, outputs, strict=True))
    write_tidl_traces(compiled.network, codes, folder / "tidl_trace", 1)


def photograph(window: MainWindow, out: Path) -> None:
    tools = window.findChildren(ToolsMenu)[0]
    window.open_example("fashion_tidl")
    run(window)
    assert window.document.result
    write_faulty_traces(window.document.result, folder := window.document.folder / "traces")
    hide_paths(window)
    board = show(window, "board", BoardPanel)
    board.open_folder(folder)
    wait(lambda: not window.runner.simulator.busy)
    board.command.show_command(["compare", "fashion_tidl", "--dumps", "traces"])
    window.grab().save(str(out / "board.png"))
    dialog = tools.convert_dialog()
    dialog.show()
    wait(dialog.isVisible)
    dialog.grab().save(str(out / "convert-pictures.png"))
    dialog.reject()
