"""The graph under construction, whose values may hold a tensor's axes in any order."""

import copy
import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.ancestry import set_sources
from engine.graph.layout import Order, inverse, moves_data, permuted, plain
from engine.graph.limits import Allowance, require_layer_count
from engine.graph.names import Names
from engine.graph.stated import Stated
from engine.graph.values import OPSET, Shape, has_static_shape, name_of, shape_of
from engine.importers.onnx.folding import computed
from engine.importers.onnx.shapes import LARGEST_OPERAND, infer_outputs
from engine.importers.onnx.single_node import NodeRunner

# A list is of int64, and a bare number is float32.
Operand = ir.Value | np.ndarray | Sequence[int] | float | None


@dataclass(frozen=True)
class Tensor:
    """One of the source's tensors, and the value that holds it."""

    value: ir.Value
    held_order: Order | None = None

    @property
    def rank(self) -> int:
        return len(shape_of(self.value))

    @property
    def order(self) -> Order:
        return self.held_order or plain(self.rank)

    @property
    def shape(self) -> Shape:
        """As the source has it."""
        return permuted(shape_of(self.value), inverse(self.order))

    @property
    def size(self) -> int:
        return math.prod(shape_of(self.value))

    @property
    def dtype(self) -> np.dtype:
        return (self.value.dtype or ir.DataType.FLOAT).numpy()

    @property
    def array(self) -> np.ndarray | None:
        if self.value.const_value is None:
            return None
        return self.value.const_value.numpy().transpose(inverse(self.order))

    def axis(self, axis: int) -> int:
        """Where the value holds this axis of the source."""
        return self.order.index(checked_axis(axis, self.rank))


def checked_axis(axis: int, rank: int) -> int:
    if not -rank <= axis < rank:
        raise InputError(f"a tensor of {rank} axes has no axis {axis}")
    return axis % rank


class Builder:
    def __init__(self, path: Path, reserved: Sequence[str]) -> None:
        self.graph = ir.Graph([], [], nodes=[], opset_imports={"": OPSET}, name=path.stem)
        self.allowance = Allowance(path)
        self.codings: dict[ir.Value, Stated] = {}
        self.names = Names(reserved)
        self.spoken_for: set[ir.Value] = set()  # each already stands for a tensor of the source
        self.layer = ""  # the source layer that new nodes belong to
        self._node_names = Names()
        self._runner = NodeRunner({"": OPSET}, self.allowance)
        self._inferred: dict[Hashable, list[tuple[Any, ir.Shape | None]]] = {}
        self._copies: dict[tuple[ir.Value, Order], ir.Value] = {}

    def constant(
        self, array: np.ndarray, name: str | None = None, coding: Stated | None = None
    ) -> ir.Value:
        self.allowance.spend(array.nbytes)
        return self._named_constant(array, name, coding)

    def _named_constant(
        self, array: np.ndarray, name: str | None = None, coding: Stated | None = None
    ) -> ir.Value:
        name = name or self.names.fresh(f"{self.layer}/constant")
        value = ir.val(name, const_value=ir.tensor(np.asarray(array, order="C"), name=name))
        if coding is not None:
            self.codings[value] = coding
        return value

    def op(self, op_type: str, *operands: Operand, **attributes: Any) -> ir.Value:
        return self.ops(op_type, operands, 1, attributes)[0]

    def ops(
        self, op_type: str, operands: Sequence[Operand], count: int, attributes: dict[str, Any]
    ) -> list[ir.Value]:
        """An ONNX operator's outputs: constants if it has only constant operands."""
        node = self.node(op_type, operands, count, attributes)
        self._infer(node)
        is_shaped = all(map(has_static_shape, node.outputs))
        if is_shaped and (arrays := computed(node, self._runner)) is not None:
            node.resize_inputs(0)
            return [self._named_constant(array) for array in arrays]
        require_layer_count(len(self.graph) + 1)
        self.graph.append(node)
        return list(node.outputs)

    def _infer(self, node: ir.Node) -> None:
        """The turns of a loop ask the same questions again and again."""
        question = _signature(node)
        if question not in self._inferred:
            infer_outputs(node, self._runner)
            self._inferred[question] = [(value.type, value.shape) for value in node.outputs]
        for value, (kind, shape) in zip(node.outputs, self._inferred[question], strict=True):
            value.type, value.shape = copy.copy(kind), None if shape is None else shape.copy()

    def held(self, tensor: Tensor, order: Order | None = None) -> ir.Value:
        """The tensor with its axes in this order, or else in the source's."""
        if tensor.held_order is None and order is None:
            return tensor.value
        order = order or plain(tensor.rank)
        if len(order) != tensor.rank:
            raise InputError(f"it needs a tensor of {len(order)} axes, not {list(tensor.shape)}")
        return self.transposed(tensor.value, permuted(inverse(tensor.order), order))

    def transposed(self, value: ir.Value, permutation: Order) -> ir.Value:
        shape = shape_of(value)
        if len(permutation) != len(shape):
            raise InputError(f"it needs a tensor of {len(permutation)} axes, not {list(shape)}")
        if permutation == plain(len(shape)):
            return value
        if (value, permutation) not in self._copies:
            if value.const_value is not None:
                made = self._transposed_constant(value, permutation)
            elif moves_data(shape, permutation) or value.is_graph_input():
                made = self.moved("Transpose", value, perm=permutation)
            else:
                made = self.reshaped(value, permuted(shape, permutation))
            self._copies[value, permutation] = made
            self.spoken_for.add(made)
        return self._copies[value, permutation]

    def reshaped(self, value: ir.Value, shape: Sequence[int]) -> ir.Value:
        old, shape = shape_of(value), tuple(shape)
        if math.prod(old) != math.prod(shape) or min(shape, default=0) < 0:
            raise InputError(f"a tensor of shape {list(old)} cannot take the shape {list(shape)}")
        if old == shape:
            return value
        if value.const_value is None:
            return self.moved("Reshape", value, shape)
        coding = self.codings.get(value)
        name = self.names.fresh(name_of(value))
        array = value.const_value.numpy().reshape(shape)
        return self.constant(array, name, coding and _reshaped_coding(coding, old, shape))

    def moved(self, op_type: str, value: ir.Value, *rest: Operand, **attributes: Any) -> ir.Value:
        """An operator that only moves numbers, which therefore keep their coding."""
        result = self.op(op_type, value, *rest, **attributes)
        coding = self.codings.get(value)
        if coding is not None and coding.codes is None and coding.scales.size == 1:
            self.codings[result] = coding
        return result

    def _transposed_constant(self, value: ir.Value, permutation: Order) -> ir.Value:
        assert value.const_value is not None
        coding = self.codings.get(value)
        if coding is not None and coding.codes is not None:
            axis = permutation.index(coding.axis) if coding.scales.size > 1 else 0
            codes = np.ascontiguousarray(coding.codes.transpose(permutation))
            coding = replace(coding, axis=axis, codes=codes)
        array = value.const_value.numpy().transpose(permutation)
        return self.constant(array, self.names.fresh(name_of(value)), coding)

    def node(
        self, op_type: str, operands: Sequence[Operand], count: int, attributes: dict[str, Any]
    ) -> ir.Node:
        stem = f"{self.layer}/{op_type}"
        inputs = [self._value(operand) for operand in operands]
        outputs = [ir.Value(name=self.names.fresh(stem)) for _ in range(count)]
        name = self._node_names.fresh(stem)
        node = ir.node(op_type, inputs, attributes, outputs=outputs, name=name)
        set_sources(node, [self.layer])
        return node

    def _value(self, operand: Operand) -> ir.Value | None:
        if operand is None or isinstance(operand, ir.Value):
            return operand
        if isinstance(operand, np.ndarray):
            return self.constant(operand)
        dtype = np.int64 if isinstance(operand, Sequence) else np.float32
        return self.constant(np.array(operand, dtype))


def _signature(node: ir.Node) -> Hashable:
    """All that the types and shapes of its outputs depend on."""

    def described(value: ir.Value) -> Hashable:
        held = value.const_value
        content = held.tobytes() if held is not None and held.size <= LARGEST_OPERAND else None
        return value.dtype, str(value.shape), content

    attributes = [(name, found.value) for name, found in node.attributes.items()]
    operands = tuple(value and described(value) for value in node.inputs)
    return node.op_type, repr(attributes), operands, len(node.outputs)


def _reshaped_coding(coding: Stated, old: Shape, new: Shape) -> Stated | None:
    """None if the axis that the scales run along does not survive."""
    assert coding.codes is not None
    codes = coding.codes.reshape(new)
    if coding.scales.size == 1:
        return replace(coding, axis=0, codes=codes)
    before = math.prod(old[: coding.axis])
    for axis, size in enumerate(new):
        if size == old[coding.axis] and math.prod(new[:axis]) == before:
            return replace(coding, axis=axis, codes=codes)
    return None
