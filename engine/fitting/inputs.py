"""Folding an input's normalisation into the network, for boards that feed raw pixels."""

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.affine import per_channel
from engine.graph.ancestry import inherit
from engine.graph.editing import drop_unused
from engine.graph.model import Model
from engine.graph.values import attribute, constant_input, shape_of, sole_consumer, variable_inputs
from engine.graph.windows import geometry_of
from engine.rewrites.editor import Editor

RAW = "_raw"


def with_raw_input(model: Model, name: str, mean: np.ndarray, scale: np.ndarray) -> Model:
    """A copy that computes (raw - mean) * scale itself. Both broadcast over the input.

    The input holds other numbers than before, so its name gains the suffix `RAW`.
    """
    if name not in model.inputs:
        raise InputError(f"the model has no input '{name}'", model.path)
    if not np.any(mean) and np.all(np.equal(scale, 1)):
        return model
    result = model.copy()
    editor = Editor(result.graph, (), result.stated)
    value = next(port for port in result.graph.inputs if port.name == name)
    mean, scale = (_aligned(numbers, model, name) for numbers in (mean, scale))
    value.name = name + RAW
    reader = sole_consumer(value)
    if reader is not None and reader.op_type == "Transpose" and _is_inner(reader.outputs[0]):
        order = attribute(reader, "perm")
        value, mean, scale = reader.outputs[0], mean.transpose(order), scale.transpose(order)
        value.name, name = f"{value.name}{RAW}", str(value.name)
    _normalize(editor, value, name, mean, scale)
    drop_unused(result.graph)
    return result


def _is_inner(value: ir.Value) -> bool:
    return bool(value.uses()) and not value.is_graph_output()


def _aligned(numbers: np.ndarray, model: Model, name: str) -> np.ndarray:
    numbers, shape = np.asarray(numbers, np.float64), model.inputs[name]
    sizes = (1,) * (len(shape) - numbers.ndim) + numbers.shape
    if len(sizes) > len(shape) or any(a not in (1, b) for a, b in zip(sizes, shape, strict=True)):
        message = f"a mean or scale of shape {numbers.shape} does not suit '{name}', of {shape}"
        raise InputError(message, model.path)
    return numbers.reshape(sizes)


def _normalize(
    editor: Editor, raw: ir.Value, name: str, mean: np.ndarray, scale: np.ndarray
) -> None:
    shape, readers = shape_of(raw), list(raw.consumers())
    shifts, gains = per_channel(mean, shape), per_channel(scale, shape)
    takes_gains = (
        gains is not None and _is_inner(raw) and all(_is_weighted(n, raw) for n in readers)
    )
    # Padding stands for the normalised zero, which is the mean, and no raw zero.
    takes_shifts = takes_gains and shifts is not None and not any(map(_is_padded, readers))
    steps = [("Sub", mean)] * bool(mean.any() and not takes_shifts)
    steps += [("Mul", scale)] * bool((scale != 1).any() and not takes_gains)
    if steps:
        value, nodes = raw, []
        for operator, numbers in steps:
            nodes.append(editor.node(operator, [value, editor.constant(numbers)], shape=shape))
            inherit(nodes[-1], *readers[:1])
            value = nodes[-1].outputs[0]
        raw.replace_all_uses_with(value, replace_graph_outputs=True)
        nodes[0].replace_input_with(0, raw)
        editor.graph.insert_before(next(n for n in editor.graph if n in readers), nodes)
        if not takes_gains:
            value.name = name
    if gains is not None and takes_gains:
        for reader in readers:
            _fold(editor, reader, gains, shifts if takes_shifts else None)


def _is_weighted(node: ir.Node, source: ir.Value) -> bool:
    is_convolution = node.op_type == "Conv" and not node.domain and len(shape_of(source)) <= 4
    return is_convolution and variable_inputs(node) == [source] == [node.inputs[0]]


def _is_padded(node: ir.Node) -> bool:
    window = geometry_of(node)
    return max(*window.pads_before, *window.pads_used_after) > 0


def _fold(editor: Editor, node: ir.Node, gains: np.ndarray, shifts: np.ndarray | None) -> None:
    weights, bias = np.asarray(constant_input(node, 1)), constant_input(node, 2)
    groups = attribute(node, "group", 1)
    grouped = weights.reshape(groups, -1, weights.shape[1], weights[0, 0].size)
    scaled = grouped * gains.reshape(groups, 1, -1, 1)
    bias = np.zeros(len(weights)) if bias is None else bias
    if shifts is not None:
        bias = bias - (scaled * shifts.reshape(groups, 1, -1, 1)).sum((2, 3)).ravel()
    operands = [
        node.inputs[0],
        editor.constant(scaled.reshape(weights.shape)),
        editor.constant(bias),
    ]
    editor.replace([node], [editor.node("Conv", operands, node.attributes)])
