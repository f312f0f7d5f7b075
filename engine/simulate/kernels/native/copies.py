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


def _side_by_side(vectors: list[Value]) -> Value:
    if len(vectors) == 1:
        return vectors[0]
    left, right = (_side_by_side(vectors[i:][: len(vectors) // 2]) for i in (0, len(vectors) // 2))
    return left.pick(range(2 * left.lanes), right)


@Routine
def transpose(
    code: Code, at: Value, scratch: Value, *, size: int, side: int, reads: int, writes: int
) -> None:
    """The source is dense along the inner axis, and the target along the innermost.

    A register holds the rows of several squares: `reads` along one, or `writes` along the other.
    """
    call, half, squares = at.record(CopyCall), side // 2, reads * writes
    by_turns = np.add.outer(np.arange(side), [0, side * squares]).reshape(2, 1, side)
    halves = (by_turns + side * np.arange(squares)[:, None]).reshape(2, -1)
    with _places(code, call, side * reads, side * writes) as (source, target):

        def row(index: int) -> Value:
            starts = (source + call.innermost.source * (index + side * i) for i in range(writes))
            return _side_by_side([start.load(f"i{size}", side * reads) for start in starts])

        rows = list(map(row, range(side)))
        for _ in range(half.bit_length()):
            rows = [rows[i].pick(lanes, rows[i + half]) for i in range(half) for lanes in halves]
        for index, i in np.ndindex(side, reads):
            piece = rows[index].pick(np.arange(side * writes) + side * i)
            (target + call.inner.target * (index + side * i)).store(piece)
