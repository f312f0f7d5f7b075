"""The range of each channel's values, beside what its codes can hold."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Signal
from PySide6.QtWidgets import QWidget

from engine.analysis.inspection import Inspection
from studio import theme
from studio.panels.tensors.plots import MARGINS, Plot, key, place_limits, span_with_limits
from studio.widgets.basics import Line, column, row

MOST_APART = 64  # with more channels, gaps between the bars would shimmer
MOST_FILLED = 300


class Ranges(QWidget):
    """A bar is a channel's float range, and a mark at each end its quantized one."""

    chosen = Signal(int)  # a channel

    def __init__(self) -> None:
        super().__init__()
        colors = theme.colors
        self.plot = Plot(self.tr("Channel"))
        self._room = _bars(theme.faded(colors.muted, 0.22))
        self.bars = _bars(theme.faded(colors.reference, 0.55))
        self.ends = pg.PlotCurveItem()
        for item in (self._room, self.bars, self.ends):
            self.plot.addItem(item)
        self._limits = self.plot.limit_lines(angle=0)
        self._marker, self._count = self.plot.marker(), 0
        keys = row(
            None,
            key(self.tr("Float"), colors.reference),
            key(self.tr("Quantized"), colors.quantized, "▬"),
            key(self.tr("Clipping range"), colors.muted),
        )
        hint = Line(self.tr("A channel that fills little of its range gets few codes."), "hint")
        layout = column(keys, self.plot, hint, gap=4, margins=MARGINS)
        layout.setStretchFactor(self.plot, 1)
        self.setLayout(layout)
        self.plot.clicked.connect(self._pick)

    def show_inspection(self, inspection: Inspection) -> None:
        self._count = count = inspection.planes.count
        places, width = np.arange(count), 0.8 if count <= MOST_APART else 1.0
        reference, quantized = inspection.reference_ranges, inspection.quantized_ranges
        limits = inspection.channel_limits if inspection.saturation else None
        is_shared = limits is not None and not np.ptp(limits, axis=0).any()
        if limits is not None and is_shared:
            _set_bars(self._room, limits[:1], count, count)
        else:
            _set_bars(self._room, limits, 1, 1)
        _set_bars(self.bars, reference, 1, width)
        # A bar thinner than a pixel is drawn only if it has an outline.
        crowded, colors = count > MOST_FILLED, theme.colors
        self.bars.setOpts(pen=pg.mkPen(theme.faded(colors.reference, 0.3) if crowded else None))
        self.ends.setPen(colors.quantized, width=1 if crowded else 2)
        sides = np.add.outer(np.tile(places, 2), [-width / 2, width / 2])
        self.ends.setData(sides.ravel(), quantized.T.ravel().repeat(2), connect="pairs")
        place_limits(self._limits, inspection.limits if is_shared else (-np.inf, np.inf))
        drawn = np.array([ranges for ranges in (reference, quantized) if ranges is not None])
        down = span_with_limits(drawn.min(), drawn.max(), inspection.limits)
        self.plot.frame_on((-0.5, count - 0.5), down)

    def mark(self, channel: int) -> None:
        self._marker.setValue(channel)

    def _pick(self, point: QPointF) -> None:
        if 0 <= (channel := round(point.x())) < self._count:
            self.chosen.emit(channel)


def _set_bars(bars: pg.BarGraphItem, ranges: np.ndarray | None, pitch: int, width: float) -> None:
    bars.setVisible(ranges is not None)
    if ranges is not None:
        middles = (np.arange(len(ranges)) + 0.5) * pitch - 0.5
        bars.setOpts(x=middles, y0=ranges[:, 0], y1=ranges[:, 1], width=width)


def _bars(brush: object) -> pg.BarGraphItem:
    return pg.BarGraphItem(x=[0], y0=[0], y1=[0], width=1, pen=pg.mkPen(None), brush=brush)
