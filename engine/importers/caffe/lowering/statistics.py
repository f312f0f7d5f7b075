"""Layers that normalize, reduce or rank."""

import math
from collections.abc import Iterable

import numpy as np
import onnx_ir as ir

from engine.graph.values import Shape, shape_of
from engine.importers.caffe.builder import Builder, integers, resized
from engine.importers.caffe.weights import placeholder


def batch_norm(b: Builder) -> ir.Value:
    p = b.parameters("batch_norm")
    each, epsilon = (b.shape[b.axis(1)],), p.get("eps", 1e-5)
    stored = b.net.weights.stored(b.layer)
    has_scale = p.get("scale_bias", False) or len(stored) == 5
    if not has_scale:
        mean, variance, factor = b.weights(each, each, ())
        gamma, beta = placeholder(each, 1), placeholder(each, 0)
        if b.net.weights.are_real:
            with np.errstate(over="ignore", invalid="ignore"):
                share = np.float32(1) / factor if factor else np.float32(0)
                mean, variance = mean * share, variance * share
    # TI's and NVIDIA's forks hold gamma and beta too, in either order, and ignore the factor.
    elif len(stored) == 5 and stored[4].size == 1 and stored[2].size > 1:
        gamma, beta, mean, variance, _ = b.weights(each, each, each, each, ())
    else:
        mean, variance, _, gamma, beta = b.weights(each, each, (), each, each)
    if p.get("use_global_stats", True):
        return b.op("BatchNormalization", b.x, gamma, beta, mean, variance, epsilon=epsilon)

    centred, spread = _moments(b, [0, *range(2, len(b.shape))])
    y = b.op("Div", centred, b.op("Sqrt", b.op("Add", spread, epsilon)))
    if not has_scale:
        return y
    return b.op(
        "Add", b.op("Mul", y, gamma.reshape(_per_channel(b))), beta.reshape(_per_channel(b))
    )


def bn(b: Builder) -> ir.Value:
    """Two forks' layer: SegNet's holds a scale and a shift, and PSPNet's the statistics too."""
    p, each = b.parameters("bn"), (b.shape[b.axis(1)],)
    mode = p.get("bn_mode", "LEARN" if len(b.net.weights.stored(b.layer)) == 2 else None)
    if mode == "LEARN":
        raise b.error("it would use each batch's own statistics: set 'bn_mode: INFERENCE'")
    if mode == "INFERENCE":
        operands = [*b.weights(each, each), placeholder(each, 0), placeholder(each, 1)]
        return b.op("BatchNormalization", b.x, *operands, epsilon=0.0)
    return b.op("BatchNormalization", b.x, *b.weights(*[each] * 4), epsilon=p.get("eps", 1e-5))


def mvn(b: Builder) -> ir.Value:
    p = b.parameters("mvn")
    axes = range(b.axis(1 if p.get("across_channels") else 2), len(b.shape))
    if not p.get("normalize_variance", True):
        return b.op("Sub", b.x, _reduce(b, "ReduceMean", b.x, axes))
    centred, variance = _moments(b, axes)
    return b.op("Div", centred, b.op("Add", b.op("Sqrt", variance), p.get("eps", 1e-9)))


def lrn(b: Builder) -> ir.Value:
    p = b.parameters("lrn")
    b.image_shape()
    size, alpha, beta = p.get("local_size", 5), p.get("alpha", 1.0), p.get("beta", 0.75)
    if size % 2 == 0 or alpha <= 0 or beta <= 0:
        raise b.error("'local_size' must be odd, and 'alpha' and 'beta' above 0")
    if p.get("norm_region") != "WITHIN_CHANNEL":
        return b.op("LRN", b.x, size=size, alpha=alpha, beta=beta, bias=p.get("k", 1.0))
    squares = b.op("Mul", b.x, b.x)
    mean = b.op(
        "AveragePool", squares, kernel_shape=[size] * 2, pads=[size // 2] * 4, count_include_pad=1
    )
    return b.op("Mul", b.x, b.op("Pow", b.affine(mean, alpha, 1), -beta))


def normalize(b: Builder) -> ir.Value:
    p = b.parameters("norm")
    axis, epsilon = b.axis(1), p.get("eps", 1e-10)
    (factors,) = b.weights(() if p.get("channel_shared", True) else _per_channel(b))
    axes = range(axis, len(b.shape) if p.get("across_spatial", True) else axis + 1)
    # LpNormalization has no epsilon, and in trained detectors even 1e-10 moves the result.
    if len(axes) == 1 and epsilon == 0:
        unit = b.op("LpNormalization", b.x, axis=axis, p=2)
    else:
        squares = _reduce(b, "ReduceSumSquare", b.x, axes)
        unit = b.op("Div", b.x, b.op("Sqrt", b.op("Add", squares, epsilon)))
    return b.op("Mul", unit, factors)


def softmax(b: Builder) -> ir.Value:
    return b.op("Softmax", b.x, axis=b.axis(b.parameters("softmax").get("axis", 1)))


def reduction(b: Builder) -> ir.Value:
    p = b.parameters("reduction")
    axis = b.axis(p.get("axis", 0))
    suffixes = {"SUM": "Sum", "ASUM": "L1", "SUMSQ": "SumSquare", "MEAN": "Mean"}
    op_type = "Reduce" + suffixes[p.get("operation", "SUM")]
    axes = integers(range(axis, len(b.shape)))
    return b.affine(b.op(op_type, b.x, axes, shape=b.shape[:axis], keepdims=0), p.get("coeff", 1))


def arg_max(b: Builder) -> ir.Value:
    p = b.parameters("argmax")
    count, with_values = b.positive(p, "top_k", 1), p.get("out_max_val", False)
    if "axis" in p:
        axis = b.axis(p["axis"])
        if with_values:
            return _top(b, b.x, axis, count)[0]
        return _as_float(b, _top_indices(b, b.x, axis, count))
    rows = b.reshape(b.x, (b.shape[b.axis(0)], 1, math.prod(b.shape[1:])))
    shape = (b.shape[0], 1 + with_values, count)
    if with_values:
        values, indices = _top(b, rows, 2, count)
        result = b.op("Concat", _as_float(b, indices), values, shape=shape, axis=1)
    else:
        result = _as_float(b, _top_indices(b, rows, 2, count))
    return b.reshape(result, shape + (1,) * (len(b.shape) - 3))


def _top(b: Builder, x: ir.Value, axis: int, count: int) -> list[ir.Value]:
    if count > shape_of(x)[axis]:
        raise b.error(f"'top_k' is {count}, but there are only {shape_of(x)[axis]} values")
    shape = resized(shape_of(x), axis, count)
    values, indices = b.node("TopK", [x, integers([count])], [shape, shape], {"axis": axis})
    indices.dtype = ir.DataType.INT64
    return [values, indices]


def _top_indices(b: Builder, x: ir.Value, axis: int, count: int) -> ir.Value:
    if count > 1:
        return _top(b, x, axis, count)[1]
    # Caffe sorts (value, index) pairs downwards, so the last of equal values wins.
    shape = resized(shape_of(x), axis, 1)
    indices = b.op("ArgMax", x, shape=shape, axis=axis, select_last_index=1)
    indices.dtype = ir.DataType.INT64
    return indices


def _as_float(b: Builder, value: ir.Value) -> ir.Value:
    return b.op("Cast", value, to=int(ir.DataType.FLOAT))


def _per_channel(b: Builder) -> Shape:
    return (b.shape[1],) + (1,) * (len(b.shape) - 2)


def _reduce(b: Builder, op_type: str, x: ir.Value, axes: Iterable[int]) -> ir.Value:
    listed = list(axes)
    shape = tuple(1 if axis in listed else size for axis, size in enumerate(shape_of(x)))
    return b.op(op_type, x, integers(listed), shape=shape)


def _moments(b: Builder, axes: range | list[int]) -> tuple[ir.Value, ir.Value]:
    """The bottom less its mean, and its variance."""
    centred = b.op("Sub", b.x, _reduce(b, "ReduceMean", b.x, axes))
    return centred, _reduce(b, "ReduceMean", b.op("Mul", centred, centred), axes)
