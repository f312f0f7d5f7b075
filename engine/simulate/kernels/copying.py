"""Copies between arrays of any strides, as calls for a tape."""

import numpy as np

from engine.simulate.kernels.native import copies
from engine.simulate.kernels.native.arguments import CopyCall, Stride
from engine.simulate.kernels.tape import Task, recorded

LOOPS = 4
FIXED_RUNS = (1, 2, 4, 8, 16, 32, 64)  # bytes that are copied without a call
SHORT_LOOP = 8


def _axes(target: np.ndarray, source: np.ndarray) -> list[Stride]:
    """In the target's order, with neighbours joined where both arrays allow it."""
    strides = map(Stride, target.shape, source.strides, target.strides)
    axes: list[Stride] = []
    for axis in sorted((s for s in strides if s.count > 1), key=lambda s: -abs(s.target)):
        if axes and axes[-1][1:] == (axis.count * axis.source, axis.count * axis.target):
            axis = Stride(axis.count * axes.pop().count, axis.source, axis.target)
        axes.append(axis)
    return axes


def _plan(axes: list[Stride], size: int) -> tuple[int, int, list[Stride]]:
    """The routine, the bytes in a run, and the loops."""
    if axes and axes[-1].source == axes[-1].target == size:
        size *= axes.pop().count
    elif len(axes) > 1 and axes[-1].target == size:
        along = max(axes[:-1], key=lambda axis: axis.count * (axis.source == size))
        for side in (16 // size, 4):
            if along.source == size and 4 <= side <= min(along.count, axes[-1].count):
                axes.remove(along)
                return copies.transpose(size=size, side=side), size, [*axes[:-1], along, axes[-1]]
    if len(axes) > 1 and axes[-1].count < min(SHORT_LOOP, axes[-2].count):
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
        steps = range(axis.count)
        starts = [(s + i * axis.source, t + i * axis.target) for s, t in starts for i in steps]
    loops = ([Stride()] * LOOPS + axes)[-LOOPS:]
    return [recorded(routine, CopyCall(s, t, run, *loops), (target, source)) for s, t in starts]
