"""The table of dumps, and the chooser that corrects the selected one's layer."""

from collections.abc import Callable, Mapping
from typing import Any

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QHeaderView, QWidget

from engine.analysis.dumps.findings import BoardReport, Pair, Unpaired
from studio import text, theme
from studio.widgets.basics import Line, column, label, row
from studio.widgets.tables import Column, Role, Table, TableModel

Row = Pair | Unpaired
FILE_COLUMN = 1
WIDTHS = 150, 0, 78, 70, 68, 62, 84


def _of_pair(value: Callable[[Pair], Any]) -> Callable[[Row], Any]:
    return lambda each: value(each) if isinstance(each, Pair) else None


class PairTable(QWidget):
    moved = Signal()
    corrected = Signal(str, object)  # a file; its layer, "" for none, or None for automatic

    def __init__(self) -> None:
        super().__init__()
        self._given: Mapping[str, str] = {}
        self.model = TableModel(self._columns(), self)
        self.table = Table(self.model)
        self.table.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        header = self.table.horizontalHeader()
        for place, width in enumerate(WIDTHS):
            header.resizeSection(place, width)
        header.setSectionResizeMode(FILE_COLUMN, QHeaderView.ResizeMode.Stretch)
        self.chooser = QComboBox()
        self.chooser.setFixedWidth(250)
        self.chooser.setToolTip(self.tr("Correct the pair. Layers of the file's size are offered."))
        self.note = Line(look="muted")
        title = label(self.tr("Layer of this file"))
        title.setBuddy(self.chooser)
        correction = row(title, self.chooser, self.note, margins=(12, 6, 8, 0))
        correction.setStretchFactor(self.note, 1)
        self.setLayout(column(self.table, correction, gap=0))

        self.table.selectionModel().currentRowChanged.connect(self._follow_row)
        self.chooser.activated.connect(self._correct)

    @property
    def current(self) -> Row | None:
        index = self.table.currentIndex()
        return self.model.rows[index.row()] if index.isValid() else None

    def show_report(self, report: BoardReport, given: Mapping[str, str]) -> None:
        self._given = dict(given)
        self.model.set_rows([*report.pairs, *report.unpaired])
        self._follow_row()

    def select(self, is_wanted: Callable[[Row], bool]) -> None:
        self.table.select_first(is_wanted)
        self.table.scrollTo(self.table.currentIndex())

    def _columns(self) -> list[Column]:
        ways = {
            "user": self.tr("you"),
            "name": self.tr("name"),
            "shape": self.tr("shape"),
            "order": self.tr("order"),
            "agreement": self.tr("agreement"),
        }

        def layer(each: Row) -> str:
            return each.layer if isinstance(each, Pair) else self.tr("Not compared")

        def ink(each: Row) -> QColor | None:
            if isinstance(each, Unpaired):
                return QColor(theme.colors.warning)
            return QColor(theme.colors.error) if each.verdict == "diverges" else None

        def tint(pair: Pair) -> QColor | None:
            return theme.faded(theme.colors.error, 0.25) if pair.verdict == "diverges" else None

        def tip(each: Row) -> str:
            return text.tooltip(layer(each), each.file, _details(each))

        tips = {Role.ToolTipRole: tip}
        return [
            Column(
                self.tr("Layer"), layer, numeric=False, extras={**tips, Role.ForegroundRole: ink}
            ),
            Column(self.tr("File"), lambda each: each.file, numeric=False, extras=tips),
            Column(
                self.tr("Paired by"),
                _of_pair(lambda pair: ways[pair.how]),
                numeric=False,
                help=self.tr("The file's name or shape, its number, or the layer it agrees with"),
            ),
            Column(
                self.tr("SQNR"),
                _of_pair(lambda pair: pair.error.sqnr_db),
                text.decibels,
                help=self.tr("The simulated signal over the difference: higher is better"),
                extras={Role.BackgroundRole: _of_pair(tint)},
            ),
            Column(self.tr("Cosine"), _of_pair(lambda pair: pair.error.cosine), text.cosine),
            Column(
                self.tr("Largest"),
                _of_pair(lambda pair: pair.error.largest_error),
                "{:.3g}".format,
                help=self.tr("The largest absolute difference"),
            ),
            Column(
                self.tr("Equal codes"),
                _of_pair(lambda pair: pair.equal_codes),
                lambda share: text.percent(int(1000 * share) / 1000),  # never up to 100%
                help=self.tr("The share of stored integers that are the same, if the file has any"),
            ),
        ]

    def _follow_row(self) -> None:
        current = self.current
        self.chooser.clear()
        self.chooser.setEnabled(current is not None and bool(current.choices))
        self.note.setText(_details(current) if current else "")
        if current is not None:
            automatic = self.tr("Automatic")
            if isinstance(current, Pair) and current.how != "user":
                automatic = self.tr("Automatic: {}").format(current.layer)
            self.chooser.addItem(automatic, None)
            self.chooser.addItem(self.tr("Leave out"), "")
            self.chooser.insertSeparator(2)
            for layer in current.choices:
                self.chooser.addItem(layer, layer)
            if current.file in self._given:
                self.chooser.setCurrentIndex(self.chooser.findData(self._given[current.file]))
        self.moved.emit()

    def _correct(self) -> None:
        if current := self.current:
            self.corrected.emit(current.file, self.chooser.currentData())


def _details(each: Row) -> str:
    if isinstance(each, Unpaired):
        return each.reason
    return text.dotted(text.shape(each.shape), each.note)
