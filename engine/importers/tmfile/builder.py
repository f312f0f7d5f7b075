"""What a lowering function works with: one node's operands, and a way to add ONNX nodes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.ancestry import set_sources
from engine.graph.editing import add_constant
from engine.graph.limits import MAX_ELEMENTS, Allowance
from engine.graph.names import Names
from engine.graph.stated import Stated
from engine.graph.values import OPSET, Shape, has_static_shape, name_of, new_value, shape_of
from engine.importers.onnx.editing import Unsupported
from engine.importers.onnx.shapes import infer_outputs
from engine.importers.onnx.single_node import NodeRunner
from engine.importers.tmfile.quantization import flaw_of, real_values, stated_of
from engine.importers.tmfile.records import Kind, Node, Tensor

Operand = ir.Value | np.ndarray | float | Sequence[int] | None


class GraphUnderway:
    """What all nodes of one import share."""

    def __init__(self, path: Path, value_names: Names) -> None:
        self.graph = ir.Graph([], [], nodes=[], opset_imports={"": OPSET}, name=path.stem)
        self.allowance = Allowance(path)
        self.runner = NodeRunner(self.graph.opset_imports, self.allowance)
        self.value_names = value_names
        self.node_names = Names()
        self.values: dict[Tensor, ir.Value] = {}
        self.stated: dict[str, Stated] = {}
        self.has_weights = True


class Builder:
    def __init__(self, net: GraphUnderway, node: Node) -> None:
        self.net = net
        self.node = node
        self.p = node.parameters
        self.added: list[ir.Node] = []

    @property
    def x(self) -> ir.Value:
        return self.operand(0)

    @property
    def shape(self) -> Shape:
        return shape_of(self.x)

    def error(self, message: str) -> InputError:
        return InputError(f"{self.node.type}: {message}", layer=self.node.name)

    def unknown(self, parameter: str) -> InputError:
        return self.error(f"a '{parameter}' of {self.p[parameter]} is not supported")

    def at_least(self, least: int, *parameters: str) -> list[int]:
        for name in parameters:
            if self.p[name] < least:
                raise self.error(f"its '{name}' is {self.p[name]}, and must be at least {least}")
        return [self.p[name] for name in parameters]

    def axis(self, axis: int) -> int:
        """An axis of the first input, counted from the front."""
        if not -len(self.shape) <= axis < len(self.shape):
            raise self.error(f"its input has shape {list(self.shape)}, and so no axis {axis}")
        return axis % len(self.shape)

    def image_shape(self, index: int = 0) -> Shape:
        shape = shape_of(self.operand(index))
        if len(shape) != 4:
            raise self.error(f"it needs an input with 4 axes, but gets {list(shape)}")
        return shape

    def has(self, index: int) -> bool:
        return index < len(self.node.inputs)

    def operands(self) -> list[ir.Value]:
        return [self.operand(index) for index in range(len(self.node.inputs))]

    def operand(self, index: int) -> ir.Value:
        tensor = self._input(index)
        if tensor not in self.net.values:
            self.net.values[tensor] = self.weights(index, tensor.shape)
        return self.net.values[tensor]

    def array(self, index: int, shape: Shape) -> np.ndarray:
        """A constant input, in a shape of its size."""
        tensor = self._input(index)
        if tensor.kind != Kind.CONSTANT:
            raise self.error(f"its input '{tensor.name}' must be a constant")
        if math.prod(tensor.shape) != math.prod(shape):
            found = f"'{tensor.name}' has shape {list(tensor.shape)}"
            raise self.error(f"{found}, and the layer needs {list(shape)}")
        if flaw := flaw_of(tensor):
            raise self.error(f"'{tensor.name}' has {flaw}")
        self.net.has_weights &= tensor.data is not None
        self.net.allowance.spend(0 if tensor.data is None else 4 * tensor.data.size)
        return real_values(tensor).reshape(shape)

    def weights(self, index: int, shape: Shape, axis: int = 0) -> ir.Value:
        """Like `array`, with its name and what the file states. `axis` has the channels."""
        tensor = self._input(index)
        value = self._constant(self.array(index, shape), tensor.name)
        stated = stated_of(tensor)
        if stated and stated.codes is not None:
            if shape != tensor.shape:
                stated = replace(stated, axis=axis, codes=stated.codes.reshape(shape))
            if len(stated.scales) == 1 or len(stated.scales) == shape[stated.axis]:
                self.net.stated[name_of(value)] = stated
        return value

    def op(self, op_type: str, *operands: Operand, **attributes: Any) -> ir.Value:
        return self.add(op_type, operands, attributes)[0]

    def add(
        self, op_type: str, operands: Sequence[Operand], attributes: dict[str, Any], count: int = 1
    ) -> Sequence[ir.Value]:
        """Add a standard node. ONNX works out its shapes, and finds those that do not fit."""
        node = self.append(op_type, operands, [None] * count, attributes)
        try:
            infer_outputs(node, self.net.runner)
        except (InputError, Unsupported) as error:
            raise self.error(str(error)) from None
        for value in node.outputs:
            if not has_static_shape(value) or not is_fair(shape_of(value)):
                raise self.error(f"its result would have the shape {value.shape}")
        return node.outputs

    def append(
        self,
        op_type: str,
        operands: Sequence[Operand],
        shapes: Sequence[Shape | None],
        attributes: dict[str, Any] | None = None,
    ) -> ir.Node:
        stem = f"{self.node.name}/{op_type}"
        name = self.net.node_names.fresh(stem if self.added else self.node.name)
        inputs = [self._value(operand, f"{name}/in{i}") for i, operand in enumerate(operands)]
        outputs = [new_value(self.net.value_names.fresh(stem), shape) for shape in shapes]
        node = ir.node(op_type, inputs, attributes, outputs=outputs, name=name)
        set_sources(node, [self.node.name])
        self.net.graph.append(node)
        self.added.append(node)
        return node

    def reshape(self, value: ir.Value, shape: Shape) -> ir.Value:
        if not is_fair(shape) or math.prod(shape) != math.prod(shape_of(value)):
            raise self.error(f"shape {list(shape_of(value))} cannot become {list(shape)}")
        return value if shape_of(value) == shape else self.op("Reshape", value, shape)

    def _input(self, index: int) -> Tensor:
        if not self.has(index):
            raise self.error(f"it has {len(self.node.inputs)} inputs, and needs {index + 1}")
        return self.node.inputs[index]

    def _value(self, operand: Operand, name: str) -> ir.Value | None:
        if operand is None or isinstance(operand, ir.Value):
            return operand
        if isinstance(operand, Sequence):
            return self._constant(np.array(operand, np.int64), name)
        return self._constant(np.asarray(operand, np.float32), name)

    def _constant(self, array: np.ndarray, name: str) -> ir.Value:
        return add_constant(self.net.graph, self.net.value_names.fresh(name), array)


def is_fair(shape: Shape) -> bool:
    """Whether a tensor can have this shape. Tengine counts elements in 32 bits."""
    return min(shape, default=1) >= 1 and math.prod(shape) <= MAX_ELEMENTS
