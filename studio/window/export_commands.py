"""The exports of the File menu: a bundle for the board, the report, and the graph."""

from PySide6.QtCore import QObject

from studio.dialogs.export.report import ExportReportAction
from studio.dialogs.plugins.strip import PluginStrip
from studio.state.document import Document
from studio.state.runner import Runner
from studio.widgets.basics import command
from studio.window.command_bar import COMMAND_LINE
from studio.window.workspace import Workspace
from studio.worker.layout import Drawing


class ExportCommands(QObject):
    def __init__(
        self, workspace: Workspace, document: Document, runner: Runner, plugins: PluginStrip
    ) -> None:
        super().__init__(workspace)
        self._workspace, self._plugins = workspace, plugins
        self._document, self._runner = document, runner
        self.bundle = command(self, self.tr("&Export for the board…"), self._open, "Ctrl+E")
        self.bundle.setProperty(COMMAND_LINE, "export {job}")
        self.report = ExportReportAction(workspace, document, runner.drawer)
        self.report.setProperty(COMMAND_LINE, "run {job}")  # which writes the report too
        self.graph = command(
            self, self.tr("Export &graph…"), lambda: workspace.graph.ask_to_export()
        )
        self.all = [self.bundle, self.report, self.graph]
        for signal in (document.job_changed, document.drawing_changed, runner.running_changed):
            signal.connect(self._follow_state)

    def _follow_state(self) -> None:
        document = self._document
        self.bundle.setEnabled(document.project is not None and not self._runner.running)
        self.graph.setEnabled(any(isinstance(d, Drawing) for d in document.drawings.values()))

    def _open(self) -> None:
        from studio.dialogs.export.dialog import ExportDialog  # most starts never need it

        with self._document.reporting():
            self._document.follow_disk()
            if self._plugins.ask_trust(every_job=False):
                dialog = ExportDialog(self._workspace, self._document, self._runner)
                dialog.exec()
                dialog.deleteLater()
