"""What a lowering function works with: one layer's inputs and weights, and a way to add nodes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.ancestry import set_sources
from engine.graph.blame import blamed_on
from engine.graph.custom import make_custom
from engine.graph.editing import add_constant
from engine.graph.limits import Allowance, require_bounded, require_layer_count
from engine.graph.names import Names
from engine.graph.values import Shape, constant_input, new_value, shape_of
from engine.importers.caffe.network import Layer
from engine.importers.caffe.weights import Weights

Operand = ir.Value | np.ndarray | float | None


def check_shape(layer: Layer, shape: Shape) -> None:
    if min(shape, default=1) < 1:
        raise layer.error(f"it needs a blob of shape {list(shape)}, which has a size below 1")
    with blamed_on(layer.path, layer.line, layer.name):
        require_bounded(shape)


def known_array(value: ir.Value) -> np.ndarray | None:
    """The numbers of a value that `Builder.constant` made."""
    node = value.producer()
    return constant_input(node, 0) if node is not None and node.op_type == "Identity" else None


class GraphUnderway:
    """What all layers of one import share."""

    def __init__(
        self, graph: ir.Graph, weights: Weights, value_names: Names, allowance: Allowance
    ) -> None:
        self.allowance = allowance
        self.graph = graph
        self.weights = weights
        self.value_names = value_names
        self.node_names = Names()


class Builder:
    def __init__(
        self, net: GraphUnderway, layer: Layer, name: str, inputs: Sequence[ir.Value]
    ) -> None:
        self.net = net
        self.layer = layer
        self.name = name  # the layer's, made unique
        self.inputs = inputs
        self._has_nodes = False

    @property
    def x(self) -> ir.Value:
        return self.inputs[0]

    @property
    def shape(self) -> Shape:
        return shape_of(self.x)

    @property
    def has_shapes(self) -> bool:
        return all(value.shape is not None for value in self.inputs)

    def parameters(self, message: str) -> dict[str, Any]:
        return self.layer.parameters.get(f"{message}_param", {})

    def error(self, message: str) -> InputError:
        return self.layer.error(message)

    def axis(self, axis: int) -> int:
        """An axis of the first bottom, counted from the front."""
        if not -len(self.shape) <= axis < len(self.shape):
            raise self.error(f"its bottom has shape {list(self.shape)}, and so no axis {axis}")
        return axis % len(self.shape)

    def positive(self, parameters: dict[str, Any], name: str, default: int = 0) -> int:
        value = parameters.get(name, default)
        if value < 1:
            raise self.error(f"it needs a '{name}' of at least 1")
        return value

    def image_shape(self, index: int = 0) -> Shape:
        shape = shape_of(self.inputs[index])
        if len(shape) != 4:
            raise self.error(f"it needs a bottom with 4 axes, but gets {list(shape)}")
        return shape

    def weights(self, *shapes: Shape) -> list[np.ndarray]:
        for shape in shapes:
            check_shape(self.layer, shape)
        return self.net.weights.take(self.layer, shapes)

    def op(
        self, op_type: str, *operands: Operand, shape: Shape | None = None, **attributes: Any
    ) -> ir.Value:
        """Add a node with one float output, which by default has its first operand's shape."""
        if shape is None:
            assert isinstance(operands[0], ir.Value)
            shape = shape_of(operands[0])
        return self.node(op_type, operands, [shape], attributes)[0]

    def node(
        self,
        op_type: str,
        operands: Sequence[Operand],
        shapes: Sequence[Shape | None],
        attributes: dict[str, Any] | None = None,
    ) -> list[ir.Value]:
        return list(self.add_node(op_type, operands, shapes, attributes).outputs)

    def constant(self, array: np.ndarray) -> ir.Value:
        """A top that does not depend on the data. It has a node, so that its layer has one."""
        return self.op("Identity", array, shape=array.shape)

    def initializer(self, array: np.ndarray) -> ir.Value:
        """An operand for several nodes."""
        return self._initializer(array, f"{self.name}/weights")

    def built_in(
        self, op_type: str, operands: Sequence[ir.Value], attributes: dict[str, Any]
    ) -> list[ir.Value]:
        node = self.add_node(op_type, operands, [None] * len(self.layer.tops))
        try:
            make_custom(node, attributes, built_in=True)
        except InputError as error:
            raise self.error(error.message) from None
        return list(node.outputs)

    def add_node(
        self,
        op_type: str,
        operands: Sequence[Operand],
        shapes: Sequence[Shape | None],
        attributes: dict[str, Any] | None = None,
    ) -> ir.Node:
        for shape in shapes:
            check_shape(self.layer, shape or ())
        require_layer_count(len(self.net.graph) + 1)
        stem = f"{self.name}/{op_type}"
        name = self.net.node_names.fresh(stem if self._has_nodes else self.name)
        self._has_nodes = True
        inputs = [self._value(operand, f"{name}/in{i}") for i, operand in enumerate(operands)]
        outputs = [new_value(self.net.value_names.fresh(stem), shape) for shape in shapes]
        node = ir.node(op_type, inputs, attributes, outputs=outputs, name=name)
        set_sources(node, [self.name])
        self.net.graph.append(node)
        return node

    def reshape(self, value: ir.Value, shape: Shape) -> ir.Value:
        if shape_of(value) == shape:
            return value
        check_shape(self.layer, shape)
        return self.op("Reshape", value, integers(shape), shape=shape)

    def affine(self, value: ir.Value, scale: float, shift: float = 0) -> ir.Value:
        value = value if scale == 1 else self.op("Mul", value, scale)
        return value if shift == 0 else self.op("Add", value, shift)

    def _value(self, operand: Operand, name: str) -> ir.Value | None:
        if operand is None or isinstance(operand, ir.Value):
            return operand
        array = operand if isinstance(operand, np.ndarray) else np.array(operand, np.float32)
        return self._initializer(array, name)

    def _initializer(self, array: np.ndarray, name: str) -> ir.Value:
        if self.net.weights.are_real:
            self.net.allowance.spend(array.nbytes)
            array = np.asarray(array, order="C")
        return add_constant(self.net.graph, self.net.value_names.fresh(name), array)


def integers(values: Sequence[int]) -> np.ndarray:
    return np.array(values, np.int64)


def resized(shape: Shape, axis: int, size: int) -> Shape:
    return (*shape[:axis], size, *shape[axis + 1 :])
