"""Running a float graph a few layers at a time, for callers that want its inner tensors.

One session would hold every tensor of a sample at once, and several copies of all the weights
while it starts. Here a tensor is handed over while it is still in the CPU's cache.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from math import prod
from typing import NamedTuple

import numpy as np
import onnx
import onnx_ir as ir

from engine.graph.extract import extract, inputs_of, outputs_of, outside_values
from engine.graph.model import Model
from engine.graph.runtime import Arrays, FloatSession
from engine.graph.values import has_static_shape, is_static_float, name_of, shape_of

PIECE_BYTES = 4 * 2**20  # of tensors and weights, after which a piece ends as soon as it can
_PLAIN_TYPES = ir.DataType.FLOAT, ir.DataType.INT32, ir.DataType.INT64, ir.DataType.BOOL


class _Piece(NamedTuple):
    session: FloatSession
    outputs: list[str]
    passed_on: set[str]  # those of its outputs that later pieces read
    spent: list[str]  # those of its inputs that they do not


class FloatStream:
    """One thread runs a sample: shared between threads, a layer may sum in another order.

    Several threads may each run a sample of their own.
    """

    def __init__(self, model: Model, tensors: Iterable[str]) -> None:
        model.require_runnable()
        self._wanted = set(tensors)
        self._constants = {
            name: np.array(value.const_value.numpy())
            for name, value in model.graph.initializers.items()
            if name in self._wanted and value.const_value is not None
        }
        self._pieces: list[_Piece] = []
        optimize, read_later = not model.rounds, set[str]()
        for nodes in reversed(_cut(list(model.graph), self._wanted)):
            made = [value.name for node in nodes for value in node.outputs if value.name]
            if outputs := [name for name in made if name in self._wanted or name in read_later]:
                content = _serialized(nodes, outputs)
                session = FloatSession(content, 1, optimize, model.path, keeps_memory=False)
                spent = [name for name in session.inputs if name not in read_later]
                self._pieces.append(_Piece(session, outputs, read_later & {*outputs}, spent))
                read_later.update(session.inputs)
        self._pieces.reverse()

    def run(self, inputs: Arrays) -> Iterator[tuple[str, np.ndarray]]:
        """The wanted tensors by name, in the graph's order. The inputs are checked ones."""
        yield from self._constants.items()
        yield from (entry for entry in inputs.items() if entry[0] in self._wanted)
        live = dict(inputs)
        for session, outputs, passed_on, spent in self._pieces:
            results = session.run({name: live[name] for name in session.inputs}, outputs)
            for name in spent:
                del live[name]
            live.update((name, results[name]) for name in passed_on)
            for name in outputs:
                if name in self._wanted:
                    yield name, results.pop(name)


def _cut(nodes: Sequence[ir.Node], wanted: Collection[str]) -> list[Sequence[ir.Node]]:
    """Only after a wanted tensor, which no fusion can hide, and where only arrays pass."""
    last_read = {value: place for place, node in enumerate(nodes) for value in inputs_of([node])}
    pieces, start, size, joined_until = [], 0, 0, 0
    for place, node in enumerate(nodes):
        weights = (value.const_value for value in outside_values([node]))
        size += sum(tensor.nbytes for tensor in weights if tensor is not None)
        size += sum(4 * prod(shape_of(value)) for value in node.outputs if is_static_float(value))
        for value in node.outputs:
            if not (value.dtype in _PLAIN_TYPES and _is_static_tensor(value)):
                joined_until = max(joined_until, last_read.get(value, 0))
        is_seen = any(value.name in wanted for value in node.outputs)
        if size >= PIECE_BYTES and is_seen and place >= joined_until:
            pieces.append(nodes[start : place + 1])
            start, size = place + 1, 0
    return [*pieces, nodes[start:]]


def _is_static_tensor(value: ir.Value) -> bool:
    return isinstance(value.type, ir.TensorType) and has_static_shape(value)


def _serialized(nodes: Sequence[ir.Node], outputs: Sequence[str]) -> bytes:
    """Protobuf reads two messages in a row as one, with their lists joined."""
    listed = set(map(name_of, outputs_of(nodes)))
    more = [onnx.ValueInfoProto(name=name) for name in outputs if name not in listed]
    return extract(nodes) + onnx.ModelProto(graph=onnx.GraphProto(output=more)).SerializeToString()
