"""Sums and counts over real values, for calibration and for the comparison with float.

Sums run in `LANES` lanes of float64 on every path, so that every CPU adds in the same order.
"""

from collections.abc import Callable
from operator import add
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from engine.simulate.kernels.native.arguments import LANES, Decoding
from engine.simulate.kernels.native.codes import load, read
from engine.simulate.kernels.native.routines import Routine
from engine.simulate.kernels.native.vectors import Code, Value, Variable

LARGEST = float(np.float32(1e30))  # as `analysis.metrics.bounded` has it
_BLOCK = 512  # values whose counters are found before any is raised


class ErrorsCall(NamedTuple):
    reference: int  # float32
    codes: int
    length: int
    decoding: Decoding
    sums: int  # four float64


def _present(code: Code, count: Value | None, values: Value, absent: float) -> Value:
    """The first `count` lanes, or all, with `absent` in the others."""
    if count is None:
        return values
    return values.where(code.constant(list(range(LANES)), np.int32, LANES) < count, absent)


def _folded(values: Value, join: Callable[[Value, Value], Value]) -> Value:
    """All the lanes joined, as one float64."""
    while values.lanes > 1:
        low, high = np.split(np.arange(values.lanes), 2)
        values = join(values.pick(low), values.pick(high))
    return values.to(np.float64)


def _bounded(values: Value) -> Value:
    return values.where(values.equals(values), 0).at_least(-LARGEST).at_most(LARGEST)


@Routine
def summarize_rows(code: Code, rows: Value, count: Value, length: Value, summary: Value) -> None:
    """Four tables of float64: each row's least and greatest value, its sum, and that of squares.

    The first two pass over NaN.
    """
    with code.loop(0, count) as row:
        low, high = (Variable(code.constant(x, np.float32, LANES)) for x in (np.inf, -np.inf))
        total, power = (Variable(code.constant(0, np.float64, LANES)) for _ in range(2))
        for done, rest in code.vectors(length, LANES):
            values = load(code, rows + (row * length + done) * 4, rest, np.float32, LANES)
            low.value = low.value.at_most(_present(code, rest, values, np.inf))
            high.value = high.value.at_least(_present(code, rest, values, -np.inf))
            wide = _present(code, rest, values, 0).to(np.float64)
            total.value += wide
            power.value += wide * wide
        joins = (low, Value.at_most), (high, Value.at_least), (total, add), (power, add)
        for table, (lanes, join) in enumerate(joins):
            (summary + (count * table + row) * 8).store(_folded(lanes.value, join))


@Routine
def count_into_bins(
    code: Code, values: Value, length: Value, octaves: Value, counts: Value, *, bins: int
) -> None:
    """Raises the int64 at `floor(value * 2**octaves)` from the middle of the bins.

    Zeros go to `LANES` counters that follow the bins: after a ReLU they would queue for one.
    """
    factor = ((octaves.to(np.int32) + 127) << 23).repeated(LANES).view(np.float32)
    for_zeros = code.constant([bins + lane for lane in range(LANES)], np.int32, LANES)
    places = code.stack_bytes(4 * _BLOCK)

    def raise_counter(index: Value) -> None:
        counter = counts + (places + index * 4).load(np.uint32).to(np.int64) * 8
        counter.store(counter.load(np.int64) + 1)

    with code.loop(0, length, _BLOCK) as start:
        size = (length - start).at_most(_BLOCK)
        for done, rest in code.vectors(size, LANES):
            real = load(code, values + (start + done) * 4, rest, np.float32, LANES)
            scaled = real * factor
            whole = scaled.to(np.int32)
            floor = (whole - 1).where(scaled < whole.to(np.float32), whole)
            # Counters are raised unchecked, so none may lie outside the table.
            place = (floor + bins // 2) & (bins - 1)
            (places + done * 4).store(for_zeros.where(real.equals(0), place))
        for done, rest in code.vectors(size, LANES):
            if rest is None:
                for lane in range(LANES):
                    raise_counter(done + lane)
            else:
                with code.loop(done, size) as index:
                    raise_counter(index)


@Routine
def sum_errors(code: Code, at: Value, scratch: Value, *, size: int, form: int) -> None:
    """The energies of the reference, of the decoded codes and of their difference, and its peak."""
    call = at.record(ErrorsCall)
    decoding = SimpleNamespace(**vars(call.decoding) | {"size": size, "form": form})
    signal, power, noise, peak = (Variable(code.constant(0, np.float64, LANES)) for _ in range(4))
    for done, rest in code.vectors(call.length, LANES):
        decoded = read(code, call.codes + done * size, rest, decoding, np.float32)
        sides = (
            _bounded(load(code, call.reference + done * 4, rest, np.float32, LANES)),
            _bounded(decoded) if size == 4 else decoded,
        )
        exact, actual = (_present(code, rest, side, 0).to(np.float64) for side in sides)
        error = actual - exact
        signal.value += exact * exact
        power.value += actual * actual
        noise.value += error * error
        peak.value = peak.value.at_least((error.view(np.int64) & (2**63 - 1)).view(np.float64))
    joins = (signal, add), (power, add), (noise, add), (peak, Value.at_least)
    for place, (lanes, join) in enumerate(joins):
        (call.sums + place * 8).store(_folded(lanes.value, join))
