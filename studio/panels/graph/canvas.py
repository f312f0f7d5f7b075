"""The graph's scene, with zoom, pan and picking."""

from collections.abc import Callable

from PySide6.QtCore import QPoint, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QGraphicsScene, QGraphicsView

from engine.analysis.diagram import Box
from engine.analysis.report import LayerReport
from studio import theme
from studio.panels.graph.items import ArrowItem, BoxItem, ShapeItem
from studio.worker.layout import Drawing

FIRST_ZOOM = 0.75, 1.0  # a new graph is fitted to the width, within these
LARGEST_ZOOM = 3.0
ZOOM_STEP = 1.25
MARGIN = 28


class Canvas(QGraphicsView):
    picked = Signal(object)  # a BoxItem
    menu_wanted = Signal(object, QPoint)  # a BoxItem, and a place on the screen

    def __init__(self) -> None:
        super().__init__()
        self.boxes: list[BoxItem] = []
        self._pressed_at = QPoint()
        self._untouched = True  # the view is still the one that `_start_view` chose
        self.setScene(QGraphicsScene(self))
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setBackgroundBrush(QColor(theme.colors.canvas))
        self.setRenderHint(QPainter.RenderHint.Antialiasing)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.verticalScrollBar().actionTriggered.connect(self._touch)

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    def draw(
        self, drawing: Drawing, layer_of: Callable[[Box], LayerReport | None], keep_view: bool
    ) -> None:
        scene, middle = self.scene(), self._visible_area().center()
        keep_view = keep_view and not self._untouched
        scene.clear()
        placed = zip(drawing.outline.boxes, drawing.centers, strict=True)
        self.boxes = [
            BoxItem(box, center, layer_of(box), drawing.notes.get(box.name))
            for box, center in placed
        ]
        for item in self.boxes:
            scene.addItem(item)
        labelled = set()
        routed = zip(drawing.outline.arrows, drawing.routes, strict=True)
        # A tensor with several readers has its shape written once, on the rightmost arrow.
        for arrow, route in sorted(routed, key=lambda pair: -pair[1][1][0]):
            line = ArrowItem(route)
            scene.addItem(line)
            if arrow.shape is not None and (arrow.start, arrow.shape) not in labelled:
                labelled.add((arrow.start, arrow.shape))
                scene.addItem(ShapeItem(arrow.shape, line.point_below_start(15)))
        scene.setSceneRect(scene.itemsBoundingRect().adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN))
        if keep_view:
            self.centerOn(middle)
        else:
            self._start_view()

    def highlight(self, items: list[BoxItem]) -> None:
        chosen = set(items)
        for item in self.boxes:
            item.highlighted = item in chosen
        self.viewport().update()
        if items and not self._visible_area().contains(items[-1].sceneBoundingRect()):
            self.centerOn(items[-1])

    def reveal(self, item: BoxItem) -> None:
        self.set_zoom(max(self.zoom, FIRST_ZOOM[0]))
        self.highlight([item])
        self.centerOn(item)

    def set_zoom(self, zoom: float) -> None:
        zoom = max(min(self._fitting_zoom(), 0.2), min(LARGEST_ZOOM, zoom))
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self._touch()

    def fit(self) -> None:
        self.set_zoom(min(1.0, self._fitting_zoom()))

    def _touch(self) -> None:
        self._untouched = False

    def _visible_area(self) -> QRectF:
        return self.mapToScene(self.viewport().rect()).boundingRect()

    def _fitting_zoom(self) -> float:
        whole, room = self.sceneRect(), self.maximumViewportSize()
        return 0.98 * min(
            room.width() / max(1, whole.width()), room.height() / max(1, whole.height())
        )

    def _start_view(self) -> None:
        """Begin at the input, at a size that can be read."""
        least, most = FIRST_ZOOM
        self.set_zoom(max(least, min(most, (self.width() - 16) / self.sceneRect().width())))
        if self.boxes:
            self.centerOn(self.boxes[0])
        self.highlight([item for item in self.boxes if item.highlighted])
        self._untouched = True

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._untouched and self.boxes:
            self._start_view()

    def wheelEvent(self, event: QWheelEvent) -> None:
        self._touch()
        if not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            super().wheelEvent(event)
            return
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorUnderMouse)
        self.set_zoom(self.zoom * ZOOM_STEP ** (event.angleDelta().y() / 120))
        self.setTransformationAnchor(QGraphicsView.ViewportAnchor.AnchorViewCenter)

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self._touch()
        if isinstance(item := self.itemAt(event.pos()), BoxItem):
            self.menu_wanted.emit(item, event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._touch()
        self._pressed_at = event.position().toPoint()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        place = event.position().toPoint()
        dragged = (place - self._pressed_at).manhattanLength() >= QApplication.startDragDistance()
        if not dragged and isinstance(item := self.itemAt(place), BoxItem):
            self.picked.emit(item)
