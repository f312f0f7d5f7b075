"""The graph, cut into short parts that stand side by side like a newspaper's columns."""

import itertools
from collections import defaultdict
from typing import NamedTuple

from engine.analysis.diagram import Arrow, Box, Outline
from engine.analysis.layout.sheet import sheet_of

_SHORTEST, _USUAL, _LONGEST = 4, 8, 14  # boxes in a part
_MOST_LINKS = 4  # arrows from or to further parts share the last link
_BOX, _LINK = (196, 40), (96, 20)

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
    members: list[int | Link] = [
        *dict.fromkeys(sources.values()),
        *span,
        *dict.fromkeys(readers.values()),
    ]

    def place(box: int, links: dict[int, Link]) -> int:
        return members.index(box if box in span else links[part_of[box]])

    edges = dict.fromkeys((place(a.start, sources), place(a.end, readers)) for a in arrows)
    sizes = [_BOX if isinstance(member, int) else _LINK for member in members]
    blank = (Box("", "", "source"),) * len(members)
    layout = sheet_of(Outline(blank, tuple(Arrow(*edge, None) for edge in edges)), sizes)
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
