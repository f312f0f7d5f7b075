"""The tmfile's graph while it grows. The network's tensors go by their names."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from engine.exporters.refusals import Unfit
from engine.graph.names import Names
from engine.graph.values import Shape
from engine.importers.tmfile.records import Graph, Kind, Node, Tensor


class Assembly:
    def __init__(self, shapes: Mapping[str, Shape], scales: Mapping[str, float]) -> None:
        self.shapes = shapes
        self._scales = scales
        self._nodes: list[Node] = []
        self._held: dict[str, Tensor] = {}
        self._node_names, self._tensor_names = Names(), Names(shapes)

    def scale(self, name: str) -> float:
        if name not in self._scales:
            raise Unfit(
                f"Tengine's CPU layers are int8 too, and no range is known for '{name}', "
                "which the NPU neither reads nor writes"
            )
        return self._scales[name]

    def held(self, name: str) -> Tensor:
        """The tensor with these codes, perhaps in another shape: a Reshape would leave the NPU."""
        # One that a refused layer should have made still lets the later layers be checked.
        return self._held.get(name) or self.variable(name, self.shapes[name], 1.0)

    def shaped(self, name: str) -> Tensor:
        if self.held(name).shape != self.shapes[name]:
            self._reshape(name)
        return self.held(name)

    def hold(self, name: str, tensor: Tensor) -> None:
        self._held[name] = tensor

    def variable(self, stem: str, shape: Shape, scale: float) -> Tensor:
        """A tensor that the network does not have."""
        name = self._tensor_names.fresh(stem)
        return Tensor(name, Kind.VARIABLE, "int8", shape, *_symmetric([scale]))

    def result(self, name: str, shape: Shape | None = None, scale: float | None = None) -> Tensor:
        """The tensor that is to hold one of the network's. It has its name if it has its shape."""
        shape = shape or self.shapes[name]
        tensor = self.variable(f"{name}/cube", shape, scale or self.scale(name))
        if shape == self.shapes[name]:
            tensor.name = name
        self.hold(name, tensor)
        return tensor

    def constant(self, stem: str, data: np.ndarray, scales: Iterable[float] = ()) -> Tensor:
        name = self._tensor_names.fresh(stem)
        tensor = Tensor(name, Kind.CONSTANT, data.dtype.name, data.shape, *_symmetric(scales), data)
        self.add(name, "Const", [], [tensor])
        return tensor

    def add(
        self,
        name: str,
        type: str,
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        /,
        **parameters: Any,
    ) -> None:
        name = self._node_names.fresh(name)
        self._nodes.append(Node(name, type, [*inputs], [*outputs], parameters))

    def add_input(self, name: str) -> None:
        tensor = self.result(name)
        tensor.kind = Kind.INPUT
        self.add(name, "Input", [], [tensor])

    def graph(self, outputs: Sequence[str]) -> Graph:
        for name in outputs:
            if self.held(name).name != name:
                self._reshape(name)
        writers = {tensor: node for node in self._nodes for tensor in node.outputs}
        inputs = [node for node in self._nodes if node.type == "Input"]
        return Graph(self._nodes, inputs, [writers[self.held(name)] for name in outputs])

    def _reshape(self, name: str) -> None:
        source = self.held(name)
        result = self.result(name, scale=source.scales[0])
        self.add(f"{name}/reshape", "Reshape", [source], [result], shape=result.shape, onnx=1)


def _symmetric(scales: Iterable[float]) -> tuple[np.ndarray, np.ndarray]:
    array = np.fromiter(scales, np.float32)
    return array, np.zeros(len(array), np.int64)
