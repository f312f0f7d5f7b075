"""Pooling, with Caffe's own rules for the output size and the average's divisor."""

import math

import numpy as np
import onnx_ir as ir

from engine.events import log
from engine.graph.values import shape_of
from engine.importers.caffe.builder import Builder, integers
from engine.importers.caffe.lowering.window import per_axis

_MAX_PYRAMID_HEIGHT = 16


def pooling(b: Builder) -> list[ir.Value]:
    p = b.parameters("pooling")
    batch, channels, *sizes = b.image_shape()
    method = _method(b, "pooling")
    strides, pads = per_axis(b, p, "stride", 1), per_axis(b, p, "pad", 0)
    if len(b.layer.tops) == 2 and method != "Max":
        raise b.error("only MAX pooling has a mask for a second top")
    if p.get("global_pooling"):
        if any(pads):
            raise b.error("global pooling takes no 'pad'")
        if len(b.layer.tops) == 1:
            return [b.op(f"Global{method}Pool", b.x, shape=(batch, channels, 1, 1))]
    kernel = sizes if p.get("global_pooling") else per_axis(b, p, "kernel_size", 0)
    rounds_up = p.get("ceil_mode", p.get("round_mode") != "FLOOR")
    if "round_mode" in p and rounds_up != (p["round_mode"] == "CEIL"):
        raise b.error("'ceil_mode' and 'round_mode' contradict each other")
    return _pool(b, method, kernel, strides, pads, rounds_up)


def spatial_pyramid(b: Builder) -> ir.Value:
    batch, channels, *sizes = b.image_shape()
    method, height = _method(b, "spp"), b.positive(b.parameters("spp"), "pyramid_height")
    if height > _MAX_PYRAMID_HEIGHT:
        raise b.error(f"'pyramid_height' is over the limit of {_MAX_PYRAMID_HEIGHT}")
    if height == 1:  # Caffe does not flatten a single level
        return b.op(f"Global{method}Pool", b.x, shape=(batch, channels, 1, 1))
    levels = []
    for bins in (2**level for level in range(height)):
        kernel = [math.ceil(size / bins) for size in sizes]
        pads = [(k * bins - size + 1) // 2 for k, size in zip(kernel, sizes, strict=True)]
        (pooled,) = _pool(b, method, kernel, kernel, pads, rounds_up=True)
        flat = (batch, math.prod(shape_of(pooled)[1:]))
        levels.append(b.op("Flatten", pooled, shape=flat, axis=1))
    total = sum(shape_of(level)[1] for level in levels)
    return b.op("Concat", *levels, shape=(batch, total), axis=1)


def _method(b: Builder, message: str) -> str:
    method = b.parameters(message).get("pool", "MAX")
    if method == "STOCHASTIC":
        raise b.error("STOCHASTIC pooling is not supported: use MAX or AVE")
    return "Max" if method == "MAX" else "Average"


def _pool(
    b: Builder, method: str, kernel: list[int], strides: list[int], pads: list[int], rounds_up: bool
) -> list[ir.Value]:
    out, ends = [], []
    for size, k, stride, pad in zip(b.shape[2:], kernel, strides, pads, strict=True):
        if pad >= k:
            raise b.error(f"pad {pads} must be smaller than kernel {kernel}")
        steps = (size + 2 * pad - k + (stride - 1 if rounds_up else 0)) // stride
        if steps < 0:
            raise b.error(f"kernel {kernel} is larger than its bottom, {list(b.shape[2:])}")
        if any(pads) and steps * stride >= size + pad:
            steps -= 1
        out.append(steps + 1)
        ends.append(max(pad, steps * stride + k - size - pad))

    x = b.x
    window: dict[str, object] = {"kernel_shape": kernel, "strides": strides, "pads": pads + ends}
    if any(end >= k for end, k in zip(ends, kernel, strict=True)):
        x, window["pads"] = _pad_for_empty_windows(b, method, ends), [0] * 4
    elif method == "Average":
        # Declared padding counts in the divisor, and the overhang from rounding up does not.
        window["count_include_pad"] = int(any(pads))
        if any(pads) and ends != pads:
            window |= {"pads": pads * 2, "ceil_mode": 1}
    shapes = [(*b.shape[:2], *out)] * len(b.layer.tops)
    outputs = b.node(f"{method}Pool", [x], shapes, window)
    for mask in outputs[1:]:
        mask.dtype = ir.DataType.INT64
    return outputs


def _pad_for_empty_windows(b: Builder, method: str, ends: list[int]) -> ir.Value:
    """Without padding, Caffe keeps a last window that lies wholly outside its bottom."""
    problem = "rounding up puts its last window outside the bottom"
    if method != "Max" or len(b.layer.tops) == 2:
        raise b.error(f"{problem}, where Caffe's result is undefined: set 'round_mode: FLOOR'")
    log.warning("Layer '%s': %s, and gives -3.4e38 there, as Caffe does.", b.name, problem)
    batch, channels, height, width = b.shape
    shape = (batch, channels, height + ends[0], width + ends[1])
    lowest = float(np.finfo(np.float32).min)
    return b.op("Pad", b.x, integers([0] * 6 + ends), lowest, shape=shape)
