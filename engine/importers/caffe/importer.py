"""Putting the graph together, layer by layer."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import onnx_ir as ir

from engine.errors import InputError
from engine.events import log
from engine.graph.ancestry import SourceLayer
from engine.graph.blame import blamed_on
from engine.graph.custom import UNSHAPED_DOMAIN
from engine.graph.limits import Allowance, require_layer_count
from engine.graph.model import Model, shapes_by_name
from engine.graph.names import Names
from engine.graph.values import IR_VERSION, OPSET, Shape, new_value
from engine.importers.caffe.builder import Builder, GraphUnderway, check_shape
from engine.importers.caffe.lowering import LOWERINGS, has_lowering, lower
from engine.importers.caffe.lowering.custom import custom_layer
from engine.importers.caffe.network import DATA_TYPES, Layer, read_layers
from engine.importers.caffe.weights import Weights
from engine.importers.caffe.wiring import Wired, is_source, wire
from engine.plugins.files import is_plugin_type


def load_caffe(prototxt: Path, weights: Path | None, shapes: Mapping[str, Shape]) -> Model:
    """Import a network. Without weights it can be checked and drawn, but not run."""
    known = {"Input", *(name for name in LOWERINGS if not is_plugin_type(name))}
    layers = read_layers(prototxt, known)
    require_layer_count(len(layers))
    wiring = wire(layers)
    graph = ir.Graph([], [], nodes=[], opset_imports={"": OPSET}, name=prototxt.stem)
    value_names = Names(name for wired in wiring for name in wired.outputs)
    net = GraphUnderway(graph, Weights(weights, layers), value_names, Allowance(prototxt, weights))
    read = {name for wired in wiring for name in wired.inputs}
    inputs = [name for wired in wiring if is_source(wired.layer) for name in wired.outputs]
    shapes = shapes_by_name(shapes, inputs)

    values: dict[str, ir.Value] = {}
    layer_names, sources = Names(), []
    for wired in wiring:
        layer = wired.layer
        if layer.type == "Silence":
            if layer.tops:
                raise layer.error("a Silence layer has no top")
            continue
        name = layer_names.fresh(layer.name)
        if is_source(layer):
            made = _network_inputs(wired, shapes, read)
            graph.inputs.extend(made.values())
        else:
            builder = Builder(net, layer, name, [values[bottom] for bottom in wired.inputs])
            with blamed_on(prototxt, layer.line, layer.name):
                made = dict(zip(wired.outputs, _add_nodes(builder), strict=True))
            for top, value in made.items():
                value.name = top
            graph.outputs.extend(value for top, value in made.items() if _is_result(value, read))
        values |= made
        attributes = layer.parameters | ({"reported": [*wired.reported]} if wired.reported else {})
        sources.append(
            SourceLayer(name, layer.type, wired.inputs, tuple(made), attributes, layer.line)
        )

    net.weights.require_match(prototxt)
    if not graph.inputs or not graph.outputs:
        raise InputError(f"the network has no {'outputs' if graph.inputs else 'inputs'}", prototxt)
    graph.opset_imports.update({node.domain: 1 for node in graph if node.domain})
    onnx_model = ir.Model(graph, ir_version=IR_VERSION)
    return Model(onnx_model, sources, "caffe", prototxt, has_weights=weights is not None)


def _is_result(value: ir.Value, read: set[str]) -> bool:
    # A pooling mask holds ONNX's indices, which are not Caffe's.
    return value.name not in read and value.dtype == ir.DataType.FLOAT


def _add_nodes(builder: Builder) -> Sequence[ir.Value]:
    layer = builder.layer
    if is_plugin_type(layer.operator) or not has_lowering(layer):
        return custom_layer(builder)
    if builder.has_shapes:
        return lower(builder)
    node = builder.add_node(layer.type, builder.inputs, [None] * len(layer.tops))
    node.domain = UNSHAPED_DOMAIN
    return node.outputs


def _network_inputs(
    wired: Wired, shapes: Mapping[str, Shape], read: set[str]
) -> dict[str, ir.Value]:
    layer = wired.layer
    if layer.bottoms:
        raise layer.error(f"a layer of type {layer.type} takes no bottom")
    if layer.parameters.get("transform_param"):
        log.warning(
            "Layer '%s': its transform_param is not part of the network. "
            "State the same mean, scale and crop as preprocessing.",
            layer.name,
        )
    inputs = {}
    for name, declared in zip(wired.outputs, _declared_shapes(layer), strict=True):
        if layer.type in DATA_TYPES and name not in read:
            continue  # labels
        shape = tuple(map(int, shapes.get(name, declared)))
        if not shape:
            raise layer.error(f"the file does not state the shape of input '{name}': give it one")
        check_shape(layer, shape)
        inputs[name] = new_value(name, shape)
    return inputs


def _declared_shapes(layer: Layer) -> list[Shape]:
    """One per top; empty where the file states none."""
    count = len(layer.tops)
    if layer.type == "MemoryData":
        sizes = layer.parameters.get("memory_data_param", {})
        data = tuple(sizes.get(key, 0) for key in ("batch_size", "channels", "height", "width"))
        return [data if index == 0 else data[:1] for index in range(count)]
    message = "dummy_data_param" if layer.type == "DummyData" else "input_param"
    stated = layer.parameters.get(message, {}).get("shape") or [{}]
    if len(stated) not in (1, count):
        raise layer.error(f"it has {count} tops, but {len(stated)} shapes")
    return [tuple(stated[index % len(stated)].get("dim", ())) for index in range(count)]
