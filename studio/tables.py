"""A table model made from a list of columns. Cells are computed only when they come into view."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt

from studio.widgets import LEFT, RIGHT

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
ROOT = QModelIndex()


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
