"""What the inspector's plots share."""

import math
from collections.abc import Callable

import pyqtgraph as pg
from pyqtgraph.GraphicsScene.mouseEvents import MouseClickEvent
from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QLabel

from studio import theme
from studio.widgets.basics import label

MARGINS = 12, 8, 12, 6
FARTHEST_LIMIT = 3  # in spans of the data: a limit beyond that would squash the plot


def key(title: str, color: str, sign: str = "■") -> QLabel:
    result = label(f"{sign} {title}", "hint")
    result.setStyleSheet(f"color: {color}")
    return result


def ends(low: float, high: float) -> tuple[str, str]:
    """Short, but with as many digits as tell them apart."""
    digits = next((n for n in range(3, 9) if f"{low:.{n}g}" != f"{high:.{n}g}"), 3)

    def short(value: float) -> str:
        return f"{value:.0f}" if 10**digits <= abs(value) < 1e6 else f"{value + 0:.{digits}g}"

    return short(low), short(high)


def span_with_limits(low: float, high: float, limits: tuple[float, float]) -> tuple[float, float]:
    reach = FARTHEST_LIMIT * (high - low)
    shown = [low, high, *(x for x in limits if low - reach <= x <= high + reach)]
    return (min(shown), max(shown)) if high > low else (low - 1, high + 1)


class Plot(pg.PlotWidget):
    """A double click undoes zooming and panning."""

    pointed = Signal(QPointF)  # in the plot's own units
    clicked = Signal(QPointF)

    def __init__(self, across: str = "", zooms_y: bool = False) -> None:
        super().__init__(enableMenu=False, background=theme.colors.panel)
        self.setMouseEnabled(x=True, y=zooms_y)
        self.setMinimumHeight(56)
        self.hideButtons()
        self._home: Callable[[], object] = self.enableAutoRange
        for side in ("left", "bottom"):
            axis = self.getAxis(side)
            axis.setTickFont(theme.font(10))
            axis.setPen(theme.colors.hover)
            axis.setTextPen(theme.colors.muted)
            axis.setStyle(maxTickLevel=1, maxTextLevel=1)
            axis.setTickDensity(0.8 if side == "bottom" else 0.5)
            axis.enableAutoSIPrefix(False)
        self.getAxis("left").setWidth(48)
        self.name_axis(across)
        self.scene().sigMouseMoved.connect(self._moved)
        self.scene().sigMouseClicked.connect(self._clicked)

    def name_axis(self, title: str) -> None:
        if title:
            self.setLabel("bottom", title, color=theme.colors.muted, **{"font-size": "11px"})
            self.getAxis("bottom").resizeEvent()  # which alone centres the title

    def frame_on(self, x: tuple[float, float], y: tuple[float, float]) -> None:
        self._home = lambda: self.setRange(xRange=x, yRange=y, padding=0.03)
        self._home()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._home()

    def limit_lines(self, angle: int = 90) -> tuple[pg.InfiniteLine, pg.InfiniteLine]:
        pen = pg.mkPen(theme.colors.text, style=Qt.PenStyle.DashLine)
        lines = pg.InfiniteLine(angle=angle, pen=pen), pg.InfiniteLine(angle=angle, pen=pen)
        for line in lines:
            self.addItem(line, ignoreBounds=True)
        return lines

    def marker(self) -> pg.InfiniteLine:
        line = pg.InfiniteLine(pen=pg.mkPen(theme.faded(theme.colors.text, 0.5)))
        self.addItem(line, ignoreBounds=True)
        return line

    def _moved(self, place: QPointF) -> None:
        self.pointed.emit(self.getViewBox().mapSceneToView(place))

    def _clicked(self, event: MouseClickEvent) -> None:
        self.clicked.emit(self.getViewBox().mapSceneToView(event.scenePos()))


def place_limits(lines: tuple[pg.InfiniteLine, ...], limits: tuple[float, float]) -> None:
    for line, limit in zip(lines, limits, strict=True):
        line.setVisible(math.isfinite(limit))
        line.setValue(limit if math.isfinite(limit) else 0)
