"""The strips that tell of an untrusted plug-in or an unknown layer, and their commands."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QPushButton, QWidget

from engine.errors import InputError
from engine.files import read_text, write_atomically
from engine.plugins import trust
from studio.dialogs.plugins import tasks
from studio.dialogs.plugins.dialog import SourceDialog
from studio.state.document import Document
from studio.widgets.basics import Notice, column, command
from studio.worker.supervisor import Worker


class PluginStrip(QWidget):
    def __init__(self, document: Document, worker: Worker) -> None:
        super().__init__()
        self._document, self._worker = document, worker
        self.untrusted, self.unknown = Notice("warning"), Notice("warning")
        self.review_action = self._command(
            self.untrusted, self.tr("Review the plug-in…"), self._review
        )
        self.outline_action = self._command(
            self.unknown, self.tr("Write a custom layer…"), self._ask_for_outline
        )
        self.setLayout(column(self.untrusted, self.unknown, gap=0))
        for signal in (self._document.job_changed, self._document.survey_changed):
            signal.connect(self._refresh)
        self._refresh()

    def _command(self, notice: Notice, title: str, act: Callable[[], None]) -> QAction:
        action, button = command(self, title, act), QPushButton(title)
        button.clicked.connect(action.trigger)
        notice.add_tool(button)
        return action

    def _refresh(self) -> None:
        sources, survey = self._sources(), self._document.survey
        names = ", ".join(path.name for path, text in sources.items() if not trust.is_trusted(text))
        message = self.tr("This job needs Python code that you have not trusted yet: {}")
        self.untrusted.tell(message.format(names) if names else "")
        self.review_action.setEnabled(bool(sources))
        lacks = survey is not None and not survey.is_broken and not survey.verdicts.simulates
        message = self.tr("Nothing can run some of these layers. A short Python file can.")
        self.unknown.tell(message if lacks else "")
        self.outline_action.setEnabled(lacks)

    def _sources(self, every_job: bool = False) -> dict[Path, str]:
        """A job or a file that cannot be read is left for the run to report."""
        document, sources = self._document, {}
        if document.project is None:
            return {}
        for name in document.job_names if every_job else [document.job_name]:
            with suppress(InputError):
                if path := document.job_named(name, model_only=True).plugins:
                    sources[path] = read_text(path)
        return sources

    def ask_trust(self, every_job: bool) -> bool:
        """Ask about each plug-in that a run needs and the user has not trusted yet."""
        sources = self._sources(every_job).items()
        return all(
            trust.is_trusted(text) or self._offer_trust(path, text) for path, text in sources
        )

    def _review(self) -> None:
        with self._document.reporting():
            for path, text in self._sources().items():
                offer = self._offer_withdrawal if trust.is_trusted(text) else self._offer_trust
                offer(path, text)

    def _offer_trust(self, path: Path, text: str) -> bool:
        question = self.tr(
            "{} is a program. If you trust it, it runs with the job, and can do all that you can "
            "do on this computer. You will be asked again if its text changes."
        ).format(path)
        dialog = SourceDialog(
            self, self.tr("Trust this plug-in?"), question, text, self.tr("Trust")
        )
        if agreed := dialog.answer() is not None:
            trust.remember(text, path)
        self._refresh()
        return agreed

    def _offer_withdrawal(self, path: Path, text: str) -> None:
        question = self.tr("You trust {} as it is now.").format(path)
        dialog = SourceDialog(self, self.tr("Plug-in"), question, text, self.tr("Stop trusting"))
        if dialog.answer() is not None:
            trust.forget(text)
        self._refresh()

    def _ask_for_outline(self) -> None:
        document = self._document
        with document.reporting():
            job = document.job(model_only=True)
            unsaved = document.unsaved_prototxt(job)
            asked_for = document.folder, document.job_name

            def show(outline: tuple[Path, str]) -> None:
                if document.project and (document.folder, document.job_name) == asked_for:
                    self._offer_outline(*outline)

            self._worker.submit(
                tasks.outline,
                job,
                unsaved,
                document.folder,
                done=show,
                failed=document.report_failure,
            )

    def _offer_outline(self, path: Path, text: str) -> None:
        document = self._document
        question = self.tr(
            "This is filled in from the model. Complete `run` here, or later in your own editor. "
            "It is saved as {} and is then the job's plug-in."
        ).format(path)
        dialog = SourceDialog(
            self, self.tr("Write a custom layer"), question, text, self.tr("Save")
        )
        dialog.source.setReadOnly(False)
        if (written := dialog.answer()) is not None:
            with document.reporting():
                write_atomically(path, written.encode())
                document.set_value("plugins", path)
