"""A network as its file states it, in the terms that both formats have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.graph.stated import Stated
from engine.graph.values import Shape


@dataclass(frozen=True)
class Declared:
    """What the file says of a tensor. A quantized one is float32 here, with a coding."""

    shape: Shape | None = None  # -1 where it is open
    dtype: np.dtype = field(default_factory=lambda: np.dtype(np.float32))
    array: np.ndarray | None = None
    coding: Stated | None = None


@dataclass(frozen=True)
class Operator:
    name: str
    type: str
    inputs: tuple[str | None, ...]  # None where an operand is left out
    outputs: tuple[str, ...]
    options: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Source:
    operators: list[Operator]  # in an order in which they can run
    tensors: Mapping[str, Declared]
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
