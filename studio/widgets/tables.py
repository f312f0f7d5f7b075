"""Tables, made from a list of columns. Cells are computed only when they come into view."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QContextMenuEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QApplication, QMenu, QTableView

from engine.profile.exports import as_text
from studio.widgets.basics import LEFT, RIGHT, styled

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()
MOST_COPIED = 20_000  # rows; more would stall the window
_SIGNED_FIGURE = re.compile(r"[-+][\d.]+(e[-+]\d+)?( dB|%)?")


class Column(NamedTuple):
    """`value` takes a row. It gives None for an empty cell."""

    title: str
    value: Callable[[Any], Any]
    format: Callable[[Any], str] = str
    numeric: bool = True
    help: str = ""
    extras: Mapping[Role, Callable[[Any], Any]] = {}  # a row's data for other roles


class TableModel(QAbstractTableModel):
    def __init__(self, columns: Sequence[Column], parent: QObject) -> None:
        super().__init__(parent)
        self.columns = columns
        self.rows: Sequence[Any] = ()

    def set_rows(self, rows: Sequence[Any]) -> None:
        self.beginResetModel()
        self.rows = rows
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.rows)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole
    ) -> Any:
        if orientation != Qt.Orientation.Horizontal:
            return None
        column = self.columns[section]
        if role == Role.TextAlignmentRole:
            return RIGHT if column.numeric else LEFT
        return {Role.DisplayRole: column.title, Role.ToolTipRole: column.help}.get(role)  # type: ignore[call-overload]

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column, row = self.columns[index.column()], self.rows[index.row()]
        if role == Role.DisplayRole:
            value = column.value(row)
            return "–" if value is None else column.format(value)
        if role == Role.TextAlignmentRole:
            return RIGHT if column.numeric else LEFT
        if role in column.extras:
            return column.extras[Role(role)](row)
        return None

    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        """Empty cells come last in either order."""
        value = self.columns[column].value
        filled = [row for row in self.rows if value(row) is not None]
        filled.sort(key=value, reverse=order == Qt.SortOrder.DescendingOrder)
        self.set_rows(filled + [row for row in self.rows if value(row) is None])


class Table(QTableView):
    def __init__(self, model: TableModel, sorted_by: int | None = None) -> None:
        """With `sorted_by` a click on a heading sorts. -1 keeps the rows' order until then."""
        super().__init__()
        self._model = model
        styled(self, "inset")
        self.setModel(model)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setAlternatingRowColors(True)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(24)
        self.horizontalHeader().setHighlightSections(False)
        if sorted_by is not None:
            self.sortByColumn(sorted_by, Qt.SortOrder.AscendingOrder)
            self.setSortingEnabled(True)

    def show_rows(self, rows: Sequence[Any]) -> None:
        """In the order that the user has chosen."""
        header = self.horizontalHeader()
        self._model.set_rows(rows)
        if self.isSortingEnabled() and header.sortIndicatorSection() >= 0:
            self._model.sort(header.sortIndicatorSection(), header.sortIndicatorOrder())

    def select_first(self, is_wanted: Callable[[Any], bool]) -> None:
        """The first such row, or else none."""
        place = next((at for at, row in enumerate(self._model.rows) if is_wanted(row)), None)
        if place is None:
            self.selectionModel().clear()
        else:
            self.selectRow(place)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            self._copy_selected()
        else:
            super().keyPressEvent(event)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        selected = menu.addAction(self.tr("Copy the selected rows"), self._copy_selected)
        selected.setEnabled(self.selectionModel().hasSelection())
        whole = menu.addAction(self.tr("Copy the table"), self.copy_all)
        whole.setEnabled(0 < len(self._model.rows) <= MOST_COPIED)
        menu.popup(event.globalPos())

    def copy_all(self) -> None:
        titles = [self._model.columns[place].title for place in self._places]
        _copy([titles, *map(self._cells, range(len(self._model.rows)))])

    def _copy_selected(self) -> None:
        if rows := sorted(index.row() for index in self.selectionModel().selectedRows()):
            _copy(map(self._cells, rows))

    @property
    def _places(self) -> list[int]:
        return [at for at in range(len(self._model.columns)) if not self.isColumnHidden(at)]

    def _cells(self, row: int) -> list[str]:
        return [self._model.index(row, place).data() for place in self._places]


def _copy(rows: Iterable[Sequence[str]]) -> None:
    """For a spreadsheet, where no name may become a formula."""
    copied = io.StringIO()
    csv.writer(copied, csv.excel_tab, lineterminator="\n").writerows(
        [cell if _SIGNED_FIGURE.fullmatch(cell) else as_text(cell) for cell in row] for row in rows
    )
    QApplication.clipboard().setText(copied.getvalue())
