"""When each engine works, and on which layer."""

from collections import defaultdict

from PySide6.QtCore import QRect, QRectF
from PySide6.QtGui import QColor, QPainter

from engine.profile import figures
from engine.profile.result import Engine, Estimate, LayerCost, Span
from studio import text, theme
from studio.panels.performance.chart import TimeChart, TimeWindow
from studio.state.selection import Selection
from studio.widgets.basics import LEFT, RIGHT

LANE_GAP = 0.14  # of a lane's height, above and below its boxes


class TimelineChart(TimeChart):
    def __init__(self, window: TimeWindow, selection: Selection) -> None:
        super().__init__(window, selection)
        self.setAccessibleName(self.tr("Timeline"))
        self._titles: dict[Engine, str] = {
            "host": self.tr("Host"),
            "dma": self.tr("DMA"),
            "array": self.tr("MAC array"),
            "vector": self.tr("Vector unit"),
        }
        self._spans: tuple[Span, ...] = ()
        self._layers: tuple[LayerCost, ...] = ()
        self._busy_shares: dict[Engine, float] = {}  # of the engines that have work

    def show_estimate(self, estimate: Estimate) -> None:
        self._spans, self._layers = estimate.timeline.spans, estimate.profile.layers
        busy: dict[Engine, float] = defaultdict(float)
        for span in self._spans:
            busy[span.engine] += span.end_ms - span.start_ms
        whole = self._window.whole
        self._busy_shares = {name: busy[name] / whole for name in self._titles if name in busy}
        lanes = {
            name: ((place + LANE_GAP) / len(busy), (place + 1 - LANE_GAP) / len(busy))
            for place, name in enumerate(self._busy_shares)
        }
        self.set_boxes((s.start_ms, s.end_ms, *lanes[s.engine], s.layer) for s in self._spans)

    def extent_of(self, layer: int | None) -> tuple[float, float] | None:
        own = self.boxes[self.boxes["layer"] == layer]
        return (float(own["start"].min()), float(own["end"].max())) if len(own) else None

    def caption(self, box: int) -> str:
        return self._layers[self._spans[box].layer].name

    def describe(self, box: int) -> str:
        span = self._spans[box]
        length = figures.duration(span.end_ms - span.start_ms)
        instruction = self.tr("instruction {}").format(span.instruction)
        details = text.dotted(self._titles[span.engine], length, instruction)
        return text.tooltip(self.caption(box), details)

    def paint_side(self, painter: QPainter, plot: QRect) -> None:
        for place, (engine, share) in enumerate(self._busy_shares.items()):
            height = plot.height() / len(self._busy_shares)
            area = QRectF(12, plot.top() + place * height, plot.left() - 18, height)
            painter.setPen(QColor(theme.colors.text))
            painter.drawText(area, LEFT, self._titles[engine])
            painter.setPen(QColor(theme.colors.muted))
            painter.drawText(area, RIGHT, figures.share(share))
