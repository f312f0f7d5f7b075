"""Recognising nodes that scale and shift each channel."""

from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from engine.graph.values import (
    Shape,
    attribute,
    constant_input,
    is_static_float,
    shape_of,
    variable_inputs,
)


class Affine(NamedTuple):
    """y = x * scale + shift, in float64, with one value for each channel."""

    scale: np.ndarray
    shift: np.ndarray

    def then(self, later: "Affine") -> "Affine":
        return Affine(self.scale * later.scale, self.shift * later.scale + later.shift)


def per_channel(constant: np.ndarray, shape: Shape) -> np.ndarray | None:
    """A constant's value for each channel, if it varies along no other axis of this shape."""
    if len(shape) < 2 or constant.ndim > len(shape):
        return None
    aligned = (1,) * (len(shape) - constant.ndim) + constant.shape
    if constant.size != aligned[1] or aligned[1] not in (1, shape[1]):
        return None
    return np.broadcast_to(constant.reshape(-1), shape[1]).astype(np.float64)


def affine_of(node: ir.Node) -> Affine | None:
    inputs = variable_inputs(node)
    if node.domain or len(inputs) != 1 or not is_static_float(inputs[0]):
        return None
    with np.errstate(all="ignore"):
        if node.op_type == "BatchNormalization":
            affine = _batch_norm(node)
        elif node.op_type in ("Add", "Sub", "Mul", "Div"):
            affine = _arithmetic(node, inputs[0])
        else:
            return None
    return affine if affine is not None and np.isfinite(affine).all() else None


def _batch_norm(node: ir.Node) -> Affine | None:
    constants = [constant_input(node, index) for index in range(1, 5)]
    if attribute(node, "training_mode", 0) or any(array is None for array in constants):
        return None
    gamma, beta, mean, variance = np.array(constants, np.float64)
    scale = gamma / np.sqrt(variance + attribute(node, "epsilon", 1e-5))
    return Affine(scale, beta - mean * scale)


def _arithmetic(node: ir.Node, variable: ir.Value) -> Affine | None:
    variable_first = node.inputs[0] is variable
    constant = constant_input(node, int(variable_first))
    assert constant is not None
    values = per_channel(constant, shape_of(variable))
    if values is None:
        return None
    one, zero = np.ones_like(values), np.zeros_like(values)
    match node.op_type:
        case "Add":
            return Affine(one, values)
        case "Sub":
            return Affine(one, -values) if variable_first else Affine(-one, values)
        case "Mul":
            return Affine(values, zero)
    return Affine(1 / values, zero) if variable_first else None
