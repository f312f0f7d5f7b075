"""Where an outline's boxes and arrows go, from Graphviz. Units are pixels, with y downwards."""

from collections.abc import Mapping
from typing import NamedTuple

from engine.analysis.diagram import Box, Outline
from engine.targets.problem import Problem

Point = tuple[float, float]
POINTS_PER_INCH = 72


class Note(NamedTuple):
    """What the checker says of a source layer."""

    cpu_reason: str | None = None
    problems: tuple[Problem, ...] = ()  # errors first


class Drawing(NamedTuple):
    outline: Outline
    centers: list[Point]  # of each box
    routes: list[list[Point]]  # of each arrow: the points of a cubic spline, then its tip
    notes: Mapping[str, Note]  # by layer


def box_size(box: Box, has_note: bool) -> Point:
    if box.role in ("input", "output"):
        return 150, 28
    return 232, 60 if box.role == "cpu" or has_note else 44


def lay_out(outline: Outline, notes: Mapping[str, Note] = {}) -> Drawing:
    import pygraphviz

    # The limits bound the time spent on straightening large graphs.
    graph = pygraphviz.AGraph(directed=True, strict=False, ranksep=0.5, nodesep=0.4, nslimit=20)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(arrowsize="0.6")
    # Graphviz sees numbers only, so that no layer's name can be read as its markup.
    for index, box in enumerate(outline.boxes):
        width, height = (side / POINTS_PER_INCH for side in box_size(box, box.name in notes))
        graph.add_node(index, width=width, height=height)
    keys = [(arrow.start, arrow.end, str(index)) for index, arrow in enumerate(outline.arrows)]
    for key in keys:
        graph.add_edge(*key)
    graph.layout("dot")
    return Drawing(
        outline,
        [_point(graph.get_node(index).attr["pos"]) for index in range(len(outline.boxes))],
        [_route(graph.get_edge(*key).attr["pos"]) for key in keys],
        notes,
    )


def _point(text: str) -> Point:
    x, y = text.split(",")
    return float(x), -float(y)


def _route(text: str) -> list[Point]:
    tip, *spline = text.removeprefix("e,").split()
    return [_point(point) for point in (*spline, tip)]
