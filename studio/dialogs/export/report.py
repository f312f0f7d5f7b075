"""File > Export report."""

from pathlib import Path

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction, QDesktopServices
from PySide6.QtWidgets import QFileDialog, QMessageBox, QWidget

from studio import theme
from studio.dialogs.export import tasks
from studio.state.document import Document
from studio.state.result import Advice, Result
from studio.widgets.basics import ask
from studio.worker.messages import LogLine
from studio.worker.supervisor import Worker

Button = QMessageBox.StandardButton


class ExportReportAction(QAction):
    def __init__(self, window: QWidget, document: Document, worker: Worker) -> None:
        super().__init__(window)
        self._window, self._document, self._worker = window, document, worker
        self.setText(self.tr("Export re&port…"))
        self.setIcon(theme.icon("report"))
        self.triggered.connect(self._export)
        document.result_changed.connect(self._follow_result)
        self._follow_result()

    def _follow_result(self) -> None:
        self.setEnabled(self._document.result is not None)

    def _export(self) -> None:
        result = self._document.result
        if result is None or (path := self._choose_file(result)) is None:
            return
        outline = None if isinstance(result.drawing, Advice) else result.drawing.outline
        arguments = result.report, outline, result.job, path
        self._worker.submit(
            tasks.write_report, *arguments, done=self._offer, failed=self._document.report_failure
        )

    def _choose_file(self, result: Result) -> Path | None:
        suggested = self._document.folder / f"{(result.job.output or result.job.model).stem}.html"
        title, kinds = self.tr("Export report"), self.tr("Web pages (*.html)")
        name = QFileDialog.getSaveFileName(self._window, title, str(suggested), kinds)[0]
        return Path(name) if name else None

    def _offer(self, path: Path) -> None:
        self._document.logged.emit(LogLine(self.tr("Wrote {}").format(path)))
        question = self.tr("The report is in {}\n\nOpen it in your browser?").format(path)
        if ask(self._window, question, Button.Open | Button.Close) == Button.Open:
            QDesktopServices.openUrl(QUrl.fromLocalFile(path))
