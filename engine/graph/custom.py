"""Nodes that a `CustomLayer` runs. They hold its name and attributes, and never its code."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.ancestry import sources_of
from engine.graph.blame import blamed_on
from engine.graph.limits import require_bounded
from engine.graph.values import attribute, has_static_shape, shape_of
from engine.plugins.calling import CheckedLayer, Operands
from engine.plugins.files import is_plugin_type, plugin_layer
from engine.plugins.layer import BUILT_IN_LAYERS

CUSTOM_DOMAIN = "npu_studio.custom"

# A source layer that nothing can run yet. It keeps the graph whole, so that such a model can
# still be checked and drawn.
UNKNOWN_DOMAIN = "npu_studio.unknown"

# A layer that could run, but follows one whose shape is not known, or whose plug-in was not run.
UNSHAPED_DOMAIN = "npu_studio.unshaped"

CUSTOM_LAYER_ADVICE = (
    "To simulate such a layer, write it as a custom layer in Python: `npu-studio stub` starts "
    "the file, and docs/custom-layers.md explains it"
)


def make_custom(node: ir.Node, attributes: Mapping[str, Any], built_in: bool = False) -> bool:
    """Hand a node to the custom layer that has its `op_type`, and give its outputs their shapes.

    The node needs its ancestry, and its weights as constant inputs. If there is no such layer,
    or an input has no static shape, the answer is False: the node is then marked as unknown or
    unshaped, and its outputs stay as they were.
    """
    node.attributes.clear()
    _store(node, "attributes", attributes)
    kind = BUILT_IN_LAYERS[node.op_type] if built_in else plugin_layer(node.op_type)
    shaped = all(value is None or has_static_shape(value) for value in node.inputs)
    if kind is not None and shaped:
        node.domain = CUSTOM_DOMAIN
    else:
        node.domain = UNSHAPED_DOMAIN if kind or is_plugin_type(node.op_type) else UNKNOWN_DOMAIN
    if node.graph is not None:
        node.graph.opset_imports[node.domain] = 1
    if kind is None or not shaped:
        return False
    name = next(iter(sources_of(node)), node.name or node.op_type)
    layer = CheckedLayer(kind, name, attributes_of(node))
    shapes = layer.shapes([_stand_in(value) for value in node.inputs])
    if len(shapes) < len(node.outputs):
        raise layer.error(f"shapes gave {len(shapes)}, for {len(node.outputs)} outputs")
    for value, shape in zip(node.outputs, shapes, strict=False):
        with blamed_on(layer=name):
            require_bounded(shape)
        value.shape, value.dtype = ir.Shape(shape), value.dtype or ir.DataType.FLOAT
    outputs = [(shape_of(value), value.dtype) for value in node.outputs]
    _store(node, "call", {"name": name, "built_in": built_in, "outputs": outputs})
    return True


def attributes_of(node: ir.Node) -> dict[str, Any]:
    """What `make_custom` was given, as plain data."""
    return dict(json.loads(attribute(node, "attributes", "{}")))


def runner_of(node: ir.Node) -> Callable[[Operands], list[np.ndarray]]:
    """The float function of a node of `CUSTOM_DOMAIN`. It also types the node's outputs."""
    call = json.loads(attribute(node, "call"))
    kind = (BUILT_IN_LAYERS.get if call["built_in"] else plugin_layer)(node.op_type)
    if kind is None:
        remedy = "a newer NPU Studio" if call["built_in"] else "the plug-in that defines it"
        raise InputError(
            f"{node.op_type} is a custom layer, and needs {remedy}", layer=call["name"]
        )
    layer = CheckedLayer(kind, call["name"], attributes_of(node))
    for value, (shape, dtype) in zip(node.outputs, call["outputs"], strict=True):
        value.shape, value.dtype = ir.Shape(shape), ir.DataType(dtype)
    shapes = [shape_of(value) for value in node.outputs]
    dtypes = [_numpy_type(value) for value in node.outputs]
    return lambda inputs: [
        np.array(result, dtype, order="C")
        for result, dtype in zip(layer.run(inputs, shapes), dtypes, strict=True)
    ]


def _store(node: ir.Node, name: str, data: Mapping[str, Any]) -> None:
    text = json.dumps(dict(data), default=_as_list)
    node.attributes[name] = ir.AttrString(name, text)


def _as_list(value: np.ndarray | np.generic | bytes) -> Any:
    return list(value) if isinstance(value, bytes) else value.tolist()


def _numpy_type(value: ir.Value) -> np.dtype:
    return (value.dtype or ir.DataType.FLOAT).numpy()


def _stand_in(value: ir.Value | None) -> np.ndarray | None:
    if value is None:
        return None
    if value.const_value is not None:
        return value.const_value.numpy()
    return np.broadcast_to(np.zeros((), _numpy_type(value)), shape_of(value))
