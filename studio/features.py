"""The parts of the window that add themselves to it.

Each has `install(window)`. It may call `window.workspace.add_view`, add menus and actions,
watch `window.document` and its selection, and submit tasks to the workers of `window.runner`.
It runs before the window appears, so it imports a panel only in the function that builds it.
An action with a `command_line` property shows it in the status bar: see command_bar.py.
"""

from typing import TYPE_CHECKING

from studio import exporting, plugins, utilities
from studio.panels import (
    accuracy,
    bench,
    board,
    diagnosis,
    editor,
    evaluation,
    graph,
    performance,
    tensors,
)

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    views = graph, diagnosis, tensors, performance, accuracy, evaluation, bench, board, editor
    for feature in (*views, exporting, utilities, plugins):
        feature.install(window)
