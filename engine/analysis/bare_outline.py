"""The outline of a model that cannot be imported: names and wiring, as its file states them."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import onnx
import onnx_ir as ir
from google.protobuf.message import DecodeError

from engine.analysis.diagram import Box, Outline
from engine.analysis.outline import Wired, connect, known_shape, window_of, window_words
from engine.errors import InputError
from engine.files import read_bytes
from engine.importers.caffe.network import read_layers
from engine.importers.caffe.wiring import is_source
from engine.importers.onnx.editing import values_read

MISSING = "missing"  # the kind of an input that stands for a tensor which nothing writes


def bare_outline(path: Path) -> Outline | None:
    """None if not even the file's structure can be read."""
    reader = {".prototxt": _caffe_parts, ".onnx": _onnx_parts}.get(path.suffix.lower())
    try:
        parts = reader(path) if reader else []
    except (InputError, DecodeError, ir.serde.SerdeError):
        return None
    if not any(part.box.role == "source" for part in parts):
        return None
    written, complete = set(), []
    for part in parts:
        for name in part.reads:
            if name not in written:
                written.add(name)
                complete.append(Wired(Box(str(name), MISSING, "input"), (), [(name, None)]))
        written |= {name for name, _ in part.writes}
        complete.append(part)
    return connect(complete)


def _caffe_parts(path: Path) -> list[Wired]:
    parts, unread = [], dict[str, None]()
    for layer in read_layers(path, known_types=()):
        if is_source(layer):
            stated = layer.parameters.get("input_param", {}).get("shape", [])
            shapes = dict(zip(layer.tops, (tuple(s.get("dim", ())) for s in stated), strict=False))
            for top in layer.tops:
                parts.append(Wired(Box(top, "input", "input"), (), [(top, shapes.get(top))]))
            continue
        box = Box(layer.name, layer.type, "source", _caffe_window(layer.parameters), (layer.name,))
        parts.append(Wired(box, layer.bottoms, [(top, None) for top in layer.tops]))
        for bottom in layer.bottoms:
            unread.pop(bottom, None)
        unread |= dict.fromkeys(layer.tops)
    return parts + [Wired(Box(name, "output", "output"), [name]) for name in unread]


def _caffe_window(parameters: Mapping[str, Any]) -> str:
    stated = parameters.get("convolution_param") or parameters.get("pooling_param") or {}

    def pair(key: str, stem: str) -> list[int]:
        sizes = [stated[side] for side in (f"{stem}_h", f"{stem}_w") if side in stated]
        both = stated.get(key, [])
        sizes = sizes or (both if isinstance(both, list) else [both])
        return sizes * 2 if len(sizes) == 1 else sizes

    kernel, stride = pair("kernel_size", "kernel"), pair("stride", "stride")
    return window_words(kernel, stride, pair("dilation", "dilation"))


def _onnx_parts(path: Path) -> list[Wired]:
    graph = ir.from_proto(onnx.ModelProto.FromString(read_bytes(path))).graph
    with suppress(ValueError):  # a cycle, which then shows as a missing tensor
        graph.sort()
    constants = set(graph.initializers)
    parts = [
        Wired(Box(str(value.name), "input", "input"), (), [(value.name, known_shape(value))])
        for value in graph.inputs
        if value.name not in constants
    ]
    for node in graph:
        writes = [(value.name, known_shape(value)) for value in node.outputs if value.name]
        if node.op_type == "Constant":
            constants |= {name for name, _ in writes}
            continue
        name = str(node.name or (writes[0][0] if writes else node.op_type))
        box = Box(name, str(node.op_type), "source", window_of(node), (name,))
        reads = [value.name for value in values_read(node) if value.name not in constants]
        parts.append(Wired(box, reads, writes))
    ends = [value.name for value in graph.outputs if value.name not in constants]
    return parts + [Wired(Box(str(name), "output", "output"), [name]) for name in ends]
