"""One channel as three heat maps that share their zoom and their cursor."""

from functools import partial

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QLinearGradient, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QGraphicsRectItem, QSizePolicy, QWidget

from engine.analysis.inspection import Inspection
from engine.analysis.planes import Planes
from studio import theme
from studio.panels.tensors.plots import ends
from studio.panels.tensors.values import Readout, Values
from studio.widgets.basics import LEFT, RIGHT, Line, column

LONGEST_ASPECT = 3  # flatter planes are stretched, or they would be drawn as a hair
TITLE, SCALE, STRIP, GAP, EDGE = 18, 24, 46, 8, 12  # pixels
LEAST_READOUT = 150, 104
MOST_DIVIDED = 128  # kernels in a mosaic that still get lines between them


class ColorScale(QWidget):
    def __init__(self, stops: tuple[str, ...]) -> None:
        super().__init__()
        self._stops, self.ends = stops, (0.0, 0.0)
        self.setFixedHeight(SCALE)

    def paintEvent(self, event: QPaintEvent) -> None:
        gradient = QLinearGradient(0, 0, self.width(), 0)
        for place, stop in enumerate(self._stops):
            gradient.setColorAt(place / (len(self._stops) - 1), QColor(stop))
        with QPainter(self) as painter:
            painter.fillRect(0, 4, self.width(), 5, gradient)
            painter.setPen(QColor(theme.colors.muted))
            painter.setFont(theme.font(10))
            for end, side in zip(ends(*self.ends), (LEFT, RIGHT), strict=True):
                painter.drawText(self.rect().adjusted(0, 10, 0, 0), side, end)


class HeatMap(QWidget):
    pointed = Signal(int, int)  # y and x
    reset = Signal()

    def __init__(self, title: str, tip: str, stops: tuple[str, ...]) -> None:
        super().__init__()
        self.image = pg.ImageItem(axisOrder="row-major", autoDownsample=True)
        self.image.setColorMap(theme.color_map(stops))
        self.box = pg.ViewBox(invertY=True, enableMenu=False, defaultPadding=0)
        self.box.setBorder(theme.colors.border)
        self.view = _View(self)
        self.view.setCentralItem(self.box)
        self.view.scene().sigMouseMoved.connect(self._hover)
        self.cell = QGraphicsRectItem()
        self.cell.setPen(pg.mkPen(theme.colors.error, width=2))
        hair = pg.mkPen(theme.faded(theme.colors.muted, 0.55))
        self._hairs = pg.InfiniteLine(angle=0, pen=hair), pg.InfiniteLine(angle=90, pen=hair)
        self._dividers = pg.PlotCurveItem(pen=theme.colors.panel, connect="pairs")
        for item in (self.image, self._dividers, *self._hairs, self.cell):
            self.box.addItem(item, ignoreBounds=True)
        self.scale, heading = ColorScale(stops), Line(title)
        heading.setFixedHeight(TITLE)
        heading.setToolTip(tip)
        self.scale.setToolTip(tip)
        self.setLayout(column(heading, self.view, self.scale, gap=0))

    def show_values(self, values: np.ndarray | None, low: float, high: float) -> None:
        self.setVisible(values is not None)
        if values is None:
            self.image.clear()
            return
        pad = 0 if high > low else max(1.0, abs(high))
        finite = np.clip(values.astype(np.float32, copy=False), low - pad, high + pad)
        self.image.setImage(finite, levels=(low - pad, high + pad))
        self.scale.ends = low - pad, high + pad
        self.scale.update()

    def frame_on(self, planes: Planes) -> None:
        height, width = planes.height, planes.width
        self.box.setLimits(xMin=0, xMax=width, yMin=0, yMax=height)
        self.box.setRange(xRange=(0, width), yRange=(0, height), padding=0)
        points: list[tuple[int, int]] = []
        if planes.tile != (1, 1) and planes.mosaic[0] * planes.mosaic[1] <= MOST_DIVIDED:
            down, across = planes.tile
            points += [(x, y) for x in range(across, width, across) for y in (0, height)]
            points += [(x, y) for y in range(down, height, down) for x in (0, width)]
        self._dividers.setData(*np.reshape(points, (-1, 2)).T, connect="pairs")

    def mark(self, y: int, x: int) -> None:
        self.cell.setRect(QRectF(x, y, 1, 1))
        for hair, place in zip(self._hairs, (y, x), strict=True):
            hair.setValue(place + 0.5)

    def _hover(self, place: QPointF) -> None:
        if self.image.image is not None:
            height, width = self.image.image.shape
            point = self.box.mapSceneToView(place)
            if 0 <= point.x() < width and 0 <= point.y() < height:
                self.pointed.emit(int(point.y()), int(point.x()))


class _View(pg.GraphicsView):
    def __init__(self, owner: HeatMap) -> None:
        super().__init__(owner, background=theme.colors.canvas)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setCursor(Qt.CursorShape.CrossCursor)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.parent().reset.emit()


class HeatMaps(QWidget):
    """Float and quantized have one colour scale, and their difference has its own."""

    def __init__(self, values: Values) -> None:
        super().__init__()
        colors = theme.colors
        mouse = self.tr("Scroll to zoom, drag to pan, and double-click to see it all.")
        same = self.tr("Float and quantized share one colour scale. {}").format(mouse)
        less = self.tr("Quantized less float. Speckle is rounding; a patch is often clipping.")
        self.reference = HeatMap(self.tr("Float"), same, colors.value_map)
        self.quantized = HeatMap(self.tr("Quantized"), same, colors.value_map)
        self.difference = HeatMap(self.tr("Difference"), less, colors.difference_map)
        self.readout = Readout(values, long_index=True)
        self.readout.setParent(self)
        self._maps = self.reference, self.quantized, self.difference
        self._planes = Planes.of_activation(())
        for heat_map in self._maps:
            heat_map.setParent(self)
            heat_map.pointed.connect(self._point)
            heat_map.reset.connect(self._fit)
            heat_map.box.sigRangeChangedManually.connect(partial(self._follow, heat_map))

    def show_channel(self, inspection: Inspection, channel: int) -> None:
        """The zoom stays while the shape does, so that one spot can be followed."""
        low, high = inspection.value_range(channel)
        errors = inspection.channel_errors
        reach = float(errors.largest[channel]) if errors else 0.0
        self.reference.show_values(inspection.picture("reference", channel), low, high)
        self.quantized.show_values(inspection.picture("quantized", channel), low, high)
        self.difference.show_values(inspection.picture("difference", channel), -reach, reach)
        if inspection.planes != self._planes:
            self._planes = inspection.planes
            self._fit()
        self._arrange()
        self._point(*self._planes.place_of(int(errors.worst_element[channel]) if errors else 0))

    def point_at(self, element: int) -> None:
        y, x = self._planes.place_of(element)
        if not self.quantized.box.viewRect().contains(x + 0.5, y + 0.5):
            self._fit()
        self._point(y, x)

    def clear(self) -> None:
        for heat_map in self._maps:
            heat_map.image.clear()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _point(self, y: int, x: int) -> None:
        for heat_map in self._maps:
            heat_map.mark(y, x)
        self.readout.read(self._planes.element_at(y, x))

    def _fit(self) -> None:
        for heat_map in self._maps:
            heat_map.frame_on(self._planes)

    def _follow(self, leader: HeatMap, _axes: object) -> None:
        for other in self._maps:
            if other is not leader:
                other.box.setRange(leader.box.viewRect(), padding=0)

    def _arrange(self) -> None:
        """In as many columns as make the pictures largest. Two leave a corner for the readout."""
        maps = [heat_map for heat_map in self._maps if not heat_map.isHidden()]
        aspect = self._planes.width / self._planes.height
        aspect = min(max(aspect, 1 / LONGEST_ASPECT), LONGEST_ASPECT)
        room_x, room_y = self.width() - 2 * EDGE, self.height() - GAP

        def picture_width(columns: int) -> int:
            rows = -(-len(maps) // columns)
            free = room_y - (0 if columns == 2 else STRIP + GAP)
            height = (free + GAP) / rows - GAP - TITLE - SCALE
            width = int(min((room_x + GAP) / columns - GAP, height * aspect))
            fits = columns != 2 or width / aspect + SCALE >= LEAST_READOUT[1]
            return max(width, 16) if fits else 0

        columns = max(range(1, len(maps) + 1), key=picture_width)
        width = picture_width(columns)
        height = int(width / aspect) + TITLE + SCALE
        pitch = max(width, min(LEAST_READOUT[0], (room_x + GAP) // columns - GAP)) + GAP
        left = (self.width() + GAP - columns * pitch) // 2
        for place, heat_map in enumerate(maps):
            row, across = divmod(place, columns)
            top = GAP + row * (height + GAP)
            heat_map.setGeometry(left + across * pitch, top, width, height)
        self.readout.stand(columns == 2)
        if columns == 2:
            tall = max(height - TITLE - SCALE, LEAST_READOUT[1])
            self.readout.setGeometry(left + pitch, top + TITLE, pitch - GAP, tall)
        else:
            self.readout.setGeometry(EDGE, top + height + GAP, room_x, STRIP)
