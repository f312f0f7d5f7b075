"""The nodes and arrows on show, with some repeats folded, and quick ways to find them by place."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QCoreApplication, QPointF, QRectF
from PySide6.QtGui import QPainterPath

from engine.analysis.diagram import Box
from engine.analysis.layout.blocks import Repeat
from engine.analysis.layout.routing import ARROW_HEAD, Point, extend
from studio.panels.graph.nodes import Node
from studio.worker.layout import BOX_WIDTH, HEAD_HEIGHT, LINE_HEIGHT, Drawing

MARGIN = 28
_FOLDED_HEIGHT = HEAD_HEIGHT + LINE_HEIGHT


@dataclass(eq=False, slots=True)
class Wire:
    start: Node
    end: Node
    route: list[Point]
    shape: tuple[int, ...] | None
    _path: QPainterPath | None = None

    @property
    def path(self) -> QPainterPath:
        if self._path is None:
            points = [QPointF(*point) for point in self.route]
            self._path = QPainterPath(points[0])
            for index in range(1, len(points) - 1, 3):
                self._path.cubicTo(points[index], points[index + 1], points[index + 2])
        return self._path


class Bracket(NamedTuple):
    """It stands beside an unfolded repeat."""

    repeat: Repeat
    area: QRectF

    @property
    def handle(self) -> QRectF:
        return QRectF(self.area.left() - 62, self.area.top(), 52, 20)


class Sheet:
    """A repeat fills whole rows, so folding it only moves up what lies below."""

    def __init__(self, drawing: Drawing, nodes: Sequence[Node], folded: Collection[Repeat]) -> None:
        shown = list(nodes)  # for each box, itself or the block that hides it
        self._bottoms, self._lifts = list[float](), [0.0]
        for node, (x, y) in zip(nodes, drawing.centers, strict=True):
            node.area.moveCenter(QPointF(x, y))
        for repeat in drawing.repeats:
            if repeat in folded:
                block = self._fold(repeat, [nodes[box] for box in repeat.boxes])
                for box in repeat.boxes:
                    shown[box] = block
        self.nodes = list(dict.fromkeys(shown))
        self.stand_in = dict(zip(nodes, shown, strict=True))
        for node in self.nodes:
            node.area.translate(0, -self._lift(node.area.top()))
        self.wires = self._wires(drawing, shown)
        self.brackets = [
            Bracket(repeat, _around([nodes[box] for box in repeat.boxes]))
            for repeat in drawing.repeats
            if repeat not in folded
        ]
        self.before, self.after = (
            defaultdict[Node, list[Node]](list),
            defaultdict[Node, list[Node]](list),
        )
        for wire in self.wires:
            self.before[wire.end].append(wire.start)
            self.after[wire.start].append(wire.end)
        self.node_bounds = np.array([node.area.getCoords() for node in self.nodes]).reshape(-1, 4)
        self._wire_bounds = np.array([_span(wire.route) for wire in self.wires]).reshape(-1, 4)
        self.area = self._whole()

    def nodes_in(self, area: QRectF) -> list[Node]:
        return [self.nodes[index] for index in _touching(self.node_bounds, area)]

    def wires_in(self, area: QRectF) -> list[Wire]:
        return [self.wires[index] for index in _touching(self._wire_bounds, area)]

    def node_at(self, place: QPointF) -> Node | None:
        return next(iter(self.nodes_in(QRectF(place, place))), None)

    def bracket_at(self, place: QPointF) -> Bracket | None:
        return next((each for each in self.brackets if each.handle.contains(place)), None)

    def _lift(self, y: float) -> float:
        return self._lifts[bisect_right(self._bottoms, y + 1)]

    def _fold(self, repeat: Repeat, members: list[Node]) -> Node:
        area = _around(members)
        self._bottoms.append(area.bottom())
        self._lifts.append(self._lifts[-1] + area.height() - _FOLDED_HEIGHT)
        title = QCoreApplication.translate("Sheet", "{} × {} layers")
        box = Box(
            title.format(repeat.times, len(members) // repeat.times),
            f"{members[0].box.name} … {members[-1].box.name}",
            "source",
        )
        problems = [problem for node in members for problem in node.problems]
        return Node(
            box,
            QRectF(-BOX_WIDTH / 2, area.top(), BOX_WIDTH, _FOLDED_HEIGHT),
            problems=tuple(sorted(problems, key=lambda found: found.severity != "error")[:3]),
            reason=next((node.reason for node in members if node.reason is not None), None),
            repeat=repeat,
            members=tuple(members),
        )

    def _wires(self, drawing: Drawing, shown: list[Node]) -> list[Wire]:
        wires, entered = [], set()
        for arrow, route in zip(drawing.outline.arrows, drawing.routes, strict=True):
            wire = Wire(shown[arrow.start], shown[arrow.end], route, arrow.shape)
            if wire.start is wire.end or wire.end in entered:
                continue
            if wire.end.repeat:
                entered.add(wire.end)
                top, route = wire.end.area.top(), [(0.0, wire.start.area.bottom())]
                extend(route, (0.0, top - ARROW_HEAD))
                wire = replace(wire, route=[*route, (0.0, top)])
            elif lift := self._lift(route[0][1]):
                wire = replace(wire, route=[(x, y - lift) for x, y in route])
            wires.append(wire)
        return wires

    def _whole(self) -> QRectF:
        bounds = np.concatenate([self.node_bounds, self._wire_bounds])
        if not len(bounds):
            return QRectF()
        area = QRectF(QPointF(*bounds[:, :2].min(axis=0)), QPointF(*bounds[:, 2:].max(axis=0)))
        for bracket in self.brackets:
            area |= bracket.handle
        return area.adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN)


def _around(nodes: list[Node]) -> QRectF:
    area = QRectF()
    for node in nodes:
        area |= node.area
    return area


def _span(route: list[Point]) -> tuple[float, float, float, float]:
    xs = [x for x, _ in route]
    return min(xs), route[0][1], max(xs), route[-1][1]


def _touching(bounds: np.ndarray, area: QRectF) -> list[int]:
    left, top, right, bottom = bounds.T
    across = (left <= area.right()) & (right >= area.left())
    return np.flatnonzero(across & (top <= area.bottom()) & (bottom >= area.top())).tolist()
