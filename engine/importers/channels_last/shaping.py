"""Operators that give the same numbers another shape, and those that make tensors of shapes."""

import math
from collections.abc import Sequence

import numpy as np

from engine.errors import InputError
from engine.graph.layout import channels_first, inverse, permuted, plain
from engine.graph.limits import MAX_FOLDED_ELEMENTS
from engine.graph.values import Shape
from engine.importers.channels_last.builder import Builder, Tensor, checked_axis
from engine.importers.channels_last.pointwise import aligned
from engine.importers.channels_last.step import Step
from engine.importers.channels_last.windows import flattenable
from engine.importers.onnx.editing import Unsupported


def with_shape(b: Builder, x: Tensor, sizes: Sequence[int]) -> Tensor:
    """One size may be -1. Channels stay first if only the axes between the ends change."""
    known = math.prod(size for size in sizes if size != -1)
    shape = tuple(x.size // max(known, 1) if size == -1 else size for size in sizes)
    if math.prod(shape) != x.size:
        raise InputError(f"a tensor of shape {list(x.shape)} cannot take the shape {list(sizes)}")
    is_first = min(x.rank, len(shape)) > 2 and x.order == channels_first(x.rank)
    if is_first and (shape[0], shape[-1]) == (x.shape[0], x.shape[-1]):
        order = channels_first(len(shape))
        return Tensor(b.reshaped(x.value, permuted(shape, order)), order)
    return Tensor(b.reshaped(flattenable(b, x), shape))


def reshape(step: Step) -> Tensor:
    return with_shape(step.builder, step.x, step.integers(1))


def squeeze(step: Step) -> Tensor:
    x = step.x
    named = {checked_axis(axis, x.rank) for axis in step.option("squeeze_dims", [])}
    gone = named or {axis for axis, size in enumerate(x.shape) if size == 1}
    return with_shape(step.builder, x, [n for axis, n in enumerate(x.shape) if axis not in gone])


def with_new_axis(b: Builder, x: Tensor, axis: int) -> Tensor:
    axis = checked_axis(axis, x.rank + 1)
    return with_shape(b, x, (*x.shape[:axis], 1, *x.shape[axis:]))


def expand_dims(step: Step) -> Tensor:
    return with_new_axis(step.builder, step.x, step.integer(1))


def transpose(step: Step) -> Tensor:
    x = step.x
    permutation = [checked_axis(axis, x.rank) for axis in step.integers(1)]
    if sorted(permutation) != list(range(x.rank)):
        raise InputError(f"{permutation} is no order of {x.rank} axes")
    order = channels_first(x.rank) if step.feeds_a_window else plain(x.rank)
    steps = permuted(inverse(x.order), permuted(permutation, order))
    if steps == plain(x.rank) or x.array is not None:
        return Tensor(step.builder.transposed(x.value, steps), order)
    return Tensor(step.builder.op("Transpose", x.value, perm=steps), order)


def tile(step: Step) -> Tensor:
    x = step.x
    return Tensor(
        step.builder.op("Tile", x.value, permuted(step.integers(1, x.rank), x.order)), x.order
    )


def broadcast_to(step: Step) -> Tensor:
    x, shape = step.x, step.integers(1)
    order = x.order if x.rank == len(shape) else plain(len(shape))
    value = x.value if x.rank == len(shape) else step.builder.held(x)
    return Tensor(step.builder.op("Expand", value, permuted(shape, order)), order)


def _block_geometry(step: Step) -> tuple[list[int], list[int], list[int]]:
    blocks = step.integers(1)
    if not 0 < len(blocks) < step.x.rank or min(blocks) < 1:
        raise InputError(f"blocks of {blocks} cannot apply to the shape {list(step.x.shape)}")
    edges = step.integers(2, 2 * len(blocks))
    return blocks, edges[::2], edges[1::2]


def space_to_batch(step: Step) -> Tensor:
    b, (blocks, before, after) = step.builder, _block_geometry(step)
    count, rest = len(blocks), [0] * (step.x.rank - len(blocks) - 1)
    padded = Tensor(b.op("Pad", b.held(step.x), [0, *before, *rest, 0, *after, *rest]))
    batch, tail = padded.shape[0], padded.shape[count + 1 :]
    sizes = [size // block for size, block in zip(padded.shape[1:], blocks, strict=False)]
    pairs = [size for pair in zip(sizes, blocks, strict=True) for size in pair]
    split = b.reshaped(padded.value, (batch, *pairs, math.prod(tail)))
    order = (*range(2, 2 * count + 1, 2), 0, *range(1, 2 * count + 2, 2))
    shape = (batch * math.prod(blocks), *sizes, *tail)
    return Tensor(b.reshaped(b.transposed(split, order), shape))


def batch_to_space(step: Step) -> Tensor:
    b, x, (blocks, before, after) = step.builder, step.x, _block_geometry(step)
    count = len(blocks)
    batch, sizes, tail = (
        x.shape[0] // math.prod(blocks),
        x.shape[1 : count + 1],
        x.shape[count + 1 :],
    )
    split = b.reshaped(b.held(x), (*blocks, batch, *sizes, math.prod(tail)))
    pairs = [axis for index in range(count) for axis in (count + 1 + index, index)]
    grown = [size * block for size, block in zip(sizes, blocks, strict=True)]
    whole = b.reshaped(b.transposed(split, (count, *pairs, 2 * count + 1)), (batch, *grown, *tail))
    ends = [size - cut for size, cut in zip(grown, after, strict=True)]
    return Tensor(b.op("Slice", whole, before, ends, list(range(1, count + 1))))


def number(step: Step, value: int | Shape, dtype: np.dtype) -> Tensor:
    return Tensor(step.builder.constant(np.array(value, dtype)))


def broadcast_shape(step: Step) -> Tensor:
    return number(step, np.broadcast_shapes(step.integers(0), step.integers(1)), step.x.dtype)


def fill(step: Step) -> Tensor:
    return Tensor(step.builder.op("Expand", step.input(1).value, step.integers(0)))


def number_range(step: Step) -> Tensor:
    start, limit, delta = (step.array(index).item() for index in range(3))
    if not delta:
        raise InputError("its step is 0")
    if (limit - start) / delta > MAX_FOLDED_ELEMENTS:
        raise Unsupported(f"it has more than {MAX_FOLDED_ELEMENTS:,} elements")
    return Tensor(step.builder.constant(np.arange(start, limit, delta).astype(step.x.dtype)))


def one_hot(step: Step) -> Tensor:
    b, depth = step.builder, step.integer(1)
    axis = checked_axis(step.option("axis", -1), step.x.rank + 1)
    classes = b.op("Range", *(np.array(n, step.x.dtype) for n in (0, depth, 1)))
    classes = b.reshaped(classes, (depth,) + (1,) * (step.x.rank - axis))
    values, order = aligned(b, [with_new_axis(b, step.x, axis), Tensor(classes)])
    on, off = step.input(2).value, step.input(3).value
    return Tensor(b.op("Where", b.op("Equal", *values), on, off), order)
