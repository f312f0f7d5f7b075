"""Duplicating, renaming and deleting the current job."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QInputDialog, QWidget

from studio.state.document import Document
from studio.state.runner import Runner
from studio.widgets.basics import command
from studio.window.command_bar import COMMAND_LINE


class JobCommands(QObject):
    def __init__(self, window: QWidget, document: Document, runner: Runner) -> None:
        super().__init__(window)
        self._window, self._document, self._runner = window, document, runner
        self.duplicate = command(
            window, self.tr("&Duplicate job"), document.duplicate_job, "Ctrl+D", "duplicate"
        )
        self.duplicate.setToolTip(self.tr("Duplicate this job, to try other settings (Ctrl+D)"))
        self.rename = command(window, self.tr("Re&name job…"), self._rename, "F2")
        self.delete = command(window, self.tr("De&lete job"), document.remove_job)
        for action, words in (
            (self.duplicate, "job duplicate {job}"),
            (self.rename, "job rename {job} NAME"),
            (self.delete, "job delete {job}"),
        ):
            action.setProperty(COMMAND_LINE, words)
        self.all = [self.duplicate, self.rename, self.delete]
        for signal in (document.job_changed, document.edited, runner.running_changed):
            signal.connect(self._follow_state)

    def _follow_state(self) -> None:
        jobs = 0 if self._runner.running else len(self._document.job_names)
        self.duplicate.setEnabled(jobs > 0)
        self.rename.setEnabled(jobs > 0)
        self.delete.setEnabled(jobs > 1)

    def _rename(self) -> None:
        title, prompt, old = self.tr("Rename job"), self.tr("New name"), self._document.job_name
        name, accepted = QInputDialog.getText(self._window, title, prompt, text=old)
        if accepted and name.strip():
            with self._document.reporting():
                self._document.set_value("name", name.strip())
