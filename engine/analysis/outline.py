"""A network as boxes and arrows, for drawing."""

from collections.abc import Hashable, Iterable
from typing import NamedTuple

from engine.analysis.diagram import Arrow, Box, Outline
from engine.graph.model import Model
from engine.graph.values import Shape, has_static_shape, name_of, shape_of
from engine.net import layers
from engine.net.network import CpuLayer, Network


class _Wired(NamedTuple):
    box: Box
    reads: Iterable[Hashable] = ()
    writes: Iterable[tuple[Hashable, Shape | None]] = ()


def _connect(parts: list[_Wired]) -> Outline:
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
    shapes = {name_of(v): shape_of(v) for v in values if v.name and has_static_shape(v)}
    parts = [
        _Wired(Box(name, "input", "input"), (), [(name, s)]) for name, s in model.inputs.items()
    ]
    parts += [
        _Wired(
            Box(layer.name, layer.type, "source", sources=(layer.name,)),
            layer.inputs,
            [(name, shapes.get(name)) for name in layer.outputs],
        )
        for layer in model.layers.values()
        if not set(layer.outputs) <= set(model.inputs)
    ]
    parts += [_Wired(Box(name, "output", "output"), [name]) for name in model.outputs]
    return _connect(parts)


def outline_network(network: Network) -> Outline:
    """The layers as they are simulated."""
    parts = [_Wired(Box(t.name, "input", "input"), (), [(t, t.shape)]) for t in network.inputs]
    for index, layer in enumerate(network.layers()):
        if isinstance(layer, CpuLayer):
            box = Box(layer.name, layer.kind, "cpu", "", layer.sources, index)
            outputs = layer.outputs
        else:
            box = Box(layer.name, layer.kind, "npu", _detail(layer), layer.sources, index)
            outputs = (layer.output,)
        parts.append(_Wired(box, layer.inputs, [(t, t.shape) for t in outputs]))
    parts += [_Wired(Box(t.name, "output", "output"), [t]) for t in network.outputs]
    return _connect(parts)


def _detail(layer: layers.Layer) -> str:
    if not isinstance(layer, layers.Convolution | layers.Pool):
        return ""
    window = layer.window
    words = ["{}×{}".format(*window.kernel)]
    for sign, (down, across) in (("/", window.stride), ("d", window.dilation)):
        if (down, across) != (1, 1):
            words.append(f"{sign}{down}" if down == across else f"{sign}{down}×{across}")
    return " ".join(words)
