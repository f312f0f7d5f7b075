"""The parts of the window that add themselves to it.

Each has `install(window)`. It may insert tabs into `window.workspace.tabs`, add menus and actions,
watch `window.document` and its selection, and submit tasks to the workers of `window.runner`.
An action with a `command_line` property shows it in the status bar: see command_bar.py.
"""

from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication

from studio import utilities
from studio.command_bar import COMMAND_LINE
from studio.panels import accuracy, board, editor, graph, performance, tensors
from studio.panels.accuracy.exporting import ExportReportAction
from studio.panels.accuracy.panel import AccuracyPanel
from studio.panels.board.panel import BoardPanel
from studio.panels.performance.chips import ChipsPanel
from studio.panels.performance.panel import PerformancePanel
from studio.workspace import SHOWS_RESULTS, SHOWS_TENSORS

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    for feature in (graph, tensors, performance, accuracy, board, editor, utilities):
        feature.install(window)
    _describe(window)


def _describe(window: "MainWindow") -> None:
    errors = QCoreApplication.translate("features", "Error along the network, and earlier runs")
    time = QCoreApplication.translate("features", "Estimated time and memory on the chip")
    chips = QCoreApplication.translate("features", "The same network on every chip")
    dumps = QCoreApplication.translate("features", "A board's dumps against the simulator")
    for kind, *description in (
        (AccuracyPanel, errors, "history {job}", SHOWS_RESULTS, SHOWS_TENSORS),
        (PerformancePanel, time, "profile {job}", SHOWS_RESULTS),
        (ChipsPanel, chips, "profile {job} --all-targets"),
        (BoardPanel, dumps, "compare {job} --dumps FOLDER"),
    ):
        for view in window.workspace.findChildren(kind):
            window.workspace.describe(view, *description)
    for action in window.findChildren(ExportReportAction):
        action.setProperty(COMMAND_LINE, "run {job}")  # which writes the report too
