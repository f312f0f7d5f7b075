"""Boxes along a time axis, to zoom, pan, point at and pick. The base of both charts."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QObject, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QWheelEvent
from PySide6.QtWidgets import QApplication, QToolTip, QWidget

from engine.profile import figures
from studio import theme
from studio.state.selection import Selection
from studio.widgets.basics import CENTER, LEFT

# `top` and `bottom` are fractions of the plot's height.
BOX = np.dtype([("start", "f8"), ("end", "f8"), ("top", "f8"), ("bottom", "f8"), ("layer", "i8")])
ZOOM_STEP, DEEPEST_ZOOM = 1.4, 1e6
MARGINS = 118, 8, 16, 22
TICK_PIXELS, CAPTION_PIXELS, REACH_PIXELS = 70, 64, 3
SHADES = 4  # of a pixel that thin boxes fill only in part


class TimeWindow(QObject):
    """The stretch of the run that is in view, in milliseconds. The charts share one."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.start, self.length, self.whole = 0.0, 1.0, 1.0

    def cover(self, whole: float) -> None:
        self.whole = whole or 1.0
        self.fit()

    def fit(self) -> None:
        self.move(0, self.whole)

    def move(self, start: float, length: float) -> None:
        self.length = self._allowed(length)
        self.start = max(0.0, min(start, self.whole - self.length))
        self.changed.emit()

    def zoom(self, steps: float, anchor: float = 0.5) -> None:
        """The moment at `anchor`, a fraction of the width, stays in its place."""
        length = self._allowed(self.length / ZOOM_STEP**steps)
        self.move(self.start + anchor * (self.length - length), length)

    def reveal(self, start: float, end: float) -> None:
        if end < self.start or start > self.start + self.length:
            self.move(max(start - self.length / 10, (start + end - self.length) / 2), self.length)

    def _allowed(self, length: float) -> float:
        return max(self.whole / DEEPEST_ZOOM, min(length, self.whole))


class TimeChart(QWidget):
    def __init__(self, window: TimeWindow, selection: Selection) -> None:
        super().__init__()
        self._window, self._selection = window, selection
        self.boxes = np.empty(0, BOX)
        self._pressed_at: QPointF | None = None
        self._start_at_press, self._dragged = 0.0, False
        self.setMouseTracking(True)
        self.setMinimumHeight(110)
        window.changed.connect(self.update)
        selection.layer_changed.connect(self.update)

    def set_boxes(self, boxes: Iterable[tuple[float, float, float, float, int]]) -> None:
        self.boxes = np.fromiter(boxes, BOX)
        self.update()

    def caption(self, box: int) -> str:
        raise NotImplementedError

    def describe(self, box: int) -> str:
        raise NotImplementedError

    def paint_side(self, painter: QPainter, plot: QRect) -> None:
        """Draw the vertical axis."""
        raise NotImplementedError

    @property
    def plot(self) -> QRect:
        left, top, right, bottom = MARGINS
        return self.rect().adjusted(left, top, -right, -bottom)

    def edges(self) -> NDArray[np.float64]:
        """The left, right, top and bottom of all boxes, in pixels."""
        plot, boxes = self.plot, self.boxes
        across = [self._x(boxes[side]) for side in ("start", "end")]
        down = [plot.top() + boxes[side] * plot.height() for side in ("top", "bottom")]
        return np.array([*across, *down])

    def box_at(self, place: QPointF) -> int | None:
        """The nearest within reach, since many are thinner than a pixel."""
        if not len(self.boxes) or not self.plot.contains(place.toPoint()):
            return None
        (left, right, top, bottom), x, y = self.edges(), place.x(), place.y()
        distances = np.max([left - x, x - right, top - y, y - bottom], axis=0)
        nearest = int(distances.argmin())
        return nearest if distances[nearest] <= REACH_PIXELS else None

    def _x(self, ms: NDArray[np.floating]) -> NDArray[np.floating]:
        plot, window = self.plot, self._window
        return plot.left() + (ms - window.start) * (plot.width() / window.length)

    def paintEvent(self, event: QPaintEvent) -> None:
        plot, edges = self.plot, self.edges()
        edges[:2] = edges[:2].clip(plot.left(), plot.left() + plot.width())
        visible, layers = edges[1] > edges[0], self.boxes["layer"]
        chosen = layers == self._selection.layer
        plain = QColor(theme.colors.accent_hover)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.colors.canvas))
            painter.setFont(theme.font(11))
            self._paint_time_axis(painter, plot)
            self.paint_side(painter, plot)
            for group, color in (
                (~chosen & (layers % 2 == 0), plain),
                (~chosen & (layers % 2 == 1), plain.darker(135)),
                (chosen, QColor(theme.colors.quantized)),
            ):
                numbers = np.flatnonzero(group & visible)
                _fill(painter, edges[:, numbers], color, palest=SHADES if group is chosen else 1)
                painter.setPen(theme.ink_on(color))
                self._paint_captions(painter, numbers, edges)

    def _paint_time_axis(self, painter: QPainter, plot: QRect) -> None:
        start, end = self._window.start, self._window.start + self._window.length
        least = self._window.length * TICK_PIXELS / max(1, plot.width())
        power = 10.0 ** math.floor(math.log10(least))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)
        ticks = np.arange(math.ceil(start / step), math.floor(end / step) + 1) * step
        length, unit = figures.time_unit(end)
        for ms, x in zip(ticks.tolist(), self._x(ticks).round().astype(int).tolist(), strict=True):
            painter.setPen(QColor(theme.colors.raised))
            painter.drawLine(x, plot.top(), x, plot.bottom() + 4)
            painter.setPen(QColor(theme.colors.muted))
            words = f"{ms / length:.9g} {unit}"
            width = painter.fontMetrics().horizontalAdvance(words) + 4
            left = min(x - width // 2, self.width() - width)
            painter.drawText(QRect(left, plot.bottom() + 4, width, 16), CENTER, words)

    def _paint_captions(
        self, painter: QPainter, numbers: NDArray[np.intp], edges: NDArray[np.float64]
    ) -> None:
        metrics = painter.fontMetrics()
        left, right, top, bottom = edges[:, numbers]
        roomy = (right - left >= CAPTION_PIXELS) & (bottom - top >= metrics.height())
        for number in numbers[roomy].tolist():
            x, x_end, y, y_end = edges[:, number].tolist()
            area = QRectF(x + 4, y, x_end - x - 8, y_end - y)
            middle = Qt.TextElideMode.ElideMiddle
            words = metrics.elidedText(self.caption(number), middle, int(area.width()))
            painter.drawText(area, LEFT, words)

    def wheelEvent(self, event: QWheelEvent) -> None:
        window, plot, turn = self._window, self.plot, event.angleDelta()
        anchor = (event.position().x() - plot.left()) / max(1, plot.width())
        window.zoom(turn.y() / 120, max(0.0, min(1.0, anchor)))
        window.move(window.start - window.length * turn.x() / 1200, window.length)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed_at, self._dragged = event.position(), False
            self._start_at_press = self._window.start

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._pressed_at is None:
            box = self.box_at(event.position())
            words = "" if box is None else self.describe(box)
            QToolTip.showText(event.globalPosition().toPoint(), words, self)
            return
        moved, length = event.position().x() - self._pressed_at.x(), self._window.length
        self._dragged |= abs(moved) >= QApplication.startDragDistance()
        if self._dragged:
            self._window.move(self._start_at_press - moved * length / self.plot.width(), length)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked = self._pressed_at is not None and not self._dragged
        self._pressed_at = None
        if clicked and (box := self.box_at(event.position())) is not None:
            self._selection.select_layer(int(self.boxes["layer"][box]))


def _fill(painter: QPainter, edges: NDArray[np.float64], color: QColor, palest: int) -> None:
    """Boxes that fall on the same pixels are drawn once, so the cost follows the chart's size.

    They are as pale as they leave those pixels empty, or an idle engine would look busy.
    """
    left, right, top, bottom = edges.astype(np.int64)
    width, height = np.maximum(right - left, 1), np.maximum(bottom - top, 1)
    keys = (left << 45) | (width << 30) | (top << 15) | height
    _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
    covered = np.bincount(places, edges[1] - edges[0]) / width[firsts]
    shades = np.rint(covered * SHADES).clip(palest, SHADES)
    parted = [side - (side > 4) for side in (width, height)]  # a hairline between neighbours
    shapes = np.column_stack([left, top, *parted])[firsts]
    painter.setPen(Qt.PenStyle.NoPen)
    for shade in range(1, SHADES + 1):
        painter.setBrush(theme.faded(color, (shade + 1) / (SHADES + 1)))
        painter.drawRects([QRect(*shape) for shape in shapes[shades == shade].tolist()])
