"""The interface of a layer that runs in NumPy, for users' layers and built-in ones alike."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import numpy as np

FILE_MODULES = "npu_studio_plugin_"  # a job's file, whose layers count only while it is in use
_BUILT_IN_MODULES = "engine.plugins.builtin."

# By layer type. The two are kept apart, so that an operator of another framework never gets a
# built-in layer that merely shares its name.
BUILT_IN_LAYERS: dict[str, type["CustomLayer"]] = {}
IMPORTED_LAYERS: dict[str, type["CustomLayer"]] = {}


class CustomLayer(ABC):
    """A layer that NPU Studio lacks. Defining a subclass makes it known.

    Both methods get the layer's operands in the file's order, weights included: for Caffe, the
    bottoms and then the blobs. An omitted operand is None.
    """

    type: ClassVar[str]  # as model files spell it; by default the name of the class

    def __init__(self, name: str, attributes: Mapping[str, Any]) -> None:
        self.name = name
        self.attributes = attributes  # numbers, text, lists and dicts

    def __init_subclass__(cls) -> None:
        cls.type = vars(cls).get("type", cls.__name__)
        if cls.__module__.startswith(_BUILT_IN_MODULES):
            BUILT_IN_LAYERS[cls.type] = cls
        elif not cls.__module__.startswith(FILE_MODULES):
            IMPORTED_LAYERS[cls.type] = cls

    @abstractmethod
    def shapes(self, inputs: Sequence[np.ndarray]) -> Sequence[Sequence[int]]:
        """One shape for each output. Weights are real here, and other inputs hold zeros.

        Where a length depends on the data, give the most that it can be, and have `run` fill
        the rows that it does not use with zeros.
        """

    @abstractmethod
    def run(self, inputs: Sequence[np.ndarray]) -> Sequence[np.ndarray]:
        """One array for each output, in the shapes that `shapes` gave. Inputs are read-only."""
