"""Operators that only move values."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import onnx_ir as ir

from engine.graph.values import shape_of
from engine.importers.tmfile.builder import Builder

_NO_AXIS = -2
_PAD_MODES = {0: "constant", 1: "edge", 2: "reflect"}
# In a Reshape's list. The last three are MXNet's.
_COPY, _INFER, _COPY_REST, _MERGE_TWO, _SPLIT_IN_TWO = 0, -1, -2, -3, -4


def flatten(b: Builder) -> ir.Value:
    if b.p["axis"] != 1:
        raise b.unknown("axis")
    return b.reshape(b.x, (b.shape[0], math.prod(b.shape[1:])))


def reshape(b: Builder) -> ir.Value:
    if b.p["reverse"]:
        raise b.unknown("reverse")
    copies = b.p["mxnet"] or b.p.get("onnx", True)
    sizes, left, wanted = list[int](), list(b.shape), iter(b.p["shape"])
    for size in wanted:
        used = {_COPY_REST: len(left), _MERGE_TWO: 2}.get(size, 1)
        taken, left = left[:used], left[used:]
        if size == _COPY_REST or (size == _COPY and copies):
            sizes += taken
        elif size == _COPY:
            sizes += [] if sizes else [1]
        elif size == _MERGE_TWO:
            sizes.append(math.prod(taken))
        elif size == _SPLIT_IN_TWO:
            sizes += _with_inferred([next(wanted, 0), next(wanted, 0)], math.prod(taken))
        else:
            sizes.append(size)
    return b.reshape(b.x, tuple(_with_inferred(sizes, math.prod(b.shape))))


def _with_inferred(sizes: list[int], total: int) -> list[int]:
    known = math.prod(size for size in sizes if size != _INFER)
    if sizes.count(_INFER) != 1 or known < 1:
        return sizes
    return [total // known if size == _INFER else size for size in sizes]


def squeeze(b: Builder) -> ir.Value:
    """Tengine counts the listed axes as TensorFlow does, with the channels last."""
    listed = [axis for place in range(4) if (axis := b.p[f"dim{place}"]) != _NO_AXIS]
    if not set(listed) <= {0, 1, 2, 3}:
        raise b.error(f"the axes {listed} are not supported")
    axes = [(0, 2, 3, 1)[axis] for axis in listed] or range(len(b.shape))
    kept = tuple(size for axis, size in enumerate(b.shape) if size > 1 or axis not in axes)
    return b.reshape(b.x, kept or (1,))


def unsqueeze(b: Builder) -> ir.Value:
    if min(b.p["axes"], default=-1) < 0:
        raise b.unknown("axes")
    return b.op("Unsqueeze", b.x, b.p["axes"])


def _transposed(b: Builder, order: list[int]) -> ir.Value:
    if sorted(order) != list(range(len(b.shape))):
        raise b.error(f"{order} is no order of the axes of {list(b.shape)}")
    return b.op("Transpose", b.x, perm=order)


def permute(b: Builder) -> ir.Value:
    return _transposed(b, [b.p[f"order{place}"] for place in range(min(len(b.shape), 4))])


def swap_axis(b: Builder) -> ir.Value:
    first, second = b.axis(b.p["dim0"]), b.axis(b.p["dim1"])
    swapped = {first: second, second: first}
    return _transposed(b, [swapped.get(axis, axis) for axis in range(len(b.shape))])


def shuffle_channel(b: Builder) -> ir.Value:
    batch, channels, height, width = b.image_shape()
    (group,) = b.at_least(1, "group")
    grouped = b.reshape(b.x, (batch, group, channels // group, height * width))
    return b.reshape(b.op("Transpose", grouped, perm=[0, 2, 1, 3]), b.shape)


def slices(b: Builder) -> Sequence[ir.Value]:
    p, axis = b.p, b.axis(b.p["axis"])
    size = b.shape[axis]
    if p["caffe"]:
        cuts = [0, *p["points"], size] if p["points"] else []
        return _split(b, axis, [end - start for start, end in pairwise(cuts)])
    if p["mxnet"] or p["onnx"]:
        step = max(p.get("step", 1), 1) if not p["mxnet"] else 1
        return [b.op("Slice", b.x, [p["begin"]], [p["end"] or size], [axis], [step])]
    if not len(p["begins"]) == len(p["sizes"]) == len(b.shape):
        raise b.error(f"it needs a start and a size for each axis of {list(b.shape)}")
    return [_window(b, p["begins"], p["sizes"])]


def split(b: Builder) -> Sequence[ir.Value]:
    if b.p["caffe"]:
        return [b.x] * len(b.node.outputs)
    return _split(b, b.axis(b.p["axis"]), b.p["sizes"])


def _split(b: Builder, axis: int, sizes: list[int]) -> Sequence[ir.Value]:
    """Into equal parts, if there are no sizes."""
    count = len(b.node.outputs)
    sizes = sizes or [b.shape[axis] // count] * count
    if len(sizes) != count or min(sizes) < 1 or sum(sizes) != b.shape[axis]:
        raise b.error(f"it cannot cut {b.shape[axis]} into {count} parts of {sizes}")
    return b.add("Split", [b.x, sizes], {"axis": axis}, count)


def crop(b: Builder) -> ir.Value:
    p, (batch, channels, height, width) = b.p, b.image_shape()
    starts = [0, 0, p["offset_h"], p["offset_w"]]
    if p["mxnet"] and p["arguments"] == 1:
        sizes = b.at_least(1, "crop_h", "crop_w")
        starts[2:] = (height - sizes[0]) // 2, (width - sizes[1]) // 2
    else:
        sizes = list(b.image_shape(1)[2:])
        if not p["mxnet"] and p["axis"] == 1:
            starts[1], channels = p["offset_c"], b.image_shape(1)[1]
        elif not p["mxnet"] and p["axis"] != 2:
            raise b.unknown("axis")
    return _window(b, starts, [batch, channels, *sizes])


def _window(b: Builder, starts: list[int], sizes: list[int]) -> ir.Value:
    ends = [start + size for start, size in zip(starts, sizes, strict=True)]
    value = b.op("Slice", b.x, starts, ends)
    if min(starts) < 0 or list(shape_of(value)) != sizes:
        raise b.error(f"a part of {sizes} at {starts} does not lie in {list(b.shape)}")
    return value


def pad(b: Builder) -> ir.Value:
    b.image_shape()
    if b.p["mode"] not in _PAD_MODES:
        raise b.unknown("mode")
    amounts = b.at_least(0, *(f"{side}_{axis}" for side in ("before", "after") for axis in "nchw"))
    return b.op("Pad", b.x, amounts, b.p["value"], mode=_PAD_MODES[b.p["mode"]])


LOWERINGS: dict[str, Callable[[Builder], ir.Value | Sequence[ir.Value]]] = {
    "Concat": lambda b: b.op("Concat", *b.operands(), axis=b.axis(b.p["axis"])),
    "Crop": crop,
    "Dropout": lambda b: b.x,
    "Flatten": flatten,
    "Noop": lambda b: b.x,
    "Pad": pad,
    "Permute": permute,
    "Reshape": reshape,
    "ShuffleChannel": shuffle_channel,
    "Slice": slices,
    "Split": split,
    "Squeeze": squeeze,
    "SwapAxis": swap_axis,
    "Transpose": lambda b: _transposed(b, b.p["axes"]),
    "Unsqueeze": unsqueeze,
}
