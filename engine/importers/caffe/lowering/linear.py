"""Convolutions and InnerProduct."""

import math

import numpy as np
import onnx_ir as ir

from engine.graph.values import Shape
from engine.importers.caffe.builder import Builder
from engine.importers.caffe.lowering.window import per_axis


def convolution(b: Builder) -> ir.Value:
    return _convolve(b, "Conv", b.parameters("convolution").get("group", 1))


def depthwise_convolution(b: Builder) -> ir.Value:
    stated = b.parameters("convolution").get("group", 1)
    return _convolve(b, "Conv", b.shape[b.axis(1)] if stated == 1 else stated)


def deconvolution(b: Builder) -> ir.Value:
    return _convolve(b, "ConvTranspose", b.parameters("convolution").get("group", 1))


def _convolve(b: Builder, op_type: str, group: int) -> ir.Value:
    p = b.parameters("convolution")
    if len(b.shape) < 3:
        raise b.error(f"it needs a bottom with 3 or more axes, but gets {list(b.shape)}")
    if b.axis(p.get("axis", 1)) != 1:
        raise b.error("only 'axis: 1' is supported")
    batch, channels, *sizes = b.shape
    filters = b.positive(p, "num_output")
    if group < 1 or channels % group or filters % group:
        raise b.error(f"group {group} must divide its {channels} inputs and {filters} outputs")
    kernel, strides = per_axis(b, p, "kernel_size", 0), per_axis(b, p, "stride", 1)
    pads, dilations = per_axis(b, p, "pad", 0), per_axis(b, p, "dilation", 1)
    spans = [(k - 1) * d + 1 for k, d in zip(kernel, dilations, strict=True)]
    axes = zip(sizes, spans, strides, pads, strict=True)
    if op_type == "Conv":
        out = [(size + 2 * pad - span) // stride + 1 for size, span, stride, pad in axes]
        weight_shape = (filters, channels // group, *kernel)
    else:
        out = [(size - 1) * stride + span - 2 * pad for size, span, stride, pad in axes]
        weight_shape = (channels, filters // group, *kernel)
    if min(out) < 1:
        raise b.error(f"kernel {kernel} and pad {pads} leave nothing of a bottom of size {sizes}")
    return b.op(
        op_type,
        b.x,
        *_weight_and_bias(b, weight_shape, filters, p.get("bias_term", True)),
        shape=(batch, filters, *out),
        kernel_shape=kernel,
        strides=strides,
        pads=pads * 2,
        dilations=dilations,
        group=group,
    )


def inner_product(b: Builder) -> ir.Value:
    p = b.parameters("inner_product")
    axis, units = b.axis(p.get("axis", 1)), b.positive(p, "num_output")
    rows, depth = math.prod(b.shape[:axis]), math.prod(b.shape[axis:])
    transposed = p.get("transpose", False)
    weight_shape = (depth, units) if transposed else (units, depth)
    weight, *bias = _weight_and_bias(b, weight_shape, units, p.get("bias_term", True))
    x = b.x if b.shape == (rows, depth) else b.op("Flatten", b.x, shape=(rows, depth), axis=axis)
    y = b.op("Gemm", x, weight.T if transposed else weight, *bias, shape=(rows, units), transB=1)
    return b.reshape(y, (*b.shape[:axis], units))


def _weight_and_bias(b: Builder, shape: Shape, outputs: int, has_bias: bool) -> list[np.ndarray]:
    return b.weights(shape, (outputs,)) if has_bias else b.weights(shape)
