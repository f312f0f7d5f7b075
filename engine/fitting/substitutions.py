"""Replacements that change what a network computes. They are made only when a job names them.

Values keep their names here, so that a comparison with the user's model shows the cost.
"""

import math
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

import onnx_ir as ir

from engine.errors import InputError
from engine.events import counted, log
from engine.graph.ancestry import sources_of
from engine.graph.editing import drop_unused
from engine.graph.model import Model
from engine.graph.values import attribute, constant_input, is_static_float
from engine.rewrites.editor import Editor

_GELU_SLOPE = 1.702


def _relu6(editor: Editor, node: ir.Node) -> list[ir.Node]:
    if node.op_type != "Clip" or node.inputs[0] is None:
        return []
    bounds = [None if (b := constant_input(node, i)) is None else b.item() for i in (1, 2)]
    is_gate = any(reader.op_type in ("Mul", "Div") for reader in node.outputs[0].consumers())
    before = node.inputs[0].producer()
    is_activation = before is not None and before.op_type in ("Conv", "ConvTranspose", "Gemm")
    # Into a product goes the clip of a hard swish, whose upper bound is its whole point.
    if bounds != [0, 6] or is_gate or not is_activation:
        return []
    return [editor.node("Relu", node.inputs[:1])]


def _leaky_relu(editor: Editor, node: ir.Node) -> list[ir.Node]:
    return [editor.node("Relu", node.inputs[:1])] if node.op_type == "LeakyRelu" else []


def _gelu(editor: Editor, node: ir.Node) -> list[ir.Node]:
    """x * sigmoid(1.702 x), which for a GELU that is written out makes its erf a tanh."""
    if node.op_type not in ("Gelu", "Erf"):
        return []
    source, shape = node.inputs[0], node.outputs[0].shape
    slope = _GELU_SLOPE if node.op_type == "Gelu" else _GELU_SLOPE / math.sqrt(2)
    nodes = [editor.node("Mul", [source, editor.constant(slope)])]
    nodes.append(editor.node("Sigmoid" if node.op_type == "Gelu" else "Tanh", nodes[0].outputs))
    if node.op_type == "Gelu":
        nodes.append(editor.node("Mul", [source, nodes[1].outputs[0]]))
    for each in nodes:
        each.outputs[0].shape = shape
    return nodes


def _resize(editor: Editor, node: ir.Node, **changes: str) -> list[ir.Node]:
    return [editor.node("Resize", node.inputs, {**node.attributes, **changes})]


def _corners(editor: Editor, node: ir.Node) -> list[ir.Node]:
    mapping = attribute(node, "coordinate_transformation_mode")
    if node.op_type != "Resize" or attribute(node, "mode") != "linear":
        return []
    if mapping not in ("align_corners", "asymmetric"):
        return []
    return _resize(editor, node, coordinate_transformation_mode="half_pixel")


def _bilinear(editor: Editor, node: ir.Node) -> list[ir.Node]:
    if node.op_type != "Resize" or attribute(node, "mode") != "linear":
        return []
    if attribute(node, "coordinate_transformation_mode") == "tf_crop_and_resize":
        return []
    plain = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
    return [] if attribute(node, "antialias", 0) else _resize(editor, node, mode="nearest", **plain)


class Substitution(NamedTuple):
    words: str
    replacement: Callable[[Editor, ir.Node], list[ir.Node]]  # none if the node is not its concern
    frees_equalization: bool = False


SUBSTITUTIONS = {
    "relu6_to_relu": Substitution("ReLU6 becomes ReLU", _relu6, frees_equalization=True),
    "leaky_relu_to_relu": Substitution("Leaky ReLU becomes ReLU", _leaky_relu),
    "gelu_to_sigmoid": Substitution("GELU becomes x * sigmoid(1.702 x)", _gelu),
    "resize_to_half_pixel": Substitution("Bilinear resizing samples at pixel centres", _corners),
    "resize_to_nearest": Substitution("Bilinear resizing becomes nearest-neighbour", _bilinear),
}


def substituted(
    simplified: Model, names: Collection[str], apart: Collection[str] = ()
) -> tuple[Model, dict[str, list[str]]]:
    """A changed copy, and the source layers that each substitution changed."""
    if unknown := sorted(set(names) - set(SUBSTITUTIONS)):
        raise InputError(f"unknown substitution '{unknown[0]}': use {', '.join(SUBSTITUTIONS)}")
    if not names:
        return simplified, {}
    result = simplified.copy()
    editor = Editor(result.graph, apart, result.stated)
    changed: dict[str, list[str]] = {name: [] for name in SUBSTITUTIONS if name in names}
    for name, layers in changed.items():
        for node in list(result.graph):
            is_free = not node.domain and set(sources_of(node)).isdisjoint(apart)
            if not is_free or not is_static_float(node.outputs[0]):
                continue
            if nodes := SUBSTITUTIONS[name].replacement(editor, node):
                layers += sources_of(node)[:1]
                editor.replace([node], nodes)
    drop_unused(result.graph)
    return result, changed


def report(changed: Mapping[str, list[str]]) -> None:
    for name, layers in changed.items():
        if layers:
            count = counted(len(layers), "layer")
            log.info("%s in %s, as the job asks: %s", SUBSTITUTIONS[name].words, count, layers[0])
        else:
            log.warning("The substitution %s finds no layer to change", name)
