"""The strip that starts a long task, shows its progress and cancels it."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QFrame, QLineEdit, QPushButton, QWidget

from engine.events import Progress
from studio import theme
from studio.state.document import Document
from studio.text import translated
from studio.widgets.basics import Line, ProgressBar, label, row, styled
from studio.worker.messages import Failed
from studio.worker.supervisor import Worker


class TaskBar(QFrame):
    """It has a worker of its own, so that the task neither delays nor evicts the last run."""

    ended = Signal()  # in any way

    def __init__(self, document: Document, icon: str, title: str, *tools: QWidget) -> None:
        super().__init__()
        styled(self, "bar")
        self._document, self._tools = document, tools
        self.worker = Worker(self)
        self.start_button = QPushButton(theme.icon(icon), title)
        self.cancel_button = QPushButton(theme.icon("stop"), self.tr("Cancel"))
        self.progress = ProgressBar()
        self.stage = Line(look="muted")
        parts = self.start_button, self.cancel_button, *tools, self.progress, self.stage
        layout = row(*parts, gap=10, margins=(12, 8, 12, 8))
        layout.setStretchFactor(self.stage, 1)
        self.setLayout(layout)

        self.cancel_button.clicked.connect(self.stop)
        self.worker.progressed.connect(self._show_progress)
        self.worker.logged.connect(document.logged)
        self._follow_worker()

    def start(self, task: Callable[..., Any], *arguments: Any, done: Callable[[Any], None]) -> None:
        finish = partial(self._finish, done)
        self.worker.submit(task, *arguments, done=finish, failed=self._fail)
        self._follow_worker()
        self._show_progress(Progress(self.tr("Starting"), 0, None))

    def stop(self) -> None:
        """The process ends too, and its own workers with it."""
        self.worker.shut_down()
        self._follow_worker()
        self.ended.emit()

    def _finish(self, done: Callable[[Any], None], result: object) -> None:
        self.stop()
        done(result)

    def _fail(self, failure: Failed) -> None:
        self.stop()
        self._document.report_failure(failure)

    def _follow_worker(self) -> None:
        busy = self.worker.busy
        for widget in (self.start_button, *self._tools):
            widget.setVisible(not busy)
        self.cancel_button.setVisible(busy)
        self.progress.setVisible(busy)
        self.stage.setText("")

    def _show_progress(self, progress: Progress) -> None:
        stage, done, total = progress
        self.stage.setText(translated(stage) + (f" {100 * done // total}%" if total else ""))
        self.progress.show_share(done, total)


class SchedulerField(QWidget):
    """Where a task runs: on this computer, or on a Dask cluster."""

    def __init__(self) -> None:
        super().__init__()
        self._editor = QLineEdit(placeholderText=self.tr("This computer"))
        self._editor.setFixedWidth(150)
        self._editor.setAccessibleName(self.tr("Dask scheduler"))
        self.setToolTip(self.tr("A Dask scheduler's address: tcp://127.0.0.1:8786"))
        self.setLayout(row(label(self.tr("Run on"), "muted"), self._editor, margins=(8, 0, 0, 0)))

    @property
    def address(self) -> str | None:
        return self._editor.text().strip() or None
