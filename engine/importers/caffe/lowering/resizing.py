"""Upsample and Interp."""

import numpy as np
import onnx_ir as ir

from engine.graph.values import shape_of
from engine.importers.caffe.builder import Builder, integers
from engine.importers.caffe.lowering.movement import cut


def upsample(b: Builder) -> ir.Value:
    """Repeats each value or, given a pooling mask, puts it back where it was the maximum."""
    p = b.parameters("upsample")
    batch, channels, *sizes = b.image_shape()
    has_mask = len(b.inputs) == 2
    if not has_mask and not p:
        raise b.error("it needs an 'upsample_param' with a 'scale'")
    out = []
    for size, axis in zip(sizes, "hw", strict=True):
        factor = p.get(f"scale_{axis}", p.get("scale", 2 if has_mask else 1))
        if factor < 1 or factor != int(factor):
            raise b.error(f"its scale must be a whole number from 1 up, not {factor}")
        out.append(p.get(f"upsample_{axis}", size * int(factor) - p.get(f"pad_out_{axis}", False)))
    shape = (batch, channels, *out)
    if has_mask:
        return _unpool(b, shape)
    if any(new % old for new, old in zip(out, sizes, strict=True)):
        raise b.error(f"without a mask, {out} must be a multiple of its bottom's size, {sizes}")
    return b.op(
        "Resize",
        b.x,
        None,
        (np.array(shape) / b.shape).astype(np.float32),
        shape=shape,
        mode="nearest",
        coordinate_transformation_mode="asymmetric",
        nearest_mode="floor",
    )


def _unpool(b: Builder, shape: tuple[int, ...]) -> ir.Value:
    mask = b.inputs[1]
    pool = mask.producer()
    if pool is None or mask.dtype != ir.DataType.INT64 or shape_of(mask) != b.shape:
        raise b.error(f"its second bottom must be a pooling mask of shape {list(b.shape)}")
    if (pooled := shape_of(pool.inputs[0])) != shape:
        raise b.error(f"it gives {list(shape)}, but its mask was taken from {list(pooled)}")
    # The indices and the output shape settle the result; the window plays no part.
    return b.op("MaxUnpool", b.x, mask, integers(shape), shape=shape, kernel_shape=[1, 1])


def interp(b: Builder) -> ir.Value:
    p = b.parameters("interp")
    batch, channels, *sizes = b.image_shape()
    before, after = p.get("pad_beg", 0), p.get("pad_end", 0)
    if before > 0 or after > 0:
        raise b.error("'pad_beg' and 'pad_end' can only crop, so must not be above 0")
    sizes = [size + before + after for size in sizes]
    x = cut(b, 2, [-before] * 2, sizes) if before or after else b.x
    by_factor = {"zoom_factor", "shrink_factor"} & set(p)
    if len(b.inputs) == 2:
        out = list(b.image_shape(1)[2:])
    elif "height" in p and "width" in p and len(by_factor) != 1:
        out = [p["height"], p["width"]]
    elif by_factor:
        zoom, shrink = b.positive(p, "zoom_factor", 1), b.positive(p, "shrink_factor", 1)
        out = [(size - 1) // shrink * zoom + 1 for size in sizes]
    else:
        raise b.error("it needs 'height' and 'width', a 'zoom_factor' or a 'shrink_factor'")
    shape = (batch, channels, *out)
    return b.op(
        "Resize",
        x,
        None,
        None,
        integers(shape),
        shape=shape,
        mode="linear",
        coordinate_transformation_mode="align_corners",
    )
