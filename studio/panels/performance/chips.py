"""The Chips tab: the model on every target, side by side."""

from functools import partial

from PySide6.QtCore import QCoreApplication
from PySide6.QtWidgets import QProgressBar, QPushButton, QWidget

from engine.analysis.chips import TargetRow
from engine.config.job import Job
from engine.errors import InputError
from engine.events import Progress
from studio import theme
from studio.document import Document
from studio.panels.performance import tasks
from studio.panels.performance.chip_table import ChipTable
from studio.text import translated
from studio.widgets import Line, Notice, Pages, column, frame, label, row
from studio.worker.messages import Failed
from studio.worker.supervisor import Worker

STEPS = 1000


class ChipsPanel(QWidget):
    """It has a worker of its own, so that a comparison neither delays nor evicts the last run."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._compared: Job | None = None
        self._marking = 0
        self.worker = Worker(self)

        self.compare_button = QPushButton(theme.icon("chip"), self.tr("Compare all chips"))
        self.cancel_button = QPushButton(theme.icon("stop"), self.tr("Cancel"))
        self.progress = QProgressBar(textVisible=False)
        self.progress.setFixedWidth(140)
        self.stage = Line(look="muted")
        parts = self.compare_button, self.cancel_button, self.progress, self.stage
        tools = row(*parts, gap=10, margins=(12, 8, 12, 8))
        tools.setStretchFactor(self.stage, 1)
        self.stale = Notice("warning")
        self.chips = ChipTable()
        self.remark = label(look="muted", wrap=True)
        self.remark.setContentsMargins(12, 8, 12, 8)
        layout = column(self.stale, self.chips, self.remark, gap=0)
        layout.setStretchFactor(self.chips, 1)
        self.pages = Pages("chip", frame(layout))
        self.setLayout(column(frame(tools, "bar"), self.pages, gap=0))

        self.compare_button.clicked.connect(self.compare)
        self.cancel_button.clicked.connect(self._stop)
        self.chips.chosen.connect(partial(document.set_text, "target"))
        self.worker.progressed.connect(self._show_progress)
        document.job_changed.connect(self._forget)
        document.edited.connect(self._follow_settings)
        document.survey_changed.connect(self._follow_settings)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self.worker.shut_down)
        self._forget()

    def compare(self) -> None:
        try:
            job = self._document.job()
        except InputError as error:
            self._document.fail(str(error))
            return
        unsaved = self._document.unsaved_prototxt(job)
        done = partial(self._finish, job, self._document.marking)
        self.worker.submit(tasks.compare, job, unsaved, done=done, failed=self._fail)
        self._follow_worker()
        self._show_progress(Progress(self.tr("Starting"), 0, None))

    def _stop(self) -> None:
        """The process ends too, which gives its memory back."""
        self.worker.shut_down()
        self._follow_worker()

    def _forget(self) -> None:
        self._compared = None
        self._stop()
        advice = self.tr(
            "Compare converts the model for every chip, in 8 bits, and shows "
            "whether it fits, its latency, its memory and its error."
        )
        self.pages.show_advice(self.tr("Which chip suits this model?"), advice)

    def _finish(self, job: Job, marking: int, rows: list[TargetRow]) -> None:
        self._compared, self._marking = job, marking
        self._stop()
        self.chips.show_rows(rows)
        self._follow_settings()
        self.pages.show_content()

    def _fail(self, failure: Failed) -> None:
        self._stop()
        self._document.fail(failure.message, failure.details)

    def _follow_worker(self) -> None:
        busy = self.worker.busy
        self.compare_button.setVisible(not busy)
        self.cancel_button.setVisible(busy)
        self.progress.setVisible(busy)
        hint = self.tr("Click a row to make it this job's chip.")
        self.stage.setText(hint if self._compared else "")

    def _show_progress(self, progress: Progress) -> None:
        self.stage.setText(translated(progress.stage))
        self.progress.setRange(0, STEPS if progress.total else 0)
        self.progress.setValue(STEPS * progress.done // (progress.total or 1))

    def _follow_settings(self) -> None:
        if self._compared is None:
            return
        try:
            job = self._document.job()
        except InputError as error:
            self.stale.tell(str(error))
            return
        # Neither the chip nor the mode changes a comparison.
        stale = self._compared.model_copy(update={"target": job.target, "mode": job.mode}) != job
        stale |= self._marking != self._document.marking
        message = self.tr("The settings have changed since this comparison.")
        self.stale.tell(message if stale else "")
        survey = self._document.survey  # which knows the default
        target = job.target or (survey.target if survey else "")
        self.chips.mark(target)
        own = [chip for chip in self.chips.model.rows if chip.target == target]
        self.remark.setText("".join(f"{translated(c.title)}: {self.chips.explain(c)}" for c in own))
