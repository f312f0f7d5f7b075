"""What differs between two runs, as a table."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QHeaderView, QWidget

from engine.analysis.metrics import SQNR_LIMIT_DB
from engine.history import Figure, RunDiff
from studio import text, theme
from studio.panels.accuracy.runs import milliseconds
from studio.widgets.basics import CENTER, Line, bar, column, label
from studio.widgets.tables import Column, Index, Role, Table, TableModel

_LAYERS_LISTED = 20
_WIDEST_VALUE = 120  # a path is shortened, to leave room for the titles


class Change(NamedTuple):
    title: str
    before: str = ""
    after: str = ""
    change: str = ""
    better: bool | None = None
    is_heading: bool = False
    layer: int | None = None  # its index in the second run


class ChangeList(QWidget):
    layer_picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.title = Line(look="section")
        self.advice = label(look="muted", wrap=True)
        self.advice.setAlignment(CENTER)
        self.advice.setMargin(20)
        self.model = TableModel(self._columns("", ""), self)
        self.table = Table(self.model)
        self.table.setAlternatingRowColors(False)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header = self.table.horizontalHeader()
        header.setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        layout = column(bar(self.title), self.table, self.advice, gap=0)
        for part in (self.table, self.advice):
            layout.setStretchFactor(part, 1)
        self.setLayout(layout)
        self.table.selectionModel().currentRowChanged.connect(self._pick)

    def show_advice(self, advice: str) -> None:
        self.title.setText(self.tr("Changes"))
        self.advice.setText(advice)
        self.model.set_rows(())
        self.table.hide()
        self.advice.show()

    def show_diff(self, diff: RunDiff) -> None:
        self.title.setText(self.tr("Changes from run {} to run {}").format(diff.before, diff.after))
        titles = (self.tr("Run {}").format(number) for number in (diff.before, diff.after))
        self.model.columns = self._columns(*titles)
        self.model.set_rows([*self._inputs(diff), *self._results(diff), *self._layers(diff)])
        self.table.clearSpans()
        for place, row in enumerate(self.model.rows):
            if not (row.before or row.after):
                self.table.setSpan(place, 0, 1, len(self.model.columns))
        for place in range(1, len(self.model.columns)):
            self.table.resizeColumnToContents(place)
            self.table.setColumnWidth(place, min(self.table.columnWidth(place) + 6, _WIDEST_VALUE))
        self.advice.hide()
        self.table.show()

    def _inputs(self, diff: RunDiff) -> Iterator[Change]:
        unset = self.tr("default")
        for each in diff.settings:
            yield Change(text.translated(each.title), each.before or unset, each.after or unset)
        yield from map(Change, diff.files)
        if not diff.settings and not diff.files:
            yield Change(self.tr("The same settings and files"))

    def _results(self, diff: RunDiff) -> Iterator[Change]:
        for title, figure, format, good_sign in (
            (self.tr("Output SQNR"), diff.sqnr_db, text.decibels, 1),
            (self.tr("Top-1"), diff.top1, text.percent, 1),
            (self.tr("Latency"), diff.latency_ms, milliseconds, -1),
        ):
            if figure.before is not None or figure.after is not None:
                yield _figure(title, figure, format, good_sign)

    def _layers(self, diff: RunDiff) -> Iterator[Change]:
        if moved := diff.most_changed()[:_LAYERS_LISTED]:
            yield Change(self.tr("Layers whose own error changed most"), is_heading=True)
        for layer in moved:
            row = _figure(layer.name, layer.sqnr_db(alone=True), text.decibels, 1)
            yield row._replace(layer=layer.after.index if layer.after else None)
        for number, lacking in ((diff.before, "after"), (diff.after, "before")):
            if own := [layer for layer in diff.layers if getattr(layer, lacking) is None]:
                title = self.tr("Layers only in run {}: {}").format(number, len(own))
                yield Change(title, is_heading=True)
            for layer in own[:_LAYERS_LISTED]:
                yield Change(layer.name, layer=layer.after.index if layer.after else None)

    def _columns(self, before: str, after: str) -> list[Column]:
        def tip(row: Change) -> str:
            return text.tooltip(row.title, f"{row.before} → {row.after}" if row.after else None)

        def font(row: Change) -> QFont:
            return theme.font(11, bold=True) if row.is_heading else theme.font()

        def ink(row: Change) -> QColor:
            return QColor(theme.colors.muted if row.is_heading else theme.colors.text)

        def verdict(row: Change) -> QColor:
            colors = theme.colors
            inks = {True: colors.reference, False: colors.warning, None: colors.muted}
            return QColor(inks[row.better])

        tips = {Role.ToolTipRole: tip}
        titled = {**tips, Role.FontRole: font, Role.ForegroundRole: ink}
        return [
            Column("", lambda row: row.title, numeric=False, extras=titled),
            Column(before, lambda row: row.before, extras=tips),
            Column(after, lambda row: row.after, extras=tips),
            Column(
                self.tr("Change"),
                lambda row: row.change,
                help=self.tr("Blue is better, and yellow is worse"),
                extras={Role.ForegroundRole: verdict},
            ),
        ]

    def _pick(self, current: Index) -> None:
        if current.isValid() and (layer := self.model.rows[current.row()].layer) is not None:
            self.layer_picked.emit(layer)


def _figure(title: str, figure: Figure, format: Callable[[float], str], good_sign: int) -> Change:
    before, after = ("–" if v is None else format(v) for v in (figure.before, figure.after))
    if figure.change is None or before == after:
        return Change(title, before, after)
    change = "+" if figure.change > 0 else "−"
    if text.decibels(SQNR_LIMIT_DB) not in (before, after):  # no figure lies between it and exact
        change += format(abs(figure.change))
    return Change(title, before, after, change, figure.change * good_sign > 0)
