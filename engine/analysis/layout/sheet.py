"""A layout as SVG wants it: from the origin, with a size, and with arrows as path data."""

from collections.abc import Sequence
from typing import NamedTuple

from engine.analysis.diagram import Outline
from engine.analysis.layout.routing import Point, arrange


class Sheet(NamedTuple):
    size: Point
    centers: list[Point]  # of each box
    paths: tuple[str, ...]  # of each arrow


def sheet_of(outline: Outline, sizes: Sequence[Point]) -> Sheet:
    centers, routes, _ = arrange(outline, sizes)
    points = [point for route in routes for point in route]
    for (x, y), (width, height) in zip(centers, sizes, strict=True):
        points += [(x - width / 2, y - height / 2), (x + width / 2, y + height / 2)]
    xs, ys = zip(*points or [(0.0, 0.0)], strict=True)
    left, top = min(xs), min(ys)

    def moved(point: Point) -> Point:
        return round(point[0] - left, 1), round(point[1] - top, 1)

    def path(route: list[Point]) -> str:
        start, *curve, tip = ("{:.1f},{:.1f}".format(*moved(point)) for point in route)
        return f"M{start}C{' '.join(curve)}L{tip}"

    return Sheet(moved((max(xs), max(ys))), list(map(moved, centers)), tuple(map(path, routes)))
