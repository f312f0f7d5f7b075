"""The Diagnosis tab: what costs accuracy, with a button that fixes it."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QWidget

from studio.workspace import SHOWS_RESULTS

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    def build() -> QWidget:
        from studio.panels.diagnosis.panel import DiagnosisPanel

        return DiagnosisPanel(window.document, window.runner, window.run_action)

    workspace, title = window.workspace, QCoreApplication.translate("DiagnosisPanel", "Diagnosis")
    purpose = QCoreApplication.translate("features", "What costs accuracy, and how to win it back")
    view = workspace.add_view("diagnosis", title, build, after=workspace.results_view)
    workspace.describe(view, purpose, "run {job} --fix", SHOWS_RESULTS)
