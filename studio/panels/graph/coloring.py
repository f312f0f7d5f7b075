"""What the nodes' colours stand for, and the legend that says so."""

from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QLinearGradient, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from engine.analysis.report import Report
from engine.profile import figures
from engine.profile.result import LayerCost
from studio import text, theme
from studio.panels.graph.nodes import Node
from studio.widgets.basics import LEFT, RIGHT

LEGEND_WIDTH, LEGEND_HEIGHT = 200, 20


class Coloring(Enum):
    PLACEMENT, ERROR, TIME, MEMORY = range(4)


class Key(NamedTuple):
    """A colour scale between two labels, or else a colour for each label."""

    labels: tuple[str, ...]
    stops: tuple[str, ...]
    is_scale: bool = True


def colorings_of(report: Report | None) -> list[Coloring]:
    found = [Coloring.PLACEMENT]
    if report and any(layer.accumulated for layer in report.layers):
        found.append(Coloring.ERROR)
    return found + ([Coloring.TIME, Coloring.MEMORY] if report and report.profile else [])


def color(nodes: Sequence[Node], by: Coloring, report: Report | None, alone: bool) -> Key:
    """Give each node its tint and figure. A folded block gets its layers' worst, or their sum."""
    for node in nodes:
        node.sqnr_db, node.tint, node.badge = None, None, ""
    if by is Coloring.ERROR:
        return _by_error(nodes, alone)
    if by is not Coloring.PLACEMENT and report and report.profile:
        costs = {cost.index: cost for cost in report.profile.layers}
        if by is Coloring.TIME:
            return _by_cost(nodes, {i: cost.ms for i, cost in costs.items()}, sum, figures.duration)
        return _by_cost(nodes, {i: _bytes(cost) for i, cost in costs.items()}, max, figures.size)
    npu, cpu = theme.colors.reference, theme.colors.warning
    for node in nodes:
        if not node.is_end:
            node.tint = npu if node.reason is None else cpu
    parts = {"NPU": npu, "CPU": cpu}
    if any(node.has_error for node in nodes):
        parts[QCoreApplication.translate("coloring", "Refused")] = theme.colors.error
    return Key(tuple(parts), tuple(parts.values()), is_scale=False)


def _bytes(cost: LayerCost) -> int:
    return cost.input_bytes + cost.output_bytes + cost.weight_bytes


def _names_its_layer(node: Node) -> bool:
    """Layers that were fused share a colour, and only one of them carries the figure."""
    layer = node.layer
    if layer is None or node.box.layer is not None:
        return True
    return (layer.name if layer.name in layer.sources else layer.sources[0]) in node.box.sources


def _by_error(nodes: Sequence[Node], alone: bool) -> Key:
    for node in nodes:
        layers = (member.layer for member in node.members or (node,) if member.layer)
        errors = (layer.alone if alone else layer.accumulated for layer in layers)
        node.sqnr_db = min((error.sqnr_db for error in errors if error), default=None)
        if node.sqnr_db is not None:
            node.tint = theme.error_color(node.sqnr_db).name()
            node.badge = text.decibels(node.sqnr_db, 0) if _names_its_layer(node) else ""
    return Key((f"{theme.POOR_DB:.0f} dB", f"{theme.GOOD_DB:.0f} dB"), theme.colors.error_map)


def _by_cost(
    nodes: Sequence[Node],
    costs: dict[int, float],
    combine: Callable[[list[float]], float],
    written: Callable[[float], str],
) -> Key:
    stops = theme.colors.error_map[::-1]  # so that what stands out is what costs, as with errors
    most = max(costs.values(), default=0)
    for node in nodes:
        indices = {member.layer.index for member in node.members or (node,) if member.layer}
        if known := [costs[index] for index in indices if index in costs]:
            cost = combine(known)
            node.tint = theme.color_at(stops, cost / (most or 1)).name()
            node.badge = written(cost) if _names_its_layer(node) else ""
    return Key(("0", written(most)), stops)


def paint_key(painter: QPainter, key: Key, area: QRectF) -> None:
    font, top = theme.font(11), area.center().y() - 4
    widths = [QFontMetricsF(font).horizontalAdvance(words) for words in key.labels]
    painter.setFont(font)
    painter.setPen(QColor(theme.colors.muted))
    if key.is_scale:
        strip = QRectF(area.left() + widths[0] + 8, top, area.width() - sum(widths) - 16, 8)
        gradient = QLinearGradient(strip.topLeft(), strip.topRight())
        for index, stop in enumerate(key.stops):
            gradient.setColorAt(index / (len(key.stops) - 1), QColor(stop))
        painter.fillRect(strip, gradient)
        painter.drawText(area, LEFT, key.labels[0])
        painter.drawText(area, RIGHT, key.labels[1])
        return
    for words, width, stop in reversed(list(zip(key.labels, widths, key.stops, strict=True))):
        painter.drawText(area, RIGHT, words)
        painter.fillRect(QRectF(area.right() - width - 14, top, 8, 8), QColor(stop))
        area = area.adjusted(0, 0, -width - 28, 0)


class Legend(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.key: Key | None = None
        self.setFixedSize(LEGEND_WIDTH, LEGEND_HEIGHT)

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.key:
            with QPainter(self) as painter:
                paint_key(painter, self.key, QRectF(self.rect()))
