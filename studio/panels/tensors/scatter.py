"""Each element's quantized value, or its error, against its float value."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QWidget

from engine.analysis.inspection import Inspection
from studio import theme
from studio.panels.tensors.plots import MARGINS, Plot, key, place_limits
from studio.widgets.basics import Line, Segments, column, row

REACH_PIXELS = 8  # from a click to a point


class Scatter(QWidget):
    chosen = Signal(int)  # a flat index

    def __init__(self) -> None:
        super().__init__()
        colors = theme.colors
        self._inspection: Inspection | None = None
        self.measure = Segments(
            (self.tr("Quantized"), self.tr("Exact values lie on the diagonal. Clipping is flat.")),
            (self.tr("Difference"), self.tr("Rounding makes a band, and a wrong gain tilts it.")),
        )
        self.plot = Plot(self.tr("Float"), zooms_y=True)
        self._ideal = pg.InfiniteLine(pen=colors.reference)
        self.points = pg.ScatterPlotItem(size=4, pen=None, brush=theme.faded(colors.quantized, 0.6))
        self.plot.addItem(self._ideal, ignoreBounds=True)
        self._limits = self.plot.limit_lines()
        self.plot.addItem(self.points)
        self._caption = Line(look="hint")
        keys = (
            key(self.tr("Exact"), colors.reference, "—"),
            key(self.tr("Limits"), colors.text, "┆"),
        )
        tools = row(self.measure, None, *keys)
        self.setLayout(column(tools, self.plot, self._caption, gap=4, margins=MARGINS))
        self.measure.chosen.connect(self._draw)
        self.plot.clicked.connect(self._pick)

    def show_inspection(self, inspection: Inspection) -> None:
        self._inspection = inspection
        shown, size = len(inspection.scatter), inspection.codes.size
        caption = self.tr("{:,} of {:,}, with the worst. Click a point to find it.")
        whole = self.tr("Click a point to find it.")
        self._caption.setText(caption.format(shown, size) if shown < size else whole)
        self._draw()

    def clear(self) -> None:
        self._inspection = None

    def _draw(self) -> None:
        if (inspection := self._inspection) is None:
            return
        as_error = self.measure.index == 1
        x = inspection.elements("reference", inspection.scatter)
        y = inspection.elements("difference" if as_error else "quantized", inspection.scatter)
        if x is None or y is None or not x.size:
            self.points.clear()
            return
        x, y = x.astype(np.float64), y.astype(np.float64)
        self.points.setData(x, y)
        self._ideal.setAngle(0 if as_error else 45)
        place_limits(self._limits, inspection.limits)
        across = x.min(), x.max()
        reach = float(np.abs(y).max()) or 1
        self.plot.frame_on(across, (-reach, reach) if as_error else (y.min(), y.max()))

    def _pick(self, point: QPointF) -> None:
        x, y = self.points.getData()
        if self._inspection and len(x):
            across, down = self.plot.getViewBox().viewPixelSize()
            distances = np.hypot((x - point.x()) / across, (y - point.y()) / down)
            if distances.min() <= REACH_PIXELS:
                self.chosen.emit(int(self._inspection.scatter[distances.argmin()]))
