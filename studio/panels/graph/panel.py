"""The graph with its tools and its legend."""

from PySide6.QtCore import QPoint, QRectF
from PySide6.QtGui import QColor, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.analysis.diagram import Box
from engine.analysis.report import LayerReport
from engine.config.prototxt_marks import HIGH_PRECISION, REPORT
from studio import text, theme
from studio.document import CROSSINGS, Advice, Document, Stage
from studio.marks import mark_of
from studio.panels.graph.canvas import ZOOM_STEP, Canvas
from studio.panels.graph.items import BoxItem
from studio.panels.graph.menu import LayerMenu
from studio.widgets import (
    LEFT,
    RIGHT,
    Pages,
    Segments,
    bar,
    column,
    frame,
    label,
    row,
    tool_button,
)

STAGES = list(Stage)


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setFixedSize(196, 20)
        self.setToolTip(self.tr("Signal to quantization noise. Higher is closer to float."))

    def paintEvent(self, event: QPaintEvent) -> None:
        strip = QRectF(44, 6, self.width() - 88, 8)
        gradient = QLinearGradient(strip.topLeft(), strip.topRight())
        stops = theme.colors.error_map
        for index, color in enumerate(stops):
            gradient.setColorAt(index / (len(stops) - 1), QColor(color))
        with QPainter(self) as painter:
            painter.fillRect(strip, gradient)
            painter.setFont(theme.font(11))
            painter.setPen(QColor(theme.colors.muted))
            painter.drawText(self.rect(), LEFT, f"{theme.POOR_DB:.0f} dB")
            painter.drawText(self.rect(), RIGHT, f"{theme.GOOD_DB:.0f} dB")


class GraphPanel(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document, self._selection = document, document.selection
        self.menu: LayerMenu | None = None
        self._drawn: Stage | None = None
        self.canvas = Canvas()
        self.pages = Pages("graph", self.canvas)
        self.stage = Segments(
            (self.tr("Source"), self.tr("The layers as the model file states them")),
            (self.tr("Converted"), self.tr("The layers as they are simulated, after fusion")),
        )
        self.measure = Segments(
            (self.tr("Accumulated"), self.tr("With the error of all layers before it")),
            (self.tr("Alone"), self.tr("The layer's own error, from exact inputs")),
        )
        self._coloring = frame(
            row(
                label(self.tr("SQNR"), "hint"), self.measure, None, Legend(), margins=(12, 4, 12, 4)
            )
        )
        advice = self.tr("Dashed layers run on the CPU. Right-click a layer to mark it.")
        self._advice = frame(row(label(advice, "hint"), margins=(12, 6, 12, 6)))
        self.setLayout(column(self._tools(), self.pages, self._coloring, self._advice, gap=0))

        self.stage.chosen.connect(self._draw)
        self.measure.chosen.connect(self._color)
        self.canvas.picked.connect(self._pick)
        self.canvas.menu_wanted.connect(self._open_menu)
        document.drawing_changed.connect(self._follow_drawing)
        self._selection.layer_changed.connect(self._highlight)
        self._draw()

    def _tools(self) -> QWidget:
        canvas = self.canvas
        self.fit_button = tool_button("fit", self.tr("Fit the whole graph"), canvas.fit)
        return bar(
            self.stage,
            None,
            tool_button(
                "zoom-out",
                self.tr("Zoom out (Ctrl+wheel)"),
                lambda: canvas.set_zoom(canvas.zoom / ZOOM_STEP),
            ),
            tool_button(
                "zoom-in",
                self.tr("Zoom in (Ctrl+wheel)"),
                lambda: canvas.set_zoom(canvas.zoom * ZOOM_STEP),
            ),
            tool_button("actual-size", self.tr("Actual size"), lambda: canvas.set_zoom(1)),
            self.fit_button,
        )

    def reveal(self, layer: str) -> None:
        self._show_source()
        for item in self.canvas.boxes:
            if item.box.name == layer and item.box.role != "output":
                self._pick(item)
                self.canvas.reveal(item)

    def _show_source(self) -> None:
        if STAGES[self.stage.index] is not Stage.SOURCE:
            self.stage.choose(STAGES.index(Stage.SOURCE))
            self._draw()

    def _open_menu(self, item: BoxItem, place: QPoint) -> None:
        if not item.box.sources or (item.layer and item.layer.kind in CROSSINGS):
            return
        if self.menu:
            self.menu.deleteLater()
        self.menu = LayerMenu(self._document, item.box.sources[0], self)
        if item.box.role != "source":  # the converted graph changes only with the next run
            self.menu.triggered.connect(lambda _: self.reveal(item.box.sources[0]))
        self.menu.popup(place)

    def _follow_drawing(self, stage: Stage) -> None:
        converted = Stage.CONVERTED in self._document.drawings
        if stage is Stage.CONVERTED:
            self.stage.choose(STAGES.index(stage if converted else Stage.SOURCE))
        if stage is Stage.CONVERTED or stage is STAGES[self.stage.index]:
            self._draw()

    def _draw(self) -> None:
        drawings, stage = self._document.drawings, STAGES[self.stage.index]
        drawing = drawings[stage]
        self.stage.buttons[STAGES.index(Stage.CONVERTED)].setEnabled(Stage.CONVERTED in drawings)
        self._coloring.setVisible(stage is Stage.CONVERTED)
        self._advice.setVisible(stage is Stage.SOURCE and not isinstance(drawing, Advice))
        if isinstance(drawing, Advice):
            self._drawn = None
            self.pages.show_advice(*drawing)
        else:
            self.pages.show_content()
            layers = self._document.layers
            own = [layer for layer in layers if layer.kind not in CROSSINGS]
            by_source = {source: layer for layer in own for source in layer.sources}

            def layer_of(box: Box) -> LayerReport | None:
                if box.role == "source":
                    return by_source.get(box.name)
                return None if box.layer is None else layers[box.layer]

            self.canvas.draw(drawing, layer_of, keep_view=stage is self._drawn)
            self._drawn = stage
            self._tag()
            self._color()
            self._highlight()

    def _tag(self) -> None:
        document, survey = self._document, self._document.survey
        words = {HIGH_PRECISION: self.tr("16 bits"), REPORT: self.tr("reported")}
        for item in self.canvas.boxes:
            if survey and item.box.role == "source":
                on = (mark for mark in words if mark_of(document, survey, item.box.name, mark).on)
                item.tags = text.dotted(*(words[mark] for mark in on))

    def _color(self) -> None:
        for item in self.canvas.boxes:
            if item.layer and item.box.role != "source":
                error = item.layer.alone if self.measure.index else item.layer.accumulated
                item.sqnr_db = error.sqnr_db if error else None
        self.canvas.viewport().update()

    def _pick(self, item: BoxItem) -> None:
        self._selection.select_layer(item.layer.index if item.layer else None)
        self.canvas.highlight([item])

    def _highlight(self) -> None:
        index = self._selection.layer
        self.canvas.highlight([i for i in self.canvas.boxes if i.layer and i.layer.index == index])
