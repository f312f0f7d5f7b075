"""The Chips tab: the model on every target, side by side."""

from functools import partial

from PySide6.QtWidgets import QWidget

from engine.analysis.chips import TargetRow
from engine.config.job import Job
from engine.errors import InputError
from studio.panels.performance import tasks
from studio.panels.performance.chip_table import ChipTable
from studio.panels.task_bar import TaskBar
from studio.state.document import Document
from studio.text import translated
from studio.widgets.basics import Notice, Pages, column, frame, label


class ChipsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._compared: Job | None = None
        self._marking = 0
        self.bar = TaskBar(document, "chip", self.tr("Compare all chips"))
        self.stale = Notice("warning")
        self.chips = ChipTable()
        self.remark = label(look="muted", wrap=True)
        self.remark.setContentsMargins(12, 8, 12, 8)
        layout = column(self.stale, self.chips, self.remark, gap=0)
        layout.setStretchFactor(self.chips, 1)
        self.pages = Pages("chip", frame(layout))
        self.setLayout(column(self.bar, self.pages, gap=0))

        self.bar.start_button.clicked.connect(self.compare)
        self.chips.chosen.connect(partial(document.set_text, "target"))
        document.job_changed.connect(self._forget)
        document.edited.connect(self._follow_settings)
        document.survey_changed.connect(self._follow_settings)
        self._forget()

    def compare(self) -> None:
        with self._document.reporting():
            job = self._document.job()
            done = partial(self._finish, job, self._document.marking)
            self.bar.start(tasks.compare, job, self._document.unsaved_prototxt(job), done=done)

    def _forget(self) -> None:
        self._compared = None
        self.bar.stop()
        advice = self.tr(
            "Compare converts the model for every chip, in 8 bits, and shows "
            "whether it fits, its latency, its memory and its error."
        )
        self.pages.show_advice(self.tr("Which chip suits this model?"), advice)

    def _finish(self, job: Job, marking: int, rows: list[TargetRow]) -> None:
        self._compared, self._marking = job, marking
        self.bar.stage.setText(self.tr("Click a row to make it this job's chip."))
        self.chips.show_rows(rows)
        self._follow_settings()
        self.pages.show_content()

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
