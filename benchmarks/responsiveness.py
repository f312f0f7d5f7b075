"""How soon the window appears, how long it stalls during a run, and how soon Cancel acts.

    python benchmarks/responsiveness.py resnet50.onnx

It needs a display, or Xvfb, and an otherwise idle computer.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path

import numpy as np
from PySide6.QtCore import QEventLoop, QTimer

from engine.project import Project
from studio.app import application
from studio.window.main_window import MainWindow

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


def ticks_until(is_over: Callable[[], bool]) -> list[float]:
    """Run the event loop, and note each time that it gets round to a timer."""
    loop, timer, ticks = QEventLoop(), QTimer(interval=2), [time.perf_counter()]

    def tick() -> None:
        ticks.append(time.perf_counter())
        if is_over():
            loop.quit()

    timer.timeout.connect(tick)
    timer.start()
    loop.exec()
    return ticks


def for_seconds(seconds: float) -> list[float]:
    end = time.perf_counter() + seconds
    return ticks_until(lambda: time.perf_counter() > end)


def longest_ms(ticks: list[float]) -> float:
    return 1e3 * max(later - earlier for earlier, later in pairwise(ticks))


def project_for(model: Path, folder: Path) -> Path:
    pictures = np.random.default_rng(0).integers(0, 256, (SAMPLES, 256, 256, 3), np.uint8)
    np.save(folder / "pictures.npy", pictures)
    settings = {"calibration": folder / "pictures.npy", "mean": 127.5, "scale": 1 / 64}
    return Project.create(folder / "project", model, **settings).path


def during_a_run(project: Path) -> None:
    _qt, window = application(), MainWindow()
    window.show()
    window.prepare()
    print(f"Longest stall on the welcome page: {longest_ms(for_seconds(2)):.0f} ms")
    runner, document = window.runner, window.document
    QTimer.singleShot(0, lambda: window.open_project(project))
    opening = ticks_until(lambda: not runner.simulator.busy and document.survey is not None)
    print(f"Longest stall while the project opens: {longest_ms(opening):.0f} ms")

    window.run_action.trigger()
    *converting, arrival = ticks_until(lambda: not runner.running)
    if document.report is None:
        sys.exit("The run failed")
    showing = [converting[-1], arrival, *for_seconds(5)]
    print(f"Longest stall while converting and simulating: {longest_ms(converting):.0f} ms")
    print(f"Longest stall while the results are first shown: {longest_ms(showing):.0f} ms")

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
