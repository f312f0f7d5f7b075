"""Loads what a run will show while the user is still reading, without stalling the window."""

import gc
import importlib
import threading
from collections.abc import Iterator

from PySide6 import QtCore, QtGui, QtWidgets
from PySide6.QtCore import QTimer

from engine.targets.target import builtin_targets
from studio.window.workspace import Workspace

PAUSE_MS = 5  # lets input and painting go first
CLASSES_IN_A_STEP = 20


def prepare(workspace: Workspace) -> None:
    steps, timer = _steps(workspace), QTimer(workspace, interval=PAUSE_MS)

    def step() -> None:
        if next(steps, True):
            timer.stop()

    timer.timeout.connect(step)
    timer.start()


def _steps(workspace: Workspace) -> Iterator[None]:
    tabs = workspace.tabs
    for view, path in ((tabs.graph, "graph.panel"), (tabs.results, "results.summary")):
        importlib.import_module(f"studio.panels.{path}")
        yield
        view.build()
        yield
    # PySide makes a class on its first use, and pyqtgraph uses them all at once. They are made
    # here, since that is not safe on two threads. The rest of its import is.
    for module in (QtCore, QtGui, QtWidgets):
        for count, name in enumerate(dir(module)):
            getattr(module, name)
            if count % CLASSES_IN_A_STEP == 0:
                yield
    loading = threading.Thread(target=_load)
    loading.start()
    while loading.is_alive():
        yield
    importlib.import_module("studio.panels.tensors.panel")
    yield
    views = workspace.tensors.views
    yield
    views.heat_maps.build()
    gc.freeze()  # or each full collection would stall the window to look at all of this


def _load() -> None:
    builtin_targets()  # for the forms
    importlib.import_module("pyqtgraph")
