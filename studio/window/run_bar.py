"""The button that converts and simulates, with its progress and Cancel."""

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from engine.events import Progress
from studio import theme
from studio.text import translated
from studio.widgets.basics import RIGHT, Line, ProgressBar, label, row, styled


class RunBar(QWidget):
    def __init__(self, run: QAction, cancel: QAction, target: QWidget, mode: QWidget) -> None:
        super().__init__()
        self._run, self._cancel = run, cancel
        self.stage = Line(look="muted")
        self.stage.setAlignment(RIGHT)
        self.progress = ProgressBar()
        self.run_button = styled(QPushButton(f" {run.iconText()}   F5"), "primary")
        self.run_button.setIcon(theme.icon("run", theme.colors.on_accent))
        self.cancel_button = QPushButton(cancel.icon(), cancel.iconText())
        for button, action in ((self.run_button, run), (self.cancel_button, cancel)):
            button.setToolTip(action.toolTip())
            button.clicked.connect(action.trigger)
            action.changed.connect(self._follow_actions)
        progress = self.stage, self.progress, self.cancel_button
        modes = row(label(self.tr("Mode"), "hint"), mode, gap=6, margins=(6, 0, 0, 0))
        layout = row(*progress, target, modes, self.run_button, gap=10)
        layout.setStretchFactor(self.stage, 1)
        self.setLayout(layout)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        self._follow_actions()
        self.show_progress(None)

    def _follow_actions(self) -> None:
        self.run_button.setEnabled(self._run.isEnabled())
        self.cancel_button.setVisible(self._cancel.isEnabled())

    def show_progress(self, progress: Progress | None) -> None:
        self.stage.setText(translated(progress.stage) if progress else "")
        self.progress.setVisible(progress is not None)
        if progress:
            self.progress.show_share(progress.done, progress.total)
