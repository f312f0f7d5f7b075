"""Fast kernels that equal the specification bit for bit. They are compiled on first use."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from engine.events import log
from engine.net.layers import Layer
from engine.simulate.kernels.paths import INSTRUCTION_SETS, PATHS, path

__all__ = ["PATHS", "Kernel", "path", "prepare", "warm_up"]

# From a layer's input codes and a number of threads, to fresh output codes in channels-last memory.
Kernel = Callable[[Sequence[np.ndarray], int], np.ndarray]


def prepare(layer: Layer, widest: int | None = None) -> Kernel:
    """Pack the layer's weights and tables, once for all its runs.

    If its windows will have few channels, `widest` says how many.
    """
    from engine.simulate.kernels.selection import select

    _announce()
    return select(layer, widest)


@cache
def _announce() -> None:
    log.info(f"Kernels: {path()} ({INSTRUCTION_SETS[path()].title})")


@cache
def warm_up() -> None:
    """Load or compile what most 8-bit networks need, ahead of their first run."""
    from engine.simulate.kernels.warming import load_common_routines

    load_common_routines()
