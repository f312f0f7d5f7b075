"""Accuracy against latency, for each choice of 16-bit layers that was measured."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QCoreApplication, QPointF, Qt, Signal

from engine.net.tuning import Point
from studio import theme


class CurvePlot(pg.PlotWidget):
    picked = Signal(int)  # a point's place

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self._points: Sequence[Point] = ()
        self.ring = pg.ScatterPlotItem(size=19, brush=None)
        self.setMouseEnabled(x=False, y=False)
        self.setMinimumHeight(120)
        self.hideButtons()
        self.getPlotItem().setContentsMargins(4, 10, 12, 4)
        self.scene().sigMouseClicked.connect(self._click)

    def show_points(self, points: Sequence[Point]) -> None:
        colors, self._points = theme.colors, points
        self.clear()
        self.setBackground(colors.canvas)
        for side, title in (
            ("left", QCoreApplication.translate("CurvePlot", "SQNR in dB")),
            ("bottom", QCoreApplication.translate("CurvePlot", "Latency, against that in 8 bits")),
        ):
            axis = self.getAxis(side)
            axis.setPen(colors.border)
            axis.setTextPen(colors.muted)
            axis.setTickFont(theme.font(10))
            axis.setStyle(maxTickLevel=1, maxTextLevel=1)
            axis.setLabel(title, color=colors.muted)
            axis.enableAutoSIPrefix(False)
        self.showGrid(x=False, y=True, alpha=0.5)
        ratios, levels = [p.latency_ratio for p in points], [p.sqnr_db for p in points]
        self.plot(
            ratios,
            levels,
            pen=pg.mkPen(colors.reference, width=2),
            antialias=True,
            symbol="o",
            symbolSize=9,
            symbolPen=None,
            symbolBrush=[colors.quantized if p.chosen else colors.reference for p in points],
        )
        self.ring.setPen(pg.mkPen(colors.text, width=2))
        self.addItem(self.ring)
        self.setXRange(min(ratios), max(max(ratios), min(ratios) + 0.1), padding=0.05)
        self.setYRange(min(levels) - 0.5, max(levels) + 0.5, padding=0.08)

    def mark(self, point: Point) -> None:
        self.ring.setData([point.latency_ratio], [point.sqnr_db])

    def position_of(self, point: Point) -> QPointF:
        """In the scene."""
        return self.getViewBox().mapViewToScene(QPointF(point.latency_ratio, point.sqnr_db))

    def _click(self, event: Any) -> None:
        distances = [
            (self.position_of(point) - event.scenePos()).manhattanLength() for point in self._points
        ]
        if event.button() == Qt.MouseButton.LeftButton and distances:
            self.picked.emit(distances.index(min(distances)))
