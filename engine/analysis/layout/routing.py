"""The whole picture. Arrows run straight down past boxes, and bend only between rows."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from engine.analysis.diagram import Outline
from engine.analysis.layout.blocks import Block, Repeat, blocks_of, repeats_of, rows_of
from engine.analysis.layout.columns import Pattern, columns_of

Point = tuple[float, float]
Lane = list[tuple[int, float]]
ROW_GAP, ARROW_HEAD = 36, 7
_WIDEST_GAP, _PORT_GAP = 110, 36
_STEM = 13  # an arrow runs straight for this long, so that a label fits beside it


class Layout(NamedTuple):
    centers: list[Point]  # of each box
    routes: list[list[Point]]  # of each arrow: the points of a cubic spline, then its tip
    repeats: list[Repeat]


def arrange(outline: Outline, sizes: Sequence[Point]) -> Layout:
    rows = rows_of(outline)
    blocks = blocks_of(outline, rows)
    xs, lanes = _across(blocks, rows, sizes)
    passed = [
        [turn for turn in lanes.get(arrow.start, ()) if turn[0] < rows[arrow.end]]
        for arrow in outline.arrows
    ]
    ports = _ports(outline, passed, xs, sizes)
    turns = [
        [*lane, (rows[arrow.end], port)]
        for arrow, lane, port in zip(outline.arrows, passed, ports, strict=True)
    ]
    sideways: dict[int, float] = defaultdict(float)  # the longest way across, above each row
    for arrow, lane in zip(outline.arrows, turns, strict=True):
        before = xs[arrow.start]
        for row, x in lane:
            sideways[row], before = max(sideways[row], abs(x - before)), x
    tops, bottoms = _down(rows, sizes, sideways)
    centers = [(x, tops[row] + size[1] / 2) for x, row, size in zip(xs, rows, sizes, strict=True)]
    routes = []
    for arrow, lane in zip(outline.arrows, turns, strict=True):
        route = [(xs[arrow.start], tops[rows[arrow.start]] + sizes[arrow.start][1])]
        for row, x in lane:
            extend(route, (route[-1][0], bottoms[row - 1] + _STEM))
            extend(route, (x, tops[row] - ARROW_HEAD))
        routes.append([*route, (route[-1][0], tops[rows[arrow.end]])])
    return Layout(centers, routes, repeats_of(outline, blocks))


def extend(route: list[Point], goal: Point) -> None:
    """Add a piece that leaves and arrives going straight down."""
    x, y = route[-1]
    if goal != (x, y):
        middle = (y + goal[1]) / 2
        route += [(x, middle), (goal[0], middle), goal]


def _across(
    blocks: list[Block], rows: list[int], sizes: Sequence[Point]
) -> tuple[list[float], dict[int, Lane]]:
    xs, lanes, laid_out = [0.0] * len(rows), {}, cache(columns_of)
    for block in blocks:
        members = block.members
        top = rows[members[0]]
        depths = tuple(rows[box] - top for box in members)
        columns = laid_out(Pattern(depths, tuple(sizes[box][0] for box in members), block.links))
        for box, x in zip(members, columns.boxes, strict=True):
            xs[box] = x
        for place, lane in columns.lanes.items():
            lanes[members[place]] = [(top + row, x) for row, x in lane]
    return xs, lanes


def _ports(
    outline: Outline, passed: list[Lane], xs: list[float], sizes: Sequence[Point]
) -> list[float]:
    """Arrows reach a box side by side, in the order in which they come."""
    arriving = defaultdict(list)
    for index, (arrow, lane) in enumerate(zip(outline.arrows, passed, strict=True)):
        arriving[arrow.end].append((lane[-1][1] if lane else xs[arrow.start], index))
    ports = [0.0] * len(passed)
    for box, comers in arriving.items():
        comers.sort()
        step = min(_PORT_GAP, 0.8 * sizes[box][0] / len(comers))
        straight = [place for place, (x, _) in enumerate(comers) if abs(x - xs[box]) < 1]
        middle = straight[0] if straight and len(comers) <= 3 else (len(comers) - 1) / 2
        for place, (_, index) in enumerate(comers):
            ports[index] = xs[box] + (place - middle) * step
    return ports


def _down(
    rows: list[int], sizes: Sequence[Point], sideways: dict[int, float]
) -> tuple[list[float], list[float]]:
    """The top and the bottom of each row. Arrows that go far across get more room to bend."""
    heights = [0.0] * (max(rows, default=-1) + 1)
    for row, (_, height) in zip(rows, sizes, strict=True):
        heights[row] = max(heights[row], height)
    tops, bottoms, y = [], [], 0.0
    for row, height in enumerate(heights):
        y += min(_WIDEST_GAP, ROW_GAP + sideways[row] // 8)
        tops.append(y)
        y += height
        bottoms.append(y)
    return tops, bottoms
