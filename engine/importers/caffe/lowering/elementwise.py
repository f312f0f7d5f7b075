"""Activations and arithmetic, which keep their bottom's shape."""

import math
from collections.abc import Callable

import numpy as np
import onnx_ir as ir

from engine.graph.values import Shape, shape_of
from engine.importers.caffe.builder import Builder


def plain(op_type: str) -> Callable[[Builder], ir.Value]:
    return lambda b: b.op(op_type, b.x)


def relu(b: Builder) -> ir.Value:
    slope = b.parameters("relu").get("negative_slope", 0)
    return b.op("LeakyRelu", b.x, alpha=slope) if slope else b.op("Relu", b.x)


def relu6(b: Builder) -> ir.Value:
    if b.parameters("relu").get("negative_slope"):
        return b.op("Clip", relu(b), None, 6)
    return b.op("Clip", b.x, 0, 6)


def prelu(b: Builder) -> ir.Value:
    channels = b.shape[b.axis(1)]
    shared = b.parameters("prelu").get("channel_shared", False)
    return b.op("PRelu", b.x, *b.weights(_aligned(b, (1 if shared else channels,), 1)))


def elu(b: Builder) -> ir.Value:
    return b.op("Elu", b.x, alpha=b.parameters("elu").get("alpha", 1.0))


def clip(b: Builder) -> ir.Value:
    p = b.parameters("clip")
    if "min" not in p or "max" not in p or p["min"] > p["max"]:
        raise b.error("it needs a 'min' and a 'max', in that order of size")
    return b.op("Clip", b.x, p["min"], p["max"])


def swish(b: Builder) -> ir.Value:
    scaled = b.affine(b.x, b.parameters("swish").get("beta", 1))
    return b.op("Mul", b.x, b.op("Sigmoid", scaled))


def threshold(b: Builder) -> ir.Value:
    above = b.op("Greater", b.x, b.parameters("threshold").get("threshold", 0))
    above.dtype = ir.DataType.BOOL
    return b.op("Cast", above, to=int(ir.DataType.FLOAT))


def dropout(b: Builder) -> ir.Value:
    p = b.parameters("dropout")
    # Faster R-CNN's fork can put off the scaling until test time.
    return b.x if p.get("scale_train", True) else b.affine(b.x, 1 - p.get("dropout_ratio", 0.5))


def power(b: Builder) -> ir.Value:
    p = b.parameters("power")
    base = b.affine(b.x, p.get("scale", 1), p.get("shift", 0))
    return base if p.get("power", 1) == 1 else b.op("Pow", base, p["power"])


def exp(b: Builder) -> ir.Value:
    p, log_base = b.parameters("exp"), _log_of_base(b, "exp")
    exponent = b.affine(b.x, p.get("scale", 1), p.get("shift", 0))
    return b.op("Exp", b.affine(exponent, log_base))


def log(b: Builder) -> ir.Value:
    p, log_base = b.parameters("log"), _log_of_base(b, "log")
    natural = b.op("Log", b.affine(b.x, p.get("scale", 1), p.get("shift", 0)))
    return b.affine(natural, 1 / log_base)


def _log_of_base(b: Builder, message: str) -> float:
    base = b.parameters(message).get("base", -1)
    if base != -1 and (base <= 0 or base == 1):
        raise b.error("'base' must be -1 (for e), or positive and other than 1")
    return 1 if base == -1 else math.log(base)


def eltwise(b: Builder) -> ir.Value:
    p = b.parameters("eltwise")
    shapes = [list(shape_of(value)) for value in b.inputs]
    if len(shapes) < 2 or any(shape != shapes[0] for shape in shapes):
        raise b.error(f"it needs two or more bottoms of one shape, but gets {shapes}")
    op_type = {"SUM": "Add", "PROD": "Mul", "MAX": "Max"}[p.get("operation", "SUM")]
    coefficients = p.get("coeff", [1] * len(shapes))
    if len(coefficients) != len(shapes):
        raise b.error(f"it has {len(shapes)} bottoms, but {len(coefficients)} 'coeff' values")
    if op_type != "Add" and set(coefficients) != {1}:
        raise b.error("'coeff' applies only to the operation SUM")
    result = b.affine(b.x, coefficients[0])
    for value, coefficient in zip(b.inputs[1:], coefficients[1:], strict=True):
        if coefficient == -1:
            result = b.op("Sub", result, value)
        else:
            result = b.op(op_type, result, b.affine(value, coefficient))
    return result


def axpy(b: Builder) -> ir.Value:
    """SENet's layer: a factor for each channel times the second bottom, plus the third."""
    factors, x, y = b.inputs
    shape = b.image_shape(1)
    if shape_of(y) != shape or shape_of(factors) not in (shape[:2], (*shape[:2], 1, 1)):
        found = [list(shape_of(value)) for value in b.inputs]
        raise b.error(f"it needs a factor for each channel and two equal maps, but gets {found}")
    return b.op("Add", b.op("Mul", x, b.reshape(factors, (*shape[:2], 1, 1))), y)


def scale(b: Builder) -> ir.Value:
    factor, *offset = _operands(b, "scale", 1 + b.parameters("scale").get("bias_term", False))
    scaled = b.op("Mul", b.x, factor)
    return b.op("Add", scaled, *offset) if offset else scaled


def bias(b: Builder) -> ir.Value:
    return b.op("Add", b.x, *_operands(b, "bias", 1))


def _operands(b: Builder, message: str, count: int) -> list[ir.Value | np.ndarray]:
    """The second bottom, if any, and then blobs, all shaped to broadcast from `axis`."""
    p = b.parameters(message)
    if len(b.inputs) == 2:
        given = shape_of(b.inputs[1])
        axis = b.axis(p.get("axis", 1)) if given else 0
        covered = b.shape[axis : axis + len(given)]
        if len(covered) < len(given) or any(
            size not in (1, full) for size, full in zip(given, covered, strict=True)
        ):
            raise b.error(f"{list(given)} does not match {list(b.shape)} from axis {axis} on")
        shape = _aligned(b, given, axis)
        return [b.reshape(b.inputs[1], shape), *b.weights(*[shape] * (count - 1))]
    axes = p.get("num_axes", 1)
    axis = b.axis(p.get("axis", 1)) if axes else 0
    end = len(b.shape) if axes == -1 else axis + axes
    if not axis <= end <= len(b.shape):
        raise b.error(f"'num_axes: {axes}' from axis {axis} does not fit {list(b.shape)}")
    return [*b.weights(*[_aligned(b, b.shape[axis:end], axis)] * count)]


def _aligned(b: Builder, shape: Shape, axis: int) -> Shape:
    """ONNX broadcasts from the last axis, so the axes after the operand's are filled with 1."""
    return shape + (1,) * (len(b.shape) - axis - len(shape)) if shape else ()
