"""Whether fifty runs in one window leave memory, threads and processes flat.

    python benchmarks/endurance.py

Each run is for the next chip in turn, and is followed by a visit to every view, to some layers and
to every view of a tensor. Every fifth reopens the project first. Every tenth is preceded by a run
that is cancelled, except in the last twenty, where one worker's own growth is to show. It needs a
display, or Xvfb, and ends with status 1 if anything has grown past its allowance.
"""

import argparse
import gc
import os
import sys
import tempfile
from collections.abc import Callable

import psutil
from PySide6.QtCore import QObject
from responsiveness import ticks_until

from studio.app import application
from studio.window.main_window import MainWindow

TARGETS = "int8", "tda4vm", "hi3559a", "nvdla-small", "ethos-u55"
STEP = 10  # runs between counts; the first count is the baseline
CANCELLED_BEFORE = 3, 13, 23
# The history's records stay in memory for the Accuracy view, and allocators keep some slack.
ALLOWED = {"window MiB": 0.05, "workers MiB": 0.10}


def wait(is_over: Callable[[], bool]) -> None:
    ticks_until(is_over, interval_ms=10)


def count(window: MainWindow) -> dict[str, float]:
    gc.collect()
    own = psutil.Process()
    workers = own.children(recursive=True)
    return {
        "window MiB": own.memory_info().rss / 2**20,
        "workers MiB": sum(worker.memory_info().rss for worker in workers) / 2**20,
        "processes": 1 + len(workers),
        "threads": sum(process.num_threads() for process in (own, *workers)),
        "open files": own.num_handles() if sys.platform == "win32" else own.num_fds(),
        "Qt objects": len(window.findChildren(QObject)),
    }


def run_and_look(window: MainWindow, number: int) -> None:
    document, runner, workspace = window.document, window.runner, window.workspace
    if number % len(TARGETS) == 1:
        window.open_project(document.source)
    document.set_text("target", TARGETS[number % len(TARGETS)])
    window.save_action.trigger()
    if number in CANCELLED_BEFORE:
        window.run_action.trigger()
        window.cancel_action.trigger()
    window.run_action.trigger()
    wait(lambda: not runner.running)
    if window.notice.isVisible() or document.is_stale:
        sys.exit(f"Run {number} failed: {window.notice.message.text()}")
    for place, view in enumerate(workspace.tabs.all):
        workspace.show_panel(view)
        document.selection.select_layer((number + place) % len(document.layers))
        wait(lambda: runner.is_idle)
    workspace.show_panel(workspace.tabs.layers)
    document.selection.select_layer(1)
    tabs = workspace.tensors.views.tabs
    for place in range(tabs.count()):
        wait(lambda: runner.is_idle)
        tabs.setCurrentIndex(place)


def endure(example: str, runs: int) -> list[dict[str, float]]:
    _qt, window = application(), MainWindow()
    window.show()
    window.prepare()
    window.open_example(example)
    counts = []
    try:
        for number in range(1, runs + 1):
            run_and_look(window, number)
            if number % STEP == 0:
                counts.append(count(window))
                figures = (f"{value:.0f} {name}" for name, value in counts[-1].items())
                print(f"After {number} runs: {', '.join(figures)}", flush=True)
    finally:
        window.end_workers()
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--example", default="fashion_caffe")
    parser.add_argument("--runs", type=int, default=50, help=f"at least {2 * STEP}")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NPU_STUDIO_HOME"] = folder
        first, *_, last = endure(options.example, max(options.runs, 2 * STEP))
    if grown := [name for name in first if last[name] > first[name] * (1 + ALLOWED.get(name, 0))]:
        sys.exit(f"These have grown: {', '.join(grown)}")
    print("All are flat")


if __name__ == "__main__":
    main()
