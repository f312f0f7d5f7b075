"""Keeps the document filled: asks the workers for runs, drawings and tensors."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, Signal

from engine.analysis.inspection import Inspection
from engine.analysis.report import Report
from engine.config.job import Job
from engine.errors import InputError
from engine.events import Progress
from engine.history import RunRecord
from studio.state.document import CROSSINGS, Document
from studio.state.result import Advice, JobSlot, Result
from studio.state.surveyor import Surveyor
from studio.worker import tasks
from studio.worker.layout import lay_out
from studio.worker.messages import Failed, LogLine
from studio.worker.supervisor import Request, Worker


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
        self._surveyor = Surveyor(document, self.drawer)
        self._held: Result | None = None  # the result whose tensors the simulator can serve
        self._lost: set[Result] = set()  # those that their compiled file did not bring back
        self._laid_out: set[Result] = set()
        self._waiting: list[JobSlot] = []
        self._inspection: Request | None = None

        self.simulator.progressed.connect(self.progressed)
        self.simulator.logged.connect(document.logged)
        self.simulator.submitting.connect(self._bring_back)
        document.result_changed.connect(self._lay_out)
        self._selection.layer_changed.connect(self._inspect)
        self._selection.sample_changed.connect(self._inspect)

    @property
    def is_idle(self) -> bool:
        return not (self.simulator.busy or self.drawer.busy or self._surveyor.pause.isActive())

    def warm_up(self) -> None:
        # If this fails, so will the first run, which then says why.
        self.simulator.submit(tasks.warm_up, done=self._rest, failed=self._rest)

    def run(self, download_into: Path | None = None) -> None:
        job = self._document.job()
        self._begin(job.log_level)
        self._submit(job, self._document.slots[self._document.job_index], download_into)

    def run_all(self, download_into: Path | None = None) -> None:
        """In their order, and past one that fails."""
        self._document.require_valid_text()
        self._waiting = list(self._document.slots)
        self._begin(0)
        self._go_on(download_into)

    def cancel(self) -> None:
        if self.running:
            self.simulator.cancel()
            self._waiting = []
            self._document.logged.emit(LogLine(self.tr("Cancelled."), severity="warning"))
            self._set_running(False)
            self._inspect()
            self.warm_up()

    def give_up(self, request: Request) -> None:
        """End a task of the simulator at once. A run that shares the process goes on, though."""
        request.dropped = True
        if not self.running:
            self.simulator.cancel()
            self._held = None
            self.warm_up()
            self._inspect()

    def abandon_project(self) -> None:
        self._selection.clear()
        self.cancel()
        self._held, self._lost, self._laid_out = None, set(), set()
        if self.drawer.busy:
            self.drawer.cancel()

    def shut_down(self) -> None:
        self._surveyor.pause.stop()
        self.simulator.shut_down()
        self.drawer.shut_down()

    def _rest(self, _outcome: object) -> None:
        if not self.running:
            self.progressed.emit(None)

    def _set_running(self, running: bool) -> None:
        self.running = running
        self.running_changed.emit(running)
        self.progressed.emit(None)

    def _begin(self, log_level: int) -> None:
        self._held = None
        self._document.run_started.emit(log_level)
        self._set_running(True)
        waiting = self.tr("Loading the simulator") if self.simulator.busy else self.tr("Starting")
        self.progressed.emit(Progress(waiting, 0, None))

    def _submit(self, job: Job, slot: JobSlot, download_into: Path | None) -> None:
        self._held = None
        unsaved = self._document.unsaved_prototxt(job)
        done, failed = partial(self._finish, job, unsaved, slot), partial(self._fail, job.name)
        self.simulator.submit(tasks.run, job, unsaved, download_into, done=done, failed=failed)

    def _go_on(self, download_into: Path | None = None) -> None:
        """A job is opened only when it is reached, since it may read what an earlier one wrote."""
        document = self._document
        while self._waiting:
            slot = self._waiting.pop(0)
            if slot not in document.slots:
                continue
            name = document.job_names[document.slots.index(slot)]
            document.logged.emit(LogLine(self.tr("Job {}").format(name)))
            try:
                self._submit(document.job_named(name), slot, download_into)
                return
            except InputError as error:
                self._tell_failure(name, Failed(str(error)))
        self._set_running(False)
        self._surveyor.refresh()  # the run may have downloaded the model

    def _tell_failure(self, name: str, failure: Failed) -> None:
        several = len(self._document.slots) > 1
        message = f"{name}: {failure.message}" if several else failure.message
        self._document.fail(message, failure.details)

    def _fail(self, name: str, failure: Failed) -> None:
        self._tell_failure(name, failure)
        self._go_on()
        self._inspect()

    def _finish(self, job: Job, unsaved: str | None, slot: JobSlot, record: RunRecord) -> None:
        document, selection, report = self._document, self._selection, record.report
        name = None if selection.layer is None else document.layers[selection.layer].name
        sample = selection.sample
        self._held = result = Result(job, 0, report, document.awaited_drawing, record, unsaved)
        if slot in document.slots:
            document.set_result(document.slots.index(slot), result)
        document.logged.emit(LogLine(self.tr("Done, on the {} kernels").format(report.kernels)))
        self._go_on()
        if result is document.result:
            selection.select_sample(sample if sample < len(report.samples) else 0)
            selection.select_layer(_layer_to_show(report, name))
            self.succeeded.emit()
        elif not self.running:
            self._inspect()

    def _lay_out(self) -> None:
        document, result = self._document, self._document.result
        if result is None or result.record is None or result in self._laid_out:
            return
        self._laid_out = {result} | (self._laid_out & {slot.result for slot in document.slots})
        show = partial(document.set_result_drawing, result)
        self.drawer.submit(
            lay_out,
            result.record.outline,
            done=show,
            failed=lambda failure: show(self._surveyor.undrawn(failure)),
        )

    def _can_bring_back(self, result: Result) -> bool:
        if self.running or result in self._lost or result.report.compiled_file is None:
            return False
        return not self._document.is_stale

    def _bring_back(self, task: Callable[..., Any]) -> None:
        """Ahead of any task that may need the shown run, if the simulator does not hold it."""
        result = self._document.result
        if task in (tasks.warm_up, tasks.run, tasks.restore) or result in (None, self._held):
            return
        if result and self._can_bring_back(result):
            self._held = result
            self.progressed.emit(Progress(self.tr("Reading the compiled network"), 0, None))
            lost = partial(self._lose, result)
            self.simulator.submit(
                tasks.restore, result.job, result.report, done=self._rest, failed=lost
            )

    def _lose(self, result: Result, failure: Failed) -> None:
        self._lost.add(result)
        self._document.logged.emit(LogLine(failure.details or failure.message, severity="warning"))
        self._rest(None)

    def _inspect(self) -> None:
        if self._inspection:
            self._inspection.dropped = True
        layer, sample, result = self._selection.layer, self._selection.sample, self._document.result
        if layer is None or result is None:
            self._document.set_inspection(None)
            return
        if result is not self._held:
            if not self._can_bring_back(result):
                self._document.set_inspection(self._without_tensors())
                return
            advice = self.tr("They come from the compiled file. Nothing is calibrated again.")
            self._document.set_inspection(Advice(self.tr("Bringing the tensors back…"), advice))
        self._inspection = self.simulator.submit(
            tasks.inspect, layer, sample, done=self._inspected, failed=self._inspection_failed
        )

    def _inspected(self, inspection: Inspection | None) -> None:
        if inspection is None:  # the process is a new one
            self._held = None
            self._inspect()
        else:
            self._document.set_inspection(inspection)

    def _without_tensors(self) -> Advice:
        if self.running:
            return Advice(self.tr("Running…"), self.tr("Tensors return when the run ends."))
        again = self.tr("Press F5 to run again.")
        if self._document.is_stale:
            return Advice(self.tr("This result is out of date"), again)
        return Advice(self.tr("These tensors are no longer in memory"), again)

    def _inspection_failed(self, failure: Failed) -> None:
        self._document.log_details(failure)
        self._document.set_inspection(Advice(self.tr("No tensors to show"), failure.message))


def _layer_to_show(report: Report, name: str | None) -> int | None:
    """The one selected before the run, or else the first that stands for a source layer."""
    named = [layer for layer in report.layers if layer.name == name and layer.kind != "layout"]
    computing = [layer for layer in report.layers if layer.kind not in CROSSINGS]
    return next((layer.index for layer in (*named, *computing)), None)
