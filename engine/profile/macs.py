"""The multiply-accumulates of CPU segments, which a network holds as ONNX."""

import math
from collections.abc import Iterable, Iterator, Mapping

import onnx

from engine.graph.values import Shape
from engine.net.layers import Tensor
from engine.net.network import CpuSegment

_RECURRENT = ("LSTM", "GRU", "RNN")
_MULTIPLYING = ("Conv", "ConvTranspose", "Gemm", "MatMul", *_RECURRENT)


def elements(shape: Shape) -> int:
    """An axis whose size depends on the data counts as 1."""
    return math.prod(size if size >= 0 else 1 for size in shape)


def segment_macs(segment: CpuSegment) -> list[int]:
    """For each layer. Its nodes lie together, and the last of them writes one of its outputs."""
    owners = {t.name: n for n, layer in enumerate(segment.layers) for t in layer.outputs}
    known = [tensor for layer in segment.layers for tensor in (*layer.inputs, *layer.outputs)]
    counts, pending = [0] * len(segment.layers), 0
    for node, macs in _count(segment.onnx, known):
        pending += macs
        if written := [owners[name] for name in node.output if name in owners]:
            counts[written[0]] += pending
            pending = 0
    return counts


def _count(serialized: bytes, known: Iterable[Tensor]) -> Iterator[tuple[onnx.NodeProto, int]]:
    model = onnx.load_model_from_string(serialized)
    shapes: dict[str, Shape] = {}
    if any(node.op_type in _MULTIPLYING for node in model.graph.node):
        shapes = _inferred_shapes(model) | {tensor.name: tensor.shape for tensor in known}
    for node in model.graph.node:
        yield node, _node_macs(node, shapes) if node.op_type in _MULTIPLYING else 0


def _inferred_shapes(model: onnx.ModelProto) -> dict[str, Shape]:
    graph = onnx.shape_inference.infer_shapes(model, data_prop=True).graph
    shapes = {
        value.name: tuple(axis.dim_value or -1 for axis in value.type.tensor_type.shape.dim)
        for value in (*graph.input, *graph.value_info, *graph.output)
    }
    return shapes | {tensor.name: tuple(tensor.dims) for tensor in graph.initializer}


def _node_macs(node: onnx.NodeProto, shapes: Mapping[str, Shape]) -> int:
    source, weights, *others = (shapes.get(name, ()) for name in node.input)
    if node.op_type in _RECURRENT:
        return elements(source[:2]) * (elements(weights) + elements(others[0]))
    if node.op_type == "ConvTranspose":
        return elements(source) * elements(weights[1:])
    result = shapes.get(node.output[0], ())
    if node.op_type == "Conv":
        return elements(result) * elements(weights[1:])
    if node.op_type == "Gemm":
        return elements(source) * elements(result[-1:])
    return elements(result) * elements(source[-1:])
