"""The units in which functional mode runs a network."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from engine.net.layers import AnyLayer, Tensor
from engine.simulate.kernels import Kernel

Compute = Callable[[Sequence[np.ndarray], int], Sequence[np.ndarray]]


class Step(NamedTuple):
    """An NPU layer or a CPU segment: from input codes and a thread count to output codes."""

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    compute: Compute
    on_npu: bool


class Part(NamedTuple):
    """A step with, if it is the NPU's, what it was made from."""

    step: Step
    layer: AnyLayer | None = None
    kernel: Kernel | None = None
