"""The geometry of the chart of accuracy against latency."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from engine.analysis.html.chart import BOTTOM, LEFT, RIGHT, TOP
from engine.net.tuning import Point

_MOST_STEPS = 6


class Tradeoff(NamedTuple):
    dots: list[tuple[float, float, Point]]
    levels: list[tuple[float, str]]  # of each grid line: its y and its label
    places: list[tuple[float, str]]  # of each tick: its x and its label
    frame: tuple[int, int, int, int] = (LEFT, RIGHT, TOP, BOTTOM)


def tradeoff_chart(points: Sequence[Point]) -> Tradeoff:
    ratios = _ticks([point.latency_ratio for point in points], finest=0.01)
    levels = _ticks([point.sqnr_db for point in points], finest=1)

    def along(value: float, ticks: list[float], start: int, end: int) -> float:
        return round(start + (end - start) * (value - ticks[0]) / (ticks[-1] - ticks[0]), 1)

    def x_of(ratio: float) -> float:
        return along(ratio, ratios, LEFT + 16, RIGHT - 16)

    def y_of(sqnr_db: float) -> float:
        return along(sqnr_db, levels, BOTTOM, TOP)

    return Tradeoff(
        [(x_of(point.latency_ratio), y_of(point.sqnr_db), point) for point in points],
        [(y_of(level), f"{level:g} dB") for level in levels],
        [(x_of(ratio), f"{ratio:g}×") for ratio in ratios],
    )


def _ticks(values: Sequence[float], finest: float) -> list[float]:
    """Two round numbers or more, which enclose the values."""
    steps = (finest * first * 10**power for power in range(9) for first in (1, 2, 5))
    step = next(step for step in steps if max(values) - min(values) <= _MOST_STEPS * step)
    first, last = math.floor(min(values) / step), math.ceil(max(values) / step)
    return [place * step for place in range(first, max(last, first + 1) + 1)]
