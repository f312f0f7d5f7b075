"""Layers without a lowering. A plug-in runs them, or else they only keep the graph whole."""

from collections.abc import Mapping
from typing import Any

import onnx_ir as ir

from engine.errors import InputError
from engine.events import log
from engine.graph.custom import UNSHAPED_DOMAIN, make_custom
from engine.graph.values import Shape, shape_of
from engine.importers.caffe.builder import Builder, Operand, check_shape
from engine.plugins.builtin.regions import PROPOSAL_DEFAULTS


def custom_layer(b: Builder) -> list[ir.Value]:
    if not b.layer.tops:
        raise b.error("it has no 'top'")
    operands: list[Operand] = [*b.inputs, *b.net.weights.take_all(b.layer)]
    node = b.add_node(b.layer.operator, operands, _stated_shapes(b))
    try:
        make_custom(node, _attributes(b.layer.parameters))
    except InputError as error:
        if b.net.weights.are_given:
            raise
        log.warning("Without the weights, the shapes of a custom layer are unknown: %s", error)
        node.domain = UNSHAPED_DOMAIN
    for value, declared in zip(node.outputs, _declared_shapes(b), strict=False):
        check_shape(b.layer, declared)
        if shape_of(value) != declared:
            found = f"{list(declared)}, but the plug-in gives {list(shape_of(value))}"
            raise b.error(f"its custom_param states the shape {found}")
    return list(node.outputs)


def _attributes(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of all `*_param` messages. One that an earlier message has too gets a prefix."""
    attributes: dict[str, Any] = {}
    for message, fields in _unwrapped(parameters).items():
        for name, value in fields.items() if isinstance(fields, dict) else [(message, fields)]:
            attributes[f"{message}.{name}" if name in attributes else name] = value
    return attributes


def _unwrapped(value: Any) -> Any:
    """Without a schema, a field that is given once cannot be told from a list of one."""
    if isinstance(value, list):
        return _unwrapped(value[0]) if len(value) == 1 else [_unwrapped(item) for item in value]
    if isinstance(value, Mapping):
        return {name: _unwrapped(item) for name, item in value.items()}
    return value


def _declared_shapes(b: Builder) -> list[Shape]:
    return [tuple(shape.get("dim", ())) for shape in b.parameters("custom").get("shape", ())]


def _stated_shapes(b: Builder) -> list[Shape | None]:
    """What is known without a plug-in, so that later layers can still be checked."""
    layer, shapes = b.layer, _declared_shapes(b)
    if not shapes and layer.type == "Proposal":
        count = {**PROPOSAL_DEFAULTS, **b.parameters("proposal")}["post_nms_topn"]
        shapes = [(count, 5), (count, 1)]
    elif not shapes and b.has_shapes and (layer.tops == layer.bottoms or layer.type == "RReLU"):
        shapes = [shape_of(value) for value in b.inputs]
    return [shapes[index] if index < len(shapes) else None for index in range(len(layer.tops))]
