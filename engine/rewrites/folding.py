"""Folding batch norms, scales and biases into what comes before them."""

import numpy as np
import onnx_ir as ir

from engine.graph.affine import affine_of
from engine.graph.values import attribute, constant_input, variable_inputs
from engine.rewrites.canonical import is_dense
from engine.rewrites.editor import Editor


def fold_into_weights(editor: Editor, node: ir.Node) -> bool:
    affine = affine_of(node)
    layer = affine and editor.mergeable_producer(node, variable_inputs(node)[0])
    if affine is None or layer is None or variable_inputs(layer) != [layer.inputs[0]]:
        return False
    weights, bias = constant_input(layer, 1), constant_input(layer, 2)
    if weights is None:
        return False
    if layer.op_type == "Conv" or (layer.op_type == "Gemm" and is_dense(layer)):
        scaled = weights * affine.scale.reshape(-1, *[1] * (weights.ndim - 1))
    elif layer.op_type == "ConvTranspose":
        # Its weights are (inputs, outputs / groups, ...), with the groups along the inputs.
        groups = attribute(layer, "group", 1)
        grouped = weights.reshape(groups, len(weights) // groups, weights.shape[1], -1)
        scaled = (grouped * affine.scale.reshape(groups, 1, -1, 1)).reshape(weights.shape)
    else:
        return False
    shifted = affine.shift + (0 if bias is None else bias * affine.scale)
    operands = [layer.inputs[0], editor.constant(scaled), editor.constant(shifted)]
    editor.replace([layer, node], [editor.node(layer.op_type, operands, layer.attributes)])
    return True


def merge_affines(editor: Editor, node: ir.Node) -> bool:
    """Two in a row become one batch norm."""
    second = affine_of(node)
    earlier = second and editor.mergeable_producer(node, variable_inputs(node)[0])
    first = None if earlier is None else affine_of(earlier)
    if first is None or second is None or earlier is None:
        return False
    scale, shift = first.then(second)
    if not np.ptp(scale) and not np.ptp(shift) and not _has_batch_norm(earlier, node):
        return False  # scalars may be part of a curve, which one table holds whole
    constants = [editor.constant(a) for a in (scale, shift, 0 * scale, np.ones_like(scale))]
    operands = [variable_inputs(earlier)[0], *constants]
    editor.replace([earlier, node], [editor.node("BatchNormalization", operands, {"epsilon": 0.0})])
    return True


def _has_batch_norm(*nodes: ir.Node) -> bool:
    return any(node.op_type == "BatchNormalization" for node in nodes)
