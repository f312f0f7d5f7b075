"""The Evaluate tab: float and quantized on the whole test set."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from studio.window import MainWindow


def install(window: "MainWindow") -> None:
    # Late, because a worker imports this package for its tasks and must not load Qt's widgets.
    from PySide6.QtCore import QCoreApplication
    from PySide6.QtWidgets import QWidget

    def build() -> QWidget:
        from studio.panels.evaluation.panel import EvaluationPanel

        return EvaluationPanel(window.document)

    workspace, title = window.workspace, QCoreApplication.translate("EvaluationPanel", "Evaluate")
    purpose = QCoreApplication.translate("features", "Accuracy on the whole test set")
    view = workspace.add_view("evaluate", title, build, after=workspace.view_named("accuracy"))
    workspace.describe(view, purpose, "evaluate {job}")
