"""A run at a glance: headline figures, warnings and samples."""

from typing import NamedTuple

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QHeaderView, QPushButton, QWidget

from engine.analysis.report import Report
from studio import text, theme
from studio.panels.results.samples import Samples
from studio.state.document import CROSSINGS, Document
from studio.widgets.basics import Line, Notice, Pages, column, frame, row, scrolling, styled
from studio.widgets.tables import Column, Role, Table, TableModel

OUTPUTS_IN_VIEW = 5
CHANGES_IN_VIEW = 4


class Figure(NamedTuple):
    title: str
    value: str
    remark: str


class FigureCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        styled(self, "card")
        self.lines = Line(look="hint"), Line(look="figure"), Line(look="hint")
        self.setLayout(column(*self.lines, gap=2, margins=(12, 9, 8, 9)))


class ResultsPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.cards = [FigureCard() for _ in range(4)]
        self.stale, self.warnings = Notice("warning"), Notice("warning")
        self.diagnose = QPushButton(self.tr("Diagnosis"))
        self.diagnose.setToolTip(self.tr("See the causes that were found, and their fixes"))
        self.warnings.add_tool(self.diagnose)
        self.origin = Line(look="hint")
        self.samples = Samples(document)
        self.outputs = TableModel(self._output_columns(), self)
        self._output_table = Table(self.outputs)
        self._output_table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header = self._output_table.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        parts = self.stale, row(*self.cards), self.warnings, self._output_table, self.samples
        layout = column(self.origin, *parts, margins=(12, 12, 12, 4))
        layout.setStretchFactor(self.samples, 1)
        self.pages = Pages("results", scrolling(frame(layout, "canvas")))
        self.setLayout(column(self.pages))
        document.result_changed.connect(self._refresh)
        document.edited.connect(self._mark_stale)
        document.staleness_changed.connect(self._mark_stale)
        self._refresh()

    def _output_columns(self) -> list[Column]:
        """A row is an output's name and its error."""
        tip = {Role.ToolTipRole: lambda output: text.tooltip(output[0])}
        return [
            Column(self.tr("Output"), lambda output: output[0], numeric=False, extras=tip),
            Column(self.tr("SQNR"), lambda output: output[1].sqnr_db, text.decibels),
            Column(self.tr("Cosine"), lambda output: output[1].cosine, text.cosine),
            Column(self.tr("Largest error"), lambda output: output[1].largest_error, text.number),
        ]

    def _show_outputs(self, report: Report) -> None:
        view = self._output_table
        self.outputs.set_rows(list(report.outputs.items()))
        # Drawn answers need the room, and Layers has each output's error too.
        view.setVisible(not report.answers and len(report.outputs) > bool(report.classification))
        rows = min(len(report.outputs), OUTPUTS_IN_VIEW)
        heading = view.horizontalHeader().sizeHint().height()
        view.setFixedHeight(heading + rows * view.verticalHeader().defaultSectionSize() + 2)

    def _refresh(self) -> None:
        report = self._document.report
        if report is None:
            advice = self.tr("Click Convert and simulate, or press F5.")
            self.pages.show_advice(self.tr("No results yet"), advice)
            return
        figures = [*self._answer_figures(report), *self._class_figures(report)]
        figures += self._error_figures(report)
        for place, card in enumerate(self.cards):
            card.setVisible(place < len(figures))
        for card, figure in zip(self.cards, figures, strict=False):
            for line, words in zip(card.lines, figure, strict=True):
                line.setText(words)
        listed = {problem.message for problem in report.problems}  # Problems has these
        others = [line for line in report.warnings if not any(each in line for each in listed)]
        self.warnings.tell("\n".join([*self._poor_output(report), *others]))
        self.diagnose.setVisible(bool(report.findings))
        self._show_outputs(report)
        self._mark_stale()
        self.pages.show_content()

    def _poor_output(self, report: Report) -> list[str]:
        worst = min(((error.sqnr_db, name) for name, error in report.outputs.items()), default=None)
        if report.findings or worst is None or worst[0] >= theme.POOR_DB:  # a finding says more
            return []
        message = self.tr(
            "The output {} is far from float: {}. Check mean, scale and the calibration samples, "
            "then look in Accuracy for the layers that cost the most."
        )
        return [message.format(worst[1], text.decibels(worst[0]))]

    def _mark_stale(self) -> None:
        changes, result = self._document.changes, self._document.result
        heading = self.tr("This result is out of date. Press F5 to run again.")
        lines = [heading, *(f"• {change}" for change in changes[:CHANGES_IN_VIEW])]
        if len(changes) > CHANGES_IN_VIEW:
            lines.append(self.tr("and {} more").format(len(changes) - CHANGES_IN_VIEW))
        self.stale.tell("\n".join(lines) if changes else "")
        self.origin.setVisible(bool(result and result.stored_number))
        if result and result.record:
            time = f"{result.record.time.astimezone():%Y-%m-%d %H:%M}"
            self.origin.setText(self.tr("From run {}, made {}").format(result.stored_number, time))

    def _answer_figures(self, report: Report) -> list[Figure]:
        found = report.answers
        if found is None or found.agreement is None:
            return []
        title, in_words = {
            "detection": (self.tr("Same boxes as float"), text.percent),
            "segmentation": (self.tr("Same pixels as float"), text.percent),
            "embedding": (self.tr("Cosine to float"), text.cosine),
            "picture": (self.tr("PSNR against float"), text.decibels),
        }[found.task]
        count = self.tr("of {} tested").format(len(report.samples))
        return [Figure(title, in_words(found.agreement), count)]

    def _class_figures(self, report: Report) -> list[Figure]:
        found = report.classification
        if found is None:
            return self._simulation_figures(report)
        count = self.tr("of {} tested").format(len(report.samples))
        figures = [Figure(self.tr("Same class as float"), text.percent(found.agreement), count)]
        if found.float_top1 is not None and found.quantized_top1 is not None:
            in_float = self.tr("{} in float").format(text.percent(found.float_top1))
            figures.append(
                Figure(self.tr("Top-1 accuracy"), text.percent(found.quantized_top1), in_float)
            )
        return figures

    def _simulation_figures(self, report: Report) -> list[Figure]:
        """A compiled network runs without its float model."""
        found = report.simulation
        if found is None:
            return []
        alone = self.tr("with no float model")
        figures = [Figure(self.tr("Samples simulated"), str(len(found.samples)), alone)]
        for title, share in (
            (self.tr("Top-1 accuracy"), found.top1),
            (self.tr("Top-5 accuracy"), found.top5),
        ):
            if share is not None:
                figures.append(Figure(title, text.percent(share), self.tr("of labelled samples")))
        return figures

    def _error_figures(self, report: Report) -> list[Figure]:
        """The most telling come first, since there may be no card for the last."""
        figures = []
        if report.outputs:
            worst = min(report.outputs.values(), key=lambda error: error.sqnr_db)
            one = len(report.outputs) == 1
            title = self.tr("Output SQNR") if one else self.tr("Worst output's SQNR")
            cosine = self.tr("cosine {}").format(text.cosine(worst.cosine))
            figures.append(Figure(title, text.decibels(worst.sqnr_db), cosine))
        placements = [layer.placement for layer in report.layers if layer.kind not in CROSSINGS]
        share = self.tr("{} of {}").format(placements.count("npu"), len(placements))
        target = self.tr("target {}").format(report.target)
        figures.append(Figure(self.tr("Layers on the NPU"), share, target))
        if own := [(layer.alone.sqnr_db, layer.name) for layer in report.layers if layer.alone]:
            sqnr, name = min(own)
            figures.append(Figure(self.tr("Noisiest layer alone"), text.decibels(sqnr), name))
        return figures
