"""The work of CPU segments, which a network holds as ONNX."""

import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

import onnx

from engine.graph.values import Shape
from engine.net.network import CpuSegment

_RECURRENT = ("LSTM", "GRU", "RNN")
_MULTIPLYING = ("Conv", "ConvTranspose", "Gemm", "MatMul", *_RECURRENT)
_BRANCHING = ("If", "Loop", "Scan")
_FREE = ("Constant", "Identity", "Reshape", "Flatten", "Squeeze", "Unsqueeze", "Shape")
_UNBOUNDED_TURNS = 2**31 - 1  # what exporters write for a `while`, or more


class Work(NamedTuple):
    macs: int = 0
    elements: int = 0

    def plus(self, other: "Work", times: int = 1) -> "Work":
        return Work(self.macs + times * other.macs, self.elements + times * other.elements)


class _Scope(NamedTuple):
    shapes: Mapping[str, Shape]
    constants: Mapping[str, onnx.TensorProto]

    def entered(self, graph: onnx.GraphProto) -> "_Scope":
        """What the outer scope knows is kept, since a layer's own tensors are the surest."""
        constants = {tensor.name: tensor for tensor in graph.initializer}
        for node in graph.node:
            if node.op_type == "Constant" and node.attribute and node.attribute[0].HasField("t"):
                constants[node.output[0]] = node.attribute[0].t
        shapes = {
            value.name: tuple(axis.dim_value or -1 for axis in value.type.tensor_type.shape.dim)
            for value in (*graph.input, *graph.value_info, *graph.output)
        }
        shapes |= {name: tuple(tensor.dims) for name, tensor in constants.items()}
        return _Scope({**shapes, **self.shapes}, {**constants, **self.constants})

    def shape(self, name: str) -> Shape:
        return self.shapes.get(name, ())


def elements(shape: Shape) -> int:
    """An axis whose size depends on the data counts as 1."""
    return math.prod(size if size >= 0 else 1 for size in shape)


def segment_work(segment: CpuSegment) -> Iterator[Work]:
    """For each layer. Its nodes lie together, and the last of them writes one of its outputs."""
    owners = {t.name: n for n, layer in enumerate(segment.layers) for t in layer.outputs}
    known = {t.name: t.shape for layer in segment.layers for t in (*layer.inputs, *layer.outputs)}
    graph = _with_shapes(segment.onnx)
    scope = _Scope(known, {}).entered(graph)
    inner, pending = [Work()] * len(segment.layers), Work()
    for node in graph.node:
        pending = pending.plus(_inner_work(node, scope))
        if written := [owners[name] for name in node.output if name in owners]:
            inner[written[0]], pending = inner[written[0]].plus(pending), Work()
    for layer, work in zip(segment.layers, inner, strict=True):
        sides = (sum(elements(t.shape) for t in side) for side in (layer.inputs, layer.outputs))
        yield Work(work.macs, max(*sides, work.elements) * (layer.kind != "reshape"))


def _with_shapes(serialized: bytes) -> onnx.GraphProto:
    model = onnx.load_model_from_string(serialized)
    if any(node.op_type in _MULTIPLYING + _BRANCHING for node in model.graph.node):
        with suppress(onnx.shape_inference.InferenceError, ValueError):  # running it will tell
            model = onnx.shape_inference.infer_shapes(model, data_prop=True)
    return model.graph


def _inner_work(node: onnx.NodeProto, scope: _Scope) -> Work:
    """All but reading its inputs and writing its outputs. An If counts as its larger branch."""
    if node.domain or node.op_type not in _MULTIPLYING + _BRANCHING:
        return Work()
    if node.op_type in _MULTIPLYING:
        return Work(macs=_macs(node, scope))
    bodies = [_graph_work(each.g, scope) for each in node.attribute if each.HasField("g")]
    return Work().plus(max(bodies, key=sum), _turns(node, scope))


def _graph_work(graph: onnx.GraphProto, outer: _Scope) -> Work:
    scope, work = outer.entered(graph), Work()
    for node in (node for node in graph.node if node.op_type not in _FREE):
        read = [name for name in node.input if name not in scope.constants]
        sides = (sum(elements(scope.shape(n)) for n in side if n) for side in (read, node.output))
        inner = _inner_work(node, scope)
        work = work.plus(Work(inner.macs, max(*sides, inner.elements)))
    return work


def _turns(node: onnx.NodeProto, scope: _Scope) -> int:
    """One, where they depend on the data."""
    if node.op_type == "Scan":
        axes = next((each.ints for each in node.attribute if each.name == "scan_input_axes"), ())
        return elements(scope.shape(node.input[-1])[(0, *axes)[-1] :][:1])
    if node.op_type == "Loop" and node.input[0] in scope.constants:
        limit = onnx.numpy_helper.to_array(scope.constants[node.input[0]])
        if limit.size == 1 and limit.dtype.kind == "i" and 0 <= limit.item() < _UNBOUNDED_TURNS:
            return int(limit.item())
    return 1


def _macs(node: onnx.NodeProto, scope: _Scope) -> int:
    source, weights, *others = map(scope.shape, node.input)
    if node.op_type in _RECURRENT:
        return elements(source[:2]) * (elements(weights) + elements(others[0]))
    if node.op_type == "ConvTranspose":
        return elements(source) * elements(weights[1:])
    result = scope.shape(node.output[0])
    if node.op_type == "Conv":
        return elements(result) * elements(weights[1:])
    if node.op_type == "Gemm":
        return elements(source) * elements(result[-1:])
    return elements(result) * elements(source[-1:])
