"""Error along the network, the worst layers, and the job's runs against each other."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QShowEvent
from PySide6.QtWidgets import QHeaderView, QSplitter, QStackedWidget, QWidget

from engine.analysis.report import LayerReport
from engine.history import RunRecord, diff_runs
from studio import text, theme
from studio.panels.accuracy.changes import ChangeList
from studio.panels.accuracy.measures import MEASURES, Measure
from studio.panels.accuracy.plot import ErrorPlot, Row
from studio.panels.accuracy.reading import HistoryReader
from studio.panels.accuracy.runs import RunList
from studio.panels.accuracy.tuning import TuningPanel
from studio.state.document import Document
from studio.state.runner import Runner
from studio.widgets.basics import Line, Pages, Segments, bar, column, frame, label, row
from studio.widgets.tables import Column, Index, Role, Table, TableModel

WORST_NAMED = 5


class AccuracyPanel(QWidget):
    def __init__(self, document: Document, runner: Runner, run: QAction) -> None:
        super().__init__()
        self._document, self._selection = document, document.selection
        self._layers: Sequence[LayerReport] = ()  # of the run on the plot
        self._baseline: Row = ()  # the other run's layers of the same names
        self._reader, self._is_outdated = HistoryReader(document, self), True
        self.measures = Segments(
            (self.tr("SQNR"), self.tr("Signal to quantization noise: higher is better")),
            (self.tr("Cosine"), self.tr("Cosine similarity to float: 1 is the same direction")),
            (self.tr("Largest error"), self.tr("The largest absolute difference from float")),
        )
        self.plot, self.readout = ErrorPlot(), Line(look="hint")
        self.keys = label(look="hint"), label(look="hint"), label(look="hint")
        self.worst_model = TableModel(self._worst_columns(), self)
        self.worst = Table(self.worst_model)
        self.runs, self.changes = RunList(), ChangeList()
        self.errors = Pages("accuracy", self._arrange_errors())
        lower = _split(Qt.Orientation.Horizontal, (self.runs, 370), (self.changes, 400))
        whole = _split(Qt.Orientation.Vertical, (self.errors, 280), (lower, 210))
        self.pages = Pages("accuracy", whole)
        self.tuning = TuningPanel(document, runner, run)
        self._arrange_parts()

        self.measures.chosen.connect(self._draw)
        self.runs.picked.connect(self._follow_runs)
        self.plot.picked.connect(self._pick)
        self.plot.hovered.connect(self._describe)
        self.changes.layer_picked.connect(self._pick)
        self.worst.selectionModel().currentRowChanged.connect(self._pick_worst)
        self._selection.layer_changed.connect(self._follow_selection)
        self._reader.begun.connect(self._show_first)
        self._reader.finished.connect(self._show_runs)
        document.result_changed.connect(self._follow_result)

    def _arrange_parts(self) -> None:
        self.part = Segments(
            (self.tr("Errors"), self.tr("Along the network, and from run to run")),
            (self.tr("Tuning"), self.tr("The steps tried, and accuracy against latency")),
        )
        parts = QStackedWidget()
        parts.addWidget(self.pages)
        parts.addWidget(self.tuning)
        self.part.chosen.connect(parts.setCurrentIndex)
        self.setLayout(column(bar(self.part, None), parts, gap=0))

    def _arrange_errors(self) -> QWidget:
        self.worst.setAlternatingRowColors(False)
        self.worst.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.worst.setFixedWidth(250)
        header = self.worst.horizontalHeader()
        header.setMinimumSectionSize(20)
        header.resizeSection(0, 20)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        header.resizeSection(2, 70)
        self.keys[0].setToolTip(self.tr("With the error of all layers before it"))
        self.keys[1].setToolTip(self.tr("The layer's own error, from exact inputs"))
        tools = bar(self.measures, None, row(*self.keys, gap=14))
        readout = row(self.readout, margins=(12, 3, 8, 6))
        return frame(column(tools, row(self.plot, self.worst, gap=0), readout, gap=0), "canvas")

    def _worst_columns(self) -> list[Column]:
        tips = {Role.ToolTipRole: lambda layer: text.tooltip(layer.name, layer.kind, layer.coding)}
        return [
            Column("", lambda layer: self.worst_model.rows.index(layer) + 1),
            Column(self.tr("Worst layers"), lambda layer: layer.name, numeric=False, extras=tips),
            Column(self.tr("Alone"), lambda layer: self._measure.words(layer.alone)),
        ]

    @property
    def _measure(self) -> Measure:
        return MEASURES[self.measures.index]

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._refresh()

    def _follow_result(self) -> None:
        self._is_outdated = True
        self._refresh()

    def _refresh(self) -> None:
        """The history is read only while it is in view."""
        if self.isVisible():
            self._reader.start()

    def _show_first(self, runs: Sequence[RunRecord]) -> None:
        if self._is_outdated:  # otherwise the whole list stays until it is read again
            self._show_runs(runs)

    def _show_runs(self, runs: Sequence[RunRecord]) -> None:
        self._is_outdated, report = False, self._document.report
        same = (run for run in runs if report is None or run.report.layers == report.layers)
        self.runs.show_runs(runs, next(same, None))
        self.tuning.show_runs(runs)
        self._follow_runs()
        if runs or report:
            self.pages.show_content()
        else:
            advice = self.tr("Press F5 to see where along the network the error arises.")
            self.pages.show_advice(self.tr("No runs yet"), advice)

    def _follow_runs(self) -> None:
        pair, current = self.runs.pair, self.runs.current
        self.keys[2].setVisible(pair is not None)
        if pair is None:
            self._layers = current.report.layers if current else self._document.layers
            self._baseline = ()
            self.changes.show_advice(
                self.tr("Click another run to see what differs.")
                if len(self.runs.runs) > 1
                else self.tr("Change a setting and press F5. The two runs are then compared here.")
            )
        else:
            diff = diff_runs(*pair)
            self._layers = pair[1].report.layers
            self._baseline = [layer.before for layer in diff.layers if layer.after]
            self.keys[2].setText(self.tr("┄ ○ Run {}").format(diff.before))
            self.changes.show_diff(diff)
        self._draw()

    def _draw(self) -> None:
        if not any(layer.accumulated or layer.alone for layer in self._layers):
            advice = self.tr("That takes the source model and some samples.")
            self.errors.show_advice(self.tr("This run was not compared with float"), advice)
            return
        for key, title, color in (
            (self.keys[0], self.tr("━ Accumulated"), theme.colors.reference),
            (self.keys[1], self.tr("● Layer alone"), theme.colors.quantized),
        ):
            key.setText(title)
            key.setStyleSheet(f"QLabel {{ color: {color} }}")
        worst = self._measure.worst(self._layers, WORST_NAMED)
        self.worst_model.set_rows(worst)
        self.plot.show_errors(self._measure, self._layers, self._baseline, worst)
        self.errors.show_content()
        self._follow_selection()

    def _pick(self, place: int) -> None:
        """A layer of an earlier run selects its namesake, if the current run has one."""
        self._selection.select_layer(_namesake(self._layers[place], self._document.layers))
        self._mark(place)

    def _pick_worst(self, current: Index) -> None:
        if current.isValid():
            self._pick(self.worst_model.rows[current.row()].index)

    def _follow_selection(self) -> None:
        index, layers = self._selection.layer, self._document.layers
        known = index is not None and index < len(layers)
        self._mark(_namesake(layers[index or 0], self._layers) if known else None)

    def _mark(self, place: int | None) -> None:
        self.plot.mark(place)
        self.worst.select_first(lambda layer: layer.index == place)
        self._describe(None)

    def _describe(self, place: int | None) -> None:
        """The layer under the mouse, or else the marked one."""
        if place is None and self.plot.marker.isVisible():
            place = int(self.plot.marker.value())
        if place is None or place >= len(self._layers):
            self.readout.setText(self.tr("Click a layer to select it. The wheel zooms."))
            return
        layer, words = self._layers[place], self._measure.words
        figures = self.tr("accumulated {}, alone {}")
        parts = [
            layer.name,
            layer.kind,
            figures.format(words(layer.accumulated), words(layer.alone)),
        ]
        if (pair := self.runs.pair) and self._baseline and (other := self._baseline[place]):
            earlier = self.tr("in run {}: {}, {}")
            parts.append(
                earlier.format(pair[0].number, words(other.accumulated), words(other.alone))
            )
        self.readout.setText(text.dotted(*parts))


def _namesake(layer: LayerReport, layers: Sequence[LayerReport]) -> int | None:
    named = [other for other in layers if other.name == layer.name]
    named.sort(key=lambda other: (other.kind != layer.kind, abs(other.index - layer.index)))
    return named[0].index if named else None


def _split(orientation: Qt.Orientation, *parts: tuple[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=1)
    splitter.setStyleSheet(f"QSplitter::handle {{ background: {theme.colors.border} }}")
    for place, (part, _) in enumerate(parts):
        splitter.addWidget(part)
        splitter.setStretchFactor(place, 1)
    splitter.setSizes([share for _, share in parts])
    return splitter
