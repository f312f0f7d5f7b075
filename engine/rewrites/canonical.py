"""Rules that leave one way to say each thing."""

import math

import numpy as np
import onnx_ir as ir

from engine.graph.values import (
    attribute,
    constant_input,
    has_static_shape,
    is_constant,
    is_static_float,
    shape_of,
    sole_consumer,
    variable_inputs,
)
from engine.rewrites.editor import Editor

_BINARY = {"Sum": "Add", "Max": "Max", "Min": "Min"}


def drop_identity(editor: Editor, node: ir.Node) -> bool:
    source, result = node.inputs[0] if node.inputs else None, node.outputs[0]
    if source is None or any(mask.uses() or mask.is_graph_output() for mask in node.outputs[1:]):
        return False
    match node.op_type:
        case "Identity":
            idle = True
        case "Dropout":
            training = node.inputs[2] if len(node.inputs) > 2 else None
            idle = training is None or (is_constant(training) and not constant_input(node, 2))
        case "Cast":
            idle = source.dtype == result.dtype
        case "Sum" | "Max" | "Min" | "Concat":
            idle = len(node.inputs) == 1
        case "Reshape" | "Flatten" | "Expand":
            idle = has_static_shape(source) and source.shape == result.shape
        case "Resize":
            idle = has_static_shape(source) and source.shape == result.shape and _keeps_places(node)
        case _:
            idle = False
    return idle and editor.bypass(node)


def _keeps_places(resize: ir.Node) -> bool:
    """A scale of 1.05 may give the same size, and still samples elsewhere."""
    scales = constant_input(resize, 2)
    return (
        variable_inputs(resize) == [resize.inputs[0]]
        and (scales is None or bool((scales == 1).all()))
        and attribute(resize, "keep_aspect_ratio_policy", "stretch") == "stretch"
        and not attribute(resize, "coordinate_transformation_mode", "").startswith("tf_")
    )


def settle_choice(editor: Editor, node: ir.Node) -> bool:
    """A Where whose condition is a constant, and the same everywhere, is one of its operands."""
    condition = constant_input(node, 0) if node.op_type == "Where" else None
    if condition is None or condition.any() != condition.all():
        return False
    chosen, result = node.inputs[1 if condition.all() else 2], node.outputs[0]
    if chosen not in variable_inputs(node) or not all(map(is_static_float, (chosen, result))):
        return False
    editor.replace([node], [editor.node("Expand", [chosen, editor.constant(shape_of(result))])])
    return True


def quantize_pair_to_clip(editor: Editor, node: ir.Node) -> bool:
    """An imported QuantizeLinear and its inverse keep their range, and lose their rounding."""
    if node.op_type != "DequantizeLinear" or not is_static_float(node.outputs[0]):
        return False
    codes = node.inputs[0]
    encoder = None if codes is None else codes.producer()
    if codes is None or encoder is None or encoder.op_type != "QuantizeLinear":
        return False
    coding = _per_tensor_coding(node)
    if coding is None or coding != _per_tensor_coding(encoder):
        return False
    if codes.dtype is None or not codes.dtype.is_integer():
        return False
    scale, zero_point = coding
    limits = [editor.constant(scale * (q - zero_point)) for q in (codes.dtype.min, codes.dtype.max)]
    old = [encoder, node] if editor.mergeable_producer(node, codes) else [node]
    editor.replace(old, [editor.node("Clip", [encoder.inputs[0], *limits])])
    return True


def _per_tensor_coding(node: ir.Node) -> tuple[float, int] | None:
    scale, zero_point = constant_input(node, 1), constant_input(node, 2)
    if not all(value is None or is_constant(value) for value in node.inputs[1:]):
        return None
    if scale is None or scale.size != 1 or scale.item() <= 0:
        return None
    return scale.item(), 0 if zero_point is None else int(zero_point.item())


def chain_operands(editor: Editor, node: ir.Node) -> bool:
    """Sum becomes Add, and any number of operands become two at a time."""
    if node.op_type not in _BINARY or len(node.inputs) < (2 if node.op_type == "Sum" else 3):
        return False
    if not all(value is not None and is_static_float(value) for value in node.inputs):
        return False
    total, chain = node.inputs[0], []
    for operand in node.inputs[1:]:
        shape = np.broadcast_shapes(shape_of(total), shape_of(operand))
        chain.append(editor.node(_BINARY[node.op_type], [total, operand], shape=shape))
        total = chain[-1].outputs[0]
    editor.replace([node], chain)
    return True


def matmul_to_gemm(editor: Editor, node: ir.Node) -> bool:
    """A product with a constant matrix is a dense layer over rows, with the bias that follows."""
    weights = constant_input(node, 1) if node.op_type == "MatMul" else None
    source = node.inputs[0] if node.inputs else None
    if weights is None or weights.ndim != 2 or source is None or not is_static_float(source):
        return False
    (terms, outputs), shape = weights.shape, shape_of(node.outputs[0])
    old, bias = [node], np.zeros(outputs)
    adder = sole_consumer(node.outputs[0])
    if adder and adder.op_type == "Add" and editor.mergeable_producer(adder, node.outputs[0]):
        addend = constant_input(adder, int(adder.inputs[0] is node.outputs[0]))
        if addend is not None and addend.shape == (outputs,):
            old, bias = [node, adder], addend
    rows = math.prod(shape[:-1])
    numbers = [editor.constant(weights.T), editor.constant(bias)]
    if len(shape) == 2:
        editor.replace(old, [editor.node("Gemm", [source, *numbers], {"transB": 1})])
        return True
    flat = editor.node("Reshape", [source, editor.constant([rows, terms])], shape=(rows, terms))
    dense = editor.node("Gemm", [flat.outputs[0], *numbers], {"transB": 1}, (rows, outputs))
    restored = editor.node("Reshape", [dense.outputs[0], editor.constant(shape)])
    editor.replace(old, [flat, dense, restored])
    return True


def normalize_gemm(editor: Editor, node: ir.Node) -> bool:
    """Weights as (outputs, inputs), with alpha and beta multiplied in and a bias per output."""
    if node.op_type != "Gemm" or is_dense(node) or attribute(node, "transA", 0):
        return False
    weights, bias = constant_input(node, 1), constant_input(node, 2)
    if weights is None or weights.dtype != np.float32:
        return False
    if bias is None and len(node.inputs) > 2 and node.inputs[2] is not None:
        return False
    if bias is not None and bias.ndim == 2 and len(bias) > 1:
        return False
    weights = (weights if attribute(node, "transB", 0) else weights.T) * attribute(node, "alpha", 1)
    bias = np.zeros(1) if bias is None else bias.reshape(-1) * attribute(node, "beta", 1)
    constants = [editor.constant(weights), editor.constant(np.broadcast_to(bias, len(weights)))]
    editor.replace([node], [editor.node("Gemm", [node.inputs[0], *constants], {"transB": 1})])
    return True


def is_dense(node: ir.Node) -> bool:
    """Whether a Gemm has the form that `normalize_gemm` gives it."""
    weights, bias = constant_input(node, 1), constant_input(node, 2)
    plain = {"transA": 0, "alpha": 1.0, "beta": 1.0}
    return (
        weights is not None
        and bias is not None
        and bias.shape == weights.shape[:1]
        and attribute(node, "transB", 0) == 1
        and all(attribute(node, name, value) == value for name, value in plain.items())
    )
