"""The Evaluate tab."""

from functools import partial
from typing import NamedTuple

from PySide6.QtWidgets import QWidget

from engine.config.job import Job
from engine.errors import InputError
from engine.evaluation.result import Evaluation
from studio import text
from studio.panels.evaluation import tasks
from studio.panels.evaluation.tables import ChangeTable, ScoreTable
from studio.panels.task_bar import SchedulerField, TaskBar
from studio.state.document import Document
from studio.widgets.basics import Line, Notice, Pages, column, frame


class Basis(NamedTuple):
    """What an evaluation was made from."""

    job: Job
    unsaved_prototxt: str | None


class EvaluationPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._basis: Basis | None = None
        self._scheduler = SchedulerField()
        self.bar = TaskBar(document, "evaluate", self.tr("Evaluate"), self._scheduler)
        self.stale, self.warnings = Notice("warning"), Notice("warning")
        self.extent, self.changed = Line(look="strong"), Line(look="strong")
        self.scores, self.changes = ScoreTable(), ChangeTable()
        parts = self.stale, self.extent, self.scores, self.warnings, self.changed, self.changes
        layout = column(*parts, margins=(12, 12, 12, 4))
        layout.setStretchFactor(self.changes, 1)
        self.pages = Pages("evaluate", frame(layout, "canvas"))
        self.setLayout(column(self.bar, self.pages, gap=0))

        self.bar.start_button.clicked.connect(self.evaluate)
        document.job_changed.connect(self._forget)
        document.edited.connect(self._mark_stale)
        self._forget()

    def evaluate(self) -> None:
        with self._document.reporting():
            basis = self._current_basis()
            self.bar.start(
                tasks.evaluate, *basis, self._scheduler.address, done=partial(self._show, basis)
            )

    def _current_basis(self) -> Basis:
        job = self._document.job()
        return Basis(job, self._document.unsaved_prototxt(job))

    def _forget(self) -> None:
        self._basis = None
        self.bar.stop()
        advice = self.tr(
            "Evaluate runs float and quantized on every test sample, and scores both against "
            "the labels or the ground truth in Settings. Without those it measures how well "
            "they agree."
        )
        self.pages.show_advice(self.tr("What does quantization cost?"), advice)

    def _show(self, basis: Basis, result: Evaluation) -> None:
        self._basis = basis
        samples = self.tr("{} samples").format(result.samples)
        labelled = self.tr("{} with ground truth").format(result.labelled)
        self.extent.setText(text.dotted(result.target, samples, labelled))
        self.scores.show_result(result)
        self.warnings.tell("\n".join(result.warnings))
        self.changed.setText(self.tr("Answers that changed: {}").format(len(result.changed)))
        self.changes.show_changes(result.changed)
        self.changes.table.setVisible(bool(result.changed))
        self._mark_stale()
        self.pages.show_content()

    def _mark_stale(self) -> None:
        try:
            stale = self._basis is not None and self._basis != self._current_basis()
        except InputError:
            stale = True
        self.stale.tell(self.tr("The settings have changed since this evaluation.") * stale)
