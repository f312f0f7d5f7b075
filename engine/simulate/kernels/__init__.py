"""Fast kernels that equal the specification bit for bit. Numba is imported on first use."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from engine.events import log
from engine.net.layers import Layer
from engine.simulate.kernels.paths import INSTRUCTION_SETS, PATHS, choose_path, path

__all__ = ["PATHS", "Kernel", "choose_path", "path", "prepare", "warm_up"]

# From a layer's input codes and a number of threads, to fresh output codes in channels-last memory.
Kernel = Callable[[Sequence[np.ndarray], int], np.ndarray]


def prepare(layer: Layer) -> Kernel:
    """Pack the layer's weights and tables, once for all its runs."""
    from engine.simulate.kernels.selection import select

    return select(layer)


@cache
def warm_up() -> None:
    """Load or compile what an 8-bit network needs. Other kernels follow when first called."""
    from engine.simulate.kernels.selection import common_layers

    log.info(f"Kernels: {path()} ({INSTRUCTION_SETS[path()].title})")
    for layer in common_layers():
        prepare(layer)([np.zeros(t.shape, t.coding.dtype) for t in layer.inputs], 1)
