"""Rules for graphs that were converted from channels last, and go back and forth between layouts.

A transposition to channels last sinks towards the outputs, until it meets its inverse or a dense
layer. One to channels first rises, if that takes it to an input.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.graph.ancestry import inherit
from engine.graph.layout import Order, channels_first, inverse, moves_data, permuted, plain
from engine.graph.padding import padding_of
from engine.graph.values import (
    attribute,
    constant_input,
    is_static_float,
    name_of,
    shape_of,
    variable_inputs,
)
from engine.rewrites.canonical import is_dense
from engine.rewrites.editor import Editor

_POINTWISE = {
    *("Abs", "Add", "Celu", "Clip", "Div", "Elu", "Erf", "Exp", "Gelu", "HardSigmoid", "HardSwish"),
    *("LeakyRelu", "Log", "Max", "Min", "Mish", "Mul", "Neg", "Pow", "PRelu", "Reciprocal", "Relu"),
    *("Selu", "Sigmoid", "Softplus", "Softsign", "Sqrt", "Sub", "Tanh"),
}
_DEFAULT_AXES = {"Concat": 0, "Split": 0, "Softmax": -1, "LogSoftmax": -1}
_REDUCTIONS = ("ReduceMax", "ReduceMean", "ReduceMin", "ReduceSum")
_RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze")


def _permutation(node: ir.Node | None) -> Order | None:
    if node is None or (node.domain, node.op_type) != ("", "Transpose"):
        return None
    if not is_static_float(node.outputs[0]):
        return None
    return tuple(attribute(node, "perm", plain(len(shape_of(node.outputs[0])))[::-1]))


def _source(node: ir.Node | None) -> ir.Value:
    assert node is not None and node.inputs[0] is not None
    return node.inputs[0]


def _drop_if_unread(editor: Editor, *nodes: ir.Node | None) -> None:
    for node in dict.fromkeys(nodes):
        if node and not any(value.uses() or value.is_graph_output() for value in node.outputs):
            editor.graph.remove(node, safe=True)


def merge_transposes(editor: Editor, node: ir.Node) -> bool:
    second = _permutation(node)
    earlier = _source(node).producer() if second else None
    first = _permutation(earlier)
    if earlier is None or first is None or second is None:
        return False
    if not editor.same_coding(_source(earlier), _source(node)):
        return False
    both = permuted(first, second)
    if both == plain(len(both)):
        merged = editor.node("Identity", earlier.inputs)
    else:
        merged = editor.node("Transpose", earlier.inputs, {"perm": both})
    editor.replace([node], [merged])
    if not earlier.outputs[0].uses():
        inherit(merged, earlier, merged)
    _drop_if_unread(editor, earlier)
    return True


def sink_transposes(editor: Editor, node: ir.Node) -> bool:
    variables = variable_inputs(node)
    if not variables or not all(map(is_static_float, [*variables, *node.outputs])):
        return False
    order = channels_first(max(len(shape_of(value)) for value in variables))
    turned = [value for value in variables if _permutation(value.producer()) == inverse(order)]
    if len(order) < 3 or not turned or (change := _restated(node, order)) is None:
        return False
    if not all(editor.same_coding(_source(value.producer()), value) for value in turned):
        return False
    others = [value for value in variables if value not in turned]
    if not all(value.is_graph_input() or _is_free_to_turn(value, order) for value in others):
        return False
    if any(len(shape_of(value)) != len(order) for value in others):
        return False
    _turn(editor, node, order, *change)
    _drop_if_unread(editor, *(value.producer() for value in turned))
    return True


def fold_transpose_into_argmax(editor: Editor, node: ir.Node) -> bool:
    """Where it moves nothing but the axis that the argmax then drops."""
    if node.op_type != "ArgMax" or attribute(node, "keepdims", 1):
        return False
    earlier = _source(node).producer()
    if (order := _permutation(earlier)) is None:
        return False
    others = list(order)
    axis = others.pop(attribute(node, "axis", 0))
    if others != sorted(others) or not editor.same_coding(_source(earlier), _source(node)):
        return False
    turned = editor.node("ArgMax", [_source(earlier)], {**node.attributes, "axis": axis})
    turned.outputs[0].type = node.outputs[0].type
    editor.replace([node], [turned])
    if earlier and not earlier.outputs[0].uses():
        inherit(turned, turned, earlier)  # the argmax comes first, and so names the layer
    _drop_if_unread(editor, earlier)
    return True


def raise_transpose(editor: Editor, node: ir.Node) -> bool:
    """Scaling and the like, between an input and its transposition, move to after it."""
    order = _permutation(node)
    if order is None or order != channels_first(len(order)):
        return False
    chain = [node]
    while not (value := variable_inputs(chain[-1])[0]).is_graph_input():
        step = editor.sole_producer(chain[-1], value)
        if step is None or len(variable_inputs(step)) != 1 or len(step.outputs) != 1:
            return False
        operand = variable_inputs(step)[0]
        same_rank = is_static_float(operand) and len(shape_of(operand)) == len(order)
        if not same_rank or _restated(step, order) is None:
            return False
        chain.append(step)
    if len(chain) == 1:
        return False
    for step in reversed(chain[1:]):
        before = variable_inputs(step)[0].producer()
        _turn(editor, step, order, *(_restated(step, order) or ({}, {})))
        _drop_if_unread(editor, before)
    return merge_transposes(editor, node)


def _is_free_to_turn(value: ir.Value, order: Order) -> bool:
    return len(shape_of(value)) == len(order) and not moves_data(shape_of(value), order)


_Change = tuple[dict[str, Any], dict[int, list[int] | None]]  # attributes, and operands by place


def _restated(node: ir.Node, order: Order) -> _Change | None:
    """What makes the node do the same to operands whose axes are in this order."""
    kind, where = node.op_type, inverse(order)
    if kind in _POINTWISE:
        return ({}, {}) if len(shape_of(node.outputs[0])) == len(order) else None
    if kind == "Concat" or (kind in _DEFAULT_AXES and variable_inputs(node) == [node.inputs[0]]):
        return {"axis": where[attribute(node, "axis", _DEFAULT_AXES[kind])]}, {}
    if variable_inputs(node) != [node.inputs[0]]:
        return None
    if (padding := padding_of(node)) is not None:
        widths = [*permuted(padding.before, order), *permuted(padding.after, order)]
        return {}, {1: widths, 3: None}
    if kind == "Slice":
        starts, axes = constant_input(node, 1), constant_input(node, 3)
        named = range(np.size(starts)) if axes is None else axes  # type: ignore[arg-type]
        return {}, {3: [where[axis] for axis in named]}
    if kind in _REDUCTIONS and (axes := constant_input(node, 1)) is not None and axes.size:
        held = sorted(where[axis] for axis in axes)
        if attribute(node, "keepdims", 1) or held == list(range(2, len(order))):
            return {}, {1: held}
    return None


def _turn(
    editor: Editor,
    node: ir.Node,
    order: Order,
    attributes: dict[str, Any],
    replaced: dict[int, list[int] | None],
) -> None:
    """Restate a node on operands in this order, and transpose its results back."""
    new: list[ir.Node] = []
    every_operand = node.op_type in _POINTWISE or node.op_type == "Concat"
    operands = [
        _turned(editor, value, order, new) if value and (every_operand or place == 0) else value
        for place, value in enumerate(node.inputs)
    ]
    for place, numbers in replaced.items():
        operands += [None] * (place + 1 - len(operands))
        operands[place] = None if numbers is None else editor.constant(numbers)
    while operands[-1] is None:
        operands.pop()
    twin = editor.node(node.op_type, operands, {**node.attributes, **attributes})
    new.append(twin)
    twin.resize_outputs(len(node.outputs))
    for index, (old, held) in enumerate(zip(node.outputs, twin.outputs, strict=True)):
        shape = shape_of(old)
        held.name, held.type = f"{twin.name}/{index}", old.type
        held.shape = ir.Shape(permuted(shape, order) if len(shape) == len(order) else shape)
        editor.restate(old, held)
        result = held
        if len(shape) == len(order):
            new.append(editor.node("Transpose", [held], {"perm": inverse(order)}, shape))
            result = new[-1].outputs[0]
        result.name = old.name
        old.replace_all_uses_with(result, replace_graph_outputs=True)
    for made in new:
        inherit(made, node)
    editor.graph.insert_after(node, new)
    editor.graph.remove(node, safe=True)


def _turned(editor: Editor, value: ir.Value, order: Order, new: list[ir.Node]) -> ir.Value:
    if value.const_value is not None:
        array = value.const_value.numpy()
        if array.size == 1 and array.ndim < len(order):
            return value
        shape = (1,) * (len(order) - array.ndim) + array.shape
        turned = editor.constant(array.reshape(shape).transpose(order))
        stated = editor.stated.get(name_of(value))
        if stated is not None and stated.codes is not None and stated.scales.size == 1:
            codes = stated.codes.reshape(shape).transpose(order)
            editor.stated[name_of(turned)] = replace(stated, codes=codes)
        return turned
    if _permutation(value.producer()) == inverse(order):
        return _source(value.producer())
    shape = permuted(shape_of(value), order)
    if value.is_graph_input():
        new.append(editor.node("Transpose", [value], {"perm": order}, shape))
    else:
        new.append(editor.node("Reshape", [value, editor.constant(shape)], shape=shape))
    editor.restate(value, new[-1].outputs[0])
    return new[-1].outputs[0]


def fold_transpose_into_dense(editor: Editor, node: ir.Node) -> bool:
    """Flattening in another order is the same as having the weights in another order."""
    if node.op_type != "Gemm" or not is_dense(node):
        return False
    chain = [node]
    while step := editor.sole_producer(chain[-1], chain[-1].inputs[0]):
        chain.append(step)
        if step.op_type not in _RESHAPES:
            break
    order, flat, weights = _permutation(chain[-1]), _source(node), node.inputs[1]
    if order is None or len(chain) < 3 or weights is None or weights.const_value is None:
        return False
    source = _source(chain[-1])
    if order[0] != 0 or shape_of(source)[0] != shape_of(flat)[0] or source.is_graph_input():
        return False
    if not all(editor.same_coding(source, step.outputs[0]) for step in chain[1:]):
        return False
    positions = np.arange(shape_of(flat)[1]).reshape(1, *shape_of(chain[-1].outputs[0])[1:])
    columns = positions.transpose(inverse(order)).reshape(-1)
    columns = columns[columns < shape_of(weights)[1]]  # the checker keeps only the first
    reordered = editor.constant(weights.const_value.numpy()[:, columns])
    if (stated := editor.stated.get(name_of(weights))) and stated.codes is not None:
        editor.stated[name_of(reordered)] = replace(stated, codes=stated.codes[:, columns])
    rows = editor.node("Reshape", [source, editor.constant(shape_of(flat))], shape=shape_of(flat))
    inherit(rows, *reversed(chain[1:]))
    editor.restate(flat, rows.outputs[0])
    node.prepend(rows)
    node.replace_input_with(0, rows.outputs[0])
    node.replace_input_with(1, reordered)
    editor.graph.remove(chain[1:], safe=True)
    return True
