"""The whole graph in a strip, which also scrolls it."""

from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPixmap, QTransform
from PySide6.QtWidgets import QWidget

from studio import theme
from studio.panels.graph.canvas import Canvas
from studio.panels.graph.painting import paint_patches

WIDTH, PADDING = 64, 6


class Minimap(QWidget):
    def __init__(self, canvas: Canvas) -> None:
        super().__init__()
        self._canvas = canvas
        self._picture = QPixmap()
        self.setFixedWidth(WIDTH)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setToolTip(self.tr("The whole graph, in the same colours. Click or drag to go there."))
        canvas.moved.connect(self.update)
        canvas.restyled.connect(self._forget)

    def _forget(self) -> None:
        self._picture = QPixmap()
        self.update()

    @property
    def from_scene(self) -> QTransform:
        """A long graph is squeezed, since to scale it would be a hair's width."""
        whole = self._canvas.sceneRect()
        across = min(0.1, (WIDTH - 2 * PADDING) / max(1, whole.width()))
        down = min(0.15, (self.height() - 2 * PADDING) / max(1, whole.height()))
        shift = WIDTH / 2 - across * whole.center().x(), PADDING - down * whole.top()
        return QTransform(across, 0, 0, down, *shift)

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, ratio = theme.colors, self.devicePixelRatioF()
        if self._picture.size() != self.size() * ratio:
            self._picture = QPixmap(self.size() * ratio)
            self._picture.setDevicePixelRatio(ratio)
            self._picture.fill(QColor(colors.panel))
            with QPainter(self._picture) as painter:
                painter.setTransform(self.from_scene)
                paint_patches(painter, self._canvas.boxes)
        seen = self.from_scene.mapRect(self._canvas.visible_area & self._canvas.sceneRect())
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(colors.panel))
            painter.setOpacity(0.7)
            painter.drawPixmap(0, 0, self._picture)
            painter.setOpacity(1)
            painter.setPen(QColor(colors.muted))
            painter.setBrush(theme.faded(colors.text, 0.12))
            painter.drawRect(QRectF(seen).adjusted(-3, -2, 3, 2))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._canvas.go_to(self.from_scene.inverted()[0].map(event.position()))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)
