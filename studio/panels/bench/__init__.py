"""The Sweep tab: the project's jobs on many chips and at many precisions."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its tasks and must not load Qt's widgets.
    from PySide6.QtCore import QCoreApplication
    from PySide6.QtWidgets import QWidget

    def build() -> QWidget:
        from studio.panels.bench.panel import SweepPanel

        return SweepPanel(window.document)

    workspace, title = window.workspace, QCoreApplication.translate("SweepPanel", "Sweep")
    purpose = QCoreApplication.translate("features", "Every job on many chips and precisions")
    view = workspace.add_view("sweep", title, build, after=workspace.view_named("chip"))
    workspace.describe(view, purpose, "bench {job} --target all")
