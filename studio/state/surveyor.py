"""Keeps the source graph and its problems in step with the settings."""

from PySide6.QtCore import QObject, QTimer

from engine.config.fields import JOB_FIELDS
from engine.config.job import Job
from engine.config.setting import MODEL
from engine.downloads import missing_download
from engine.errors import InputError
from studio.state.document import Document
from studio.state.result import Advice
from studio.worker.messages import Failed
from studio.worker.supervisor import Request, Worker
from studio.worker.survey import Survey, survey_model

TYPING_PAUSE_MS = 350
SURVEYED = (
    *(spec.key for spec in JOB_FIELDS if spec.group == MODEL),
    *("inputs", "target", "toolchain", "scale_table", "precision", "substitutions"),
    *("cpu_layers", "cpu_types"),
)


class Surveyor(QObject):
    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__(document)
        self._document, self._worker = document, worker
        self._drawn: object = None  # the settings behind the survey
        self._surveyed_job: Job
        self._request: Request | None = None
        self.pause = QTimer(self, singleShot=True, interval=TYPING_PAUSE_MS)
        self.pause.timeout.connect(self.refresh)
        document.edited.connect(self.pause.start)
        document.job_changed.connect(self._follow_job)

    def _forget(self) -> None:
        self._drawn = None
        if self._request:
            self._request.dropped = True

    def _follow_job(self) -> None:
        self._forget()
        self.refresh()

    def refresh(self) -> None:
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
            self._explain(error)
            return
        self._surveyed_job = job  # also with the settings that need no new check
        settings = [getattr(job, key) for key in SURVEYED], document.marking
        if settings != self._drawn:
            self._forget()
            self._drawn = settings
            unsaved = document.unsaved_prototxt(job)
            self._request = self._worker.submit(
                survey_model, job, unsaved, done=self._surveyed, failed=self._failed
            )
        elif document.survey and self._request and self._request.dropped:
            self._surveyed(document.survey)

    def _explain(self, error: InputError) -> None:
        self._forget()
        document, vendor = self._document, self._document.vendor
        if vendor and vendor.missing and all(map(vendor.comes_from_import, vendor.missing)):
            advice = self.tr("Run the import job first: it writes the files that this one runs.")
            document.set_survey(Advice(self.tr("Nothing is imported yet"), advice))
        elif document.survey:  # better the last graph than none, while a value is being typed
            document.set_obstacle(str(error))
        else:
            self._failed(Failed(str(error)))

    def _surveyed(self, survey: Survey | None) -> None:
        document = self._document
        if survey is None:
            advice = self.tr("Press F5 to simulate it and see its layers.")
            document.set_survey(Advice(self.tr("This job runs a compiled network"), advice))
            return
        if survey.is_broken:
            self._drawn = None  # the file may be mended meanwhile
        document.survey_is_current = not self.pause.isActive()
        document.set_survey(survey._replace(job=self._surveyed_job))

    def _failed(self, failure: Failed) -> None:
        self._drawn = None  # the file may be mended meanwhile
        self._document.set_survey(self.undrawn(failure), failure.message)

    def undrawn(self, failure: Failed) -> Advice:
        self._document.log_details(failure)
        return Advice(self.tr("The graph cannot be shown"), failure.message)
