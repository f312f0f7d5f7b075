"""Copies between arrays of any strides, as calls for a tape."""

import numpy as np

from engine.simulate.kernels.native import copies
from engine.simulate.kernels.native.arguments import REGISTER, CopyCall, Stride
from engine.simulate.kernels.tape import Task, recorded

LOOPS = 4
FIXED_RUNS = (1, 2, 4, 8, 16, 32, 64)  # bytes that are copied without a call
SHORT_LOOP = 8


def _axes(target: np.ndarray, source: np.ndarray) -> list[Stride]:
    """In the target's order, with neighbours joined where both arrays allow it."""
    strides = map(Stride, target.shape, source.strides, target.strides)
    axes: list[Stride] = []
    for axis in sorted((s for s in strides if s.length > 1), key=lambda s: -abs(s.target)):
        if axes and axes[-1][1:] == (axis.length * axis.source, axis.length * axis.target):
            axis = Stride(axis.length * axes.pop().length, axis.source, axis.target)
        axes.append(axis)
    return axes


def _transposer(size: int, side: int, inner: Stride, innermost: Stride) -> int:
    """Squares of 128-bit rows fill a register along the longer axis, if that is long enough."""
    squares = REGISTER // 4
    if side * size < 16 or max(inner.length, innermost.length) < side * squares:
        squares = 1
    reads, writes = (squares, 1) if inner.length > innermost.length else (1, squares)
    return copies.transpose(size=size, side=side, reads=reads, writes=writes)


def _plan(axes: list[Stride], size: int) -> tuple[int, int, list[Stride]]:
    """The routine, the bytes in a run, and the loops."""
    if axes and axes[-1].source == axes[-1].target == size:
        size *= axes.pop().length
    elif len(axes) > 1 and axes[-1].target == size:
        along = max(axes[:-1], key=lambda axis: axis.length * (axis.source == size))
        planes, is_long = axes[-1].length, along.length * size >= copies.INTERLEAVED_BYTES
        if planes < 4 and is_long and along[1:] == (size, planes * size):
            axes.remove(along)
            return copies.interleave(size=size, planes=planes), size, [*axes[:-1], along, axes[-1]]
        for side in (16 // size, 4):
            if along.source == size and 4 <= side <= min(along.length, axes[-1].length):
                axes.remove(along)
                return _transposer(size, side, along, axes[-1]), size, [*axes[:-1], along, axes[-1]]
    if len(axes) > 1 and axes[-1].length < min(SHORT_LOOP, axes[-2].length):
        axes[-2:] = axes[-1], axes[-2]
    return copies.copy_runs(size=size if size in FIXED_RUNS else 0), size, axes


def copy(target: np.ndarray, source: np.ndarray) -> Task:
    """The arrays must not overlap."""
    if (target.shape, target.dtype) != (source.shape, source.dtype):
        raise ValueError(f"{source.dtype}{source.shape} is not {target.dtype}{target.shape}")
    if not target.size:
        return []
    routine, run, axes = _plan(_axes(target, source), target.itemsize)
    starts = [(source.ctypes.data, target.ctypes.data)]
    for axis in axes[:-LOOPS]:
        steps = range(axis.length)
        starts = [(s + i * axis.source, t + i * axis.target) for s, t in starts for i in steps]
    loops = ([Stride()] * LOOPS + axes)[-LOOPS:]
    return [recorded(routine, CopyCall(s, t, run, *loops), (target, source)) for s, t in starts]
