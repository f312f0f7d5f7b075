"""A network as boxes and arrows, for drawing."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import onnx_ir as ir

from engine.analysis.diagram import Arrow, Box, Outline
from engine.graph.ancestry import sources_of
from engine.graph.layout import source_shape
from engine.graph.model import Model
from engine.graph.values import Shape, attribute, has_static_shape, name_of, shape_of
from engine.net import layers
from engine.net.network import CpuLayer, Network
from engine.targets.partition import Partition


class Wired(NamedTuple):
    box: Box
    reads: Iterable[Hashable] = ()
    writes: Iterable[tuple[Hashable, Shape | None]] = ()


def connect(parts: list[Wired]) -> Outline:
    writers: dict[Hashable, tuple[int, Shape | None]] = {}
    arrows = []
    for index, part in enumerate(parts):
        read = [writers[key] for key in dict.fromkeys(part.reads) if key in writers]
        arrows += [Arrow(start, index, shape) for start, shape in read]
        writers |= {key: (index, shape) for key, shape in part.writes}
    return Outline(tuple(part.box for part in parts), tuple(arrows))


def outline_model(model: Model) -> Outline:
    """The layers as the user's file states them."""
    values = [value for node in model.graph for value in node.outputs]
    shapes = {name_of(v): source_shape(v) for v in values if v.name and has_static_shape(v)}
    windows = {
        sources_of(node)[0]: words
        for node in model.graph
        if (words := window_of(node)) and sources_of(node)
    }
    parts = _inputs(model)
    parts += [
        Wired(
            Box(layer.name, layer.type, "source", windows.get(layer.name, ""), (layer.name,)),
            layer.inputs,
            [(name, shapes.get(name)) for name in layer.outputs],
        )
        for layer in model.layers.values()
        if not set(layer.outputs) <= set(model.inputs)
    ]
    parts += [Wired(Box(name, "output", "output"), [name]) for name in model.outputs]
    return connect(parts)


def outline_partition(model: Model, partition: Partition) -> Outline:
    """The operations of a rewritten model, each on its side."""
    parts = _inputs(model)
    for part in partition.parts:
        for op in part.operations:
            window = next(filter(None, map(window_of, op.nodes)), "")
            reason = partition.reasons.get(op, "")
            box = Box(
                op.name, op.kind, "npu" if part.on_npu else "cpu", window, op.sources, None, reason
            )
            writes = [(value.name, known_shape(value)) for value in op.outputs]
            parts.append(Wired(box, [value.name for value in op.inputs], writes))
    parts += [Wired(Box(name, "output", "output"), [name]) for name in model.outputs]
    return connect(parts)


def _inputs(model: Model) -> list[Wired]:
    return [Wired(Box(name, "input", "input"), (), [(name, s)]) for name, s in model.inputs.items()]


def known_shape(value: ir.Value) -> Shape | None:
    return shape_of(value) if has_static_shape(value) else None


def outline_network(network: Network) -> Outline:
    """The layers as they are simulated."""
    parts = [Wired(Box(t.name, "input", "input"), (), [(t, t.shape)]) for t in network.inputs]
    for index, layer in enumerate(network.layers()):
        if isinstance(layer, CpuLayer):
            box = Box(layer.name, layer.kind, "cpu", "", layer.sources, index)
            outputs = layer.outputs
        else:
            box = Box(layer.name, layer.kind, "npu", _detail(layer), layer.sources, index)
            outputs = (layer.output,)
        parts.append(Wired(box, layer.inputs, [(t, t.shape) for t in outputs]))
    parts += [Wired(Box(t.name, "output", "output"), [t]) for t in network.outputs]
    return connect(parts)


def _detail(layer: layers.Layer) -> str:
    if not isinstance(layer, layers.Convolution | layers.Pool):
        return ""
    window = layer.window
    return window_words(window.kernel, window.stride, window.dilation)


def window_of(node: ir.Node) -> str:
    kernel = attribute(node, "kernel_shape", ())
    if not kernel and node.op_type in ("Conv", "ConvTranspose") and len(node.inputs) > 1:
        weights = node.inputs[1]
        kernel = () if weights is None else (known_shape(weights) or ())[2:]
    sizes = kernel, attribute(node, "strides", ()), attribute(node, "dilations", ())
    is_well_formed = all(isinstance(each, list | tuple) for each in sizes)
    return window_words(*sizes) if is_well_formed else ""


def window_words(kernel: Sequence[int], stride: Sequence[int], dilation: Sequence[int]) -> str:
    """Such as "3×3 /2 d4". A stride or a dilation of 1 goes unsaid."""
    if not kernel:
        return ""
    words = ["×".join(map(str, kernel))]
    for sign, sizes in (("/", stride), ("d", dilation)):
        if set(sizes) - {1}:
            words.append(sign + "×".join(map(str, sizes[:1] if len(set(sizes)) == 1 else sizes)))
    return " ".join(words)
