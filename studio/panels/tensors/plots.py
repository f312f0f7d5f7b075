"""Heat maps, curves and the histogram of one tensor."""

import math

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtWidgets import QLabel, QWidget

from engine.analysis.inspection import Inspection
from studio import text, theme
from studio.panels.tensors.planes import Plane, finite_range
from studio.widgets import CENTER, Line, column, label, row

LONGEST_ASPECT = 6  # flatter planes are stretched, or they would be drawn as a hair


def _key(title: str, color: str) -> QLabel:
    key = label(f"■ {title}", "hint")
    key.setStyleSheet(f"color: {color}")
    return key


def _plot() -> pg.PlotWidget:
    plot = pg.PlotWidget(enableMenu=False)
    plot.setMouseEnabled(x=True, y=False)
    plot.setMinimumHeight(56)
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setTickFont(theme.font(10))
        axis.setPen(theme.colors.hover)
        axis.setStyle(maxTickLevel=1, maxTextLevel=0)
    plot.getAxis("left").setWidth(42)
    return plot


class HeatMap(QWidget):
    hovered = Signal(int)  # an element of the plane

    def __init__(self, title: str, stops: tuple[str, ...]) -> None:
        super().__init__()
        self.image = pg.ImageItem()
        self.image.setColorMap(theme.color_map(stops))
        self.box = pg.ViewBox(invertY=True, enableMenu=False, defaultPadding=0)
        self.box.addItem(self.image)
        view = pg.GraphicsView()
        view.setCentralItem(self.box)
        view.setMinimumSize(60, 60)
        view.scene().sigMouseMoved.connect(self._hover)
        heading, self._range = Line(title), Line(look="hint")
        heading.setAlignment(CENTER)
        self._range.setAlignment(CENTER)
        self.setLayout(column(heading, view, self._range, gap=4))

    def show_values(self, values: np.ndarray | None, low: float, high: float) -> None:
        if values is None:
            self.image.clear()
            self._range.setText(self.tr("not in the float model"))
            return
        self.image.setImage(values, levels=(low, high) if high > low else (low - 1, high + 1))
        self.box.setAspectLocked(max(values.shape) <= LONGEST_ASPECT * min(values.shape))
        self.box.setRange(xRange=(0, values.shape[1]), yRange=(0, values.shape[0]), padding=0)
        self._range.setText(f"{low:.3g} … {high:.3g}")

    def _hover(self, place: QPointF) -> None:
        if self.image.image is not None:
            height, width = self.image.image.shape
            point = self.box.mapSceneToView(place)
            if 0 <= point.x() < width and 0 <= point.y() < height:
                self.hovered.emit(int(point.y()) * width + int(point.x()))


class HeatMaps(QWidget):
    """Float and quantized on one colour scale, and their difference. They zoom together."""

    hovered = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.reference = HeatMap(self.tr("Float"), theme.colors.value_map)
        self.quantized = HeatMap(self.tr("Quantized"), theme.colors.value_map)
        self.difference = HeatMap(self.tr("Difference"), theme.colors.difference_map)
        self._maps = self.reference, self.quantized, self.difference
        layout = row(gap=6)
        for heat_map in self._maps:
            layout.addWidget(heat_map, 1)
            heat_map.hovered.connect(self.hovered)
            heat_map.box.sigRangeChangedManually.connect(self._follow_zoom(heat_map))
        self.setLayout(layout)

    def _follow_zoom(self, leader: HeatMap) -> object:
        def follow(_axes: object) -> None:
            for other in self._maps:
                if other is not leader:
                    other.box.setRange(leader.box.viewRect(), padding=0)

        return follow

    def show_plane(self, plane: Plane) -> None:
        low, high = finite_range(plane.reference, plane.quantized)
        self.reference.show_values(plane.reference, low, high)
        self.quantized.show_values(plane.quantized, low, high)
        reach = 0.0 if plane.difference is None else max(map(abs, finite_range(plane.difference)))
        self.difference.show_values(plane.difference, 0 - reach, reach)


class Curves(QWidget):
    """A vector: float and quantized over each other, and their difference below."""

    hovered = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        colors = theme.colors
        self._values, self._errors = _plot(), _plot()
        self._values.hideAxis("bottom")
        self._errors.setXLink(self._values)
        self.reference = self._values.plot(pen=pg.mkPen(colors.reference, width=2))
        self.quantized = self._values.plot(pen=colors.quantized)
        self.difference = self._errors.plot(pen=colors.muted)
        self._size = 0
        self._values.scene().sigMouseMoved.connect(self._hover)
        keys = row(
            None,
            _key(self.tr("Float"), colors.reference),
            _key(self.tr("Quantized"), colors.quantized),
            _key(self.tr("Difference"), colors.muted),
        )
        layout = column(keys, gap=2)
        layout.addWidget(self._values, 3)
        layout.addWidget(self._errors, 2)
        self.setLayout(layout)

    def show_plane(self, plane: Plane) -> None:
        self._size = plane.codes.size
        for curve, values in (
            (self.reference, plane.reference),
            (self.quantized, plane.quantized),
            (self.difference, plane.difference),
        ):
            if values is None or not values.size:
                curve.setData([], [], stepMode=None)
            else:
                edges = np.arange(values.size + 1) - 0.5
                curve.setData(edges, values.ravel(), stepMode="center", connect="finite")
        self._values.enableAutoRange()

    def _hover(self, place: QPointF) -> None:
        element = round(self._values.getViewBox().mapSceneToView(place).x())
        if 0 <= element < self._size:
            self.hovered.emit(element)


class Histogram(QWidget):
    """Counts are on a logarithmic axis, since the rare values are the ones that get clipped."""

    def __init__(self) -> None:
        super().__init__()
        colors = theme.colors
        self._plot = _plot()
        fill = theme.faded(colors.reference, 0.43)
        self.reference = self._plot.plot(pen=None, fillLevel=0, brush=fill)
        self.quantized = self._plot.plot(pen=colors.quantized)
        dashes = pg.mkPen(colors.text, style=Qt.PenStyle.DashLine)
        self.limits = pg.InfiniteLine(pen=dashes), pg.InfiniteLine(pen=dashes)
        for line in self.limits:
            self._plot.addItem(line)
        self._caption = Line(look="hint")
        keys = row(
            self._caption,
            _key(self.tr("Float"), colors.reference),
            _key(self.tr("Quantized"), colors.quantized),
        )
        keys.setStretch(0, 1)
        self.setLayout(column(keys, self._plot, gap=4, margins=(12, 8, 12, 6)))

    def show_inspection(self, inspection: Inspection) -> None:
        for curve, counts in (
            (self.reference, inspection.reference_counts),
            (self.quantized, inspection.quantized_counts),
        ):
            if counts is None:
                curve.setData([], [], stepMode=None)
            else:
                curve.setData(inspection.bin_edges, np.log10(1 + counts), stepMode="center")
        names = [f"{10**power}{unit}" for unit in ("", "k", "M") for power in range(3)]
        ticks = [(math.log10(1 + 10**power), name) for power, name in enumerate(names)]
        self._plot.getAxis("left").setTicks([ticks])
        bounded = all(map(math.isfinite, inspection.limits))
        for line, limit in zip(self.limits, inspection.limits, strict=True):
            line.setVisible(bounded)
            line.setValue(limit if bounded else 0)
        limits = self.tr("Dashed limits: {} … {}").format(*map(text.number, inspection.limits))
        self._caption.setText(limits if bounded else self.tr("Not quantized"))
        self._plot.enableAutoRange()
