"""The tensor inspector."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its task and must not load Qt's widgets.
    from studio.panels.tensors.fetching import ConstantFetcher

    ConstantFetcher(window.workspace.tensors, window.document, window.runner)
