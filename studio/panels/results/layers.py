"""Every layer's error, in a table that sorts."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QWidget

from engine.analysis.report import LayerReport
from studio import text, theme
from studio.state.document import Document
from studio.widgets.basics import CENTER, Pages, column, frame, label, row
from studio.widgets.tables import Column, Index, Role, Table, TableModel

NAME_COLUMN, KIND_COLUMN, FIRST_FIGURE = 1, 2, 3
WIDTH_WITH_KINDS = 660  # in less, the names need the room, and their tooltips have the kind
FIGURE_WIDTHS = 62, 62, 72  # of the three columns of each measure


def _figure(measure: str, name: str) -> Callable[[LayerReport], float | None]:
    return lambda layer: getattr(getattr(layer, measure), name, None)


class LayersPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._selection = document, document.selection
        self.model = TableModel(self._columns(), self)
        self.table = Table(self.model, sorted_by=0)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.table.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        header = self.table.horizontalHeader()
        for place, width in enumerate((34, 0, 88, *FIGURE_WIDTHS, *FIGURE_WIDTHS)):
            header.resizeSection(place, width)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        header.setSectionResizeMode(NAME_COLUMN, QHeaderView.ResizeMode.Stretch)
        self._titles = self._group_titles()
        self.pages = Pages("table", frame(column(self._titles, self.table, gap=0)))
        self.setLayout(column(self.pages))

        self.table.selectionModel().currentRowChanged.connect(self._pick)
        self.model.modelReset.connect(self._follow_selection)
        header.sectionClicked.connect(lambda _: self.table.scrollToTop())
        self._selection.layer_changed.connect(self._follow_selection)
        document.result_changed.connect(self._refresh)
        self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.table.setColumnHidden(KIND_COLUMN, self.width() < WIDTH_WITH_KINDS)

    def _group_titles(self) -> QWidget:
        titles = label(self.tr("Accumulated"), "strong"), label(self.tr("Layer alone"), "strong")
        titles[0].setToolTip(self.tr("With the error of all layers before it"))
        titles[1].setToolTip(self.tr("The layer's own error, from exact inputs"))
        for title in titles:
            title.setFixedWidth(sum(FIGURE_WIDTHS))
            title.setAlignment(CENTER)
        return frame(row(None, *titles, gap=0, margins=(0, 8, 15, 0)))

    def _columns(self) -> list[Column]:
        def kind(layer: LayerReport) -> str:
            on_cpu = layer.placement == "cpu"
            return self.tr("CPU: {}").format(layer.kind) if on_cpu else layer.kind

        def tip(layer: LayerReport) -> str:
            shape = text.dotted(layer.kind, text.shape(layer.shape))
            return text.tooltip(layer.name, shape, layer.coding, layer.reason)

        def ink(layer: LayerReport) -> QColor:
            return QColor(theme.colors.warning if layer.placement == "cpu" else theme.colors.muted)

        tips = {Role.ToolTipRole: tip}
        return [
            Column("#", lambda layer: layer.index, numeric=False),
            Column(self.tr("Layer"), lambda layer: layer.name, numeric=False, extras=tips),
            Column(self.tr("Kind"), kind, numeric=False, extras={**tips, Role.ForegroundRole: ink}),
            *self._measure_columns("accumulated"),
            *self._measure_columns("alone"),
        ]

    def _measure_columns(self, measure: str) -> list[Column]:
        sqnr = _figure(measure, "sqnr_db")

        def tint(layer: LayerReport) -> QColor | None:
            value = sqnr(layer)
            return None if value is None else theme.faded(theme.error_color(value), 0.45)

        return [
            Column(
                self.tr("SQNR"),
                sqnr,
                text.decibels,
                help=self.tr("Signal to quantization noise: higher is better"),
                extras={Role.BackgroundRole: tint},
            ),
            Column(
                self.tr("Cosine"),
                _figure(measure, "cosine"),
                text.cosine,
                help=self.tr("Cosine similarity to float: 1 is the same direction"),
            ),
            Column(
                self.tr("Largest"),
                _figure(measure, "largest_error"),
                "{:.3g}".format,
                help=self.tr("The largest absolute difference from float"),
            ),
        ]

    def _refresh(self) -> None:
        self.table.show_rows(self._document.layers)
        if report := self._document.report:
            compared = report.simulation is None
            self._titles.setVisible(compared)
            for place in range(FIRST_FIGURE, len(self.model.columns)):
                self.table.setColumnHidden(place, not compared)
            self.pages.show_content()
        else:
            advice = self.tr("Press F5 to measure how far each layer strays from float.")
            self.pages.show_advice(self.tr("No layers measured yet"), advice)

    def _pick(self, current: Index) -> None:
        if current.isValid():
            self._selection.select_layer(self.model.rows[current.row()].index)

    def _follow_selection(self) -> None:
        self.table.select_first(lambda row: row.index == self._selection.layer)
