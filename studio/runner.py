"""Keeps the document filled: asks the workers for runs, drawings and tensors."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from engine.analysis.diagram import Outline
from engine.analysis.inspection import Inspection
from engine.analysis.report import Report
from engine.config.fields import JOB_FIELDS
from engine.config.job import MODEL, Job
from engine.downloads import missing_download
from engine.errors import InputError
from engine.events import Progress
from studio.document import CROSSINGS, Advice, Document, Result
from studio.worker import tasks
from studio.worker.layout import lay_out
from studio.worker.messages import Failed, LogLine
from studio.worker.supervisor import Request, Worker
from studio.worker.survey import Survey, survey_model

TYPING_PAUSE_MS = 350
SURVEYED = (
    *(spec.key for spec in JOB_FIELDS if spec.group == MODEL),
    *("inputs", "target", "toolchain", "scale_table", "cpu_layers", "cpu_types"),
)


class Runner(QObject):
    """One worker simulates and another checks and draws, so that neither waits for the other."""

    running_changed = Signal(bool)
    progressed = Signal(object)  # a Progress, or None when there is nothing to tell
    succeeded = Signal()

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document, self._selection = document, document.selection
        self.simulator, self.drawer = Worker(self), Worker(self)
        self.running = False
        self._held: Result | None = None  # the result whose tensors the simulator can serve
        self._drawn: object = None  # the settings behind the survey
        self._surveyed_job: Job
        self._latest: dict[Callable[..., Any], Request] = {}
        self._pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)

        self.simulator.progressed.connect(self.progressed)
        self.simulator.logged.connect(document.logged)
        self._pause.timeout.connect(self._draw_source)
        document.edited.connect(self._pause.start)
        document.job_changed.connect(self._follow_job)
        self._selection.layer_changed.connect(self._inspect)
        self._selection.sample_changed.connect(self._inspect)

    @property
    def is_idle(self) -> bool:
        return not (self.simulator.busy or self.drawer.busy or self._pause.isActive())

    def warm_up(self) -> None:
        # If this fails, so will the first run, which then says why.
        self.simulator.submit(tasks.warm_up, done=self._warmed, failed=self._warmed)

    def run(self, download_into: Path | None = None) -> None:
        job, index = self._document.job(), self._document.job_index
        self._held = None
        self._document.run_started.emit(job.log_level)
        self._set_running(True)
        waiting = self.tr("Loading the simulator") if self.simulator.busy else self.tr("Starting")
        self.progressed.emit(Progress(waiting, 0, None))
        done = partial(self._finish, job, self._document.marking, index)
        unsaved = self._document.unsaved_prototxt(job)
        self.simulator.submit(tasks.run, job, unsaved, download_into, done=done, failed=self._fail)

    def cancel(self) -> None:
        if self.running:
            self.simulator.cancel()
            self._document.logged.emit(LogLine(self.tr("Cancelled."), severity="warning"))
            self._set_running(False)
            self._inspect()
            self.warm_up()

    def abandon_project(self) -> None:
        self.cancel()
        if self.drawer.busy:
            self.drawer.cancel()

    def shut_down(self) -> None:
        self._pause.stop()
        self.simulator.shut_down()
        self.drawer.shut_down()

    def _warmed(self, _outcome: object) -> None:
        if not self.running:
            self.progressed.emit(None)

    def _set_running(self, running: bool) -> None:
        self.running = running
        self.running_changed.emit(running)
        self.progressed.emit(None)

    def _fail(self, failure: Failed) -> None:
        self._set_running(False)
        self._document.fail(failure.message, failure.details)
        self._inspect()
        self._draw_source()

    def _finish(
        self, job: Job, marking: int, job_index: int, outcome: tuple[Report, Outline]
    ) -> None:
        report, outline = outcome
        document, selection = self._document, self._selection
        name = None if selection.layer is None else document.layers[selection.layer].name
        sample = selection.sample
        self._held = result = Result(job, marking, report, Advice(self.tr("Laying out the graph…")))
        document.set_result(job_index, result)
        document.logged.emit(LogLine(self.tr("Done, on the {} kernels").format(report.kernels)))
        self.drawer.submit(
            lay_out,
            outline,
            done=partial(document.set_result_drawing, result),
            failed=lambda failure: document.set_result_drawing(result, self._undrawn(failure)),
        )
        self._set_running(False)
        self._draw_source()  # the run may have downloaded the model
        if result is document.result:
            selection.select_sample(sample if sample < len(report.samples) else 0)
            selection.select_layer(_layer_to_show(report, name))
            self.succeeded.emit()

    def _drop(self, task: Callable[..., Any]) -> None:
        if request := self._latest.pop(task, None):
            request.dropped = True

    def _follow_job(self) -> None:
        self._drawn = None
        self._drop(survey_model)
        self._draw_source()

    def _draw_source(self) -> None:
        document = self._document
        if document.project is None:
            return
        try:
            if download := missing_download(document.folder):
                advice = self.tr("Press F5 to download {} and run. You will be asked first.")
                heading = self.tr("The model is not here yet")
                document.set_survey(Advice(heading, advice.format(download.title)))
                return
            job = document.job(model_only=True)
        except InputError as error:
            self._drop(survey_model)
            self._drawn = None
            vendor = document.vendor
            if vendor and vendor.missing and all(map(vendor.comes_from_import, vendor.missing)):
                advice = self.tr(
                    "Run the import job first: it writes the files that this one runs."
                )
                document.set_survey(Advice(self.tr("Nothing is imported yet"), advice))
            elif document.survey:  # better the last graph than none, while a value is being typed
                document.set_obstacle(str(error))
            else:
                self._source_failed(Failed(str(error)))
            return
        self._surveyed_job = job  # also with the settings that need no new check
        settings = [getattr(job, key) for key in SURVEYED], document.marking
        if settings != self._drawn:
            self._drawn = settings
            self._drop(survey_model)
            self._latest[survey_model] = self.drawer.submit(
                survey_model,
                job,
                document.unsaved_prototxt(job),
                done=self._surveyed,
                failed=self._source_failed,
            )
        elif document.survey and self._latest[survey_model].dropped:
            self._surveyed(document.survey)

    def _surveyed(self, survey: Survey | None) -> None:
        document = self._document
        if survey is None:
            advice = self.tr("Press F5 to simulate it and see its layers.")
            document.set_survey(Advice(self.tr("This job runs a compiled network"), advice))
            return
        document.survey_is_current = not self._pause.isActive()
        document.set_survey(survey._replace(job=self._surveyed_job))

    def _source_failed(self, failure: Failed) -> None:
        self._drawn = None  # the file may be mended meanwhile
        self._document.set_survey(self._undrawn(failure), failure.message)

    def _undrawn(self, failure: Failed) -> Advice:
        if failure.details:
            self._document.logged.emit(LogLine(failure.details, severity="error"))
        return Advice(self.tr("The graph cannot be shown"), failure.message)

    def _inspect(self) -> None:
        self._drop(tasks.inspect)
        layer, sample = self._selection.layer, self._selection.sample
        if layer is None:
            self._document.set_inspection(None)
        elif self._held is None or self._held is not self._document.result:
            self._inspected(None)
        else:
            self._latest[tasks.inspect] = self.simulator.submit(
                tasks.inspect, layer, sample, done=self._inspected, failed=self._inspection_failed
            )

    def _inspected(self, inspection: Inspection | None) -> None:
        if self.running:
            advice = Advice(self.tr("Running…"), self.tr("Tensors return when the run ends."))
        else:
            advice = Advice(
                self.tr("These tensors are no longer in memory"), self.tr("Press F5 to run again.")
            )
        self._document.set_inspection(inspection or advice)

    def _inspection_failed(self, failure: Failed) -> None:
        if failure.details:
            self._document.logged.emit(LogLine(failure.details, severity="error"))
        self._document.set_inspection(Advice(self.tr("No tensors to show"), failure.message))


def _layer_to_show(report: Report, name: str | None) -> int | None:
    """The one selected before the run, or else the first that stands for a source layer."""
    named = [layer for layer in report.layers if layer.name == name]
    computing = [layer for layer in report.layers if layer.kind not in CROSSINGS]
    return next((layer.index for layer in (*named, *computing)), None)
