"""The source graph beside the text that it follows."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from studio.panels.graph.canvas import Canvas
from studio.panels.graph.coloring import Coloring, color
from studio.panels.graph.nodes import nodes_of
from studio.panels.graph.sheet import Sheet
from studio.state.document import Document, Stage
from studio.state.result import Advice
from studio.widgets.basics import Pages, column


class Sketch(QWidget):
    layer_picked = Signal(str)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._drawn: object = None
        self._layer = ""
        self.canvas = Canvas()
        self.pages = Pages("graph", self.canvas)
        self.setLayout(column(self.pages))
        self.canvas.picked.connect(lambda node: self.layer_picked.emit(node.box.name))
        document.drawing_changed.connect(self._draw)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._draw()

    def point_at(self, layer: str) -> None:
        self._layer = layer
        if self.isVisible() and self.pages.currentWidget() is self.canvas:
            boxes = self.canvas.boxes
            self.canvas.highlight(
                [n for n in boxes if (n.box.name, n.box.role) == (layer, "source")]
            )

    def _draw(self) -> None:
        drawing = self._document.drawings[Stage.SOURCE]
        if drawing is self._drawn or not self.isVisible():
            return
        is_revision, self._drawn = self.pages.currentWidget() is self.canvas, drawing
        if isinstance(drawing, Advice):
            self.pages.show_advice(drawing.heading)
            return
        self.pages.show_content()
        unfolded = drawing._replace(repeats=())
        self.canvas.draw(Sheet(unfolded, nodes_of(unfolded, ()), set()), is_revision)
        color(self.canvas.boxes, Coloring.PLACEMENT, None, alone=False)
        self.canvas.restyle()
        self.point_at(self._layer)
