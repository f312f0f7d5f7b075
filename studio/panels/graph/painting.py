"""Paints the part of a sheet that is in view, with as much detail as can be made out."""

from collections import defaultdict
from collections.abc import Callable, Mapping

from PySide6.QtCore import QCoreApplication, QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPen

from engine.analysis.layout.routing import ARROW_HEAD, ROW_GAP
from studio import text, theme
from studio.panels.graph.nodes import Node
from studio.panels.graph.sheet import Bracket, Sheet, Wire
from studio.widgets.basics import CENTER, LEFT, RIGHT
from studio.worker.layout import HEAD_HEIGHT, LINE_HEIGHT, MOST_STACKED, fused_into

READABLE_ZOOM = 0.45  # below this, boxes are plain patches of colour
WIRED_ZOOM = 0.04  # below this, arrows are shorter than a pixel
_REACH = 140  # how far a label or a region can lie from what it belongs to


def alarm_of(node: Node) -> str | None:
    if node.has_error:
        return theme.colors.error
    return theme.colors.warning if node.problems else None


def patch_color(node: Node) -> str:
    colors = theme.colors
    if node.highlighted or node.found:
        return colors.text if node.highlighted else colors.accent_hover
    return alarm_of(node) or node.tint or colors.faint


def paint_patches(painter: QPainter, nodes: list[Node]) -> None:
    """Each is outlined, so it is a pixel large at least. The rarest colours are painted last."""
    by_color = defaultdict(list)
    for node in nodes:
        by_color[patch_color(node)].append(node.area)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
    for color, areas in sorted(by_color.items(), key=lambda pair: -len(pair[1])):
        painter.setPen(QPen(QColor(color), 0))
        painter.setBrush(QColor(color))
        painter.drawRects(areas)


def region_color(on_cpu: bool) -> QColor:
    """Opaque, so that the grounds of neighbours merge into one region."""
    colors = theme.colors
    ground, ink = QColor(colors.canvas), QColor(colors.warning if on_cpu else colors.reference)
    share = 0.15 if on_cpu else 0.08
    parts = (QColor.red, QColor.green, QColor.blue)
    return QColor(*(round(part(ground) * (1 - share) + part(ink) * share) for part in parts))


class Artist:
    def __init__(self) -> None:
        self.precision: Callable[[Node], str] = lambda node: ""
        self.source_types: Mapping[str, str] = {}
        self.shows_regions = False
        self._title, self._plain = theme.font(bold=True), theme.font()
        self._small, self._tiny = theme.font(11), theme.font(10)
        self._figure = theme.font(10, bold=True)

    def paint(self, painter: QPainter, sheet: Sheet, area: QRectF, zoom: float) -> None:
        area = area.adjusted(-_REACH, -_REACH / 2, _REACH, _REACH / 2)
        nodes = sheet.nodes_in(area)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if zoom >= WIRED_ZOOM:
            if self.shows_regions:
                _paint_regions(painter, nodes)
            wires = sheet.wires_in(area)
            for wire in sorted(wires, key=_is_lit):
                _paint_wire(painter, wire, zoom)
        if zoom < READABLE_ZOOM:
            paint_patches(painter, nodes)
            return
        for bracket in sheet.brackets:
            if (bracket.area | bracket.handle).intersects(area):
                self._paint_bracket(painter, bracket)
        self._paint_shapes(painter, wires)
        for node in nodes:
            (self._paint_end if node.is_end else self._paint_layer)(painter, node)

    def _paint_bracket(self, painter: QPainter, bracket: Bracket) -> None:
        colors, handle, bottom = theme.colors, bracket.handle, bracket.area.bottom()
        x = handle.center().x()
        painter.setPen(QPen(QColor(colors.hover), 2))
        painter.drawLines(
            [QLineF(x, handle.bottom(), x, bottom), QLineF(x, bottom, x + 16, bottom)]
        )
        painter.setBrush(QColor(colors.raised))
        painter.drawRoundedRect(handle, 10, 10)
        _write(painter, handle, f"▾ {bracket.repeat.times}×", self._figure, colors.muted, CENTER)

    def _paint_shapes(self, painter: QPainter, wires: list[Wire]) -> None:
        """A tensor's shape is written once, where its arrows begin."""
        leaving: dict[Node, dict[str, None]] = defaultdict(dict)
        for wire in wires:
            if wire.shape is not None:
                leaving[wire.start][text.shape(wire.shape)] = None
        for node, shapes in leaving.items():
            words = ", ".join(shapes)
            width = min(2 * _REACH, QFontMetricsF(self._tiny).horizontalAdvance(words) + 4)
            place = QRectF(node.pos().x() + 7, node.area.bottom() + 2, width, 12)
            _write(painter, place, words, self._tiny, theme.colors.muted)

    def _paint_end(self, painter: QPainter, node: Node) -> None:
        colors, is_missing = theme.colors, node.box.kind != node.box.role
        alarm = colors.error if is_missing else alarm_of(node)
        painter.setPen(_border(node, alarm or colors.faint, dashed=is_missing))
        painter.setBrush(QColor(colors.error_ground if alarm == colors.error else colors.canvas))
        painter.drawRoundedRect(node.area, 14, 14)
        name = node.box.name
        if is_missing:
            name = QCoreApplication.translate("Artist", "missing: {}").format(name)
        _write(painter, node.area.adjusted(10, 0, -10, 0), name, self._plain, colors.text, CENTER)

    def _paint_layer(self, painter: QPainter, node: Node) -> None:
        colors, area = theme.colors, node.area
        border = _border(node, alarm_of(node) or node.tint or colors.faint, node.reason is not None)
        painter.setPen(border)
        ground = colors.selected if node.found else colors.raised
        painter.setBrush(QColor(colors.error_ground if node.has_error else ground))
        for offset in (8, 4, 0) if node.repeat else (0,):  # a folded block is a pile of cards
            painter.drawRoundedRect(area.adjusted(offset, 0, offset, 0), 7, 7)
        line = QRectF(area.left() + 11, area.top() + 5, area.width() - 22, LINE_HEIGHT)
        title, subtitle = QRectF(line), line.translated(0, LINE_HEIGHT)
        if node.badge and node.tint:
            width = QFontMetricsF(self._figure).horizontalAdvance(node.badge) + 12
            badge = QRectF(area.right() - width - 6, area.top() + 5, width, LINE_HEIGHT)
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(node.tint))
            painter.drawRoundedRect(badge, 5, 5)
            ink = theme.ink_on(QColor(node.tint))
            _write(painter, badge, node.badge, self._figure, ink, CENTER)
            title.setRight(badge.left() - 5)
        _write(painter, title, node.box.name, self._title, colors.text)
        precision = "" if node.repeat else self.precision(node)
        self._paint_pair(painter, subtitle, node.subtitle, precision, colors.reference)
        remark = line.translated(0, 2 * LINE_HEIGHT - 1)
        if node.problems or node.reason is not None:
            cpu = QCoreApplication.translate("Artist", "CPU: {}").format(node.reason)
            words = cpu if node.reason is not None else node.problems[0].message
            ink, cut = QColor(alarm_of(node) or colors.warning), Qt.TextElideMode.ElideRight
            _write(painter, remark, words, self._small, ink, cut=cut)
        elif node.repeat:
            advice = QCoreApplication.translate("Artist", "Double-click to unfold")
            _write(painter, remark, advice, self._tiny, colors.faint)
        self._paint_fused(painter, node)

    def _paint_fused(self, painter: QPainter, node: Node) -> None:
        fused, area = fused_into(node.box), node.area
        lines = [(name, self.source_types.get(name, "")) for name in fused[:MOST_STACKED]]
        if len(fused) > MOST_STACKED:
            more = QCoreApplication.translate("Artist", "{} more")
            lines[-1] = more.format(len(fused) - MOST_STACKED + 1), ""
        top = max(area.top() + HEAD_HEIGHT, area.bottom() - len(lines) * LINE_HEIGHT) - 2
        for index, (name, kind) in enumerate(lines):
            line = QRectF(
                area.left() + 11, top + index * LINE_HEIGHT, area.width() - 22, LINE_HEIGHT
            )
            painter.setPen(QPen(theme.faded(theme.colors.faint, 0.4), 1))
            painter.drawLine(line.topLeft(), line.topRight())
            taken = QFontMetricsF(self._small).horizontalAdvance(f"+ {name}") + 8
            room, cut = max(64, line.width() - taken), Qt.TextElideMode.ElideRight
            kind = QFontMetricsF(self._tiny).elidedText(kind, cut, room)
            self._paint_pair(painter, line, f"+ {name}", kind, theme.colors.muted)

    def _paint_pair(self, painter: QPainter, line: QRectF, left: str, right: str, ink: str) -> None:
        width = min(0.7 * line.width(), QFontMetricsF(self._tiny).horizontalAdvance(right) + 2)
        _write(painter, line.adjusted(line.width() - width, 0, 0, 0), right, self._tiny, ink, RIGHT)
        _write(painter, line.adjusted(0, 0, -width - 4, 0), left, self._small, theme.colors.muted)


def _paint_regions(painter: QPainter, nodes: list[Node]) -> None:
    painter.setPen(Qt.PenStyle.NoPen)
    reach = ROW_GAP / 2 + 6
    for on_cpu in (False, True):
        painter.setBrush(region_color(on_cpu))
        for node in nodes:
            if (node.reason is not None) == on_cpu and not node.is_end:
                painter.drawRoundedRect(node.area.adjusted(-20, -reach, 20, reach), 6, 6)


def _is_lit(wire: Wire) -> bool:
    return wire.start.highlighted or wire.end.highlighted


def _paint_wire(painter: QPainter, wire: Wire, zoom: float) -> None:
    color = QColor(theme.colors.text if _is_lit(wire) else theme.colors.faint)
    painter.strokePath(wire.path, QPen(color, 1.3 if zoom >= READABLE_ZOOM else 0))
    if zoom >= READABLE_ZOOM:
        x, y = wire.route[-1]
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(color)
        back = y - ARROW_HEAD
        painter.drawPolygon([QPointF(x, y), QPointF(x - 3.5, back), QPointF(x + 3.5, back)])


def _border(node: Node, color: str, dashed: bool) -> QPen:
    pen = QPen(QColor(theme.colors.text), 2) if node.highlighted else QPen(QColor(color), 1.2)
    if dashed:
        pen.setStyle(Qt.PenStyle.DashLine)
    return pen


def _write(
    painter: QPainter,
    area: QRectF,
    words: str,
    font: QFont,
    color: str | QColor,
    align: Qt.AlignmentFlag = LEFT,
    cut: Qt.TextElideMode = Qt.TextElideMode.ElideMiddle,
) -> None:
    if not words.isprintable():  # SVG has no place for control characters
        words = "".join(letter if letter.isprintable() else " " for letter in words)
    if words:
        painter.setFont(font)
        painter.setPen(QColor(color))
        shortened = QFontMetricsF(font).elidedText(words, cut, area.width())
        painter.drawText(area, align | Qt.TextFlag.TextDontClip, shortened)
