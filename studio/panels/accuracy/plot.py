"""Error along the network, with another run's behind it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, Qt, Signal

from engine.analysis.report import LayerReport
from studio import theme
from studio.panels.accuracy.measures import Measure

Row = Sequence[LayerReport | None]  # one entry for each place along the plot
_FEW_LAYERS = 120  # more get smaller dots
_MOST_GRID_LINES = 7


class ErrorPlot(pg.PlotWidget):
    picked = Signal(int)  # a layer's place
    hovered = Signal(object)  # a layer's place, or None

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.curves: dict[str, pg.PlotDataItem] = {}
        self._count = 0
        self.marker = pg.InfiniteLine()
        self.marker.setZValue(-1)
        self.setMouseEnabled(x=True, y=False)
        self.setMinimumHeight(120)
        self.hideButtons()
        self.getPlotItem().setContentsMargins(4, 10, 8, 2)
        self.getAxis("left").setWidth(66)
        for side in ("left", "bottom"):
            self.getAxis(side).setTickFont(theme.font(10))
            self.getAxis(side).setStyle(maxTickLevel=0, maxTextLevel=0)
        self.scene().sigMouseClicked.connect(self._click)
        self.scene().sigMouseMoved.connect(self._move)

    def show_errors(
        self, measure: Measure, layers: Row, baseline: Row, worst: Sequence[LayerReport]
    ) -> None:
        colors = theme.colors
        self.clear()
        self.setBackground(colors.canvas)
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(colors.border)
            self.getAxis(side).setTextPen(colors.muted)
        places = {
            "baseline accumulated": _places(measure, baseline, "accumulated"),
            "baseline alone": _places(measure, baseline, "alone"),
            "accumulated": _places(measure, layers, "accumulated"),
            "alone": _places(measure, layers, "alone"),
        }
        low, high = self._frame(measure, np.concatenate(list(places.values())), len(layers))
        self.curves = {}
        for name, style in _styles(len(layers) <= _FEW_LAYERS).items():
            (x,) = np.nonzero(~np.isnan(places[name]))
            self.curves[name] = self.plot(x, places[name][x].clip(low, high), **style)
        for rank, layer in enumerate(worst, 1):
            number = pg.TextItem(str(rank), colors.quantized, anchor=(0.5, 0))
            number.setFont(theme.font(11, bold=True))
            number.setPos(layer.index, float(places["alone"][layer.index].clip(low, high)))
            self.addItem(number)
        self.marker.setPen(pg.mkPen(theme.faded(colors.text, 0.16), width=9))
        self.addItem(self.marker)

    def mark(self, place: int | None) -> None:
        self.marker.setVisible(place is not None)
        if place is None:
            return
        self.marker.setValue(place)
        left, right = self.viewRange()[0]
        if not left <= place <= right:
            self.getViewBox().translateBy(x=place - (left + right) / 2)

    def _frame(self, measure: Measure, places: np.ndarray, count: int) -> tuple[float, float]:
        """Set the axes, and return the grid's ends. Exact layers are drawn on its good end."""
        finite = places[np.isfinite(places)]
        least, most = (finite.min(), finite.max()) if finite.size else (0, 0)
        fitting = (s for s in measure.tick_steps if most - least < s * (_MOST_GRID_LINES - 1))
        step = next(fitting, measure.tick_steps[-1])
        levels = np.arange(math.ceil(least / step) - 1, math.floor(most / step) + 2) * step
        ticks = {level: measure.tick(level) for level in levels.tolist()}
        for sign, end, beyond in (("≥", levels[-1], np.inf), ("≤", levels[0], -np.inf)):
            if (places == beyond).any():
                ticks[end] = sign + ticks[end]
        self.getAxis("left").setTicks([list(ticks.items())])
        for level in levels.tolist():
            self.addItem(pg.InfiniteLine(level, angle=0, pen=theme.colors.raised))
        self.setYRange(levels[0], levels[-1], padding=0.05)
        # A zoom survives a change of measure or of baseline.
        if count != self._count:
            self._count = count
            margin = max(0.5, count / 80)
            self.setLimits(xMin=-margin, xMax=count - 1 + margin, minXRange=min(count, 8))
            self.setXRange(-margin, count - 1 + margin, padding=0)
            self.getAxis("bottom").setTickSpacing(*((1, 1) if count < 16 else (None, None)))
        return levels[0], levels[-1]

    def _place_at(self, position: QPointF) -> int | None:
        view = self.getViewBox()
        if not self._count or not view.sceneBoundingRect().contains(position):
            return None
        return min(max(round(view.mapSceneToView(position).x()), 0), self._count - 1)

    def _click(self, event: Any) -> None:
        place = self._place_at(event.scenePos())
        if event.button() == Qt.MouseButton.LeftButton and place is not None:
            self.picked.emit(place)

    def _move(self, position: QPointF) -> None:
        self.hovered.emit(self._place_at(position))

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hovered.emit(None)


def _places(measure: Measure, layers: Row, side: str) -> np.ndarray:
    errors = (layer and getattr(layer, side) for layer in layers)
    return np.array([measure.place(error) if error else np.nan for error in errors], float)


def _styles(few: bool) -> dict[str, dict[str, Any]]:
    colors = theme.colors
    dots = {"pen": None, "symbol": "o", "symbolSize": 7 if few else 3}
    dashed = pg.mkPen(colors.muted, style=Qt.PenStyle.DashLine)
    # Qt is slow to draw long lines that are wide or smoothed.
    line = {"pen": pg.mkPen(colors.reference, width=2 if few else 1), "antialias": few}
    return {
        "baseline accumulated": {"pen": dashed, "antialias": few},
        "baseline alone": dots | {"symbolPen": colors.faint, "symbolBrush": None},
        "alone": dots | {"symbolPen": None, "symbolBrush": colors.quantized},
        "accumulated": line,
    }
