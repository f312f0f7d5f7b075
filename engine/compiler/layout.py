"""How a tensor lies in a chip's memory, and which views of it the chip can read as they are."""

from itertools import pairwise

import numpy as np

from engine.graph.values import Shape
from engine.net import layers
from engine.net.hardware import Hardware
from engine.net.program import Region
from engine.net.tiles import round_up


def _inner_first(rank: int, planar: bool) -> list[int]:
    outer_first = [*range(rank)] if planar or rank < 2 else [0, *range(2, rank), 1]
    return outer_first[::-1]


def _laid_out(shape: Shape, dtype: str, planar: bool, alignment: int) -> tuple[Region, int]:
    strides, size = [0] * len(shape), np.dtype(dtype).itemsize
    for depth, axis in enumerate(_inner_first(len(shape), planar)):
        strides[axis] = size
        size = round_up(size * shape[axis], 1 if depth else alignment)
    return Region(0, 0, dtype, shape, tuple(strides)), size


def stored(tensor: layers.Tensor, hardware: Hardware) -> tuple[Region, int]:
    """A tensor at the start of buffer 0, and the bytes that it takes with its padding."""
    planar = hardware.layout == "planar"
    return _laid_out(tensor.shape, tensor.coding.dtype, planar, hardware.alignment)


def staged(shape: Shape, dtype: str, hardware: Hardware) -> tuple[Region, int]:
    """The same for a tile in the local memory, where the array wants channels side by side."""
    return _laid_out(shape, dtype, False, 1 if hardware.layout == "planar" else hardware.alignment)


def is_readable(region: Region, hardware: Hardware) -> bool:
    """Whether a view has the chip's order of axes and its alignment."""
    axes = _inner_first(len(region.shape), hardware.layout == "planar")
    if region.offset % hardware.alignment:
        return False
    if axes and region.shape[axes[0]] > 1 and region.strides[axes[0]] != region.itemsize:
        return False
    outer = [region.strides[axis] for axis in axes[1:] if region.shape[axis] > 1]
    aligned = not any(stride % hardware.alignment for stride in outer)
    return aligned and all(inner < next_out for inner, next_out in pairwise(outer))


def view_for(layer: layers.Layer, source: Region, hardware: Hardware) -> Region | None:
    """The layer's output as a view of its input, if the chip can read that."""
    shape, view = layer.output.shape, None
    if isinstance(layer, layers.Slice) and set(layer.steps) <= {1}:
        view = source.part(*(slice(a, a + n) for a, n in zip(layer.starts, shape, strict=True)))
    elif isinstance(layer, layers.Transpose):
        strides = tuple(source.strides[axis] for axis in layer.order)
        view = Region(source.buffer, source.offset, source.dtype, shape, strides)
    elif isinstance(layer, layers.Reshape):
        view = _reshaped(source, shape)
    return view if view is not None and is_readable(view, hardware) else None


def _reshaped(source: Region, shape: Shape) -> Region | None:
    # NumPy works the strides out on an array that has no memory behind it, and is never read.
    phantom = np.lib.stride_tricks.as_strided(
        np.empty(1, source.dtype), source.shape, source.strides
    )
    try:
        strides = phantom.reshape(shape, copy=False).strides
    except ValueError:
        return None
    return Region(source.buffer, source.offset, source.dtype, shape, strides)
