"""From the file to a well-formed graph, with its weights in memory and its functions inlined."""

import functools
from pathlib import Path

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError, Message
from onnx_ir.passes.common import InlinePass

from engine.errors import InputError
from engine.files import MAX_FILE_BYTES, read_bytes
from engine.importers.onnx.editing import all_graphs, map_tensors

OLDEST_OPSET = 7
_DAMAGED = "this is not a whole ONNX model: it is truncated, damaged or in another format"


def read_model(path: Path) -> ir.Model:
    proto = _parse(path)
    try:
        model = ir.from_proto(proto)
        if "ai.onnx" in model.opset_imports:
            model.opset_imports[""] = model.opset_imports.pop("ai.onnx")
        if model.functions:
            InlinePass()(model)
        _require_definitions(model.graph)
        model.graph.sort()
    except (ir.serde.SerdeError, ir.passes.PassError, TypeError, ValueError) as error:
        raise InputError(f"the graph is malformed: {_first_cause(error)}") from None
    if (opset := model.opset_imports.get("", OLDEST_OPSET)) < OLDEST_OPSET:
        raise InputError(f"opset {opset} is too old: export with opset {OLDEST_OPSET} or later")
    _require_bounded_weights(model.graph)
    map_tensors(model.graph, functools.partial(_in_memory, model_path=path))
    return model


def _parse(path: Path) -> onnx.ModelProto:
    try:
        proto = onnx.ModelProto.FromString(read_bytes(path))
    except DecodeError:
        raise InputError(_DAMAGED) from None
    if not proto.HasField("graph") or not proto.opset_import:
        raise InputError(_DAMAGED)
    if not proto.graph.output:
        raise InputError("the graph has no outputs")
    if proto.graph.sparse_initializer:
        raise InputError("sparse initializers are not read: save the weights as dense tensors")
    if not _is_utf8(proto):
        raise InputError("a name or description in it is not UTF-8: change it and export again")
    return proto


def _is_utf8(item: object) -> bool:
    """Protobuf hands over bytes in place of a string that it cannot decode."""
    if isinstance(item, onnx.TensorProto):  # listing its fields would copy the weights
        return _is_utf8(item.name)
    if not isinstance(item, Message):
        return isinstance(item, str)
    return all(
        all(map(_is_utf8, [held] if isinstance(held, str | bytes | Message) else held))
        for field, held in item.ListFields()
        if field.type in (field.TYPE_STRING, field.TYPE_MESSAGE)
    )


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


def _require_bounded_weights(graph: ir.Graph) -> None:
    tensors = [value.const_value for value in graph.initializers.values()]
    if sum(t.nbytes for t in tensors if isinstance(t, ir.ExternalTensor)) > MAX_FILE_BYTES:
        raise InputError(f"the weights are larger than the limit of {MAX_FILE_BYTES:,} bytes")


def _in_memory(tensor: ir.TensorProtocol, model_path: Path) -> ir.TensorProtocol:
    """Decode a tensor once, so that damage shows now and no file stays open."""
    try:
        if isinstance(tensor, ir.ExternalTensor):
            data = _external_bytes(tensor, model_path)
            stored = onnx.TensorProto(data_type=tensor.dtype, dims=tensor.shape.numpy())
            stored.name, stored.raw_data = tensor.name or "", data
            tensor = ir.serde.TensorProtoTensor(stored)
        if tensor.dtype == ir.DataType.STRING:
            return tensor
        return ir.Tensor(tensor.numpy(), tensor.dtype, name=tensor.name)
    except (AssertionError, TypeError, ValueError) as error:  # onnx-ir raises all three
        raise InputError(f"the tensor '{tensor.name}' is damaged: {error}") from None


def _external_bytes(tensor: ir.ExternalTensor, model_path: Path) -> bytes:
    location = str(tensor.location).replace("\\", "/")
    side_file = (model_path.parent / location).resolve()
    # Download caches link both the model and its side files into one other folder.
    folders = (model_path.parent.resolve(), model_path.resolve().parent)
    subject = f"the weights '{tensor.name}' are kept in '{location}'"
    if not any(side_file.is_relative_to(folder) for folder in folders):
        raise InputError(f"{subject}, which is outside the model's folder")
    if not side_file.is_file():
        raise InputError(f"{subject}, which is missing: copy it along with the model")
    try:
        if side_file.stat().st_size < (tensor.offset or 0) + tensor.nbytes:
            raise InputError(f"{subject}, which is truncated")
        with side_file.open("rb") as stream:
            stream.seek(tensor.offset or 0)
            return stream.read(tensor.nbytes)
    except OSError as error:
        raise InputError(f"{subject}, which cannot be read: {error.strerror}") from None
