"""The state that all panels share: the open project with what is known of it, and the selection."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from engine.analysis.inspection import Inspection
from engine.analysis.report import LayerReport, Report
from engine.config.fields import JOB_FIELDS, format_value, parse_value
from engine.config.job import Job
from engine.errors import InputError
from engine.project import Project
from studio.worker.layout import Drawing
from studio.worker.messages import LogLine

CROSSINGS = ("quantize", "dequantize")  # layers that the conversion adds, which users never wrote


class Stage(Enum):
    """The forms of the network that can be drawn."""

    SOURCE = "source"
    CONVERTED = "converted"


class Advice(NamedTuple):
    """What a panel says in place of something that is not there."""

    heading: str
    text: str = ""


@dataclass
class Result:
    job: Job  # the settings that gave it
    report: Report
    drawing: Drawing | Advice


class Selection(QObject):
    layer_changed = Signal()
    sample_changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.layer: int | None = None  # an index into the report's layers
        self.sample = 0

    def select_layer(self, index: int | None) -> None:
        if index != self.layer:
            self.layer = index
            self.layer_changed.emit()

    def select_sample(self, index: int) -> None:
        if index != self.sample:
            self.sample = index
            self.sample_changed.emit()

    def clear(self) -> None:
        self.select_layer(None)
        self.select_sample(0)


class Document(QObject):
    job_changed = Signal()  # another project, or another of its jobs
    edited = Signal()
    saved = Signal()
    run_started = Signal(int)  # the job's log level
    result_changed = Signal()
    drawing_changed = Signal(object)  # a Stage
    inspection_changed = Signal()
    logged = Signal(object)  # a LogLine
    failed = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.selection = Selection(self)
        self.project: Project | None = None
        self.job_index = 0
        self.fields = JOB_FIELDS
        self.inspection: Inspection | Advice | None = None
        self._source: Drawing | Advice = Advice("")
        self._results: dict[int, Result] = {}
        self._refused: dict[str, tuple[str, str]] = {}  # by key: what was typed, and the reason

    def open(self, project: Project | None) -> None:
        self.selection.clear()
        self.project, self._results = project, {}
        self.select_job(0)

    def select_job(self, index: int) -> None:
        self.selection.clear()
        self.job_index, self._refused = index, {}
        self._source = Advice(self.tr("Reading the model…"))
        self.job_changed.emit()
        self._announce_result()
        self.drawing_changed.emit(Stage.SOURCE)

    def save(self) -> None:
        assert self.project
        self._require_valid_text()
        self.project.save()
        self.saved.emit()

    def fail(self, message: str, details: str = "") -> None:
        self.logged.emit(LogLine(f"{message}\n{details}".strip(), severity="error"))
        self.failed.emit(message)

    @property
    def modified(self) -> bool:
        return self.project is not None and (self.project.modified or bool(self._refused))

    # The current job's settings, as a form sees them.

    @property
    def folder(self) -> Path:
        assert self.project
        return self.project.folder

    @property
    def job_name(self) -> str:
        assert self.project
        return self.project.job_names[self.job_index]

    def job(self) -> Job:
        assert self.project
        self._require_valid_text()
        return self.project.job(self.job_name)

    def text(self, key: str) -> str:
        assert self.project
        if key in self._refused:
            return self._refused[key][0]
        return format_value(key, self.project.value(self.job_name, key))

    def set_text(self, key: str, text: str) -> None:
        assert self.project
        self._refused.pop(key, None)
        try:
            self.project.set_value(self.job_name, key, parse_value(key, text))
        except InputError as error:
            self._refused[key] = text, error.message
        self.edited.emit()

    def error(self, key: str) -> str | None:
        if key in self._refused:
            return self._refused[key][1]
        try:
            parse_value(key, self.text(key))
        except InputError as error:
            return error.message
        return None

    def _require_valid_text(self) -> None:
        if self._refused:
            reasons = "\n".join(reason for _, reason in self._refused.values())
            raise InputError(self.tr("Correct this in Settings first: {}").format(reasons))

    # What the workers have found.

    @property
    def result(self) -> Result | None:
        return self._results.get(self.job_index)

    @property
    def report(self) -> Report | None:
        return self.result.report if self.result else None

    @property
    def layers(self) -> tuple[LayerReport, ...]:
        return self.report.layers if self.report else ()

    @property
    def is_stale(self) -> bool:
        try:
            return self.result is not None and self.result.job != self.job()
        except InputError:
            return True

    @property
    def drawings(self) -> dict[Stage, Drawing | Advice]:
        converted = {Stage.CONVERTED: self.result.drawing} if self.result else {}
        return {Stage.SOURCE: self._source, **converted}

    def set_result(self, job_index: int, result: Result) -> None:
        if job_index == self.job_index:
            self.selection.clear()
        self._results[job_index] = result
        if job_index == self.job_index:
            self._announce_result()

    def set_source_drawing(self, drawing: Drawing | Advice) -> None:
        self._source = drawing
        self.drawing_changed.emit(Stage.SOURCE)

    def set_result_drawing(self, result: Result, drawing: Drawing | Advice) -> None:
        result.drawing = drawing
        if result is self.result:
            self.drawing_changed.emit(Stage.CONVERTED)

    def set_inspection(self, inspection: Inspection | Advice | None) -> None:
        self.inspection = inspection
        self.inspection_changed.emit()

    def _announce_result(self) -> None:
        self.result_changed.emit()
        self.drawing_changed.emit(Stage.CONVERTED)
        self.set_inspection(None)
