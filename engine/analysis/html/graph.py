"""The graph, cut into short parts that stand side by side like a newspaper's columns.

Graphviz takes minutes on thousands of nodes and milliseconds on a dozen, and parts fit on paper.
"""

import itertools
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from engine.analysis.diagram import Arrow, Outline

_SHORTEST, _USUAL, _LONGEST = 4, 8, 14  # boxes in a part
_MOST_LINKS = 4  # arrows from or to further parts share the last link
_BOX, _LINK = (196, 40), (96, 20)
_POINTS_PER_INCH = 72

Point = tuple[float, float]
Link = tuple[str, tuple[int, ...]]  # "from" or "to", and the numbers of other parts


class Node(NamedTuple):
    """It stands for a box of the outline, or else for a link to other parts."""

    box: int | None
    link: Link | None
    x: float  # of its top left corner
    y: float
    width: int
    height: int


class Part(NamedTuple):
    width: float
    height: float
    nodes: list[Node]
    paths: tuple[str, ...]  # as SVG path data


class Layout(NamedTuple):
    size: Point
    centers: tuple[Point, ...]
    paths: tuple[str, ...]


def graph_parts(outline: Outline) -> list[Part]:
    """Parts are numbered from 1."""
    spans = _spans(outline)
    part_of = [number for number, span in enumerate(spans, 1) for _ in span]
    touching = defaultdict(list)
    for arrow in outline.arrows:
        for number in {part_of[arrow.start], part_of[arrow.end]}:
            touching[number].append(arrow)
    return [_part(span, touching[number], part_of) for number, span in enumerate(spans, 1)]


def _spans(outline: Outline) -> list[range]:
    """Each cut is made where the fewest tensors cross it."""
    count = len(outline.boxes)
    last_read: dict[int, int] = {}
    for arrow in outline.arrows:
        last_read[arrow.start] = max(arrow.end, last_read.get(arrow.start, 0))
    steps = [0] * (count + 1)
    for start, end in last_read.items():
        steps[start + 1] += 1
        steps[end + 1] -= 1
    crossing = list(itertools.accumulate(steps))
    cuts = [0]
    while count - (start := cuts[-1]) > _USUAL + 2:
        places = range(start + _SHORTEST, min(start + _LONGEST, count - 3) + 1)
        cuts.append(min(places, key=lambda cut: (crossing[cut], abs(cut - start - _USUAL))))
    return [range(*ends) for ends in itertools.pairwise([*cuts, count]) if count]


def _part(span: range, arrows: list[Arrow], part_of: list[int]) -> Part:
    sources = _links("from", {part_of[a.start] for a in arrows if a.start not in span})
    readers = _links("to", {part_of[a.end] for a in arrows if a.end not in span})
    members: list[int | Link] = [*span, *dict.fromkeys([*sources.values(), *readers.values()])]

    def place(box: int, links: dict[int, Link]) -> int:
        return box - span.start if box in span else members.index(links[part_of[box]])

    edges = dict.fromkeys((place(a.start, sources), place(a.end, readers)) for a in arrows)
    sizes = tuple(_BOX if isinstance(member, int) else _LINK for member in members)
    layout = lay_out(sizes, tuple(edges))
    nodes = []
    for member, (width, height), (x, y) in zip(members, sizes, layout.centers, strict=True):
        box, link = (member, None) if isinstance(member, int) else (None, member)
        nodes.append(
            Node(box, link, round(x - width / 2, 1), round(y - height / 2, 1), width, height)
        )
    return Part(*layout.size, nodes, layout.paths)


def _links(direction: str, parts: set[int]) -> dict[int, Link]:
    numbers = sorted(parts)
    own, rest = numbers[: _MOST_LINKS - 1], tuple(numbers[_MOST_LINKS - 1 :])
    return {n: (direction, (n,)) for n in own} | dict.fromkeys(rest, (direction, rest))


@lru_cache(maxsize=512)  # networks repeat their blocks
def lay_out(sizes: tuple[tuple[int, int], ...], edges: tuple[tuple[int, int], ...]) -> Layout:
    """Graphviz sees numbers only, so no name can be read as its markup."""
    import pygraphviz

    graph = pygraphviz.AGraph(directed=True, ranksep=0.28, nodesep=0.22, nslimit=20)
    graph.node_attr.update(shape="box", fixedsize="true", label="")
    graph.edge_attr.update(arrowsize="0.5")
    for index, (width, height) in enumerate(sizes):
        graph.add_node(index, width=width / _POINTS_PER_INCH, height=height / _POINTS_PER_INCH)
    graph.add_edges_from(edges)
    graph.layout("dot")
    *_, right, top = map(float, graph.graph_attr["bb"].split(","))

    def point(text: str) -> Point:
        x, y = map(float, text.split(","))
        return round(x, 1), round(top - y, 1)

    def path(route: str) -> str:
        tip, start, *curve = ("{:g},{:g}".format(*point(p)) for p in route[2:].split())
        return f"M{start}C{' '.join(curve)}L{tip}"

    return Layout(
        (right, top),
        tuple(point(graph.get_node(index).attr["pos"]) for index in range(len(sizes))),
        tuple(path(graph.get_edge(*edge).attr["pos"]) for edge in edges),
    )
