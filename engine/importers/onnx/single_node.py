"""Asking ONNX Runtime about one node: whether it runs, and what it gives."""

import functools
from collections.abc import Mapping

import numpy as np
import onnx
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.limits import Allowance
from engine.graph.runtime import CANNOT_RUN, FloatSession
from engine.graph.values import IR_VERSION, name_of, shape_of
from engine.importers.onnx.editing import Unsupported, subgraphs, values_read

_KEPT_SESSIONS = 512
_NO_NUMBERS = (ir.DataType.STRING, ir.DataType.UNDEFINED)


def is_plain_tensor(value: ir.Value) -> bool:
    """Whether the value can pass to and from ONNX Runtime as a NumPy array."""
    if not isinstance(value.type, ir.TensorType) or value.type.dtype in _NO_NUMBERS:
        return False
    return value.type.dtype.numpy().isbuiltin == 1


class NodeRunner:
    """Nodes that differ only in names and shapes share a session."""

    def __init__(self, opsets: Mapping[str, int], allowance: Allowance) -> None:
        self.allowance = allowance
        self._opsets = [onnx.helper.make_opsetid(*entry) for entry in opsets.items()]
        self._open = functools.lru_cache(_KEPT_SESSIONS)(FloatSession)

    def require_kernel(self, node: ir.Node) -> None:
        self._session(node)

    def run(self, node: ir.Node) -> list[np.ndarray]:
        """The node's outputs, with zeros in place of the inputs that are not constant."""
        feeds = {name: _array(v) for name, v in _operands(node).items() if not _is_embedded(v)}
        try:
            return list(self._session(node).run(feeds).values())
        except InputError as error:
            raise InputError(
                f"{node.op_type} fails: {error.message.removeprefix(CANNOT_RUN)}"
            ) from None

    def _session(self, node: ir.Node) -> FloatSession:
        graph = _graph_of(node)
        model = onnx.ModelProto(ir_version=IR_VERSION, opset_import=self._opsets, graph=graph)
        try:
            return self._open(model.SerializeToString(), threads=1, optimize=False)
        except InputError as error:
            raise Unsupported(error.message.removeprefix(CANNOT_RUN)) from None


def _operands(node: ir.Node) -> dict[str, ir.Value]:
    if subgraphs(node):  # they refer to outer values by name
        return {name_of(value): value for value in values_read(node)}
    return {f"input{index}": value for index, value in enumerate(node.inputs) if value is not None}


def _is_embedded(value: ir.Value) -> bool:
    return value.const_value is not None and not is_plain_tensor(value)


def _array(value: ir.Value) -> np.ndarray:
    if value.const_value is not None:
        return value.const_value.numpy()
    assert value.dtype is not None
    return np.zeros(shape_of(value), value.dtype.numpy())


def _graph_of(node: ir.Node) -> onnx.GraphProto:
    proto = ir.serde.serialize_node(node)
    if not subgraphs(node):
        proto.input[:] = [name and f"input{index}" for index, name in enumerate(proto.input)]
        proto.output[:] = [f"output{index}" for index in range(len(proto.output))]
        for field in ("name", "doc_string", "metadata_props"):
            proto.ClearField(field)
    graph = onnx.GraphProto(name="node", node=[proto])
    graph.output.extend(onnx.ValueInfoProto(name=name) for name in proto.output)
    # Operators that are defined by other operators may need shapes to be spelled out.
    with_shapes = node.domain != "" or bool(subgraphs(node)) or _is_function(node)
    for name, value in _operands(node).items():
        if value.const_value is not None and _is_embedded(value):
            graph.initializer.append(ir.serde.serialize_tensor(value.const_value))
            graph.initializer[-1].name = name
        else:
            graph.input.add(name=name, type=type_proto(value, with_shapes))
    return graph


def _is_function(node: ir.Node) -> bool:
    if not onnx.defs.has(node.op_type):
        return False
    return onnx.defs.get_schema(node.op_type).has_context_dependent_function  # type: ignore[attr-defined]


def type_proto(value: ir.Value, with_shape: bool = True) -> onnx.TypeProto:
    # What comes out of an unknown layer has no type, and most likely is float.
    proto = ir.serde.serialize_type(value.type or ir.TensorType(ir.DataType.FLOAT))
    if with_shape and value.shape is not None:
        ir.serde.serialize_shape_into(proto, value.shape)
    return proto
