"""A table cell with a bar beside its text."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from studio import theme
from studio.widgets.tables import Index, TableModel

Extent = tuple[float, float]  # the bar's two ends, each from 0 to 1
THICKNESS, THINNEST, GAP = 8, 1.5, 10


class BarDelegate(QStyledItemDelegate):
    def __init__(
        self, model: TableModel, extent: Callable[[Any], Extent | None], text_width: int
    ) -> None:
        """`extent` takes a row. The text keeps the right side of the cell."""
        super().__init__(model)
        self._model, self._extent, self._text_width = model, extent, text_width

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        extent = self._extent(self._model.rows[index.row()])
        if extent is None:
            return
        cell, (start, end) = QRectF(option.rect), extent
        room = cell.width() - self._text_width - GAP
        left, top = cell.left() + GAP, cell.center().y() - THICKNESS / 2
        painter.save()
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(theme.faded(theme.colors.faint, 0.15))
        painter.drawRoundedRect(QRectF(left, top, room, THICKNESS), 2, 2)
        painter.setBrush(QColor(theme.colors.accent_hover))
        length = max(THINNEST, room * (end - start))
        painter.drawRoundedRect(QRectF(left + room * start, top, length, THICKNESS), 2, 2)
        painter.restore()


def lay_out_columns(view: QTableView, widths: tuple[int | None, ...]) -> None:
    """A column without a width takes the room that is left."""
    header = view.horizontalHeader()
    for place, width in enumerate(widths):
        if width is None:
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Stretch)
        else:
            header.setSectionResizeMode(place, QHeaderView.ResizeMode.Fixed)
            header.resizeSection(place, width)
