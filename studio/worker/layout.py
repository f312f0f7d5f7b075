"""An outline with the size and place of each box. Units are pixels, with y downwards."""

from collections.abc import Mapping
from typing import NamedTuple

from engine.analysis.diagram import Box, Outline
from engine.analysis.layout.blocks import Repeat
from engine.analysis.layout.routing import Point, arrange
from engine.targets.problem import Problem
from studio.worker.collection import uncollected

BOX_WIDTH, HEAD_HEIGHT, LINE_HEIGHT = 232, 44, 17
MOST_STACKED = 4


class Note(NamedTuple):
    """What the checker says of a source layer."""

    cpu_reason: str | None = None
    problems: tuple[Problem, ...] = ()  # errors first


class Drawing(NamedTuple):
    outline: Outline
    centers: list[Point]  # of each box
    routes: list[list[Point]]  # of each arrow: the points of a cubic spline, then its tip
    notes: Mapping[str, Note]  # by layer
    repeats: tuple[Repeat, ...] = ()


def fused_into(box: Box) -> tuple[str, ...]:
    """The source layers that are stacked inside a box."""
    return tuple(name for name in box.sources if name != box.name) if len(box.sources) > 1 else ()


def box_size(box: Box, has_note: bool = False) -> Point:
    if box.role in ("input", "output"):
        return 150, 28
    lines = (box.role == "cpu" or has_note) + min(MOST_STACKED, len(fused_into(box)))
    return BOX_WIDTH, HEAD_HEIGHT + lines * LINE_HEIGHT


@uncollected()
def lay_out(outline: Outline, notes: Mapping[str, Note] = {}) -> Drawing:
    layout = arrange(outline, [box_size(box, box.name in notes) for box in outline.boxes])
    return Drawing(outline, layout.centers, layout.routes, notes, tuple(layout.repeats))
