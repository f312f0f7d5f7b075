"""The geometry of the chart of SQNR along the network."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from engine.analysis.metrics import SQNR_LIMIT_DB
from engine.analysis.report import LayerReport

LEFT, RIGHT, TOP, BOTTOM = 52, 700, 14, 262
_WORST_NAMED = 5
_CEILING_DB = 80  # anything better is drawn here, or it would flatten the rest


class Dot(NamedTuple):
    x: float
    y: float
    layer: LayerReport


class Chart(NamedTuple):
    accumulated: list[Dot]
    alone: list[Dot]
    worst: list[Dot]
    levels: list[tuple[float, str]]  # of each grid line: its y and its label
    places: list[tuple[float, int]]  # of each tick: its x and its layer's index
    frame: tuple[int, int, int, int] = (LEFT, RIGHT, TOP, BOTTOM)


def worst_layers(layers: Sequence[LayerReport]) -> list[LayerReport]:
    own = {layer.index: layer.alone.sqnr_db for layer in layers if layer.alone}
    lossy = [layer for layer in layers if own.get(layer.index, SQNR_LIMIT_DB) < SQNR_LIMIT_DB]
    return sorted(lossy, key=lambda layer: own[layer.index])[:_WORST_NAMED]


def error_chart(layers: Sequence[LayerReport], worst: Sequence[LayerReport]) -> Chart | None:
    values = [e.sqnr_db for layer in layers for e in (layer.accumulated, layer.alone) if e]
    if not values:
        return None
    shown = [value for value in values if value < _CEILING_DB] or [_CEILING_DB - 10]
    step = next(step for step in (5, 10, 20, 50) if max(shown) - min(shown) <= 6 * step)
    low = step * math.floor((min(shown) - 1) / step)
    high = step * math.ceil((max(shown) + 1) / step)

    def x_of(index: int) -> float:
        return round(LEFT + (RIGHT - LEFT) * (index + 0.5) / len(layers), 1)

    def y_of(sqnr_db: float) -> float:
        return round(BOTTOM - (BOTTOM - TOP) * (min(sqnr_db, high) - low) / (high - low), 1)

    def dots(chosen: Sequence[LayerReport], side: str) -> list[Dot]:
        errors = ((layer, getattr(layer, side)) for layer in chosen)
        return [Dot(x_of(layer.index), y_of(e.sqnr_db), layer) for layer, e in errors if e]

    strides = (first * 10**power for power in range(9) for first in (1, 2, 5))
    stride = next(stride for stride in strides if len(layers) <= 12 * stride)
    return Chart(
        dots(layers, "accumulated"),
        dots(layers, "alone"),
        dots(worst, "alone"),
        [
            (y_of(level), "≥" * (level == high < max(values)) + f"{level} dB")
            for level in range(low, high + 1, step)
        ],
        [(x_of(index), index) for index in range(0, len(layers), stride)],
    )
