"""The Tools menu: image lists, mean files and frames for a board."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its task and must not load Qt's widgets.
    from studio.utilities.menu import ToolsMenu

    window.menuBar().addMenu(ToolsMenu(window, window.document))
