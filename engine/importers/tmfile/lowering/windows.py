"""Convolutions, dense layers, pools and resizing."""

import math

import numpy as np
import onnx_ir as ir

from engine.graph.values import Shape
from engine.importers.tmfile import records
from engine.importers.tmfile.builder import Builder

_SAME_UPPER, _SAME_LOWER = -1, -2
_RESIZINGS = {
    records.NEAREST: ("nearest", "asymmetric"),
    records.BILINEAR: ("linear", "half_pixel"),
    records.BILINEAR_CORNERS: ("linear", "align_corners"),
}


def convolution(b: Builder) -> ir.Value:
    _, channels, *sizes = b.image_shape()
    kernel, strides, dilations, group, outputs = _filter(b, channels)
    before, after = [], []
    sides = [("pad_top", "pad_bottom"), ("pad_left", "pad_right")]
    for size, k, stride, dilation, names in zip(
        sizes, kernel, strides, dilations, sides, strict=True
    ):
        if (rule := b.p[names[0]]) in (_SAME_UPPER, _SAME_LOWER):
            if dilation > 1:
                raise b.error("Tengine pads a dilated kernel wrongly for SAME: state the padding")
            total = max((size - 1) // stride * stride + k - size, 0)
            first = total // 2 if rule == _SAME_UPPER else total - total // 2
            pads = [first, total - first]
        else:
            pads = b.at_least(0, *names)
        if size + sum(pads) <= (k - 1) * dilation:
            raise b.error(f"kernel {kernel} is larger than its input, {sizes}")
        before.append(pads[0])
        after.append(pads[1])
    weights = b.weights(1, (outputs, channels // group, *kernel))
    window = {"strides": strides, "dilations": dilations, "pads": before + after, "group": group}
    return _activated(b, b.op("Conv", b.x, weights, *_bias(b, outputs), **window))


def deconvolution(b: Builder) -> ir.Value:
    channels = b.image_shape()[1]
    kernel, strides, dilations, group, outputs = _filter(b, channels)
    extra = [b.p.get(name, 0) for name in ("output_pad_h", "output_pad_w")]
    if not all(0 <= e < max(s, d) for e, s, d in zip(extra, strides, dilations, strict=True)):
        raise b.error(f"its output padding {extra} must be smaller than its stride {strides}")
    result = b.op(
        "ConvTranspose",
        b.x,
        b.weights(1, (channels, outputs // group, *kernel)),
        *_bias(b, outputs),
        strides=strides,
        dilations=dilations,
        group=group,
        pads=b.at_least(0, "pad_top", "pad_left", "pad_bottom", "pad_right"),
        output_padding=extra,
    )
    return _activated(b, result)


def fully_connected(b: Builder) -> ir.Value:
    (outputs,) = b.at_least(1, "output_channels")
    b.axis(1)
    rows, depth = b.shape[0], math.prod(b.shape[1:])
    weights = b.weights(1, (outputs, depth))
    return b.op("Gemm", b.reshape(b.x, (rows, depth)), weights, *_bias(b, outputs), transB=1)


def _filter(b: Builder, channels: int) -> tuple[list[int], list[int], list[int], int, int]:
    group, outputs = b.at_least(1, "group", "output_channels")
    if channels % group or outputs % group:
        raise b.error(f"{channels} inputs and {outputs} outputs do not make {group} groups")
    kernel, strides, dilations = (
        b.at_least(1, f"{name}_h", f"{name}_w") for name in ("kernel", "stride", "dilation")
    )
    return kernel, strides, dilations, group, outputs


def _bias(b: Builder, outputs: int) -> list[ir.Value]:
    return [b.weights(2, (outputs,))] if b.has(2) else []


def _activated(b: Builder, value: ir.Value) -> ir.Value:
    match b.p["activation"]:
        case records.NO_ACTIVATION:
            return value
        case 0:
            return b.op("Relu", value)
        case 6:
            return b.op("Clip", value, 0.0, 6.0)
    raise b.unknown("activation")


def pooling(b: Builder) -> ir.Value:
    sizes = list(b.image_shape()[2:])
    if b.p["method"] not in (records.MAX_POOL, records.AVERAGE_POOL):
        raise b.unknown("method")
    op_type = "MaxPool" if b.p["method"] == records.MAX_POOL else "AveragePool"
    if b.p["global"]:
        return b.op(f"Global{op_type}", b.x)
    kernel, strides = b.at_least(1, "kernel_h", "kernel_w"), b.at_least(1, "stride_h", "stride_w")
    flavor = b.p["flavor"]
    if flavor not in (records.FLOOR, records.CAFFE, records.DARKNET, records.COUNTS_PADDING):
        raise b.unknown("flavor")
    axes = zip(sizes, kernel, strides, (b.p["pad_top"], b.p["pad_left"]), strict=True)
    before, after = zip(*(pool_pads(*axis, flavor) for axis in axes), strict=True)
    for size, k, first, last in zip(sizes, kernel, before, after, strict=True):
        if max(first, last) >= k or size + first + last < k:
            raise b.error(f"kernel {kernel} does not fit {sizes} with padding {[*before, *after]}")
    window: dict[str, object] = {
        "kernel_shape": kernel,
        "strides": strides,
        "pads": [*before, *after],
    }
    if op_type == "AveragePool" and flavor != records.FLOOR and any(before):
        # The divisor counts as much padding after as there is before, and no more.
        window |= {"count_include_pad": 1}
        if any(last > first for first, last in zip(before, after, strict=True)):
            if flavor != records.CAFFE:
                raise b.error("an average that counts uneven padding is not supported")
            window |= {"pads": [*before, *before], "ceil_mode": 1}
    return b.op(op_type, b.x, **window)


def pool_pads(size: int, kernel: int, stride: int, pad: int, flavor: int) -> tuple[int, int]:
    """Before and after. Of the two that the file has for an axis, Tengine reads the first."""
    if pad < 0:
        total = max((size - 1) // stride * stride + kernel - size, 0)
        return total // 2, total - total // 2
    if flavor == records.DARKNET:
        return pad // 2, pad - pad // 2
    if flavor != records.CAFFE:
        return pad, pad
    steps = -(-(size + 2 * pad - kernel) // stride)
    steps -= pad > 0 and steps * stride >= size + pad
    return pad, max(pad, steps * stride + kernel - size - pad)


def interp(b: Builder) -> ir.Value:
    if b.p["mode"] not in _RESIZINGS:
        raise b.unknown("mode")
    factors = b.p["scale_h"], b.p["scale_w"]
    if all(factors):
        return _scaled(b, b.p["mode"], factors)
    return _resized(b, b.p["mode"], tuple(b.at_least(1, "output_h", "output_w")))


def upsample(b: Builder) -> ir.Value:
    return _scaled(b, records.NEAREST, (b.p["scale"],) * 2)


def _scaled(b: Builder, mode: int, factors: tuple[float, float]) -> ir.Value:
    if not all(0 < factor < 2**16 for factor in factors):
        raise b.error(f"it cannot scale by {list(factors)}")
    sizes = np.array(b.image_shape()[2:], np.float32) * np.array(factors, np.float32)
    if mode != records.NEAREST or (sizes == sizes.astype(np.int64)).all():
        return _resized(b, mode, tuple(map(int, sizes)))
    # The size is cut to a whole number, and positions still go by the factors.
    return _resize(b, mode, np.array([1, 1, *factors]), None)


def _resized(b: Builder, mode: int, sizes: Shape) -> ir.Value:
    return _resize(b, mode, None, (*b.image_shape()[:2], *sizes))


def _resize(b: Builder, mode: int, factors: np.ndarray | None, shape: Shape | None) -> ir.Value:
    method, positions = _RESIZINGS[mode]
    operands = [b.x, None, factors] if shape is None else [b.x, None, None, shape]
    return b.op(
        "Resize",
        *operands,
        mode=method,
        coordinate_transformation_mode=positions,
        nearest_mode="floor",
    )


LOWERINGS = {
    "Convolution": convolution,
    "Deconvolution": deconvolution,
    "FullyConnected": fully_connected,
    "Interp": interp,
    "Pooling": pooling,
    "Upsample": upsample,
}
