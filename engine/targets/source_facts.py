"""Reading the facts of source layers, ports, segments and whole networks."""

from collections.abc import Sequence

import onnx
import onnx_ir as ir

from engine.files import read_bytes
from engine.graph.ancestry import SourceLayer
from engine.graph.extract import inputs_of, outputs_of
from engine.graph.layout import channels_first
from engine.graph.model import Model
from engine.graph.values import attribute, name_of, shape_of
from engine.targets.facts import Values
from engine.targets.marks import REPORT
from engine.targets.partition import Part


def layer_fact(fact: str, layer: SourceLayer, model: Model) -> Values:
    stated = layer.attributes
    match fact:
        case "first_dim":
            reshape = stated.get("reshape_param", {})
            dims = reshape.get("shape", {}).get("dim", ())
            return () if reshape.get("axis", 0) else tuple(dims[:1])
        case "activation":
            code = stated.get("activation")  # in a tmfile: 0 is ReLU, and 6 is ReLU6
            if not isinstance(code, int):
                return ()
            return ("none" if code < 0 else f"ReLU{code or ''}",)
        case "top_mark":
            return (REPORT,) if stated.get("reported") else ()
    assert fact == "reader"
    tops = set(layer.outputs)
    return tuple(other.type for other in model.layers.values() if tops.intersection(other.inputs))


def port_fact(fact: str, port: ir.Value) -> Values:
    if fact == "name_bytes":
        return (len(name_of(port).encode()),)
    shape = shape_of(port) if port.is_graph_input() else ()
    if len(shape) != 4:
        return ()
    turned = [
        node for node in port.consumers() if tuple(attribute(node, "perm", ())) == channels_first(4)
    ]
    shape = shape_of(turned[0].outputs[0]) if turned else shape
    size = shape[2:] if shape[1] in (1, 3) else ()
    return {"batch": shape[:1], "picture_channels": shape[1:2], "picture_size": size}[fact]


def segment_fact(fact: str, part: Part, model: Model, types: Sequence[str]) -> Values:
    if fact == "segment_layers":
        names = {name for operation in part.operations for name in operation.sources}
        return _count([model.layers[name] for name in names], types)
    nodes = [node for operation in part.operations for node in operation.nodes]
    return (len({"segment_inputs": inputs_of, "segment_outputs": outputs_of}[fact](nodes)),)


def network_fact(fact: str, model: Model, segments: int, types: Sequence[str]) -> Values:
    match fact:
        case "segments":
            return (segments,)
        case "layers":
            return _count(list(model.layers.values()), types)
        case "format":
            return (model.format,)
    assert fact == "opset"
    # The graph has been converted, so only the file still knows.
    if model.format != "onnx" or not model.path.is_file():
        return ()
    imports = onnx.ModelProto.FromString(read_bytes(model.path)).opset_import
    return tuple(entry.version for entry in imports if entry.domain in ("", "ai.onnx"))


def _count(layers: list[SourceLayer], types: Sequence[str]) -> Values:
    return (sum(not types or layer.type in types for layer in layers),)
