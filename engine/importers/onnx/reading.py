"""From the file to a well-formed graph, with its weights in memory and its functions inlined."""

from collections.abc import Iterator
from pathlib import Path

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError, Message
from onnx_ir.passes.common import InlinePass

from engine.errors import InputError
from engine.files import read_bytes
from engine.graph.limits import MAX_LAYERS, MAX_NESTING, Allowance
from engine.importers.onnx.editing import all_graphs, map_tensors
from engine.importers.onnx.external_data import read_external_data
from engine.importers.onnx.nesting import require_bounded_graph

OLDEST_OPSET = 7
MAX_RECORDS = 40 * MAX_LAYERS  # nodes, attributes, shapes and the names in them

_DAMAGED = "this is not a whole ONNX model: it is truncated, damaged or in another format"
_NOT_UTF8 = "a name or description in it is not UTF-8: change it and export again"
_OWN_PREFIX = "npu_studio."  # of the domains and notes that later steps trust
_KINDS = onnx.AttributeProto
_UNREAD_KINDS = (_KINDS.GRAPHS, _KINDS.TENSORS, _KINDS.SPARSE_TENSOR, _KINDS.SPARSE_TENSORS)


def read_model(path: Path, allowance: Allowance) -> ir.Model:
    proto = _parse(path)
    require_bounded_graph(proto)
    external = []
    for record in _records(proto):
        if isinstance(record, onnx.TensorProto) and record.data_location == record.EXTERNAL:
            external.append(record)
        _screen(record)
    read_external_data(external, path, allowance)
    try:
        model = ir.from_proto(proto)
        if "ai.onnx" in model.opset_imports:
            model.opset_imports[""] = model.opset_imports.pop("ai.onnx")
        if model.functions:
            InlinePass()(model)
        _require_definitions(model.graph)
        model.graph.sort()
    except (RuntimeError, TypeError, ValueError) as error:  # onnx-ir's own are RuntimeErrors
        raise InputError(f"the graph is malformed: {_first_cause(error)}") from None
    if (opset := model.opset_imports.get("", OLDEST_OPSET)) < OLDEST_OPSET:
        raise InputError(f"opset {opset} is too old: export with opset {OLDEST_OPSET} or later")
    map_tensors(model.graph, lambda tensor: _in_memory(tensor, allowance))
    return model


def _parse(path: Path) -> onnx.ModelProto:
    try:
        proto = onnx.ModelProto.FromString(read_bytes(path))
    except DecodeError as error:
        if "depth" in str(error).lower():
            limit = f"deeper than the limit of {MAX_NESTING}"
            raise InputError(f"its subgraphs are nested {limit}") from None
        raise InputError(_DAMAGED) from None
    if not proto.HasField("graph") or not proto.opset_import:
        raise InputError(_DAMAGED)
    if not proto.graph.output:
        raise InputError("the graph has no outputs")
    proto.ClearField("training_info")
    return proto


def _records(proto: onnx.ModelProto) -> Iterator[Message]:
    """Every message in the model. Protobuf gives bytes for a string that it cannot decode."""
    waiting: list[object] = [proto]
    count = 0
    while waiting:
        item = waiting.pop()
        if not isinstance(item, Message):
            if isinstance(item, bytes):
                raise InputError(_NOT_UTF8)
            continue
        yield item
        if isinstance(item, onnx.TensorProto):  # listing its fields would copy the weights
            waiting += [item.name, *item.external_data]
            continue
        for field, held in item.ListFields():
            if field.type in (field.TYPE_STRING, field.TYPE_MESSAGE):
                items = [held] if isinstance(held, str | bytes | Message) else held
                if (count := count + len(items)) > MAX_RECORDS:
                    raise InputError(f"it has more records than the limit of {MAX_RECORDS:,}")
                waiting += items


def _screen(record: Message) -> None:
    """Refuse what is not read, and keep a file from passing its own notes off as ours."""
    if isinstance(record, onnx.SparseTensorProto):
        raise InputError("sparse tensors are not read: save the weights as dense tensors")
    if isinstance(record, onnx.AttributeProto) and record.type in _UNREAD_KINDS:
        kind = _KINDS.AttributeType.Name(record.type)
        raise InputError(f"the attribute '{record.name}' holds {kind}, which is not read")
    if isinstance(record, onnx.NodeProto) and str(record.domain).startswith(_OWN_PREFIX):
        message = f"the domain {record.domain} is reserved: give the operator another"
        raise InputError(message, layer=record.name or None)
    if isinstance(record, onnx.TypeProto.Tensor) and not record.elem_type:
        record.ClearField("elem_type")  # left to inference
    if isinstance(record, onnx.NodeProto | onnx.ValueInfoProto | onnx.TensorProto):
        record.ClearField("metadata_props")


def _first_cause(error: BaseException) -> BaseException:
    return _first_cause(error.__cause__) if error.__cause__ else error


def _require_definitions(graph: ir.Graph) -> None:
    for scope in all_graphs(graph):
        for node in scope:
            if blank := [name for name, found in node.attributes.items() if found.value is None]:
                raise InputError(f"the attribute '{blank[0]}' has no value", layer=node.name)
        read = [value for node in scope for value in node.inputs if value is not None]
        for value in (*read, *scope.outputs):
            if not (value.producer() or value.is_graph_input() or value.is_initializer()):
                raise InputError(f"the graph uses '{value.name}', which nothing produces")
        if len({value.name for value in scope.inputs}) < len(scope.inputs):
            raise InputError("two inputs of the graph have one name")
        if not all(value.name for value in (*scope.inputs, *scope.outputs)):
            raise InputError("an input or output of the graph has no name")


def _in_memory(tensor: ir.TensorProtocol, allowance: Allowance) -> ir.TensorProtocol:
    """Decode a tensor once, so that damage shows now."""
    try:
        if min(tensor.shape.numpy(), default=0) < 0:
            raise ValueError(f"its shape is {tensor.shape}")
        if tensor.dtype == ir.DataType.STRING:
            tensor.numpy()
            return tensor
        array = tensor.numpy()
        allowance.spend(array.nbytes)  # each call of a function repeats its constants
        return ir.Tensor(array, tensor.dtype, name=tensor.name)
    except (AssertionError, TypeError, ValueError) as error:  # onnx-ir raises all three
        raise InputError(f"the tensor '{tensor.name}' is damaged: {error}") from None
