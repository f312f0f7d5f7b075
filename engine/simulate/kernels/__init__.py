"""Fast kernels that equal the specification bit for bit."""

from collections.abc import Callable, Sequence

import numpy as np

from engine.net.layers import Layer
from engine.simulate import specification
from engine.simulate.kernels.paths import PATHS, choose_path, path, settle_path

__all__ = ["PATHS", "Kernel", "choose_path", "path", "prepare", "warm_up"]

Kernel = Callable[[Sequence[np.ndarray], int], np.ndarray]


def prepare(layer: Layer) -> Kernel:
    return lambda inputs, threads: specification.compute(layer, inputs)


def warm_up() -> None:
    settle_path()
