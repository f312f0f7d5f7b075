"""All channels as thumbnails, the worst first. Only those in view are ever drawn."""

from functools import cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QModelIndex, QRect, QSize, QStringListModel, Qt, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QResizeEvent
from PySide6.QtWidgets import (
    QComboBox,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from engine.analysis.inspection import Inspection, Side
from studio import text, theme
from studio.widgets.basics import LEFT, RIGHT, Segments, column, row
from studio.widgets.tables import Index

SIDES: tuple[Side, ...] = "reference", "quantized", "difference"
BY_SHARE, BY_SQNR, BY_NUMBER = range(3)
LEAST_TILE, MOST_ACROSS, CAPTION, INSET = 88, 12, 16, 4
THUMBNAIL = 96  # elements along the shorter side, at most


@cache
def _color_table(stops: tuple[str, ...]) -> np.ndarray:
    return np.asarray(theme.color_map(stops).getLookupTable(nPts=256, alpha=True))


class ChannelGrid(QWidget):
    opened = Signal(int)  # a channel

    def __init__(self) -> None:
        super().__init__()
        self._inspection: Inspection | None = None
        self.order = np.arange(0)
        self.side = Segments(
            (self.tr("Float"), self.tr("Each channel has its own colour scale.")),
            (self.tr("Quantized"), self.tr("Each channel has its own colour scale.")),
            (self.tr("Difference"), self.tr("One colour scale for all: the vivid are the worst.")),
        )
        self.side.choose(1)
        self.sorting = QComboBox()
        self.sorting.addItems([self.tr("Most error"), self.tr("Lowest SQNR"), self.tr("In order")])
        self.sorting.setToolTip(
            self.tr(
                "Most error: by each channel's share of the tensor's squared error.\n"
                "Lowest SQNR: finds weak channels that get too few codes."
            )
        )
        # A list of strings lays thousands of rows out without calling into Python.
        self._rows = QStringListModel(self)
        self.view = QListView()
        self.view.setModel(self._rows)
        self.view.setItemDelegate(_Tile(self))
        self.view.setFlow(QListView.Flow.LeftToRight)
        self.view.setWrapping(True)
        self.view.setUniformItemSizes(True)
        self.view.setMouseTracking(True)
        self.view.setResizeMode(QListView.ResizeMode.Adjust)
        self.view.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.view.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.view.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        tools = row(self.side, None, self.sorting, margins=(4, 0, 12, 0))
        self.setLayout(column(tools, self.view, gap=4, margins=(8, 8, 0, 0)))
        self.side.chosen.connect(lambda _: self.view.viewport().update())
        self.sorting.activated.connect(lambda _: self._sort())
        self.view.clicked.connect(self._open)
        self.view.activated.connect(self._open)

    def show_inspection(self, inspection: Inspection) -> None:
        self._inspection = inspection
        compared = inspection.reference is not None
        for control in (self.side, self.sorting):
            control.setVisible(compared)
        if not compared:
            self.side.choose(1)
        self._sort()
        self._size_tiles()

    def clear(self) -> None:
        self._rows.setStringList([])
        self._inspection = None

    def mark(self, channel: int) -> None:
        index = self._rows.index(int(np.argmax(self.order == channel)))
        selection = self.view.selectionModel()
        selection.select(index, selection.SelectionFlag.ClearAndSelect)

    def thumbnail(self, channel: int) -> QImage:
        inspection, side = self._inspection, SIDES[self.side.index]
        assert inspection
        stride = -(-min(inspection.planes.height, inspection.planes.width) // THUMBNAIL)
        values = inspection.picture(side, channel, stride)
        assert values is not None
        stops, (low, high) = theme.colors.value_map, inspection.value_range(channel)
        if side == "difference" and inspection.error:
            high = inspection.error.largest_error or 1
            stops, low = theme.colors.difference_map, -high
        places = np.nan_to_num((values.astype(np.float64) - low) / (high - low or 1))
        pixels = _color_table(stops).take(np.rint(255 * places.clip(0, 1)).astype(np.uint8), axis=0)
        image: QImage = pg.functions.ndarray_to_qimage(pixels, QImage.Format.Format_RGBA8888)
        return image.copy()

    def caption(self, channel: int) -> str:
        errors = self._inspection and self._inspection.channel_errors
        if not errors:
            return ""
        if self.sorting.currentIndex() == BY_SHARE:
            share = errors.share[channel]
            return f"{share:.2%}" if 0 < share < 0.01 else text.percent(share)
        return text.decibels(errors.sqnr_db[channel], 0)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._size_tiles()

    def _size_tiles(self) -> None:
        if self._inspection:
            planes, room = self._inspection.planes, max(self.width() - 24, LEAST_TILE)
            width = room // min(room // LEAST_TILE, MOST_ACROSS)
            aspect = min(max(planes.height / max(planes.width, 1), 0.4), 1.5)
            height = int((width - 2 * INSET) * aspect) + 2 * INSET + CAPTION
            self.view.setGridSize(QSize(width, height))
            self.view.verticalScrollBar().setSingleStep(height // 4)

    def _sort(self) -> None:
        assert self._inspection
        errors, sorting = self._inspection.channel_errors, self.sorting.currentIndex()
        self.order = np.arange(self._inspection.planes.count)
        if errors and sorting != BY_NUMBER:
            keys = -errors.share if sorting == BY_SHARE else errors.sqnr_db
            self.order = np.argsort(keys, kind="stable")
        self._rows.setStringList(list(map(str, self.order.tolist())))
        self.view.scrollToTop()

    def _open(self, index: QModelIndex) -> None:
        self.opened.emit(int(index.data()))


class _Tile(QStyledItemDelegate):
    def __init__(self, grid: ChannelGrid) -> None:
        super().__init__(grid)
        self._grid = grid

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return self._grid.view.gridSize()

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colors, channel = theme.colors, int(index.data())
        inside = option.rect.adjusted(INSET, INSET, -INSET, -INSET)
        picture = inside.adjusted(0, 0, 0, -CAPTION)
        words = QRect(inside.left(), picture.bottom() + 2, inside.width(), CAPTION)
        painter.save()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colors.selected))
        elif option.state & QStyle.StateFlag.State_MouseOver:
            painter.fillRect(option.rect, QColor(colors.hover))
        # Scaled here, because drawing may smooth, and blur would show values that are not there.
        pixels = picture.size() * painter.device().devicePixelRatio()
        painter.drawImage(picture, self._grid.thumbnail(channel).scaled(pixels))
        painter.setPen(QColor(colors.border))
        painter.drawRect(picture.adjusted(0, 0, -1, -1))
        painter.setFont(theme.font(10))
        painter.setPen(QColor(colors.muted))
        painter.drawText(words, LEFT, str(channel))
        painter.setPen(QColor(colors.text))
        painter.drawText(words, RIGHT, self._grid.caption(channel))
        painter.restore()
