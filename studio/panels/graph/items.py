"""The boxes and arrows in the graph's scene."""

import math

from PySide6.QtCore import QCoreApplication, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen
from PySide6.QtWidgets import QGraphicsItem, QStyleOptionGraphicsItem, QWidget

from engine.analysis.diagram import Box
from engine.analysis.report import LayerReport
from studio import text, theme
from studio.widgets import CENTER, LEFT, RIGHT
from studio.worker.layout import Note, Point, box_size

READABLE_ZOOM = 0.45  # below this, boxes are plain patches of colour


def _zoom(painter: QPainter) -> float:
    return painter.worldTransform().m11()


def _write(
    painter: QPainter,
    area: QRectF,
    words: str,
    font: QFont,
    color: str | QColor,
    align: Qt.AlignmentFlag = LEFT,
    cut: Qt.TextElideMode = Qt.TextElideMode.ElideRight,
) -> None:
    painter.setFont(font)
    painter.setPen(QColor(color))
    painter.drawText(area, align, QFontMetricsF(font).elidedText(words, cut, area.width()))


class BoxItem(QGraphicsItem):
    def __init__(
        self, box: Box, center: Point, layer: LayerReport | None, note: Note | None
    ) -> None:
        super().__init__()
        self.box = box
        self.layer = layer
        self.sqnr_db: float | None = None
        self.highlighted = False
        width, height = box_size(box, note is not None)
        self._area = QRectF(-width / 2, -height / 2, width, height)
        self.tags = ""  # the marks that the user has set
        self.problems = note.problems if note else ()
        self.reason = note.cpu_reason if note else None
        if layer and box.role == "cpu":
            self.reason = layer.reason
        self.setPos(*center)
        self.setZValue(2)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        sources = ", ".join(box.sources) if box.sources != (box.name,) else ""
        origin = sources and QCoreApplication.translate("BoxItem", "From {}").format(sources)
        findings = (f"{problem.message.rstrip('.')}. {problem.fix}" for problem in self.problems)
        self.setToolTip(text.tooltip(box.name, self._subtitle, origin, self.reason, *findings))

    @property
    def _subtitle(self) -> str:
        return text.dotted(self.box.kind, self.box.detail)

    @property
    def _alarm(self) -> QColor:
        is_error = self.problems and self.problems[0].severity == "error"
        return QColor(theme.colors.error if is_error else theme.colors.warning)

    def boundingRect(self) -> QRectF:
        return self._area.adjusted(-3, -3, 3, 3)

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        colors = theme.colors
        tint = QColor(colors.faint) if self.sqnr_db is None else theme.error_color(self.sqnr_db)
        if self.problems or (self.reason and self.sqnr_db is None):
            tint = self._alarm
        if _zoom(painter) < READABLE_ZOOM:
            painter.fillRect(self._area, QColor(colors.text) if self.highlighted else tint)
        elif self.box.role in ("input", "output"):
            painter.setPen(self._border(QColor(colors.faint)))
            painter.setBrush(QColor(colors.canvas))
            painter.drawRoundedRect(self._area, 14, 14)
            inside = self._area.adjusted(10, 0, -10, 0)
            _write(painter, inside, self.box.name, theme.font(), colors.text, CENTER)
        else:
            self._paint_layer(painter, tint)

    def _border(self, color: QColor) -> QPen:
        pen = QPen(QColor(theme.colors.text), 2) if self.highlighted else QPen(color, 1.2)
        if self.reason is not None:
            pen.setStyle(Qt.PenStyle.DashLine)
        return pen

    def _paint_layer(self, painter: QPainter, tint: QColor) -> None:
        colors, area = theme.colors, self._area
        painter.setPen(self._border(tint))
        is_error = self._alarm == QColor(colors.error)
        painter.setBrush(QColor(colors.error_ground if is_error else colors.raised))
        painter.drawRoundedRect(area, 7, 7)
        line = QRectF(area.left() + 11, area.top() + 5, area.width() - 22, 17)
        remark = self.problems[0].message if self.problems else ""
        if self.reason is not None:
            remark = QCoreApplication.translate("BoxItem", "CPU: {}").format(self.reason)
        _write(painter, line.translated(0, 33), remark, theme.font(11), self._alarm)
        tags = theme.font(10, bold=True)
        _write(painter, line.translated(0, 17), self.tags, tags, colors.reference, RIGHT)
        if self.sqnr_db is not None:
            badge = QRectF(area.right() - 56, area.top() + 12, 48, 20)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(tint)
            painter.drawRoundedRect(badge, 5, 5)
            figure = text.decibels(self.sqnr_db, 0)
            _write(painter, badge, figure, theme.font(10, bold=True), theme.ink_on(tint), CENTER)
            line.setRight(badge.left() - 5)
        middle = Qt.TextElideMode.ElideMiddle
        _write(painter, line, self.box.name, theme.font(bold=True), colors.text, cut=middle)
        _write(painter, line.translated(0, 17), self._subtitle, theme.font(11), colors.muted)


class ArrowItem(QGraphicsItem):
    def __init__(self, route: list[Point]) -> None:
        super().__init__()
        start, *controls, tip = (QPointF(*point) for point in route)
        self.path = QPainterPath(start)
        for index in range(0, len(controls), 3):
            self.path.cubicTo(controls[index], controls[index + 1], controls[index + 2])
        back = QLineF(tip, controls[-1]).angle()
        self._head = [tip, *(tip + QLineF.fromPolar(8, back + turn).p2() for turn in (-24, 24))]
        self._bounds = self.path.boundingRect().adjusted(-10, -10, 10, 10)

    def point_below_start(self, drop: float) -> QPointF:
        goal = self.path.pointAtPercent(0).y() + drop
        steps = max(1, math.ceil(self.path.length() / 2))
        points = (self.path.pointAtPercent(step / steps) for step in range(steps))
        return next((point for point in points if point.y() >= goal), self._head[0])

    def boundingRect(self) -> QRectF:
        return self._bounds

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        color = QColor(theme.colors.faint)
        painter.strokePath(self.path, QPen(color, max(1.3, 0.8 / _zoom(painter))))
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        painter.drawPolygon(self._head)


class ShapeItem(QGraphicsItem):
    """A tensor's shape, written beside its arrow."""

    def __init__(self, shape: tuple[int, ...], place: QPointF) -> None:
        super().__init__()
        self.words = text.shape(shape)
        self._area = QRectF(
            5, -7, QFontMetricsF(theme.font(10)).horizontalAdvance(self.words) + 6, 14
        )
        self.setPos(place)
        self.setZValue(1)

    def boundingRect(self) -> QRectF:
        return self._area

    def paint(
        self, painter: QPainter, option: QStyleOptionGraphicsItem, widget: QWidget | None = None
    ) -> None:
        if _zoom(painter) >= READABLE_ZOOM:
            painter.fillRect(self._area, theme.faded(theme.colors.canvas, 0.85))
            _write(painter, self._area, self.words, theme.font(10), theme.colors.muted, CENTER)
