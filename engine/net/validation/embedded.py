"""The ONNX of CPU segments and functions: whole, well-formed, and naming no other file."""

import json
import math
from collections.abc import Iterator, Set
from typing import Annotated, Any, NamedTuple

import msgspec
import onnx
from google.protobuf.message import DecodeError

from engine.graph.custom import CUSTOM_DOMAIN
from engine.graph.values import OPSET
from engine.net.record import StoredShape
from engine.net.validation.rules import Invalid, require, require_bounded
from engine.plugins.layer import BUILT_IN_LAYERS

_TYPES = frozenset(onnx.helper.get_all_tensor_dtypes())
_WITHOUT_NODES = onnx.GraphProto(name="branch")


class Names(NamedTuple):
    inputs: list[str]
    outputs: list[str]
    defined: Set[str]


class _Call(msgspec.Struct, forbid_unknown_fields=True):
    """What `graph/custom.py` notes on the node of a host operator."""

    name: str
    built_in: bool
    outputs: Annotated[list[tuple[StoredShape, int]], msgspec.Meta(min_length=1)]


def check_onnx(data: bytes) -> Names:
    try:
        model = onnx.ModelProto.FromString(data)
    except DecodeError:
        raise Invalid("its ONNX is damaged") from None
    graph, context = model.graph, onnx.checker.C.CheckerContext()
    require(graph.node and not model.functions and not model.training_info, "its ONNX is damaged")
    opsets = {entry.domain: entry.version for entry in model.opset_import}
    is_sound = all(isinstance(name, str) and 0 < at < 2**31 for name, at in opsets.items())
    require(is_sound and opsets.get("", OPSET) <= OPSET, "its ONNX names unknown operator sets")
    require(0 < model.ir_version <= onnx.IR_VERSION, "its ONNX is of an unknown version")
    context.ir_version, context.opset_imports = model.ir_version, opsets
    defined = _check_graph(graph, set(), context)
    return Names([v.name for v in graph.input], [v.name for v in graph.output], defined)


def _check_graph(graph: onnx.GraphProto, outer: Set[str], context: Any) -> set[str]:
    """Gives the values that it defines or can see."""
    require(not graph.sparse_initializer, "its ONNX has sparse initializers")
    for tensor in graph.initializer:
        _check_tensor(tensor)
    for value in graph.input:
        require(value.type.tensor_type.elem_type in {0, *_TYPES}, "its ONNX has an unknown type")
    defined = {"", *outer, *(v.name for v in graph.input), *(t.name for t in graph.initializer)}
    for node in graph.node:
        require(defined.issuperset(node.input), "its ONNX reads a value that nothing gives")
        for attribute in node.attribute:
            for tensor in _tensors(attribute):
                _check_tensor(tensor)
            for branch in (*[attribute.g] * attribute.HasField("g"), *attribute.graphs):
                _check_graph(branch, defined, context)
        _check_node(node, context)
        defined.update(node.output)
    require(all(isinstance(name, str) for name in defined), "its ONNX has a name that is no text")
    require(all(v.name and v.name in defined for v in graph.output), "its ONNX lacks an output")
    return defined


def _tensors(attribute: onnx.AttributeProto) -> Iterator[onnx.TensorProto]:
    yield from (*[attribute.t] * attribute.HasField("t"), *attribute.tensors)
    lone = [attribute.sparse_tensor] * attribute.HasField("sparse_tensor")
    for sparse in (*lone, *attribute.sparse_tensors):
        yield from (sparse.values, sparse.indices)


def _check_tensor(tensor: onnx.TensorProto) -> None:
    is_inside = tensor.data_location == onnx.TensorProto.DEFAULT and not tensor.external_data
    require(is_inside, "its ONNX keeps weights in another file")
    require(tensor.data_type in _TYPES, "its ONNX has an unknown type")
    require_bounded("a tensor in its ONNX", tuple(tensor.dims))
    try:
        size = onnx.numpy_helper.to_array(tensor).size
    except (ValueError, TypeError):
        size = None
    require(size == math.prod(tensor.dims), "a tensor in its ONNX is not of its stated size")


def _check_node(node: onnx.NodeProto, context: Any) -> None:
    texts = (node.op_type, node.domain, node.name, *(each.name for each in node.attribute))
    require(all(isinstance(text, str) for text in texts), "its ONNX has a name that is no text")
    require(node.domain in context.opset_imports, "its ONNX names unknown operator sets")
    if node.domain == CUSTOM_DOMAIN:
        _check_host_operator(node)
    elif onnx.defs.has(node.op_type, node.domain):  # ONNX Runtime judges its own operators
        try:
            onnx.checker.check_node(_without_branches(node), context)
        except (onnx.checker.ValidationError, UnicodeDecodeError):
            raise Invalid(f"its ONNX has a malformed {node.op_type}") from None


def _without_branches(node: onnx.NodeProto) -> onnx.NodeProto:
    """ONNX's checker would miss the values that they take from around them."""
    if not any(attribute.HasField("g") for attribute in node.attribute):
        return node
    bare = onnx.NodeProto()
    bare.CopyFrom(node)
    for attribute in bare.attribute:
        if attribute.HasField("g"):
            attribute.g.CopyFrom(_WITHOUT_NODES)
    return bare


def _check_host_operator(node: onnx.NodeProto) -> None:
    malformed = f"its {node.op_type} is malformed"
    notes = {each.name: each.s for each in node.attribute if each.type == each.STRING}
    require(len(node.attribute) == 2 and set(notes) == {"attributes", "call"}, malformed)
    try:
        call = msgspec.json.decode(notes["call"], type=_Call)
        attributes = json.loads(notes["attributes"].decode())  # which may hold NaN
    except (msgspec.DecodeError, ValueError, RecursionError):
        raise Invalid(malformed) from None
    require(isinstance(attributes, dict) and len(call.outputs) == len(node.output), malformed)
    require(all(node.output), malformed)
    for shape, dtype in call.outputs:
        require(dtype in _TYPES and -1 not in shape, malformed)
        require_bounded(f"an output of its {node.op_type}", shape)
    is_known = not call.built_in or node.op_type in BUILT_IN_LAYERS
    require(is_known, f"{node.op_type} is no built-in layer")
