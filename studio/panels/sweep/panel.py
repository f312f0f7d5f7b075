"""The Sweep tab. It shows the table that the sweep keeps on disk, so rows appear as they end."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices, QMouseEvent
from PySide6.QtWidgets import QMenu, QPushButton, QWidget

from engine.bench.row import STEM, Row, read_rows
from engine.config.fields import field_spec
from engine.config.job import Job
from engine.errors import InputError
from engine.targets.target import builtin_targets
from studio import text
from studio.panels.sweep import tasks
from studio.panels.sweep.table import SweepTable
from studio.panels.task_bar import SchedulerField, TaskBar
from studio.state.document import Document
from studio.widgets.basics import Notice, Pages, column, frame, tool_button

MOST_NAMED = 2  # ticks that a button spells out


class _TickMenu(QMenu):
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        """It stays open for the next tick."""
        if action := self.actionAt(event.position().toPoint()):
            action.toggle()
        else:
            super().mouseReleaseEvent(event)


class Choices(QPushButton):
    """A menu of ticks. With none ticked, each job keeps its own setting."""

    def __init__(self, title: str, options: Mapping[str, str], ticked: set[str]) -> None:
        super().__init__()
        self._title, menu = title, _TickMenu(self)
        self.ticks = {key: menu.addAction(text.menu_text(words)) for key, words in options.items()}
        for key, action in self.ticks.items():
            action.setCheckable(True)
            action.setChecked(key in ticked)
            action.toggled.connect(self._count)
        self.setMenu(menu)
        self._count()

    @property
    def chosen(self) -> list[str]:
        return [key for key, action in self.ticks.items() if action.isChecked()]

    def _count(self) -> None:
        chosen, words = self.chosen, ", ".join(self.chosen)
        if len(chosen) > MOST_NAMED:
            words = self.tr("{} of {}").format(len(chosen), len(self.ticks))
        self.setText(self._title.format(words or self.tr("the job's")))


class SweepPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._project = document.project
        self._shown: list[Row] | None = None
        chips = {name: text.translated(chip.title) for name, chip in builtin_targets().items()}
        self.targets = Choices(self.tr("Chips: {}"), chips, set(chips))
        self.precisions = Choices(self.tr("Precisions: {}"), _precisions(), {"8"})
        tip = self.tr("Open the folder with the table as CSV, JSON and HTML")
        self.open_button = tool_button("folder", tip, self._open_folder)
        self._scheduler = SchedulerField()
        tools = self.targets, self.precisions, self._scheduler, self.open_button
        self.bar = TaskBar(document, "sweep", self.tr("Sweep"), *tools)
        self.stale, self.rows = Notice("warning"), SweepTable()
        self.pages = Pages("sweep", frame(column(self.stale, self.rows, gap=0)))
        self.setLayout(column(self.bar, self.pages, gap=0))

        self.bar.start_button.clicked.connect(self.sweep)
        self.bar.worker.logged.connect(self._read_table)  # a line follows each row
        self.bar.ended.connect(self._read_table)
        document.job_changed.connect(self._follow_project)
        document.edited.connect(self._mark_stale)
        self._show_earlier()

    @property
    def _folder(self) -> Path:
        return self._document.folder / "build" / STEM

    def sweep(self) -> None:
        with self._document.reporting():
            self._document.require_valid_text()
            jobs = [self._job_or_failure(name) for name in self._document.job_names]
            chosen = self.targets.chosen, self.precisions.chosen
            self.stale.tell("")
            self.bar.start(
                tasks.sweep,
                jobs,
                *chosen,
                self._folder,
                self._scheduler.address,
                done=self.rows.show_rows,
            )

    def _job_or_failure(self, name: str) -> Job | Row:
        try:
            job = self._document.job_named(name)
            if self._document.unsaved_prototxt(job) is not None:
                raise InputError(self.tr("Save the prototxt first: a sweep reads files from disk."))
        except InputError as error:
            return Row(name, "", None, None, "failed", str(error))
        return job

    def _follow_project(self) -> None:
        if self._document.project is not self._project:
            self._project = self._document.project
            self.bar.stop()
            self._show_earlier()

    def _show_earlier(self) -> None:
        self._read_table()
        self._mark_stale()

    def _mark_stale(self) -> None:
        self.stale.tell(self.tr("These rows may be out of date. Sweep redoes only those that are."))

    def _read_table(self) -> None:
        rows = []
        if self._document.project is not None:
            with suppress(InputError):  # Sweep writes it anew
                rows = read_rows(self._folder / f"{STEM}.json")
        if rows == self._shown:
            return
        self._shown = rows
        self.rows.show_rows(rows)
        self.open_button.setEnabled(bool(rows))
        if rows:
            self.pages.show_content()
            return
        advice = self.tr(
            "Sweep converts every job for each chosen chip and precision, and scores it on all "
            "its test samples. After Cancel it goes on where it stopped."
        )
        self.pages.show_advice(self.tr("Accuracy, latency and memory in one table"), advice)

    def _open_folder(self) -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(self._folder))


def _precisions() -> dict[str, str]:
    return {value: text.translated(words) for value, words in field_spec("precision").choices}
