"""The state that all panels share: the open project with what is known of it, and the selection."""

from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtCore import QObject, Signal

from engine.analysis.inspection import Inspection
from engine.analysis.report import LayerReport, Report
from engine.config.fields import (
    CONFIG_FIELDS,
    JOB_FIELDS,
    FieldSpec,
    field_spec,
    format_value,
    parse_value,
)
from engine.config.job import Job
from engine.config.prototxt_marks import MarkedPrototxt, Toggle
from engine.config.vendor import VendorConfig
from engine.errors import InputError
from engine.project import Project
from studio.config_settings import ConfigSettings
from studio.form import path_problem
from studio.worker.layout import Drawing
from studio.worker.messages import LogLine
from studio.worker.survey import Survey

CROSSINGS = ("quantize", "dequantize")  # layers that the conversion adds, which users never wrote


class Stage(Enum):
    """The forms of the network that can be drawn."""

    SOURCE = "source"
    CONVERTED = "converted"


class Advice(NamedTuple):
    """What a panel says in place of something that is not there."""

    heading: str
    text: str = ""


class Place(NamedTuple):
    """Somewhere to lead the user: a line of a file, a source layer, or both."""

    file: Path | None = None
    line: int | None = None
    layer: str = ""


@dataclass
class Result:
    job: Job  # the settings that gave it
    marking: int  # how often marks had been edited by then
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
    survey_changed = Signal()
    result_changed = Signal()
    drawing_changed = Signal(object)  # a Stage
    inspection_changed = Signal()
    logged = Signal(object)  # a LogLine
    failed = Signal(str)
    prototxt_changed = Signal()  # `prototxt_text` may give something else now
    reveal_requested = Signal(object)  # a Place

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.selection = Selection(self)
        self.project: Project | None = None
        self.job_index = 0
        self.vendor: ConfigSettings | None = None  # the current job's config
        self.survey: Survey | None = None
        self.survey_is_current = False
        self.obstacle = ""  # what keeps the model from being checked
        self.marking = 0
        self._configs: dict[Path, ConfigSettings] = {}
        self._prototxts: dict[Path, MarkedPrototxt] = {}
        self.inspection: Inspection | Advice | None = None
        self._source: Drawing | Advice = Advice("")
        self._results: dict[int, Result] = {}
        self._refused: dict[str, tuple[str, str]] = {}  # by key: what was typed, and the reason

    def open(self, project: Project | None, job_index: int = 0) -> None:
        self.selection.clear()
        self.project, self._results, self._configs, self._prototxts = project, {}, {}, {}
        self.select_job(job_index)

    def select_job(self, index: int) -> None:
        self.selection.clear()
        self.job_index, self._refused = index, {}
        self._source = Advice(self.tr("Reading the model…"))
        self.survey, self.survey_is_current, self.obstacle = None, False, ""
        self._review()
        self.job_changed.emit()
        self.prototxt_changed.emit()
        self._announce_result()
        self.drawing_changed.emit(Stage.SOURCE)

    def save(self) -> None:
        """Only files that have changed, so a config opened by itself gains no project file."""
        self._require_valid_text()
        for file in self._files:
            if file.modified:
                file.save()
        self.saved.emit()

    @property
    def _files(self) -> list[Project | VendorConfig | MarkedPrototxt]:
        configs = [settings.config for settings in self._configs.values()]
        return [self.project, *configs, *self._prototxts.values()] if self.project else []

    def fail(self, message: str, details: str = "") -> None:
        self.logged.emit(LogLine(f"{message}\n{details}".strip(), severity="error"))
        self.failed.emit(message)

    @property
    def modified(self) -> bool:
        return any(file.modified for file in self._files) or bool(self._refusals)

    # The current job's settings, as a form sees them.

    @property
    def folder(self) -> Path:
        assert self.project
        return self.project.folder

    @property
    def job_name(self) -> str:
        assert self.project
        return self.project.job_names[self.job_index]

    @property
    def fields(self) -> tuple[FieldSpec, ...]:
        assert self.project
        if self.vendor is None and self.text("config"):
            return CONFIG_FIELDS
        return self.project.fields(self.job_name, self.vendor and self.vendor.config.dialect)

    def job(self, model_only: bool = False) -> Job:
        assert self.project
        self._require_valid_text()
        config = self.vendor.config if self.vendor else None
        return self.project.job(self.job_name, config=config, model_only=model_only)

    def text(self, key: str) -> str:
        assert self.project
        if key in self._refused:
            return self._refused[key][0]
        return format_value(key, self.project.value(self.job_name, key))

    def set_text(self, key: str, text: str) -> None:
        try:
            self.set_value(key, parse_value(key, text))
        except InputError as error:
            self._refused[key] = text, error.message
            self._announce_edit()

    def set_value(self, key: str, value: Any) -> None:
        assert self.project
        self.project.set_value(self.job_name, key, value)
        self._refused.pop(key, None)
        self._announce_edit()

    def applies(self, key: str) -> bool:
        return True

    def error(self, key: str) -> str | None:
        if key in self._refused:
            return self._refused[key][1]
        try:
            parse_value(key, self.text(key))
        except InputError as error:
            return error.message
        return path_problem(field_spec(key), self.folder, self.text(key))

    @property
    def _refusals(self) -> list[str]:
        refused = self._refused | (self.vendor.refused if self.vendor else {})
        return [reason for _, reason in refused.values()]

    def _require_valid_text(self) -> None:
        if reasons := "\n".join(self._refusals):
            raise InputError(self.tr("Correct this in Settings first: {}").format(reasons))

    def _announce_edit(self) -> None:
        self.survey_is_current = False
        self._review()
        self.edited.emit()
        self.prototxt_changed.emit()

    def _review(self) -> None:
        """Find the job's config, and what is wrong with it now."""
        self.vendor = None
        if self.project is None or (path := self.project.config_path(self.job_name)) is None:
            return
        if path not in self._configs:
            try:
                self._configs[path] = ConfigSettings(VendorConfig.read(path), self._announce_edit)
            except InputError:
                return  # `job` raises it again, where it can be shown
        self.vendor = self._configs[path]
        given = [spec.key for spec in self.fields if spec in JOB_FIELDS and self.text(spec.key)]
        self.vendor.review(self.project.root(self.job_name), given)

    # The model's text, if it is a prototxt.

    @property
    def prototxt_path(self) -> Path | None:
        try:
            model = self.job(model_only=True).model if self.project else None
        except InputError:
            return None
        return model if model and model.suffix.lower() in (".prototxt", ".pbtxt") else None

    def prototxt_text(self) -> str | None:
        path = self.prototxt_path
        if path and not (path in self._prototxts and self._prototxts[path].modified):
            try:
                self._prototxts[path] = MarkedPrototxt(path)
            except InputError:
                return None
        return self._prototxts[path].text if path else None

    def set_prototxt_text(self, text: str) -> None:
        path = self.prototxt_path
        if path and self.prototxt_text() not in (None, text):
            self._prototxts[path].text = text
            self.marking += 1
            self._announce_edit()

    def unsaved_prototxt(self, job: Job) -> str | None:
        file = self._prototxts.get(job.model)
        return file.text if file and file.modified else None

    def edit_prototxt(self, survey: Survey, toggle: Toggle) -> None:
        path = survey.job.model
        if self.unsaved_prototxt(survey.job) is None:
            self._prototxts[path] = MarkedPrototxt(path)
        file = self._prototxts[path]
        is_as_surveyed = file.text == survey.prototxt
        if is_as_surveyed:
            file.text = toggle.applied_to(file.text)
        self.marking += 1
        self._announce_edit()
        if not is_as_surveyed:
            raise InputError(self.tr("this file has changed, and is read anew: try again"), path)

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
            result = self.result
            return result is not None and (result.job, result.marking) != (self.job(), self.marking)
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
        self._review()  # the run may have written files that this job reads
        if job_index == self.job_index:
            self._announce_result()
        else:
            self.survey_changed.emit()

    @property
    def source_advice(self) -> str:
        return self._source.heading if isinstance(self._source, Advice) else ""

    def set_survey(self, found: Survey | Advice, obstacle: str = "") -> None:
        self.survey = found if isinstance(found, Survey) else None
        self._source = found.drawing if isinstance(found, Survey) else found
        self.set_obstacle(obstacle)
        self.drawing_changed.emit(Stage.SOURCE)

    def set_obstacle(self, obstacle: str) -> None:
        self.obstacle = obstacle
        self.survey_changed.emit()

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
