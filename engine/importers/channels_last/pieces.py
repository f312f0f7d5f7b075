"""Operators that cut tensors apart, join them or pad them."""

from collections.abc import Collection, Sequence

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.layout import permuted
from engine.importers.channels_last.builder import Builder, Tensor, checked_axis
from engine.importers.channels_last.pointwise import common_order
from engine.importers.channels_last.shaping import with_new_axis, with_shape
from engine.importers.channels_last.step import Step
from engine.importers.onnx.editing import Unsupported

_BEFORE_THE_START = -(2**62)


def joined(b: Builder, parts: Sequence[Tensor], axis: int) -> Tensor:
    parts = [part for part in parts if part.size] or parts[:1]
    if len(parts) == 1:
        return parts[0]
    order = common_order(parts)
    values = [b.held(part, order) for part in parts]
    return Tensor(b.op("Concat", *values, axis=order.index(checked_axis(axis, len(order)))), order)


def pack(step: Step) -> Tensor:
    b, axis = step.builder, step.option("axis")
    return joined(b, [with_new_axis(b, part, axis) for part in step.inputs], axis)


def split(b: Builder, x: Tensor, axis: int, sizes: Sequence[int]) -> list[Tensor]:
    """One size may be -1."""
    whole = x.shape[checked_axis(axis, x.rank)]
    sizes = [whole - sum(sizes) - 1 if size == -1 else size for size in sizes]
    if sum(sizes) != whole or min(sizes) < 0:
        raise InputError(f"an axis of size {whole} cannot be split into {sizes}")
    values = b.ops("Split", [x.value, sizes], len(sizes), {"axis": x.axis(axis)})
    if x.value in b.codings and x.array is None:
        b.codings.update(dict.fromkeys(values, b.codings[x.value]))
    return [Tensor(value, x.order) for value in values]


def split_evenly(step: Step, count: int) -> list[Tensor]:
    x, axis = step.input(1), step.integer(0)
    whole = x.shape[checked_axis(axis, x.rank)]
    if count != len(step.results):
        raise InputError(f"it has {len(step.results)} outputs for {count} parts")
    if not 0 < count <= whole:
        raise InputError(f"an axis of size {whole} cannot be split into {count}")
    return split(step.builder, x, axis, [whole // count] * count)


def split_by_sizes(step: Step) -> list[Tensor]:
    return split(step.builder, step.x, step.integer(2), step.integers(1))


def unstacked(b: Builder, x: Tensor, axis: int) -> list[Tensor]:
    axis = checked_axis(axis, x.rank)
    shape = x.shape[:axis] + x.shape[axis + 1 :]
    return [with_shape(b, part, shape) for part in split(b, x, axis, [1] * x.shape[axis])]


def unpack(step: Step) -> list[Tensor]:
    axis = checked_axis(step.option("axis"), step.x.rank)
    if not step.x.shape[axis] == step.option("num") == len(step.results):
        raise InputError(f"it has {len(step.results)} outputs for {step.x.shape[axis]} slices")
    return unstacked(step.builder, step.x, axis)


def _sliced(b: Builder, x: Tensor, ranges: Sequence[range]) -> Tensor:
    """One range for each axis of the source."""
    if not all(ranges):
        return Tensor(b.constant(np.zeros([len(kept) for kept in ranges], x.dtype)))
    cuts = sorted(
        (x.axis(axis), kept.start, kept.stop if kept.stop >= 0 else _BEFORE_THE_START, kept.step)
        for axis, (kept, size) in enumerate(zip(ranges, x.shape, strict=True))
        if kept != range(size)
    )
    if not cuts:
        return x
    axes, starts, stops, strides = zip(*cuts, strict=True)
    return Tensor(b.moved("Slice", x.value, starts, stops, axes, strides), x.order)


def slice_by_sizes(step: Step) -> Tensor:
    ranges = []
    begins, sizes = (step.integers(index, step.x.rank) for index in (1, 2))
    for begin, size, whole in zip(begins, sizes, step.x.shape, strict=True):
        end = whole if size == -1 else begin + size
        if not 0 <= begin <= end <= whole:
            raise InputError(f"an axis of size {whole} has no elements {begin} to {end}")
        ranges.append(range(begin, end))
    return _sliced(step.builder, step.x, ranges)


def strided_slice(step: Step) -> Tensor:
    def flagged(mask: str, position: int) -> bool:
        return bool(step.option(f"{mask}_mask") >> position & 1)

    x, ranges, shape = step.x, list[range](), list[int]()
    count = len(step.integers(1))
    entries = list(zip(*(step.integers(index, count) for index in (1, 2, 3)), strict=True))
    for position, (begin, end, stride) in enumerate(entries):
        ellipsis, new_axis, shrink, from_start, to_end = (
            flagged(mask, position)
            for mask in ("ellipsis", "new_axis", "shrink_axis", "begin", "end")
        )
        if ellipsis:
            later = sum(not flagged("new_axis", p) for p in range(position + 1, len(entries)))
            skipped = x.shape[len(ranges) : x.rank - later]
            ranges += map(range, skipped)
            shape += skipped
        elif new_axis:
            shape.append(1)
        elif shrink:
            index = 0 if from_start else range(x.shape[len(ranges)])[begin]
            ranges.append(range(index, index + 1))
        else:
            end += begin if step.option("offset") else 0
            cut = slice(None if from_start else begin, None if to_end else end, stride)
            ranges.append(range(x.shape[len(ranges)])[cut])
            shape.append(len(ranges[-1]))
    rest = x.shape[len(ranges) :]
    result = _sliced(step.builder, x, [*ranges, *map(range, rest)])
    return with_shape(step.builder, result, [*shape, *rest])


def reversed_along(b: Builder, x: Tensor, axes: Collection[int]) -> Tensor:
    ranges = [range(size)[:: -1 if axis in axes else 1] for axis, size in enumerate(x.shape)]
    return _sliced(b, x, ranges)


def reverse(step: Step) -> Tensor:
    axes = {checked_axis(axis, step.x.rank) for axis in step.integers(1)}
    return reversed_along(step.builder, step.x, axes)


def reverse_sequence(step: Step) -> Tensor:
    b, x = step.builder, step.x
    ends = [checked_axis(step.option(name), x.rank) for name in ("batch_dim", "seq_dim")]
    if ends[0] == ends[1]:
        raise InputError("its batch and its sequence must lie on two axes")
    order = (*ends, *(axis for axis in range(x.rank) if axis not in ends))
    lengths = b.op("Cast", step.input(1).value, to=int(ir.DataType.INT64))
    result = b.op("ReverseSequence", b.held(x, order), lengths, batch_axis=0, time_axis=1)
    return Tensor(b.held(Tensor(result, order)))


def update_slice(step: Step) -> Tensor:
    """A copy with one stretch of one axis replaced, as loops collect their results."""
    b, x, patch = step.builder, step.x, step.input(1)
    partial = [axis for axis in range(x.rank) if x.shape[axis] != patch.shape[axis]]
    if len(partial) > 1:
        raise Unsupported("its patch is smaller than the tensor along more than one axis")
    if not partial:
        return patch
    axis, whole = partial[0], [range(size) for size in x.shape]
    start = min(max(step.integers(2)[axis], 0), x.shape[axis] - patch.shape[axis])
    before, after = (
        _sliced(b, x, [*whole[:axis], kept, *whole[axis + 1 :]])
        for kept in (whole[axis][:start], whole[axis][start + patch.shape[axis] :])
    )
    return joined(b, [before, patch, after], axis)


def pad(step: Step, mode: str = "constant") -> Tensor:
    x, amounts, filler = step.x, step.integers(1), step.optional(2)
    if len(amounts) != 2 * x.rank or min(amounts) < 0:
        raise InputError(f"{amounts} are no paddings for a tensor of shape {list(x.shape)}")
    widths = [*permuted(amounts[::2], x.order), *permuted(amounts[1::2], x.order)]
    fill = [] if filler is None else [step.builder.reshaped(filler.value, ())]
    return Tensor(step.builder.op("Pad", x.value, widths, *fill, mode=mode), x.order)


def mirror_pad(step: Step) -> Tensor:
    if step.option("mode") == "REFLECT":
        return pad(step, "reflect")
    if max(step.integers(1)) <= 1:
        return pad(step, "edge")
    b, x = step.builder, step.x
    for axis, (before, after) in enumerate(step.array(1).tolist()):
        if max(before, after) > x.shape[axis]:
            raise InputError(f"an axis of size {x.shape[axis]} is too short to mirror so far")
        if before or after:
            b.allowance.spend(8 * x.shape[axis])
            picks = np.pad(np.arange(x.shape[axis]), (before, after), "symmetric")
            x = Tensor(b.moved("Gather", x.value, picks, axis=x.axis(axis)), x.order)
    return x


def gather(step: Step, table: Tensor, indices: Tensor, axis: int) -> Tensor:
    b = step.builder
    if shared := step.option("batch_dims"):
        if checked_axis(axis, table.rank) != shared % indices.rank:
            raise Unsupported("its axis does not follow its batch_dims")
        picks = b.op("Cast", b.held(with_new_axis(b, indices, -1)), to=int(ir.DataType.INT64))
        return Tensor(b.op("GatherND", b.held(table), picks, batch_dims=shared % indices.rank))
    if indices.rank == 1:
        return Tensor(
            b.op("Gather", table.value, indices.value, axis=table.axis(axis)), table.order
        )
    return Tensor(b.op("Gather", b.held(table), b.held(indices), axis=axis))


def scatter_nd(step: Step) -> Tensor:
    b, updates = step.builder, step.input(1)
    indices = b.op("Cast", b.held(step.x), to=int(ir.DataType.INT64))
    zeros = b.op("Expand", np.zeros((), updates.dtype), step.integers(2))
    return Tensor(b.op("ScatterND", zeros, indices, b.held(updates), reduction="add"))


def gather_nd(step: Step) -> Tensor:
    b = step.builder
    indices = b.op("Cast", b.held(step.input(1)), to=int(ir.DataType.INT64))
    return Tensor(b.op("GatherND", b.held(step.x), indices))
