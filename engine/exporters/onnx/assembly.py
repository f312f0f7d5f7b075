"""The QDQ graph while it grows: a float operator for each layer, between codes."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir

from engine.exporters.onnx.endings import Ending, linear
from engine.exporters.refusals import Unfit
from engine.graph.custom import CUSTOM_DOMAIN
from engine.graph.values import OPSET, Shape
from engine.net.coding import Linear, Real
from engine.net.finish import along_channels
from engine.net.layers import Tensor

_OLDEST_OPSET = 13  # the first with a scale for each channel
_WIDE_OPSET = 21  # the first with codes of 16 bits
# Later opsets add types and attributes, and change the meaning of no operator that stays.
_USUAL_OPSET = 20
_TIE_BREAK = 2.0**-11  # of a step
_SAME_FACTOR = 2.0**-13  # a departure from 1 that moves no 8-bit code by a thirtieth


class Assembly:
    def __init__(self) -> None:
        self.graph = ir.Graph([], [], nodes=[], opset_imports={"": _OLDEST_OPSET}, name="network")
        self.subject = ""  # names new values
        self._stored: dict[Tensor, ir.Value] = {}  # codes, or the values of a `Real` tensor
        self._decoded: dict[tuple[Tensor, Shape], ir.Value] = {}
        self._count = 0

    def needs_opset(self, version: int) -> None:
        self.graph.opset_imports[""] = max(self.graph.opset_imports[""], version)

    def add(self, type: str, *inputs: ir.Value | np.ndarray | None, **attributes: Any) -> ir.Value:
        values = [self.constant(x) if isinstance(x, np.ndarray) else x for x in inputs]
        node = ir.node(type, values, attributes, name=self._name(type))
        node.outputs[0].name = node.name
        self.graph.append(node)
        return node.outputs[0]

    def constant(self, array: np.ndarray) -> ir.Value:
        array = array.astype(np.float32) if array.dtype.kind == "f" else array
        name = self._name("constant")
        value = ir.Value(name=name, const_value=ir.tensor(np.array(array, order="C"), name=name))
        self.graph.register_initializer(value)
        return value

    def store(self, tensor: Tensor, value: ir.Value) -> None:
        self._stored[tensor] = value

    def stored(self, tensor: Tensor) -> ir.Value:
        """One whose writer was refused is made up, so that the walk goes on."""
        return self._stored.setdefault(tensor, ir.Value(name=tensor.name))

    def read(self, tensor: Tensor, shape: Shape | None = None) -> ir.Value:
        """Real values."""
        key = tensor, shape or tensor.shape
        if key not in self._decoded:
            value = self.stored(tensor)
            if key[1] != tensor.shape:
                value = self.reshaped(value, key[1])
            if not isinstance(tensor.coding, Real):
                value = self.decoded(value, linear(tensor.coding))
            self._decoded[key] = value
        return self._decoded[key]

    def write(self, tensor: Tensor, real: ir.Value, shape: Shape | None = None) -> None:
        """`shape` is the one that the values have, if it may not be the tensor's."""
        if not isinstance(tensor.coding, Real):
            real = self.add("QuantizeLinear", real, *self._parameters(linear(tensor.coding)))
        is_alike = shape in (None, tensor.shape)
        self.store(tensor, real if is_alike else self.reshaped(real, tensor.shape))

    def decoded(self, codes: ir.Value, coding: Linear) -> ir.Value:
        return self.add("DequantizeLinear", codes, *self._parameters(coding))

    def decoded_constant(
        self, codes: np.ndarray, scales: np.ndarray, axis: int = 0, zero_point: int = 0
    ) -> ir.Value:
        """int8 is written as uint8: with int8 weights, ONNX Runtime's sums saturate on many x86."""
        if codes.dtype == np.int8:
            codes, zero_point = (codes.astype(np.int16) + 128).astype(np.uint8), zero_point + 128
        if not np.ptp(scales):
            coding = Linear(scales.item(0), zero_point, codes.dtype.name)
            return self.decoded(self.constant(codes), coding)
        self._admit(codes.dtype.name)
        zeros = np.full(len(scales), zero_point, codes.dtype)
        return self.add("DequantizeLinear", codes, scales, zeros, axis=axis)

    def reshaped(self, value: ir.Value, shape: Shape) -> ir.Value:
        return self.add("Reshape", value, integers(shape))

    def scaled(self, value: ir.Value, factors: np.ndarray, rank: int = 0) -> ir.Value:
        if np.abs(factors - 1).max() <= _SAME_FACTOR:
            return value
        return self.add("Mul", value, along_channels(factors, rank))

    def activated(self, value: ir.Value, ending: Ending, result: Tensor, rank: int) -> ir.Value:
        """Limits that the codes' own range sets are left to QuantizeLinear."""
        coding = linear(result.coding)
        if ending.slope is not None and ending.slope.size == 1:
            value = self.add("LeakyRelu", value, alpha=ending.slope.item())
        elif ending.slope is not None:
            value = self.add("PRelu", value, along_channels(ending.slope, rank))
        if ending.has_upward_ties:
            value = self.add("Add", value, np.array(_TIE_BREAK * coding.scale))
        lowest, highest = np.subtract(coding.code_range, coding.zero_point)
        if ending.high >= highest and ending.low <= lowest:
            return value
        if ending.high >= highest and ending.low == 0:
            return self.add("Relu", value)
        limits = np.clip([ending.low, ending.high], lowest, highest) * coding.scale
        return self.add("Clip", value, *map(np.array, limits))

    def inline(self, model: bytes, inputs: Sequence[ir.Value]) -> list[ir.Value]:
        """The nodes of a float model, fed with these values. Gives its outputs."""
        graph = ir.from_proto(onnx.load_from_string(model)).graph
        for node in graph.all_nodes():
            if node.domain == CUSTOM_DOMAIN:
                raise Unfit("a custom layer runs only in its Python plug-in")
            if node.domain:
                self.graph.opset_imports[node.domain] = graph.opset_imports[node.domain]
            else:
                self.needs_opset(_opset_for(node))
        nodes, outputs, constants = list(graph), list(graph.outputs), [*graph.initializers.values()]
        graph.outputs.clear()
        graph.initializers.clear()
        ir.convenience.replace_all_uses_with(list(graph.inputs), list(inputs))
        for constant in constants:
            constant.name = self._name("constant")
            self.graph.register_initializer(constant)
        graph.remove(nodes)
        self.graph.extend(nodes)
        return outputs

    def _parameters(self, coding: Linear) -> tuple[np.ndarray, np.ndarray]:
        self._admit(coding.dtype)
        return np.array(coding.scale), np.array(coding.zero_point, coding.dtype)

    def _admit(self, dtype: str) -> None:
        if dtype in ("int16", "uint16"):
            self.needs_opset(_WIDE_OPSET)

    def _name(self, role: str) -> str:
        self._count += 1
        return f"{self.subject}/{role}_{self._count}"


def _opset_for(node: ir.Node) -> int:
    """As old as may be, for the sake of consumers."""
    since: int = onnx.defs.get_schema(node.op_type, OPSET).since_version
    if since <= _USUAL_OPSET or not onnx.defs.has(node.op_type, _USUAL_OPSET):
        return since
    older = onnx.defs.get_schema(node.op_type, _USUAL_OPSET)
    takes_it = set(node.attributes) <= set(older.attributes) and len(node.inputs) <= older.max_input
    return _USUAL_OPSET if takes_it and not older.deprecated else since


def integers(values: Collection[int]) -> np.ndarray:
    return np.array(values, np.int64)
