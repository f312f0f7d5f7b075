"""A vector: float and quantized over each other, and their difference below."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF
from PySide6.QtWidgets import QWidget

from engine.analysis.inspection import Inspection
from studio import theme
from studio.panels.tensors.plots import MARGINS, Plot, key
from studio.panels.tensors.values import Readout, Values
from studio.widgets.basics import column, row

MOST_DOTS = 64


class Curves(QWidget):
    def __init__(self, values: Values) -> None:
        super().__init__()
        colors = theme.colors
        self.plot, self._errors = Plot(), Plot(self.tr("Element"))
        self.plot.hideAxis("bottom")
        self._errors.setXLink(self.plot)
        self.reference = _curve(self.plot, colors.reference, 7)
        self.quantized = _curve(self.plot, colors.quantized, 4)
        self.difference = _curve(self._errors, colors.muted, 4)
        self._markers = self.plot.marker(), self._errors.marker()
        self.readout = Readout(values, long_index=False)
        self._size = 0
        self.plot.pointed.connect(self._hover)
        self._errors.pointed.connect(self._hover)
        keys = row(
            None,
            key(self.tr("Float"), colors.reference),
            key(self.tr("Quantized"), colors.quantized),
            key(self.tr("Difference"), colors.muted),
        )
        layout = column(keys, self.plot, self._errors, self.readout, gap=4, margins=MARGINS)
        layout.setStretchFactor(self.plot, 3)
        layout.setStretchFactor(self._errors, 2)
        self.setLayout(layout)

    def show_channel(self, inspection: Inspection, channel: int) -> None:
        self._size = inspection.planes.size
        for curve, values in (
            (self.reference, inspection.picture("reference", channel)),
            (self.quantized, inspection.picture("quantized", channel)),
            (self.difference, inspection.picture("difference", channel)),
        ):
            shown = np.zeros(0) if values is None else values.ravel().astype(np.float32, copy=False)
            curve.setData(shown, symbol="o" if self._size <= MOST_DOTS else None)
        errors, across = inspection.channel_errors, (-0.5, self._size - 0.5)
        reach = (float(errors.largest[channel]) if errors else 0) or 1
        self._errors.frame_on(across, (-reach, reach))
        self.plot.frame_on(across, inspection.value_range(channel))
        self.point_at(int(errors.worst_element[channel]) if errors else 0)

    def point_at(self, element: int) -> None:
        for marker in self._markers:
            marker.setValue(element)
        self.readout.read(element)

    def clear(self) -> None:
        for curve in (self.reference, self.quantized, self.difference):
            curve.setData([])

    def _hover(self, point: QPointF) -> None:
        if 0 <= (element := round(point.x())) < self._size:
            self.point_at(element)


def _curve(plot: Plot, color: str, dot: int) -> pg.PlotDataItem:
    curve = plot.plot(
        pen=color, connect="finite", symbolSize=dot, symbolBrush=color, symbolPen=None
    )
    curve.setDownsampling(auto=True, method="peak")
    return curve
