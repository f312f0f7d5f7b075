"""The Board tab: a folder of dumps against the network of the last run."""

from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QFileDialog, QPushButton, QWidget

from engine.analysis.dumps.findings import BoardReport, Pair
from engine.project import Project
from studio import theme
from studio.panels.board import tasks
from studio.panels.board.pairs import PairTable
from studio.panels.board.plot import AgreementPlot
from studio.state.document import Document
from studio.state.runner import Runner
from studio.widgets.basics import Line, Pages, bar, column, frame, label, styled, tool_button
from studio.widgets.command_line import CommandLine
from studio.worker.messages import Failed
from studio.worker.supervisor import Request


class BoardPanel(QWidget):
    def __init__(self, document: Document, runner: Runner) -> None:
        super().__init__()
        self._document, self._selection, self._runner = document, document.selection, runner
        self.report: BoardReport | None = None
        self._project: Project | None = None
        self._folder: Path | None = None
        self._given: dict[str, str] = {}
        self._sample: int | None = None
        self._request: Request | None = None
        self._build()

        self.choose_button.clicked.connect(self._browse)
        self.cancel_button.clicked.connect(self._cancel)
        self.samples.activated.connect(self._choose_sample)
        self.plot.picked.connect(self.pairs.table.selectRow)
        self.pairs.moved.connect(self._follow_row)
        self.pairs.corrected.connect(self._correct)
        self._selection.layer_changed.connect(self._follow_selection)
        document.result_changed.connect(self._follow_result)
        runner.running_changed.connect(self._resume)
        self._follow_result()

    def _build(self) -> None:
        self.choose_button = QPushButton(self.tr("Choose dumps…"))
        self.choose_button.setStyleSheet("padding: 3px 10px")
        self._path = Line(look="muted")
        self.samples = QComboBox()
        self.samples.setFixedWidth(250)
        self.samples.setToolTip(self.tr("The sample that the board ran"))
        self.again_button = tool_button("again", self.tr("Read the folder again"), self._read_again)
        self.cancel_button = QPushButton(theme.icon("stop"), self.tr("Cancel"))
        self.cancel_button.setStyleSheet("padding: 3px 10px")
        parts = self._path, self.samples, self.cancel_button, self.again_button
        tools = bar(self.choose_button, *parts)
        tools.layout().setStretch(1, 1)  # type: ignore[union-attr]
        self.verdict, self.hint = label(look="strong", wrap=True), label(wrap=True)
        for part in (self.verdict, self.hint):
            part.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._summary = frame(column(self.verdict, self.hint, gap=2, margins=(12, 7, 8, 7)))
        self._summary.setProperty("notice", True)
        self.plot, self.pairs, self.command = AgreementPlot(), PairTable(), CommandLine()
        foot = column(self.command, margins=(12, 4, 8, 6))
        content = column(self._summary, self.plot, self.pairs, foot, gap=0)
        content.setStretchFactor(self.pairs, 1)
        self.pages = Pages("board", frame(content))
        self.setLayout(column(tools, self.pages, gap=0))

    @property
    def busy(self) -> bool:
        return self._request is not None

    def open_folder(self, folder: Path) -> None:
        self._folder, self._given, self._sample, self.report = folder, {}, None, None
        self._compare()

    def _browse(self) -> None:
        start = str(self._folder or self._document.folder)
        if folder := QFileDialog.getExistingDirectory(self, self.tr("Folder of dumps"), start):
            self.open_folder(Path(folder))

    def _read_again(self) -> None:
        if self.report is None:  # a correction may be what fails, if its file is gone
            self._given, self._sample = {}, None
        self._compare()

    def _choose_sample(self, place: int) -> None:
        self._sample = place - 1 if place else None
        self._compare()

    def _correct(self, file: str, layer: str | None) -> None:
        self._given.pop(file, None)
        if layer is not None:
            self._given[file] = layer
        self._compare()

    def _follow_result(self) -> None:
        if self._document.project is not self._project:
            self._project, self._folder = self._document.project, None
        if self._document.result is None:
            self._given, self._sample = {}, None
        self.report = None
        self._compare()

    def _cancel(self) -> None:
        if self._request is not None:
            self._runner.give_up(self._request)
            self._end_request()
        self.report = None
        self.samples.hide()
        advice = self.tr("Read the folder again, or choose another.")
        self.pages.show_advice(self.tr("The comparison was cancelled"), advice)

    def _resume(self) -> None:
        """Cancelling a run also drops a comparison that shared its worker."""
        if self._request is not None and self._request.dropped:
            self._compare()

    def _compare(self) -> None:
        result, folder = self._document.result, self._folder
        if self._request is not None:
            self._request.dropped = True
            self._end_request()
        self._path.setText(folder.name if folder else "")
        self.again_button.setEnabled(folder is not None and result is not None)
        self.samples.setVisible(self.report is not None)
        if folder is None:
            advice = self.tr(
                "Choose a folder of layer dumps to find the first layer where the board and the "
                "simulator differ: NNIE dumps, TIDL traces, Caffe text, .npy or raw files."
            )
            self.pages.show_advice(self.tr("No dumps chosen"), advice)
        elif result is None:
            advice = self.tr("Press F5 to convert the network. The dumps are then set against it.")
            self.pages.show_advice(self.tr("Nothing is simulated yet"), advice)
        else:
            if self.report is None:
                self.pages.show_advice(self.tr("Comparing…"))
            self._request = self._runner.simulator.submit(
                tasks.compare,
                *(result.job, folder, result.report.compiled_file, dict(self._given), self._sample),
                done=self._show_report,
                failed=self._show_failure,
            )
        self.cancel_button.setVisible(self.busy)

    def _end_request(self) -> None:
        self._request = None
        self.cancel_button.hide()
        if not self._runner.running:
            self._runner.progressed.emit(None)

    def _show_failure(self, failure: Failed) -> None:
        self.report = None
        self._end_request()
        self.samples.hide()
        self._document.log_details(failure)
        self.pages.show_advice(self.tr("The dumps cannot be compared"), failure.message)

    def _show_report(self, report: BoardReport) -> None:
        kept = self.pairs.current if self.report else None
        self.report = report
        self._end_request()
        self._show_summary(report)
        self._list_samples(report)
        self.plot.show_pairs(report.pairs)
        self.pairs.show_report(report, self._given)
        self.command.show_command(self._arguments(report))
        self.pages.show_content()
        if not self.isVisible():  # the user is at work elsewhere, with a selection of their own
            self._follow_selection()
            return
        if self._document.report and report.sample < len(self._document.report.samples):
            self._selection.select_sample(report.sample)
        wanted = kept or report.first_divergence
        self.pairs.select(lambda each: wanted is None or each.file == wanted.file)

    def _show_summary(self, report: BoardReport) -> None:
        differing = next((pair for pair in report.pairs if pair.verdict != "identical"), None)
        if first := report.first_divergence:
            verdict, hint = (
                self.tr("The first layer that diverges is {}").format(first.layer),
                first.hint,
            )
        elif not report.pairs:
            verdict = self.tr("No file could be paired")
            hint = self.tr("Select a file, and choose its layer below.")
        else:
            verdict, hint = self.tr("No compared layer diverges"), self.tr("All are identical.")
            if differing:
                hint = self.tr("Small differences start at {}.").format(differing.layer)
        hints = [hint]
        if report.sample_choice == "assumed":
            hints.append(self.tr("The dumps single out no sample: choose the right one above."))
        if report.unpaired:
            count = self.tr("Files not compared: {}, at the end of the table.")
            hints.append(count.format(len(report.unpaired)))
        self.verdict.setText(verdict)
        self.hint.setText(" ".join(filter(None, hints)))
        self.hint.setVisible(any(hints))
        styled(self._summary, "error" if first else "bar" if report.pairs else "warning")

    def _list_samples(self, report: BoardReport) -> None:
        automatic = {
            "given": self.tr("Find the sample"),
            "found": self.tr("Found: {}").format(report.samples[report.sample]),
            "assumed": self.tr("Assumed: {}").format(report.samples[report.sample]),
        }
        self.samples.clear()
        self.samples.addItems([automatic[report.sample_choice], *report.samples])
        self.samples.setCurrentIndex(0 if self._sample is None else self._sample + 1)
        self.samples.show()

    def _arguments(self, report: BoardReport) -> list[str]:
        job = self._document.job_words(self._document.job_name)
        arguments = ["compare", *job, "--dumps", report.folder]
        for file, layer in self._given.items():
            arguments += ["--pair", f"{file}={layer}"]
        return arguments + ([] if self._sample is None else ["--sample", str(self._sample)])

    def _follow_row(self) -> None:
        current = self.pairs.current
        self.plot.mark(self.pairs.table.currentIndex().row())
        if isinstance(current, Pair) and current.index in range(len(self._document.layers)):
            self._selection.select_layer(current.index)

    def _follow_selection(self) -> None:
        def is_selected(each: object) -> bool:
            layer = self._selection.layer
            return isinstance(each, Pair) and layer is not None and each.index == layer

        if self.report is not None and not is_selected(self.pairs.current):
            self.pairs.select(is_selected)
