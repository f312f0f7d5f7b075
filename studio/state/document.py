"""The state that all panels share: the open project with what is known of it, and the selection."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, Signal

from engine.analysis.inspection import Inspection
from engine.analysis.report import LayerReport, Report
from engine.config.prototxt_marks import Toggle
from engine.errors import InputError
from engine.project import Project
from studio.state.current_job import CurrentJob
from studio.state.edits import Edits, Stamp, stamp_of
from studio.state.result import Advice, JobSlot, Result, last_result
from studio.state.selection import Selection
from studio.worker.layout import Drawing
from studio.worker.messages import Failed, LogLine
from studio.worker.survey import Survey

CROSSINGS = ("quantize", "dequantize", "layout")  # the conversion adds these: users wrote none


class Stage(Enum):
    """The forms of the network that can be drawn."""

    SOURCE = "source"
    CONVERTED = "converted"


class Place(NamedTuple):
    """Somewhere to lead the user: a line of a file, a source layer, or both."""

    file: Path | None = None
    line: int | None = None
    layer: str = ""


class Document(CurrentJob):
    job_changed = Signal()  # another project, or another of its jobs
    edited = Signal()
    saved = Signal()
    run_started = Signal(int)  # the job's log level
    survey_changed = Signal()
    result_changed = Signal()
    staleness_changed = Signal()  # through a file on disk, and not through an edit
    drawing_changed = Signal(object)  # a Stage
    inspection_changed = Signal()
    logged = Signal(object)  # a LogLine
    failed = Signal(str)
    prototxt_changed = Signal()  # `prototxt_text` may give something else now
    reveal_requested = Signal(object)  # a Place

    def __init__(self, parent: QObject, edits: Edits | None = None) -> None:
        """`edits` are those of a document that this one will take over."""
        super().__init__(parent, edits)
        self.selection = Selection(self)
        self.slots: list[JobSlot] = []  # one for each job
        self.job_names: list[str] = []
        self.survey: Survey | None = None
        self.survey_is_current = False
        self.obstacle = ""  # what keeps the model from being checked
        self.marking = 0  # rises whenever the model changes, here or on disk
        self.inspection: Inspection | Advice | None = None
        self.awaited_drawing = Advice(self.tr("Laying out the graph…"))
        self._source: Drawing | Advice = Advice("")
        self._shown = JobSlot()
        self._opened: Path | None = None
        self._unsaved_models: dict[Path, str] = {}
        self._model_stamp: tuple[Path, Stamp] | None = None
        self.edits.changed.connect(self._follow_edit)

    @property
    def source(self) -> Path:
        """What opens the project again. One made around configs has no file until it is saved."""
        assert self.project
        has_file = stamp_of(self.project.path) or self.project.path in self.edits.deleted
        return self.project.path if has_file else self._opened or self.project.path

    def open(self, project: Project | None, job_index: int = 0, opened: Path | None = None) -> None:
        self._opened = opened
        self.selection.clear()
        self.edits.open(project, job_index)
        self.slots, self.job_names = [], []
        self._match_slots()
        self._show_job()

    def take_over(self, other: "Document") -> None:
        """Go on with another window's project, edits and results."""
        other.edits.changed.disconnect(other._follow_edit)
        self.slots, self.job_names, self._opened = other.slots, other.job_names, other._opened
        self.edits.setParent(self)
        self._show_job()

    def select_job(self, index: int) -> None:
        self.selection.clear()
        self.edits.select_job(index)
        self._show_job()

    def _show_job(self) -> None:
        self._shown = self.slots[self.job_index] if self.project else JobSlot()
        self.selection.clear()
        self._source = Advice(self.tr("Reading the model…"))
        self.survey, self.survey_is_current, self.obstacle = None, False, ""
        self._model_stamp = None
        self._review()
        if self.result:
            self.result.check_files()
        elif self.project:
            with suppress(InputError):
                self._shown.result = last_result(self.job(), self.awaited_drawing)
        self.job_changed.emit()
        self.prototxt_changed.emit()
        self._announce_result()
        self.drawing_changed.emit(Stage.SOURCE)

    def _match_slots(self) -> None:
        """A job keeps its slot by its name, or by its place if it has been renamed."""
        names = self.project.job_names if self.project else []
        slots = dict(zip(self.job_names, self.slots, strict=True))
        if len(names) == len(self.job_names):
            for old, new in zip(self.job_names, names, strict=True):
                if old not in names:
                    slots.setdefault(new, slots[old])
        self.job_names, self.slots = names, [slots.get(name) or JobSlot() for name in names]

    def duplicate_job(self) -> None:
        assert self.project
        self.project.duplicate_job(self.job_name)
        self.edits.job_index, self.edits.refused = len(self.slots), {}
        self.edits.commit(self.tr("duplicating a job"))

    def remove_job(self) -> None:
        assert self.project
        self.project.remove_job(self.job_name)
        self.edits.job_index, self.edits.refused = max(self.job_index - 1, 0), {}
        self.edits.commit(self.tr("deleting a job"))

    def save(self) -> None:
        self.require_valid_text()
        try:
            self.edits.save()
        finally:  # some files may have been saved
            self.check_result_files()
            self.saved.emit()

    def follow_disk(self) -> None:
        """Take in what other programs have done to the open files and to the model."""
        self.edits.follow_disk()
        if self.survey:
            before, model = self._model_stamp, self.survey.job.model
            self._model_stamp = model, stamp_of(model)
            if before and before[0] == model and before != self._model_stamp:
                self.marking += 1
                self.check_result_files()
                self._follow_edit()

    def check_result_files(self) -> None:
        if self.result and self.result.check_files():
            self.staleness_changed.emit()

    @contextmanager
    def reporting(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.fail(str(error))

    def fail(self, message: str, details: str = "") -> None:
        self.logged.emit(LogLine(f"{message}\n{details}".strip(), severity="error"))
        self.failed.emit(message)

    def report_failure(self, failure: Failed) -> None:
        self.fail(failure.message, failure.details)

    def log_details(self, failure: Failed) -> None:
        """For a failure whose message a panel shows itself."""
        if failure.details:
            self.logged.emit(LogLine(failure.details, severity="error"))

    def _follow_edit(self) -> None:
        prototxts = self.edits.prototxts
        unsaved = {path: file.text for path, file in prototxts.items() if file.modified}
        self.marking += unsaved != self._unsaved_models
        self._unsaved_models, self.survey_is_current = unsaved, False
        self._match_slots()
        if self.slots[self.job_index] is self._shown:
            self._review()
        else:
            self._show_job()
        self.edited.emit()
        self.prototxt_changed.emit()

    def edit_prototxt(self, survey: Survey, toggle: Toggle) -> None:
        self.edits.follow_disk()
        file = self.edits.prototxt(survey.job.model)
        if file.text != survey.prototxt:
            self.marking += 1
            self._follow_edit()
            message = self.tr("this file has changed, and is read anew: try again")
            raise InputError(message, file.path)
        file.text = toggle.applied_to(file.text)
        self.edits.commit(self.tr("a mark"))

    # What the workers have found.

    @property
    def result(self) -> Result | None:
        return self._shown.result

    @property
    def report(self) -> Report | None:
        return self.result.report if self.result else None

    @property
    def layers(self) -> tuple[LayerReport, ...]:
        return self.report.layers if self.report else ()

    @property
    def changes(self) -> list[str]:
        """Why the result is stale, in words."""
        result = self.result
        if result is None:
            return []
        try:
            job = self.job()
        except InputError as error:
            return [str(error)]
        changes = result.changed_settings(job) + result.changed_files
        text = self.unsaved_prototxt(job) if result.prototxt is None else self.prototxt_text()
        if text != result.prototxt:
            changes.append(self.tr("{} has been edited").format(job.model.name))
        return changes

    @property
    def is_stale(self) -> bool:
        return bool(self.changes)

    @property
    def drawings(self) -> dict[Stage, Drawing | Advice]:
        converted = {Stage.CONVERTED: self.result.drawing} if self.result else {}
        return {Stage.SOURCE: self._source, **converted}

    def set_result(self, job_index: int, result: Result) -> None:
        slot = self._shown if job_index == self.job_index else self.slots[job_index]
        if slot is self._shown:
            self.selection.clear()
        slot.result = result
        self._review()  # the run may have written files that this job reads
        if slot is self._shown:
            self._announce_result()
        else:
            self.survey_changed.emit()

    @property
    def source_advice(self) -> str:
        return self._source.heading if isinstance(self._source, Advice) else ""

    def set_survey(self, found: Survey | Advice, obstacle: str = "") -> None:
        self.survey = found if isinstance(found, Survey) else None
        self._source = found.drawing if isinstance(found, Survey) else found
        if self.survey and not self._model_stamp:
            self._model_stamp = self.survey.job.model, stamp_of(self.survey.job.model)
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
