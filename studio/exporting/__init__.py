"""File > Export: from the current job to what a real toolchain takes."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its tasks and must not load Qt's widgets.
    from studio.exporting.action import ExportCommand

    window.menus.add_export(ExportCommand(window).action)
