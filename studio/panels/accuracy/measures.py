"""The three ways to measure a layer's error, and how each is drawn."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

from engine.analysis.report import Error, LayerReport
from studio import text

_ROUNDING_DB = 110  # float32's own noise lies above this, and would flatten the plot


class Measure(NamedTuple):
    value: Callable[[Error], float]
    format: Callable[[float], str]
    height: Callable[[float], float]  # a value's place on the plot; infinite if it is exact
    tick: Callable[[float], str]  # the label of a place
    higher_is_better: bool
    tick_steps: tuple[float, ...]

    def words(self, error: Error | None) -> str:
        return "–" if error is None else self.format(self.value(error))

    def place(self, error: Error) -> float:
        if error.sqnr_db >= _ROUNDING_DB:
            return math.inf if self.higher_is_better else -math.inf
        return self.height(self.value(error))

    def worst(self, layers: Sequence[LayerReport], count: int) -> list[LayerReport]:
        """By their own error. A layer that adds none is never among them."""
        sign = 1 if self.higher_is_better else -1
        places = {layer.index: sign * self.place(layer.alone) for layer in layers if layer.alone}
        computing = (layer for layer in layers if not layer.only_moves)
        lossy = [layer for layer in computing if places.get(layer.index, math.inf) < math.inf]
        return sorted(lossy, key=lambda layer: places[layer.index])[:count]


def _logarithm(value: float) -> float:
    return math.log10(value) if value > 0 else -math.inf


# Good cosines crowd just under 1, so that axis counts their nines.
SQNR, COSINE, LARGEST = MEASURES = (
    Measure(lambda e: e.sqnr_db, text.decibels, float, "{:g} dB".format, True, (5, 10, 20, 50)),
    Measure(
        lambda e: e.cosine,
        lambda value: f"{value:.6f}",
        lambda value: -_logarithm(1 - value),
        lambda nines: f"{1 - 10**-nines:.{max(round(nines), 0)}f}",
        True,
        (1, 2, 5),
    ),
    Measure(
        lambda e: e.largest_error,
        text.number,
        _logarithm,
        lambda power: f"{10.0**power:g}",
        False,
        (1, 2, 5, 10),
    ),
)
