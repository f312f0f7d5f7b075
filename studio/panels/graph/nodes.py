"""What is known of each box in a view."""

from collections.abc import Sequence
from dataclasses import dataclass

from PySide6.QtCore import QCoreApplication, QPointF, QRectF

from engine.analysis.diagram import Box
from engine.analysis.layout.blocks import Repeat
from engine.analysis.report import LayerReport
from engine.targets.problem import Problem
from studio import text
from studio.state.document import CROSSINGS
from studio.worker.layout import Drawing, Note, box_size, fused_into


@dataclass(eq=False, slots=True)
class Node:
    box: Box
    area: QRectF
    layer: LayerReport | None = None  # what became of it in the last run
    problems: tuple[Problem, ...] = ()
    reason: str | None = None  # why it is on the CPU
    repeat: Repeat | None = None  # what it stands for, if it is a folded block
    members: tuple["Node", ...] = ()
    highlighted: bool = False
    found: bool = False  # by the search
    sqnr_db: float | None = None
    tint: str | None = None
    badge: str = ""

    def pos(self) -> QPointF:
        return self.area.center()

    @property
    def is_end(self) -> bool:
        return self.box.role in ("input", "output")

    @property
    def is_crossing(self) -> bool:
        return self.box.layer is not None and self.box.kind in CROSSINGS

    @property
    def has_error(self) -> bool:
        return any(problem.severity == "error" for problem in self.problems)

    @property
    def subtitle(self) -> str:
        return text.dotted(self.box.kind, self.box.detail)

    def toolTip(self) -> str:
        lines = [self.box.name, self.subtitle, self.layer and self.layer.coding, self.reason]
        if self.repeat:
            lines.append(QCoreApplication.translate("Node", "Double-click to unfold"))
        elif fused := fused_into(self.box):
            lines.append(QCoreApplication.translate("Node", "With {}").format(", ".join(fused)))
        lines += [f"{found.message.rstrip('.')}. {found.fix}" for found in self.problems]
        return text.tooltip(*(str(line) for line in lines if line))


def nodes_of(drawing: Drawing, layers: Sequence[LayerReport]) -> list[Node]:
    by_source = {s: layer for layer in layers if layer.kind not in CROSSINGS for s in layer.sources}
    nodes = []
    for box, (x, y) in zip(drawing.outline.boxes, drawing.centers, strict=True):
        width, height = box_size(box, box.name in drawing.notes)
        node = Node(box, QRectF(x - width / 2, y - height / 2, width, height))
        note = Note() if box.role == "output" else drawing.notes.get(box.name, Note())
        node.problems = note.problems
        if box.layer is not None:
            node.layer = layers[box.layer]
            node.reason = (node.layer.reason or "") if box.role == "cpu" else None
        elif box.sources:
            node.layer = by_source.get(box.name) or by_source.get(box.sources[0])
            node.reason = box.reason if box.role == "cpu" else note.cpu_reason
        nodes.append(node)
    return nodes


def kin_of(chosen: Node, nodes: Sequence[Node]) -> list[Node]:
    """The nodes, of any view, that share a source layer with this one."""
    if same := [node for node in nodes if node.box == chosen.box]:
        return same
    if chosen.is_crossing:
        return []
    sources = set(chosen.box.sources)
    return [n for n in nodes if not sources.isdisjoint(n.box.sources) and not n.is_crossing]
