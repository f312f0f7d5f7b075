"""The menu's command, which builds the dialog when it is asked for."""

from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from studio import plugins
from studio.command_bar import COMMAND_LINE
from studio.widgets import command

if TYPE_CHECKING:
    from studio.window import MainWindow


class ExportCommand(QObject):
    def __init__(self, window: "MainWindow") -> None:
        super().__init__(window)
        self._window = window
        self.action = command(window, self.tr("&Export for the board…"), self._open, "Ctrl+E")
        self.action.setProperty(COMMAND_LINE, "export {job}")
        window.document.job_changed.connect(self._follow_state)
        window.runner.running_changed.connect(self._follow_state)
        self._follow_state()

    def _follow_state(self) -> None:
        window = self._window
        self.action.setEnabled(window.document.project is not None and not window.runner.running)

    def _open(self) -> None:
        from studio.exporting.dialog import ExportDialog

        window, document = self._window, self._window.document
        with document.reporting():
            document.follow_disk()
            job = document.job()
            if plugins.may_run(window, False):
                dialog = ExportDialog(window, job)
                dialog.exec()
                dialog.deleteLater()
