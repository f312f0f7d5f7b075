"""Activations, element-wise arithmetic, normalization and reductions."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import onnx_ir as ir

from engine.graph.values import Shape, is_constant, shape_of
from engine.importers.tmfile.builder import Builder

_CURVES = {
    "Abs": "Abs",
    "Ceil": "Ceil",
    "GELU": "Gelu",
    "HardSwish": "HardSwish",  # Tengine does not read its two parameters
    "Logistic": "Sigmoid",
    "Mish": "Mish",
    "Reciprocal": "Reciprocal",
    "Sigmoid": "Sigmoid",
    "Softplus": "Softplus",
    "Tanh": "Tanh",
}
# By the parameter `type`. A Square is a product, and an Rsqrt two nodes.
_ELTWISE_PAIRS = {
    **{0: "Mul", 1: "Mul", 2: "Add", 3: "Add", 4: "Sub", 5: "Sub"},
    **{6: "Max", 8: "Min", 10: "Div", 16: "Pow"},
}
_ELTWISE_CURVES = {7: "Rsqrt", 11: "Log", 12: "Exp", 13: "Sqrt", 14: "Floor", 15: "Square"}
_ELTWISE_POWER = 17
_UNARY = {
    **{0: "Abs", 1: "Neg", 2: "Floor", 3: "Ceil", 4: "Square", 5: "Sqrt", 6: "Rsqrt", 7: "Exp"},
    **{8: "Log", 9: "Sin", 10: "Cos", 11: "Tan", 12: "Asin", 13: "Acos", 14: "Atan"},
    **{15: "Reciprocal", 16: "Tanh"},
}
_REDUCTIONS = {
    **{0: "ReduceSum", 1: "ReduceMean", 2: "ReduceL1", 3: "ReduceSumSquare"},
    **{4: "ReduceMax", 5: "ReduceMin", 6: "ReduceProd"},
}
_NO_AXIS = -2


def _curve(op_type: str, b: Builder) -> ir.Value:
    if op_type == "Square":
        return b.op("Mul", b.x, b.x)
    if op_type == "Rsqrt":
        return b.op("Reciprocal", b.op("Sqrt", b.x))
    return b.op(op_type, b.x)


def relu(b: Builder) -> ir.Value:
    slope = b.p["negative_slope"]
    return b.op("LeakyRelu", b.x, alpha=slope) if slope else b.op("Relu", b.x)


def prelu(b: Builder) -> ir.Value:
    is_shared = math.prod(shape_of(b.operand(1))) == 1
    return b.op("PRelu", b.x, b.array(1, (1,) if is_shared else _per_channel(b.shape)))


def clip(b: Builder) -> ir.Value:
    if not b.p["min"] <= b.p["max"]:
        raise b.error(f"its limits are {b.p['min']} and {b.p['max']}")
    return b.op("Clip", b.x, b.p["min"], b.p["max"])


def unary(b: Builder) -> ir.Value:
    if b.p["type"] not in _UNARY:
        raise b.unknown("type")
    return _curve(_UNARY[b.p["type"]], b)


def eltwise(b: Builder) -> ir.Value:
    type = b.p["type"]
    if type in _ELTWISE_PAIRS:
        return _pair(_ELTWISE_PAIRS[type], b)
    if type in _ELTWISE_CURVES:
        return _curve(_ELTWISE_CURVES[type], b)
    if type != _ELTWISE_POWER or "power" not in b.p:
        raise b.unknown("type")
    value = b.op("Add", b.op("Mul", b.x, b.p["scale"]), b.p["shift"])
    return value if b.p["power"] == 1 else b.op("Pow", value, b.p["power"])


def _pair(op_type: str, b: Builder) -> ir.Value:
    """Tengine matches operands by their sizes: as many as there are channels go one to each."""
    if len(b.node.inputs) != 2:
        raise b.error(f"it has {len(b.node.inputs)} inputs, and needs 2")
    operands: list[ir.Value] = b.operands()
    whole = max(map(shape_of, operands), key=math.prod)
    for index, value in enumerate(operands):
        size, wanted = math.prod(shape_of(value)), shape_of(value)
        if size == math.prod(whole):
            wanted = whole
        elif size == 1:
            wanted = (1,) * len(whole)
        elif len(whole) > 2 and size == whole[1]:
            wanted = (1, *_per_channel(whole))
        if wanted != shape_of(value):
            fitted = b.weights(index, wanted, 1) if is_constant(value) else b.reshape(value, wanted)
            operands[index] = fitted
    return b.op(op_type, *operands)


def _of_all(op_type: str) -> Callable[[Builder], ir.Value]:
    return lambda b: b.op(op_type, b.x, *b.operands()[1:])


def squared_difference(b: Builder) -> ir.Value:
    difference = _pair("Sub", b)
    return b.op("Mul", difference, difference)


def batch_norm(b: Builder) -> ir.Value:
    shape = (b.shape[b.axis(1)],)
    b.net.allowance.spend(32 * shape[0])  # a file without weights only claims its size
    gamma, beta = np.ones(shape), np.zeros(shape)
    if not b.p["caffe"]:
        gamma, beta = b.array(1, shape), b.array(2, shape)
    factor = 1 / b.p["rescale"] if b.p["rescale"] else 0.0
    with np.errstate(all="ignore"):
        mean, variance = (b.array(index, shape) * np.float32(factor) for index in (3, 4))
    return b.op("BatchNormalization", b.x, gamma, beta, mean, variance, epsilon=b.p["eps"])


def scale(b: Builder) -> ir.Value:
    b.axis(1)
    if b.p["axis"] != 1:
        raise b.unknown("axis")
    shape = _per_channel(b.shape)
    gamma = b.operand(1)
    value = b.op("Mul", b.x, b.array(1, shape) if is_constant(gamma) else b.reshape(gamma, shape))
    return b.op("Add", value, b.array(2, shape)) if b.has(2) else value


def instance_norm(b: Builder) -> ir.Value:
    gamma, beta = (b.array(index, b.image_shape()[1:2]) for index in (1, 2))
    return b.op("InstanceNormalization", b.x, gamma, beta, epsilon=b.p["eps"])


def layer_norm(b: Builder) -> ir.Value:
    gamma, beta = (b.array(index, b.shape[-1:]) for index in (1, 2))
    return b.op("LayerNormalization", b.x, gamma, beta, epsilon=b.p["eps"])


def lrn(b: Builder) -> ir.Value:
    b.image_shape()
    if b.p["region"]:
        raise b.unknown("region")
    if b.p["size"] < 1 or b.p["size"] % 2 == 0:
        raise b.unknown("size")
    return b.op("LRN", b.x, size=b.p["size"], alpha=b.p["alpha"], beta=b.p["beta"], bias=b.p["k"])


def reduction(b: Builder) -> ir.Value:
    if b.p["type"] not in _REDUCTIONS:
        raise b.unknown("type")
    listed = [b.p[f"dim{place}"] for place in range(4)]
    axes = sorted({b.axis(axis) for axis in listed if axis != _NO_AXIS} or range(len(b.shape)))
    value = b.op(_REDUCTIONS[b.p["type"]], b.x, axes, keepdims=int(b.p["keep_dims"] != 0))
    return b.reshape(value, shape_of(value) or (1,))


def gemm(b: Builder) -> ir.Value:
    return b.op(
        "Gemm",
        b.x,
        b.operand(1),
        *b.operands()[2:3],
        alpha=b.p["alpha"],
        beta=b.p["beta"],
        transA=int(b.p["transpose_a"] != 0),
        transB=int(b.p["transpose_b"] != 0),
    )


def _per_channel(shape: Shape) -> Shape:
    return (*shape[1:2], *[1] * (len(shape) - 2))


LOWERINGS: dict[str, Callable[[Builder], ir.Value]] = {
    **{type: partial(_curve, op_type) for type, op_type in _CURVES.items()},
    "AddN": _of_all("Sum"),
    "BatchNormalization": batch_norm,
    "Bias": lambda b: b.op("Add", b.x, b.array(1, _per_channel(b.shape))),
    "BroadMul": partial(_pair, "Mul"),
    "Clip": clip,
    "Eltwise": eltwise,
    "ELU": lambda b: b.op("Elu", b.x, alpha=b.p["alpha"]),
    "Gemm": gemm,
    "HardSigmoid": lambda b: b.op("HardSigmoid", b.x, alpha=b.p["alpha"], beta=b.p["beta"]),
    "InstanceNorm": instance_norm,
    "LayerNorm": layer_norm,
    "LogSoftmax": lambda b: b.op("LogSoftmax", b.x, axis=b.axis(b.p["axis"])),
    "LRN": lrn,
    "MatMul": lambda b: b.op("MatMul", b.x, b.operand(1)),
    "Maximum": partial(_pair, "Max"),
    "Mean": _of_all("Mean"),
    "Minimum": partial(_pair, "Min"),
    "PReLU": prelu,
    "Reduction": reduction,
    "ReLU": relu,
    "ReLU1": lambda b: b.op("Clip", b.x, -1.0, 1.0),
    "ReLU6": lambda b: b.op("Clip", b.x, 0.0, 6.0),
    "Scale": scale,
    "SELU": lambda b: b.op("Selu", b.x, alpha=b.p["alpha"], gamma=b.p["lambda"]),
    "Softmax": lambda b: b.op("Softmax", b.x, axis=b.axis(b.p["axis"])),
    "SquaredDifference": squared_difference,
    "Unary": unary,
}
