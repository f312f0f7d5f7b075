"""From a GraphDef, whose nodes come in any order and whose outputs are unmarked, to a Source."""

import graphlib
import heapq
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import text_format
from google.protobuf.message import DecodeError
from tensorboardX.proto.graph_pb2 import GraphDef
from tensorboardX.proto.types_pb2 import DT_BOOL

from engine.errors import InputError
from engine.files import read_bytes, read_text
from engine.graph.blame import blamed_on
from engine.graph.limits import MAX_LAYERS, Allowance
from engine.importers.channels_last.source import Declared, Operator, Source
from engine.importers.tensorflow.attributes import array_of, numpy_type, setting_of, shape_in

_DAMAGED = "this is not a whole TensorFlow graph: it is truncated, damaged or in another format"
_FREEZE = "freeze the graph, so that its weights are constants, or convert it to TFLite"
_SAVED_MODEL = b"\x08\x01\x12"
_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_NO_RESULT = ("Assert", "Const", "NoOp", "Placeholder", "PlaceholderWithDefault")
_PASSING = ("Identity", "PlaceholderWithDefault", "Switch")
_MOST_OUTPUTS = 4096
_MOST_NODES = 3 * MAX_LAYERS  # each constant is a node too

Nodes = Mapping[str, Any]  # NodeDefs by name


def read_source(path: Path) -> Source:
    nodes, allowance = _live(_in_order(_by_name(_parse(path)))), Allowance(path)
    read = {_producer(name) for node in nodes.values() for name in node.input}
    outputs = [
        name for name, node in nodes.items() if name not in read and node.op not in _NO_RESULT
    ]
    nodes = _needed_by(outputs, nodes)
    counts = _output_counts(nodes)
    operators, tensors, inputs = [], {}, []
    for name, node in nodes.items():
        with blamed_on(layer=name):
            if node.op == "Const":
                array = array_of(node.attr["value"].tensor)
                allowance.spend(array.nbytes)
                tensors[name] = Declared(array.shape, array.dtype, array)
            elif _is_input(node):
                tensors[name] = _placeholder(node)
                inputs.append(name)
            else:
                operators.append(_operator(node, counts[name]))
                tensors |= _declared_outputs(node)
    ends = [
        name
        for op in operators
        if op.name not in read and op.type not in _NO_RESULT
        for name in op.outputs
    ]
    return Source(operators, tensors, tuple(inputs), tuple(ends))


def _parse(path: Path) -> Any:
    if path.suffix.lower() == ".pbtxt":
        try:
            return text_format.Parse(read_text(path), GraphDef(), allow_unknown_field=True)
        except text_format.ParseError as error:
            message = re.sub(r"^\d+:\d+ : ('.*?': )?", "", str(error))
            raise InputError(message[:200], line=error.GetLine()) from None
        except RecursionError:
            raise InputError(_DAMAGED) from None
    data = read_bytes(path)
    if data.startswith(_SAVED_MODEL):
        raise InputError(f"this is a SavedModel, which keeps its weights elsewhere: {_FREEZE}")
    try:
        return GraphDef.FromString(data)
    except DecodeError:
        raise InputError(_DAMAGED) from None


def _by_name(graph: Any) -> Nodes:
    if len(graph.node) > _MOST_NODES:
        raise InputError(f"it has more nodes than the limit of {_MOST_NODES:,}")
    nodes = {}
    for node in graph.node:
        if not node.name or not node.op or "\0" in node.name:
            raise InputError(_DAMAGED)
        if node.name in nodes:
            raise InputError(f"two nodes are named '{node.name}'")
        if node.op in _VARIABLES:
            raise InputError(
                f"'{node.name}' is a variable, whose value is not in the file: {_FREEZE}"
            )
        nodes[node.name] = node
    if not nodes:
        raise InputError(_DAMAGED)
    return nodes


def _port(reference: str) -> tuple[str, int]:
    """A node and one of its outputs, from "name", "name:1" or the control edge "^name"."""
    match = re.fullmatch(r"\^?(.*?)(?::([0-9]{1,4}))?", reference, re.S)
    assert match is not None
    return match[1], int(match[2] or 0)


def _producer(reference: str) -> str:
    return _port(reference)[0]


def _tensor_name(node: str, port: int) -> str:
    return f"{node}:{port}" if port else node


def _operands(node: Any) -> list[str]:
    return [_tensor_name(*_port(name)) for name in node.input if not name.startswith("^")]


def _in_order(nodes: Nodes) -> Iterator[Any]:
    """As in the file, as far as each node then follows those that it reads."""
    names, sorter = list(nodes), graphlib.TopologicalSorter[int]()
    places = {name: place for place, name in enumerate(names)}
    for name, node in nodes.items():
        for needed in map(_producer, node.input):
            if needed not in nodes:
                raise InputError(f"it reads '{needed}', which the file lacks", layer=name)
        sorter.add(places[name], *(places[_producer(needed)] for needed in node.input))
    try:
        sorter.prepare()
    except graphlib.CycleError as error:
        message = "it is part of a loop, which is not read: unroll it, or convert to TFLite"
        raise InputError(message, layer=names[error.args[1][0]]) from None
    ready: list[int] = []
    while sorter.is_active():
        for place in sorter.get_ready():
            heapq.heappush(ready, place)
        sorter.done(place := heapq.heappop(ready))
        yield nodes[names[place]]


def _live(ordered: Iterator[Any]) -> Nodes:
    """Without the branches that a constant turns off, such as training's in a batch norm."""
    nodes: dict[str, Any] = {}
    taken: dict[str, int] = {}  # the output that each decided Switch uses
    flags: dict[str, int | None] = {}  # the nodes that give one constant number, as 0 or 1

    def is_live(reference: str) -> bool:
        name, port = _port(reference)
        return name in nodes and (reference.startswith("^") or taken.get(name, port) == port)

    for node in ordered:
        live = [reference for reference in node.input if is_live(reference)]
        is_merge = node.op == "Merge" and any(not name.startswith("^") for name in live)
        if len(live) < len(node.input) and not is_merge:
            continue
        node.input[:] = [_producer(r) if _producer(r) in taken and r[0] != "^" else r for r in live]
        operands = _operands(node)
        if node.op == "Switch" and len(operands) == 2:
            if (choice := flags[_producer(operands[1])]) is not None:
                taken[node.name], node.op = choice, "Identity"
                node.input[1] = f"^{_producer(operands[1])}"
        elif node.op == "Merge" and len(operands) == 1:
            node.op = "Identity"
        nodes[node.name], flags[node.name] = node, _flag(node, flags)
    return nodes


def _flag(node: Any, flags: Mapping[str, int | None]) -> int | None:
    if node.op in _PASSING and node.input:
        return flags[_producer(node.input[0])]
    tensor = node.attr["value"].tensor if node.op == "Const" else None
    if tensor is None or tensor.dtype != DT_BOOL:
        return None
    is_single = all(dim.size == 1 for dim in tensor.tensor_shape.dim)
    return int(array_of(tensor).item()) if is_single else None


def _needed_by(outputs: list[str], nodes: Nodes) -> Nodes:
    needed = set(outputs)
    for name in reversed(list(nodes)):
        if name in needed and not _is_input(nodes[name]):
            needed.update(map(_producer, _operands(nodes[name])))
    return {name: node for name, node in nodes.items() if name in needed}


def _is_input(node: Any) -> bool:
    """A single number with a default is a setting, such as dropout's rate, and keeps that."""
    if node.op == "PlaceholderWithDefault":
        return bool(shape_in(node.attr["shape"].shape))
    return node.op == "Placeholder"


def _placeholder(node: Any) -> Declared:
    dtype = numpy_type(node.attr["dtype"].type)
    if isinstance(dtype, str):
        raise InputError(f"this input takes {dtype}, and not numbers: cut the graph after it")
    # Before TensorFlow 1.2, an empty shape meant an unknown one.
    return Declared(shape_in(node.attr["shape"].shape) or None, dtype)


def _output_counts(nodes: Nodes) -> dict[str, int]:
    counts = {}
    for name, node in nodes.items():
        stated = [node.attr[key].i for key in ("num_split", "num") if key in node.attr]
        counts[name] = max([2 if node.op == "TopKV2" else 1, *stated])
        if counts[name] > _MOST_OUTPUTS:
            raise InputError(f"it has more than {_MOST_OUTPUTS} outputs", layer=name)
        for producer, port in map(_port, _operands(node)):
            if producer in counts:
                counts[producer] = max(counts[producer], port + 1)
    if sum(counts.values()) > _MOST_NODES:
        raise InputError(f"it has more tensors than the limit of {_MOST_NODES:,}")
    return counts


def _operator(node: Any, count: int) -> Operator:
    options = {key: setting_of(node.attr[key]) for key in sorted(node.attr) if key[:1] != "_"}
    if blank := [key for key, setting in options.items() if setting is None]:
        raise InputError(f"its attribute '{blank[0]}' has no value")
    outputs = tuple(_tensor_name(node.name, port) for port in range(count))
    return Operator(node.name, node.op, tuple(_operands(node)), outputs, options)


def _declared_outputs(node: Any) -> dict[str, Declared]:
    """Some files note their shapes, which lets the layers after an unknown one be checked."""
    shapes = node.attr["_output_shapes"].list.shape if "_output_shapes" in node.attr else ()
    return {
        _tensor_name(node.name, port): Declared(shape_in(shape), np.dtype(np.float32))
        for port, shape in enumerate(shapes)
    }
