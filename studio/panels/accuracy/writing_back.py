"""The button that writes a choice of 16-bit layers into the vendor's own files."""

from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox, QPushButton

from engine.net.tuning import Point
from studio.panels.accuracy import tasks
from studio.state.document import Document
from studio.widgets.basics import ask
from studio.worker.messages import LogLine
from studio.worker.supervisor import Worker

Button = QMessageBox.StandardButton


class WriteBackButton(QPushButton):
    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__()
        self._document, self._worker = document, worker
        self._point: Point | None = None
        self.setText(self.tr("Write to the vendor's files"))
        self.clicked.connect(self._begin)

    def offer(self, point: Point | None) -> None:
        survey, self._point = self._document.survey, point
        has_files = bool(
            survey and (survey.prototxt or (survey.job.vendor.dialect or "").startswith("tidl"))
        )
        self.setEnabled(has_files and point is not None)
        self.setToolTip(
            self.tr("As _hp marks in the prototxt, or as the config's 16-bit lists")
            if has_files
            else self.tr("This job has no NNIE prototxt or TIDL config. An export has the choice.")
        )

    def _begin(self) -> None:
        document, point = self._document, self._point
        question = self.tr(
            "Save the project, and write this point's 16-bit layers into the vendor's files in "
            "place of those that they name now?"
        )
        if ask(self, question, Button.Yes | Button.Cancel) != Button.Yes:
            return
        with document.reporting():
            document.save()  # the worker reads the files
            job, before = document.job(), self._state()
            done = partial(self._apply, before)
            self._worker.submit(
                tasks.written_back, job, point, done=done, failed=document.report_failure
            )

    def _state(self) -> tuple[object, int, bool]:
        return self._document.project, self._document.job_index, self._document.modified

    def _apply(self, before: tuple[object, int, bool], texts: dict[Path, str]) -> None:
        document, edits = self._document, self._document.edits
        if self._state() != before:
            document.fail(self.tr("The job was edited meanwhile, so nothing was written."))
            return
        with document.reporting():
            for path, text in texts.items():
                edits.file(path).text = text
            if document.vendor:
                document.vendor.start_afresh({})
            # The files now state the choice, and marks have renamed the layers that these list.
            precision = None if document.vendor else "marked"
            settings = {"precision": precision, "wide_inputs": None, "wide_outputs": None}
            document.set_values(settings, self.tr("writing 16-bit layers"))
            document.save()
            self._tell(texts)

    def _tell(self, texts: dict[Path, str]) -> None:
        log = self._document.logged.emit
        for path in texts:
            log(LogLine(self.tr("Wrote {}").format(path)))
        if self._document.job().effort == "best":
            warning = self.tr(
                "The weights that effort best fits reach the board only in an export."
            )
            log(LogLine(warning, severity="warning"))
