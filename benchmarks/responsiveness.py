"""How soon the window appears, how long it stalls during a run, and how soon Cancel acts.

    python benchmarks/responsiveness.py resnet50.onnx

It needs a display, or Xvfb. Each stall is given by the clock, which needs an otherwise idle
computer, and in this process's CPU time, which does not.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer

from engine.project import Project
from studio.app import application
from studio.window.main_window import MainWindow

Tick = tuple[float, float]  # the clock, and this process's CPU time
STARTS = 7
SAMPLES = 16
BARE = """
import pyqtgraph
from PySide6.QtWidgets import QApplication, QMainWindow
qt = QApplication([])
window = QMainWindow()
window.setCentralWidget(pyqtgraph.PlotWidget())
window.resize(1366, 768)
"""
OURS = """
import studio.__main__
from studio.app import MainWindow, application
qt = application()
window = MainWindow()
"""
SHOW = """
window.show()
while not window.windowHandle().isExposed():
    qt.processEvents()
window.repaint()
print(flush=True)
window.close()
"""


def seconds_to_appear(script: str, folder: str) -> float:
    """Both windows start from compiled bytecode after their first time, as installed code does."""
    environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": folder}
    command = [sys.executable, "-c", script + SHOW]
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=environment) as process:
        if process.stdout is None or not process.stdout.readline():
            sys.exit("The window did not appear")
        return time.perf_counter() - start


def _now() -> Tick:
    return time.perf_counter(), time.process_time()


def ticks_until(is_over: Callable[[], bool], interval_ms: int = 2) -> list[Tick]:
    """Run the event loop, and note each time that it gets round to a timer."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=interval_ms), [_now()]

    def tick() -> None:
        ticks.append(_now())
        if is_over():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return ticks


def for_seconds(seconds: float) -> list[Tick]:
    end = time.perf_counter() + seconds
    return ticks_until(lambda: time.perf_counter() > end)


def print_stall(when: str, ticks: list[Tick]) -> None:
    clock, cpu = 1e3 * np.diff(ticks, axis=0).max(axis=0)
    print(f"Longest stall {when}: {clock:.0f} ms by the clock, {cpu:.0f} ms of CPU")


def project_for(model: Path, folder: Path) -> Path:
    pictures = np.random.default_rng(0).integers(0, 256, (SAMPLES, 256, 256, 3), np.uint8)
    np.save(folder / "pictures.npy", pictures)
    settings = {"calibration": folder / "pictures.npy", "mean": 127.5, "scale": 1 / 64}
    return Project.create(folder / "project", model, **settings).path


def during_a_run(project: Path) -> None:
    qt, window = application(), MainWindow()
    runner, document = window.runner, window.document
    window.show()
    qt.processEvents()  # as at a real start
    window.prepare()
    welcome = ticks_until(lambda: window.workspace.tensors_view.is_built)
    print_stall("on the welcome page", welcome + for_seconds(1))
    QTimer.singleShot(0, lambda: window.open_project(project))
    opening = ticks_until(lambda: not runner.simulator.busy and document.survey is not None)
    print_stall("while the project opens", opening)

    window.run_action.trigger()
    *converting, arrival = ticks_until(lambda: not runner.running)
    if document.report is None:
        sys.exit("The run failed")
    showing = [converting[-1], arrival, *for_seconds(5)]
    print_stall("while converting and simulating", converting)
    print_stall("while the results are first shown", showing)

    window.run_action.trigger()
    for_seconds(3)
    worker, start = runner.simulator.process_id, time.perf_counter()
    window.cancel_action.trigger()
    ticks_until(lambda: not runner.running and runner.simulator.process_id != worker)
    print(f"Cancel, until the worker is gone: {1e3 * (time.perf_counter() - start):.0f} ms")
    window.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", type=Path, help="an ONNX file that takes one RGB picture")
    model = parser.parse_args().model.absolute()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NPU_STUDIO_HOME"] = folder
        times = [[seconds_to_appear(each, folder) for each in (BARE, OURS)] for _ in range(STARTS)]
        bare, ours = np.min(times, axis=0)
        print(f"The window appears in {ours / bare:.2f} times a bare one's {bare:.2f} s")
        during_a_run(project_for(model, Path(folder)))


if __name__ == "__main__":
    main()
