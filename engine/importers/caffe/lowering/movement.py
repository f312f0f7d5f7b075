"""Layers that move values about without changing them."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import onnx_ir as ir

from engine.graph.values import shape_of
from engine.importers.caffe.builder import Builder, integers, known_array, resized


def split(b: Builder) -> list[ir.Value]:
    return [b.x] * len(b.layer.tops)


def concat(b: Builder) -> ir.Value:
    axis = _axis_or_dim(b, "concat")
    shapes = [shape_of(value) for value in b.inputs]
    if len({(len(shape), resized(shape, axis, 0)) for shape in shapes}) > 1:
        listed = [list(shape) for shape in shapes]
        raise b.error(f"its bottoms may differ only on axis {axis}, but are {listed}")
    known = [array for value in b.inputs if (array := known_array(value)) is not None]
    if len(known) == len(b.inputs):
        b.net.allowance.spend(sum(array.nbytes for array in known))
        return b.constant(np.concatenate(known, axis))
    total = sum(shape[axis] for shape in shapes)
    return b.op("Concat", *b.inputs, shape=resized(b.shape, axis, total), axis=axis)


def slice_(b: Builder) -> list[ir.Value]:
    axis, parts = _axis_or_dim(b, "slice"), len(b.layer.tops)
    size, points = b.shape[axis], b.parameters("slice").get("slice_point")
    if points is None and size % parts:
        raise b.error(f"axis {axis} has size {size}, which {parts} tops cannot share equally")
    edges = [0, *points, size] if points else list(range(0, size + 1, size // parts))
    if len(edges) != parts + 1 or any(start >= end for start, end in pairwise(edges)):
        raise b.error(f"its {parts} tops need {parts - 1} rising 'slice_point's below {size}")
    return [cut(b, axis, [start], [end - start]) for start, end in pairwise(edges)]


def crop(b: Builder) -> ir.Value:
    p = b.parameters("crop")
    axis, like = b.axis(p.get("axis", 2)), shape_of(b.inputs[1])
    sizes, offsets = like[axis:], p.get("offset", [0])
    offsets = offsets * len(sizes) if len(offsets) == 1 else offsets
    if (len(like), len(offsets)) != (len(b.shape), len(sizes)) or any(
        offset + size > full
        for offset, size, full in zip(offsets, sizes, b.shape[axis:], strict=True)
    ):
        raise b.error(f"{list(sizes)} at offset {offsets} does not lie inside {list(b.shape)}")
    return cut(b, axis, offsets, sizes)


def cut(b: Builder, axis: int, starts: Sequence[int], sizes: Sequence[int]) -> ir.Value:
    """A box out of the first bottom, on the axes from `axis` on."""
    last = axis + len(sizes)
    ends = [start + size for start, size in zip(starts, sizes, strict=True)]
    bounds = map(integers, (starts, ends, range(axis, last)))
    return b.op("Slice", b.x, *bounds, shape=(*b.shape[:axis], *sizes, *b.shape[last:]))


def flatten(b: Builder) -> ir.Value:
    p = b.parameters("flatten")
    first, last = b.axis(p.get("axis", 1)), b.axis(p.get("end_axis", -1))
    if last < first:
        raise b.error("'end_axis' comes before 'axis'")
    shape = (*b.shape[:first], math.prod(b.shape[first : last + 1]), *b.shape[last + 1 :])
    if first == 1 and len(shape) == 2:
        return b.op("Flatten", b.x, shape=shape, axis=1)
    return b.reshape(b.x, shape)


def reshape(b: Builder) -> ir.Value:
    p, rank = b.parameters("reshape"), len(b.shape)
    dims, axis, axes = p.get("shape", {}).get("dim", []), p.get("axis", 0), p.get("num_axes", -1)
    first = axis if axis >= 0 else rank + axis + 1
    end = rank if axes == -1 else first + axes
    if not 0 <= first <= end <= rank:
        raise b.error(f"'axis' and 'num_axes' do not fit its bottom, {list(b.shape)}")
    copied = dict(enumerate(b.shape[first:]))
    middle = [copied.get(index, 0) if dim == 0 else dim for index, dim in enumerate(dims)]
    shape, count = [*b.shape[:first], *middle, *b.shape[end:]], math.prod(b.shape)
    if shape.count(-1) == 1 and 0 not in shape:
        shape[shape.index(-1)] = count // -math.prod(shape)
    if min(shape, default=1) < 1 or math.prod(shape) != count:
        raise b.error(f"its bottom, {list(b.shape)}, cannot be reshaped to {dims}")
    return b.reshape(b.x, tuple(shape))


def permute(b: Builder) -> ir.Value:
    stated, axes = b.parameters("permute").get("order", []), range(len(b.shape))
    order = stated + [axis for axis in axes if axis not in stated]
    if sorted(order) != list(axes):
        raise b.error(f"order {stated} does not fit its bottom, {list(b.shape)}")
    return _transpose(b, b.x, order) if order else b.x


def shuffle_channel(b: Builder) -> ir.Value:
    group = b.positive(b.parameters("shuffle_channel"), "group", 1)
    batch, channels, height, width = b.image_shape()
    if channels % group:
        raise b.error(f"group {group} must divide its {channels} channels")
    grouped = b.reshape(b.x, (batch, group, channels // group, height, width))
    return b.reshape(_transpose(b, grouped, [0, 2, 1, 3, 4]), b.shape)


def reorg(b: Builder) -> ir.Value:
    p = b.parameters("reorg")
    stride = b.positive(p, "stride")
    if not p.get("reverse"):
        return _stacked(b, stride, stride)
    batch, channels, height, width = b.image_shape()
    if channels % stride**2:
        raise b.error(f"its stride squared must divide its {channels} channels")
    shape = (batch, channels // stride**2, height * stride, width * stride)
    return b.op("DepthToSpace", b.x, shape=shape, blocksize=stride)


def pass_through(b: Builder) -> ir.Value:
    p = b.parameters("pass_through")
    result = _stacked(b, b.positive(p, "block_height"), b.positive(p, "block_width"))
    if p.get("num_output", channels := shape_of(result)[1]) not in (0, channels):
        raise b.error(f"its blocks give {channels} channels, but 'num_output' is {p['num_output']}")
    return result


def _stacked(b: Builder, rows: int, columns: int) -> ir.Value:
    """Darknet's order: it reads its input's memory as fewer and larger planes, and stacks those."""
    batch, channels, height, width = b.image_shape()
    cells = rows * columns
    if channels % cells or height % rows or width % columns:
        raise b.error(f"blocks of {rows} by {columns} do not divide its bottom, {list(b.shape)}")
    if rows == columns:
        planes = b.reshape(b.x, (batch, channels // cells, height * rows, width * columns))
        stacked = b.op("SpaceToDepth", planes, shape=b.shape, blocksize=rows)
    else:
        planes = b.reshape(b.x, (batch, channels // cells, height, rows, width, columns))
        stacked = _transpose(b, planes, [0, 3, 5, 1, 2, 4])
    return b.reshape(stacked, (batch, channels * cells, height // rows, width // columns))


def tile(b: Builder) -> ir.Value:
    p = b.parameters("tile")
    axis, tiles = b.axis(p.get("axis", 1)), b.positive(p, "tiles")
    repeats = integers(resized((1,) * len(b.shape), axis, tiles))
    return b.op("Tile", b.x, repeats, shape=resized(b.shape, axis, b.shape[axis] * tiles))


def _transpose(b: Builder, x: ir.Value, order: list[int]) -> ir.Value:
    return b.op("Transpose", x, shape=tuple(shape_of(x)[axis] for axis in order), perm=order)


def _axis_or_dim(b: Builder, message: str) -> int:
    p, old_name = b.parameters(message), f"{message}_dim"
    if "axis" in p and old_name in p:
        raise b.error(f"it has both 'axis' and '{old_name}': keep one")
    return b.axis(p.get("axis", p.get(old_name, 1)))
