"""From a tmfile's bytes to its records. Tengine trusts every offset, and this trusts none."""

import math
import struct
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from engine.errors import InputError
from engine.graph.limits import MAX_LAYERS
from engine.importers.tmfile import records
from engine.importers.tmfile.records import Graph, Kind, Node, Tensor

_MOST_AXES = 8  # Tengine's own limit
_MOST_RECORDS = 3 * MAX_LAYERS  # each constant is a node too
# Records may share their data, so a small file could otherwise stand for endless work.
_READS_PER_BYTE = 8

_Item = TypeVar("_Item")


def read_graph(data: bytes) -> Graph:
    file = _File(data)
    version, _, _, root = records.HEADER.unpack(file.part(0, records.HEADER.size, "the header"))
    if version != records.VERSION:
        raise InputError(f"this is not a tmfile of version {records.VERSION}, which Tengine 1 uses")
    graphs = file.vector(file.record(records.MODEL, root, "the model")[2], "I", "the graphs")
    if not graphs:
        raise _damaged("it has no graph")
    _, *layouts, inputs, outputs, node_list, tensor_list, buffer_list, _ = file.record(
        records.GRAPH, graphs[0], "the graph"
    )
    if any(layouts):
        raise InputError(
            "this tmfile is laid out as NHWC, and only NCHW is read: "
            "open the TensorFlow or TFLite model that it was made from"
        )
    buffers = file.vector(buffer_list, "I", "the buffers")
    tensor_offsets = file.vector(tensor_list, "I", "the tensors")
    node_offsets = file.vector(node_list, "I", "the nodes")
    if max(len(tensor_offsets), len(node_offsets)) > _MOST_RECORDS:
        raise InputError(f"it has more nodes or tensors than the limit of {_MOST_RECORDS:,}")
    tensors = [
        _tensor(file, offset, f"tensor {index}", buffers)
        for index, offset in enumerate(tensor_offsets)
    ]
    nodes = [
        _node(file, offset, f"node {index}", tensors) for index, offset in enumerate(node_offsets)
    ]
    return Graph(
        nodes,
        file.picks(inputs, nodes, "the graph's inputs"),
        file.picks(outputs, nodes, "the graph's outputs"),
    )


def _damaged(how: str) -> InputError:
    return InputError(f"the file is cut short or damaged: {how}")


class _File:
    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data)
        self._allowance = _READS_PER_BYTE * len(data)

    def part(self, offset: int, size: int, what: str) -> memoryview:
        if offset + size > len(self._data):
            raise _damaged(f"it ends at byte {len(self._data):,}, before the end of {what}")
        self._allowance -= size
        if self._allowance < 0:
            raise _damaged("its records overlap")
        return self._data[offset : offset + size]

    def record(self, layout: struct.Struct, offset: int, what: str) -> tuple[Any, ...]:
        if not offset:
            raise _damaged(f"it lacks {what}")
        return layout.unpack(self.part(offset, layout.size, what))

    def vector(self, offset: int, form: str, what: str) -> tuple[Any, ...]:
        if not offset:
            return ()
        count = int.from_bytes(self.part(offset, 4, what), "little")
        items = self.part(offset + 4, 4 * count, what)
        return struct.unpack(f"<{count}{form}", items)

    def picks(self, offset: int, among: Sequence[_Item], what: str) -> list[_Item]:
        indices = self.vector(offset, "I", what)
        if max(indices, default=-1) >= len(among):
            raise _damaged(f"{what} include number {max(indices)}, and there are {len(among)}")
        return [among[index] for index in indices]

    def name(self, offset: int, owner: str) -> str:
        """What has no name goes by its place."""
        what = f"the name of {owner}"
        size, start = self.record(records.BLOCK, offset, what) if offset else (0, 0)
        text = self.part(start, size, what).tobytes().partition(b"\0")[0] if start else b""
        return text.decode(errors="backslashreplace") or owner.replace(" ", "_")


def _tensor(file: _File, offset: int, place: str, buffers: Sequence[int]) -> Tensor:
    _, buffer, dims, name, pairs, _, kind, dtype = file.record(records.TENSOR, offset, place)
    name = file.name(name, place)
    what = f"tensor '{name}'"
    if kind not in tuple(Kind) or not 0 <= dtype < len(records.DTYPES):
        raise _damaged(f"{what} is of kind {kind} and data type {dtype}")
    shape = file.vector(dims, "i", f"the shape of {what}")
    if len(shape) > _MOST_AXES:
        raise _damaged(f"{what} has {len(shape)} axes")
    about = f"the scales of {what}"
    found = [file.record(records.QUANTIZATION, at, about) for at in file.vector(pairs, "I", about)]
    tensor = Tensor(
        name,
        Kind(kind),
        records.DTYPES[dtype],
        shape,
        np.array([scale for _, scale, _ in found], np.float32),
        np.array([zero_point for zero_point, _, _ in found], np.int64),
    )
    if kind == Kind.CONSTANT:
        if buffer >= len(buffers):
            raise _damaged(f"{what} is in buffer {buffer}, and there are {len(buffers)}")
        _fill(file, tensor, buffers[buffer], what)
    return tensor


def _fill(file: _File, tensor: Tensor, offset: int, what: str) -> None:
    size, start = file.record(records.BLOCK, offset, f"the buffer of {what}")
    dtype = np.dtype(tensor.dtype).newbyteorder("<")
    needed = math.prod(tensor.shape) * dtype.itemsize
    if not size and (not tensor.shape or 0 in tensor.shape):
        tensor.shape, tensor.data = (0,), np.zeros(0, tensor.dtype)
    elif min(tensor.shape, default=1) < 1 or size < needed:
        raise _damaged(f"{what} has shape {list(tensor.shape)} in {tensor.dtype}, and {size} bytes")
    elif start:
        data = file.part(start, needed, f"the data of {what}")
        tensor.data = np.frombuffer(data, dtype).reshape(tensor.shape)


def _node(file: _File, offset: int, place: str, tensors: Sequence[Tensor]) -> Node:
    _, inputs, outputs, operator, name, _, _ = file.record(records.NODE, offset, place)
    name = file.name(name, place)
    what = f"node '{name}'"
    _, number, start = file.record(records.OPERATOR, operator, f"the operator of {what}")
    type = records.TYPES.get(number, f"Operator{number}")
    return Node(
        name,
        type,
        file.picks(inputs, tensors, f"the inputs of {what}"),
        file.picks(outputs, tensors, f"the outputs of {what}"),
        _parameters(file, type, start, operator, f"the parameters of {what}"),
    )


def _parameters(file: _File, type: str, start: int, operator: int, what: str) -> dict[str, Any]:
    """They lie just before their operator, and only that tells an older, shorter record."""
    parameters: dict[str, Any] = {}
    for field in records.FIELDS.get(type, ()):
        if not start:
            raise _damaged(f"it lacks {what}")
        if start + field.offset == operator and field.name in records.LATER_FIELDS.get(type, ()):
            break
        is_list = field.form in "IF"
        layout = struct.Struct("<I" if is_list else f"<{field.form}")
        (value,) = file.record(layout, start + field.offset, what)
        parameters[field.name] = (
            list(file.vector(value, field.form.lower(), what)) if is_list else value
        )
    return parameters
