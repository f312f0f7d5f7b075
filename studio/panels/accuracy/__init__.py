"""The Accuracy tab, with the history of runs, and the export of the report."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its tasks and must not load Qt's widgets.
    from PySide6.QtCore import QCoreApplication
    from PySide6.QtWidgets import QWidget

    from studio.panels.accuracy.exporting import ExportReportAction
    from studio.workspace import SHOWS_RESULTS, SHOWS_TENSORS

    def build() -> QWidget:
        from studio.panels.accuracy.panel import AccuracyPanel

        return AccuracyPanel(window.document, window.runner)

    workspace, title = window.workspace, QCoreApplication.translate("AccuracyPanel", "Accuracy")
    purpose = QCoreApplication.translate("features", "Error along the network, runs and tuning")
    view = workspace.add_view("accuracy", title, build, after=workspace.layers_view)
    workspace.describe(view, purpose, "history {job}", SHOWS_RESULTS, SHOWS_TENSORS)
    window.menus.add_export(ExportReportAction(window, window.document, window.runner.drawer))
