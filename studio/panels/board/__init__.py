"""A board's dumps against the simulator."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its tasks and must not load Qt's widgets.
    from PySide6.QtCore import QCoreApplication
    from PySide6.QtWidgets import QWidget

    def build() -> QWidget:
        from studio.panels.board.panel import BoardPanel

        return BoardPanel(window.document, window.runner)

    workspace, title = window.workspace, QCoreApplication.translate("BoardPanel", "Board")
    purpose = QCoreApplication.translate("features", "A board's dumps against the simulator")
    view = workspace.add_view("board", title, build)
    workspace.describe(view, purpose, "compare {job} --dumps FOLDER")
