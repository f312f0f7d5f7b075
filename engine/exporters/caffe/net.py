"""A Caffe net while it is being built."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from engine.exporters.refusals import Unfit
from engine.exporters.vendor.wording import End
from engine.graph.values import Shape
from engine.net.layers import Tensor, as_image


@dataclass(frozen=True)
class Flavour:
    """What one reader of Caffe files takes."""

    format: str
    types: Collection[str]
    has_groups: bool = True
    reads_marks: bool = False
    names_results: bool = False  # an output's top is written once, even by an activation
    longest_name: int = 120


@dataclass(eq=False)
class Blob:
    shape: Shape
    tensor: str = ""  # of the graph, if it holds one
    name: str = ""


@dataclass(eq=False)
class Layer:
    name: str
    type: str
    bottoms: list[Blob]
    tops: list[Blob]
    result: str  # the tensor that this layer gives, or helps to give
    parameters: dict[str, Any] = field(default_factory=dict)  # by message: "pooling_param"
    weights: Sequence[np.ndarray] = ()


class Net:
    """A blob is reshaped only once a reader needs that, so InnerProduct reads a cube as it is."""

    def __init__(self, flavour: Flavour) -> None:
        self.flavour = flavour
        self.layers: list[Layer] = []
        self.inputs: dict[str, Blob] = {}
        self.outputs: dict[str, Blob] = {}
        self._blobs: dict[str, Blob] = {}
        self._reshaped: dict[tuple[Blob, Shape], Blob] = {}
        self._name = self._result = ""

    def begin(self, name: str, result: str) -> None:
        """The layers that are added from now on stand for this source layer."""
        self._name, self._result = name, result

    def ends(self) -> list[dict[str, End]]:
        """The inputs and the outputs, each by the tensor that it holds."""
        sides = self.inputs, self.outputs
        return [{tensor: End(b.name, b.shape) for tensor, b in side.items()} for side in sides]

    def has(self, type: str) -> bool:
        return type in self.flavour.types

    def holds(self, tensor: str) -> bool:
        return tensor in self._blobs

    def put(self, tensor: str, blob: Blob) -> None:
        blob.tensor = blob.tensor or tensor
        self._blobs[tensor] = blob

    def stored(self, tensor: str) -> Blob:
        """The tensor's values, in whatever shape they were written."""
        return self._blobs[tensor]

    def read(self, tensor: Tensor) -> Blob:
        return self.reshaped(self.stored(tensor.name), tensor.shape)

    def read_image(self, tensor: Tensor) -> Blob:
        return self.reshaped(self.stored(tensor.name), as_image(tensor.shape))

    def reshaped(self, blob: Blob, shape: Shape) -> Blob:
        if blob.shape == shape:
            return blob
        if (blob, shape) not in self._reshaped:
            dims = [0, *shape[1:]] if shape[:1] == blob.shape[:1] else list(shape)
            message = {"shape": {"dim": dims}}
            self._reshaped[blob, shape] = self.add("Reshape", [blob], shape, reshape_param=message)
        return self._reshaped[blob, shape]

    def add(
        self,
        type: str,
        bottoms: Sequence[Blob],
        shape: Shape | None = None,
        weights: Sequence[np.ndarray] = (),
        **parameters: Any,
    ) -> Blob:
        """Without `shape`, the top is shaped like the first bottom."""
        shapes = [bottoms[0].shape if shape is None else shape]
        return self.add_several(type, bottoms, shapes, weights, **parameters)[0]

    def add_several(
        self,
        type: str,
        bottoms: Sequence[Blob],
        shapes: Sequence[Shape],
        weights: Sequence[np.ndarray] = (),
        **parameters: Any,
    ) -> list[Blob]:
        if type != "Input" and not self.has(type):
            raise Unfit(f"it takes a {type} layer, which this toolchain does not have")
        tops = [Blob(tuple(map(int, shape))) for shape in shapes]
        self.layers.append(
            Layer(self._name, type, list(bottoms), tops, self._result, parameters, weights)
        )
        return list(tops)
