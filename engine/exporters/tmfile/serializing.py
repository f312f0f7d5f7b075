"""From a tmfile's records to its bytes."""

import struct
from collections.abc import Sequence

import numpy as np

from engine.importers.tmfile import records
from engine.importers.tmfile.records import Graph, Kind, Node, Tensor

_NUMBERS = {type: number for number, type in records.TYPES.items()}
_SOURCE_FORMAT = 1  # Tengine itself
_OPERATOR_VERSION = 1
_NCHW = 0


def serialize(graph: Graph, name: str) -> bytes:
    file = _File()
    tensors = {t: i for i, t in enumerate(t for node in graph.nodes for t in node.outputs)}
    buffers = {t: i for i, t in enumerate(t for t in tensors if t.kind == Kind.CONSTANT)}
    nodes = {node: index for index, node in enumerate(graph.nodes)}
    lists = [
        file.vector([nodes[node] for node in graph.inputs]),
        file.vector([nodes[node] for node in graph.outputs]),
        file.vector([_node(file, node, index, tensors) for node, index in nodes.items()]),
        file.vector([_tensor(file, t, index, buffers.get(t, 0)) for t, index in tensors.items()]),
        file.vector([_buffer(file, tensor) for tensor in buffers]),
    ]
    no_partition = bytes(4)
    only = file.add(records.GRAPH.pack(0, _NCHW, _NCHW, *lists, file.name(name)) + no_partition)
    root = file.add(records.MODEL.pack(_SOURCE_FORMAT, 0, file.vector([only]), file.name(name)))
    records.HEADER.pack_into(file.data, 0, records.VERSION, 0, 0, root)
    return bytes(file.data)


class _File:
    """Each method adds something, and gives its offset."""

    def __init__(self) -> None:
        self.data = bytearray(records.HEADER.size)

    def add(self, data: bytes) -> int:
        offset = len(self.data)
        self.data += data + bytes(-len(data) % 4)
        return offset

    def vector(self, items: Sequence[float], form: str = "I") -> int:
        return self.add(struct.pack(f"<I{len(items)}{form}", len(items), *items)) if items else 0

    def block(self, data: bytes) -> int:
        return self.add(records.BLOCK.pack(len(data), self.add(data)))

    def name(self, text: str) -> int:
        return self.block(text.encode() + b"\0")


def _buffer(file: _File, tensor: Tensor) -> int:
    dtype = np.dtype(tensor.dtype).newbyteorder("<")
    return file.block(np.asarray(tensor.data, dtype).tobytes())


def _tensor(file: _File, tensor: Tensor, index: int, buffer: int) -> int:
    pairs = zip(tensor.zero_points.tolist(), tensor.scales.tolist(), strict=True)
    scales = file.vector([file.add(records.QUANTIZATION.pack(*pair, 8)) for pair in pairs])
    dims, name = file.vector(tensor.shape, "i"), file.name(tensor.name)
    dtype = records.DTYPES.index(tensor.dtype)
    return file.add(
        records.TENSOR.pack(index, buffer, dims, name, scales, _NCHW, tensor.kind, dtype)
    )


def _node(file: _File, node: Node, index: int, tensors: dict[Tensor, int]) -> int:
    inputs = file.vector([tensors[tensor] for tensor in node.inputs])
    outputs = file.vector([tensors[tensor] for tensor in node.outputs])
    parameters = _parameters(file, node)
    operator = file.add(records.OPERATOR.pack(_OPERATOR_VERSION, _NUMBERS[node.type], parameters))
    return file.add(records.NODE.pack(index, inputs, outputs, operator, file.name(node.name), 0, 0))


def _parameters(file: _File, node: Node) -> int:
    """One that the node does not state is 0, or an empty list."""
    fields = records.FIELDS[node.type]
    if not fields:
        return 0
    record = bytearray(fields[-1].end)
    for field in fields:
        form, value = field.form, node.parameters.get(field.name, 0)
        if field.form in "IF":
            form, value = "I", file.vector(value or (), field.form.lower())
        struct.pack_into(f"<{form}", record, field.offset, value)
    return file.add(bytes(record))
