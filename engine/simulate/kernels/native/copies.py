"""Copies between arrays of any strides."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from engine.simulate.kernels.native.arguments import CopyCall
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value

INTERLEAVED_BYTES = 16  # of each plane, at once


@contextmanager
def _places(code: Code, call: Any, *steps: int) -> Iterator[tuple[Value, Value]]:
    """The two inner axes go by these steps. The last step overlaps the one before."""
    source, target = call.source, call.target
    axes = call.outermost, call.outer, call.inner, call.innermost
    with ExitStack() as loops:
        for axis, step in zip(axes, (1, 1, *steps), strict=True):
            index = loops.enter_context(code.loop(0, axis.length, step))
            index = index.at_most(axis.length - step) if step > 1 else index
            source, target = source + index * axis.source, target + index * axis.target
        yield source, target


@Routine
def copy_runs(code: Code, at: Value, scratch: Value, *, size: int) -> None:
    """A size of 0 stands for runs of any length."""
    call = at.record(CopyCall)
    with _places(code, call, 1, 1) as (source, target):
        code.copy(target, source, code.constant(size) if size else call.run)


@Routine
def interleave(code: Code, at: Value, scratch: Value, *, size: int, planes: int) -> None:
    """As `transpose`, for an innermost axis of a few planes that fill the target's pixels."""
    call, lanes = at.record(CopyCall), INTERLEAVED_BYTES // size
    plane_step, call.innermost.length = call.innermost.source, code.constant(1)
    by_pixel = np.add.outer(np.arange(lanes), lanes * np.arange(planes)).ravel()
    with _places(code, call, lanes, 1) as (source, target):
        rows = [(source + plane_step * i).load(f"i{size}", lanes) for i in range(planes)]
        first, second = (rows[i].pick(range(2 * lanes), rows[(i + 1) % planes]) for i in (0, -1))
        target.store(first.pick(by_pixel, second))


@Routine
def transpose(code: Code, at: Value, scratch: Value, *, size: int, side: int) -> None:
    """The source is dense along the inner axis, and the target along the innermost."""
    call, half = at.record(CopyCall), side // 2
    halves = np.add.outer(np.arange(side), [0, side]).reshape(2, side)
    with _places(code, call, side, side) as (source, target):
        rows = [(source + call.innermost.source * i).load(f"i{size}", side) for i in range(side)]
        for _ in range(half.bit_length()):
            rows = [rows[i].pick(lanes, rows[i + half]) for i in range(half) for lanes in halves]
        for i, row in enumerate(rows):
            (target + call.inner.target * i).store(row)
