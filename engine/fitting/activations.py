"""Activations and element-wise arithmetic, spelled in plainer layers."""

import math
from functools import reduce

import numpy as np
import onnx_ir as ir

from engine.fitting.sketching import (
    Proposals,
    affine,
    make,
    pointwise,
    result_shape,
    source_of,
)
from engine.graph.affine import affine_of, per_channel
from engine.graph.values import attribute, constant_input, shape_of, variable_inputs


def _relu(value: ir.Value) -> ir.Value:
    return pointwise("Relu", value)


def _has_channels(node: ir.Node) -> bool:
    return len(result_shape(node)) >= 2


def clip(node: ir.Node) -> Proposals:
    if not _has_channels(node):
        return
    x, bounds = source_of(node), [constant_input(node, index) for index in (1, 2)]
    low, high = (None if b is None or abs(b.item()) > 1e38 else b.item() for b in bounds)
    if low is not None and high is not None and low > high:
        return
    if low is None:
        if high is not None:
            yield affine(_relu(affine(x, -1, high)), -1, high)
        return
    shifted = affine(x, 1, -low) if low else x
    if high is None:
        yield affine(_relu(shifted), 1, low) if low else _relu(x)
        return
    if low:
        yield affine(pointwise("Clip", shifted, 0.0, high - low), 1, low)
    # Unlike relu(x) - relu(x - high), this subtracts no two large numbers that were each rounded.
    yield affine(_relu(affine(_relu(shifted), -1, high - low)), -1, high)


def leaky(node: ir.Node) -> Proposals:
    if not _has_channels(node):
        return
    x, given = source_of(node), constant_input(node, 1)
    stated = np.array(attribute(node, "alpha", 0.01)) if given is None else given
    if (slope := per_channel(stated, result_shape(node))) is None:
        return
    if given is None:
        yield pointwise("PRelu", x, slope.reshape(-1, *[1] * (len(result_shape(node)) - 2)))
    elif not np.ptp(slope):
        yield pointwise("LeakyRelu", x, alpha=float(slope[0]))
    if (slope <= 1).all():
        yield pointwise("Max", x, affine(x, slope))
    # Unlike x + relu((slope - 1) x), this cancels no two large numbers that were each rounded.
    yield pointwise("Add", _relu(x), affine(_relu(affine(x, -1)), -slope))


def curve(node: ir.Node) -> Proposals:
    if not _has_channels(node):
        return
    x = source_of(node)
    match node.op_type:
        case "HardSigmoid":
            line = affine(x, attribute(node, "alpha", 0.2), attribute(node, "beta", 0.5))
            yield pointwise("Clip", line, 0.0, 1.0)
        case "HardSwish":
            yield pointwise("Mul", x, pointwise("HardSigmoid", x, alpha=1 / 6, beta=0.5))
        case "Swish":
            alpha = attribute(node, "alpha", 1.0)
            yield pointwise("Mul", x, pointwise("Sigmoid", x if alpha == 1 else affine(x, alpha)))
        case "Mish":
            yield pointwise("Mul", x, pointwise("Tanh", pointwise("Softplus", x)))
        case "Gelu" if attribute(node, "approximate", "none") == "tanh":
            factor = 2 * math.sqrt(2 / math.pi)
            even = affine(pointwise("Mul", x, x), 0.044715 * factor, factor)
            yield pointwise("Mul", x, pointwise("Sigmoid", pointwise("Mul", x, even)))
        case "Gelu":
            yield pointwise("Mul", x, affine(pointwise("Erf", affine(x, 0.5**0.5)), 0.5, 0.5))
        case "Tanh":
            yield affine(pointwise("Sigmoid", affine(x, 2)), 2, -1)
        case "Sigmoid":
            yield affine(pointwise("Tanh", affine(x, 0.5)), 0.5, 0.5)
        case "Selu":
            elu = pointwise("Elu", x, alpha=attribute(node, "alpha", 1.6732632))
            yield affine(elu, attribute(node, "gamma", 1.050701))
        case "Celu":
            alpha = attribute(node, "alpha", 1.0)
            if alpha > 0:
                yield affine(pointwise("Elu", affine(x, 1 / alpha)), alpha)
        case "Abs":
            yield pointwise("Add", _relu(x), _relu(affine(x, -1)))
        case "Neg":
            yield affine(x, -1)


def arithmetic(node: ir.Node) -> Proposals:
    operands, shape = variable_inputs(node), result_shape(node)
    if affine_of(node) or min(len(shape_of(operand)) for operand in operands) < 2:
        return
    if len(operands) < len(node.inputs):
        yield from _with_constant(node, operands[0])
        return
    if node.op_type == "Mean":
        yield affine(reduce(_sum, operands), 1 / len(operands))
        return
    first, second = operands
    match node.op_type:
        case "Sub":
            yield _sum(first, affine(second, -1))
        case "Min":
            yield affine(make("Max", [affine(first, -1), affine(second, -1)], shape), -1)
            yield make("Sub", [first, _relu(make("Sub", operands, shape))], shape)
        case "Max":
            yield make("Add", [first, _relu(make("Sub", [second, first], shape))], shape)


def _sum(first: ir.Value, second: ir.Value) -> ir.Value:
    return make("Add", [first, second], np.broadcast_shapes(shape_of(first), shape_of(second)))


def _with_constant(node: ir.Node, x: ir.Value) -> Proposals:
    first, second, shape = constant_input(node, 0), constant_input(node, 1), result_shape(node)
    if node.op_type == "Sub":
        value, addend = (x, -np.asarray(second)) if first is None else (affine(x, -1), first)
        yield make("Add", [value, addend], shape)
    elif node.op_type == "Div" and second is not None and np.abs(second).min() > 1e-30:
        yield make("Mul", [x, 1 / second], shape)
