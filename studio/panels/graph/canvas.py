"""The view onto a sheet, with zoom, pan, picking and keys."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QPoint, QPointF, QRect, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QResizeEvent,
    QTransform,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QFrame, QGraphicsScene, QGraphicsView, QToolTip

from studio import theme
from studio.panels.graph.nodes import Node
from studio.panels.graph.painting import Artist
from studio.panels.graph.sheet import Sheet

FIRST_ZOOM = 0.75, 1.0  # a new graph is fitted to the width, within these
LARGEST_ZOOM = 3.0
ZOOM_STEP = 1.25
Key = Qt.Key


class Canvas(QGraphicsView):
    """The scene holds only the sheet's extent: an item for each node would be slow to make."""

    fold_asked = Signal()
    picked = Signal(object)  # a Node
    menu_wanted = Signal(object, QPoint)  # a Node, and a place on the screen
    fold_wanted = Signal(object)  # a Repeat, to fold or to unfold
    moved = Signal()
    restyled = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.sheet: Sheet | None = None
        self.artist = Artist()
        self.current: Node | None = None  # where the keys start from
        self._came_from: Node | None = None
        self._pressed_at = QPoint()
        self._untouched = True  # the view is still the one that `_start_view` chose
        self.setScene(QGraphicsScene(self))
        self._extent = self.scene().addRect(QRectF(), Qt.PenStyle.NoPen)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setDragMode(QGraphicsView.DragMode.ScrollHandDrag)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAccessibleName(self.tr("Layer graph"))
        self.horizontalScrollBar().actionTriggered.connect(self._touch)

    @property
    def boxes(self) -> list[Node]:
        return self.sheet.nodes if self.sheet else []

    @property
    def zoom(self) -> float:
        return self.transform().m11()

    @property
    def visible_area(self) -> QRectF:
        return self.mapToScene(self.viewport().rect()).boundingRect()

    def draw(self, sheet: Sheet, keep_view: bool) -> None:
        middle = self.visible_area.center()
        self.sheet, self.current = sheet, None
        self._extent.setRect(sheet.area)
        self.scene().setSceneRect(sheet.area)
        if keep_view and not self._untouched:
            self.centerOn(middle)
        else:
            self._start_view()
        self.restyle()

    def restyle(self) -> None:
        self.viewport().update()
        self.restyled.emit()

    def highlight(self, nodes: Iterable[Node], follow: bool = True) -> None:
        """A node that is folded away lights its block."""
        stand_in = self.sheet.stand_in if self.sheet else {}
        lit = dict.fromkeys(stand_in.get(node, node) for node in nodes)
        for node in self.boxes:
            node.highlighted = node in lit
        self.current = next(iter(lit), None)
        if follow and self.current and not self.visible_area.contains(self.current.area):
            self.centerOn(self.current)
        self.restyle()

    def reveal(self, node: Node) -> None:
        self.set_zoom(max(self.zoom, FIRST_ZOOM[0]))
        self.centerOn(node)

    def centerOn(self, place: Node | QPointF) -> None:  # type: ignore[override]
        super().centerOn(place.pos() if isinstance(place, Node) else place)

    def go_to(self, place: QPointF) -> None:
        self._touch()
        self.centerOn(place)

    def set_zoom(self, zoom: float) -> None:
        zoom = max(min(self._fitting_zoom(), 0.2), min(LARGEST_ZOOM, zoom))
        self.setTransform(QTransform.fromScale(zoom, zoom))
        self._touch()
        self.moved.emit()

    def fit(self) -> None:
        self.set_zoom(min(1.0, self._fitting_zoom()))

    def _touch(self) -> None:
        self._untouched = False

    def _fitting_zoom(self) -> float:
        whole, room = self.sceneRect(), self.maximumViewportSize()
        return 0.98 * min(
            room.width() / max(1, whole.width()), room.height() / max(1, whole.height())
        )

    def _start_view(self) -> None:
        """Begin at the selection, or else at the input, at a size that can be read."""
        least, most = FIRST_ZOOM
        self.set_zoom(max(least, min(most, (self.width() - 4) / max(1, self.sceneRect().width()))))
        if self.boxes:
            self.centerOn(self.boxes[0])
        if self.current and not self.visible_area.contains(self.current.area):
            self.centerOn(self.current)
        self._untouched = True

    def _node_at(self, place: QPoint) -> Node | None:
        return self.sheet.node_at(self.mapToScene(place)) if self.sheet else None

    def drawBackground(self, painter: QPainter, area: QRectF | QRect) -> None:
        painter.fillRect(area, QColor(theme.colors.canvas))
        if self.sheet:
            painter.save()
            self.artist.paint(painter, self.sheet, QRectF(area), self.zoom)
            painter.restore()

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        super().scrollContentsBy(dx, dy)
        self.moved.emit()

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._untouched and self.boxes:
            self._start_view()

    def viewportEvent(self, event: QEvent) -> bool:
        if not (isinstance(event, QHelpEvent) and event.type() == QEvent.Type.ToolTip):
            return super().viewportEvent(event)
        node, words = self._node_at(event.pos()), ""
        if self.sheet and self.sheet.bracket_at(self.mapToScene(event.pos())):
            words = self.tr("These layers repeat. Click to fold them into one box.")
        QToolTip.showText(event.globalPos(), node.toolTip() if node else words, self)
        return True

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
        if event.reason() == QContextMenuEvent.Reason.Keyboard and self.current:
            place = self.viewport().mapToGlobal(self.mapFromScene(self.current.pos()))
            self.menu_wanted.emit(self.current, place)
        elif node := self._node_at(event.pos()):
            self.menu_wanted.emit(node, event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._touch()
        self._pressed_at = event.position().toPoint()
        super().mousePressEvent(event)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        place = event.position().toPoint()
        if (place - self._pressed_at).manhattanLength() >= QApplication.startDragDistance():
            return
        if node := self._node_at(place):
            self.picked.emit(node)
        elif self.sheet and (bracket := self.sheet.bracket_at(self.mapToScene(place))):
            self.fold_wanted.emit(bracket.repeat)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if (node := self._node_at(event.position().toPoint())) and node.repeat:
            self.fold_wanted.emit(node.repeat)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = event.key()
        self._touch()
        if key in (Key.Key_Plus, Key.Key_Equal, Key.Key_Minus):
            self.set_zoom(self.zoom * ZOOM_STEP ** (-1 if key == Key.Key_Minus else 1))
        elif key == Key.Key_Space:
            self.fold_asked.emit()
        elif key in (Key.Key_Home, Key.Key_End) and self.boxes:
            self.picked.emit(self.boxes[0 if key == Key.Key_Home else -1])
        elif key in (Key.Key_Up, Key.Key_Down, Key.Key_Left, Key.Key_Right) and self.sheet:
            if goal := self._step(self.sheet, key):
                self._came_from = self.current
                self.picked.emit(goal)
        else:
            super().keyPressEvent(event)

    def _step(self, sheet: Sheet, key: int) -> Node | None:
        """Up and down follow an arrow. Left and right go to the next branch."""
        here = self.current
        if here is None:
            return next(iter(sheet.nodes_in(self.visible_area)), None)
        if key in (Key.Key_Up, Key.Key_Down):
            linked = (sheet.before if key == Key.Key_Up else sheet.after)[here]
            if self._came_from in linked:
                return self._came_from
            return min(linked, key=lambda n: (n.pos() - here.pos()).manhattanLength(), default=None)
        row = QRectF(sheet.area.left(), here.area.top(), sheet.area.width(), 1)
        siblings = [node for parent in sheet.before[here] for node in sheet.after[parent]]
        others = sorted(
            dict.fromkeys([*sheet.nodes_in(row), *siblings]),
            key=lambda node: (node.pos().x(), node.pos().y()),
        )
        return others[(others.index(here) + (1 if key == Key.Key_Right else -1)) % len(others)]
