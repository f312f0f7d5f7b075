"""The Performance tab: the headline, the layers, and below them the details."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QMenu, QSplitter, QWidget

from engine.profile.result import Profile
from studio.panels.performance import tasks
from studio.panels.performance.details import Details
from studio.panels.performance.headline import Headline
from studio.panels.performance.layers import LayerCosts
from studio.state.document import Document
from studio.state.runner import Runner
from studio.widgets.basics import Notice, Pages, column, frame, tool_button
from studio.worker.messages import LogLine


class PerformancePanel(QWidget):
    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__()
        self._document, self._simulator = document, runner.simulator
        self._export_menu = menu = QMenu(self)
        self.trace_action = menu.addAction(self.tr("Export Chrome &trace…"), self._save_trace)
        self.listing_action = menu.addAction(self.tr("Export &disassembly…"), self._save_listing)
        self._export = tool_button("download", self.tr("Export"), self._offer_exports)

        self.stale = Notice("warning")
        self.headline = Headline()
        self.layers = LayerCosts(document.selection)
        self.details = Details(document, runner.simulator, self._export)
        halves = QSplitter(Qt.Orientation.Vertical, handleWidth=1, childrenCollapsible=False)
        halves.addWidget(self.layers)
        halves.addWidget(self.details)
        halves.setSizes([1000, 1000])
        layout = column(self.stale, self.headline, halves, gap=0)
        layout.setStretchFactor(halves, 1)
        self.pages = Pages("gauge", frame(layout, "canvas"))
        self.setLayout(column(self.pages))

        document.result_changed.connect(self._refresh)
        document.edited.connect(self._mark_stale)
        document.staleness_changed.connect(self._mark_stale)
        runner.running_changed.connect(self._follow_run)
        self._refresh()

    @property
    def _profile(self) -> Profile | None:
        report = self._document.report
        return report.profile if report else None

    def _refresh(self) -> None:
        profile = self._profile
        self.details.show_profile(profile)
        self._follow_run(False)
        if profile:
            self.headline.show_profile(profile)
            self.layers.show_profile(profile)
            self._mark_stale()
            self.pages.show_content()
        elif self._document.report:
            advice = self.tr("This run compiled no program, so there is nothing to time.")
            self.pages.show_advice(self.tr("No estimate"), advice)
        else:
            advice = self.tr("Press F5 to compile the network and see its time and memory.")
            self.pages.show_advice(self.tr("No estimate yet"), advice)

    def _follow_run(self, running: bool) -> None:
        for action in (self.trace_action, self.listing_action):
            action.setEnabled(self._profile is not None and not running)
        if not running:
            self.details.refresh()  # a cancelled run takes our requests with it

    def _mark_stale(self) -> None:
        message = self.tr("The settings have changed since this run. Press F5 to run again.")
        self.stale.tell(message if self._document.is_stale else "")

    def _offer_exports(self) -> None:
        self._export_menu.popup(self._export.mapToGlobal(self._export.rect().bottomLeft()))

    def _save_trace(self) -> None:
        self._save(tasks.save_trace, "trace.json", self.tr("Chrome traces (*.json)"))

    def _save_listing(self) -> None:
        self._save(tasks.save_listing, "disassembly.txt", self.tr("Text files (*.txt)"))

    def _save(self, task: Callable[[Profile, Path], None], name: str, kinds: str) -> None:
        document = self._document
        start = str(document.folder / name)
        if path := QFileDialog.getSaveFileName(self, self.tr("Export"), start, kinds)[0]:
            self._simulator.submit(
                task,
                self._profile,
                Path(path),
                done=lambda _: document.logged.emit(LogLine(self.tr("Wrote {}").format(path))),
                failed=document.report_failure,
            )
