"""Agreement along the network: one point for each dump, in running order."""

from collections.abc import Sequence
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal

from engine.analysis.dumps.findings import DIVERGES_DB, Pair
from studio import theme

LOWEST_DB, HIGHEST_DB, IDENTICAL_AT = 0.0, 60.0, 75.0


class AgreementPlot(pg.PlotWidget):
    picked = Signal(int)  # a place among the pairs

    def __init__(self) -> None:
        super().__init__(enableMenu=False)
        self.setFixedHeight(104)
        self.setMouseEnabled(x=False, y=False)
        self.hideButtons()
        self.hideAxis("bottom")
        self.setYRange(LOWEST_DB - 10, IDENTICAL_AT + 10, padding=0)
        self.setToolTip(self.tr("SQNR in running order. Under the dashed line a layer diverges."))
        axis = self.getAxis("left")
        axis.setTickFont(theme.font(10))
        axis.setWidth(62)
        ticks = [(level, f"{level:g} dB") for level in (LOWEST_DB, DIVERGES_DB, 2 * DIVERGES_DB)]
        axis.setTicks([[*ticks, (IDENTICAL_AT, self.tr("identical"))]])
        self._limit = pg.InfiniteLine(DIVERGES_DB, angle=0)
        self._cursor = pg.InfiniteLine()
        self._curve = pg.PlotCurveItem(antialias=True)
        self.points = pg.ScatterPlotItem(size=9, pen=None, antialias=True)
        for item in (self._limit, self._cursor, self._curve, self.points):
            self.addItem(item)
        self._count = 0
        self.scene().sigMouseClicked.connect(self._click)

    def show_pairs(self, pairs: Sequence[Pair]) -> None:
        colors, self._count = theme.colors, len(pairs)
        self.setBackground(colors.panel)
        self.getAxis("left").setPen(colors.hover)
        self.getAxis("left").setTextPen(colors.muted)
        self._limit.setPen(pg.mkPen(colors.faint, style=Qt.PenStyle.DashLine))
        self._cursor.setPen(pg.mkPen(colors.selected, width=13))
        places, levels = list(range(len(pairs))), [_level(pair) for pair in pairs]
        diverges = [pair.verdict == "diverges" for pair in pairs]
        self._curve.setData(places, levels, pen=pg.mkPen(colors.faint))
        self.points.setData(
            places,
            levels,
            brush=[pg.mkBrush(colors.error if bad else colors.reference) for bad in diverges],
            symbol=["t" if bad else "o" for bad in diverges],
        )
        self.setXRange(-0.5, len(pairs) - 0.5, padding=0.01)
        self.setVisible(bool(pairs))

    def mark(self, place: int) -> None:
        self._cursor.setVisible(0 <= place < self._count)
        self._cursor.setPos(place)

    def _click(self, event: Any) -> None:
        place = round(self.getPlotItem().vb.mapSceneToView(event.scenePos()).x())
        if 0 <= place < self._count:
            self.picked.emit(place)


def _level(pair: Pair) -> float:
    if pair.verdict == "identical":
        return IDENTICAL_AT
    return min(max(pair.error.sqnr_db, LOWEST_DB), HIGHEST_DB)
