"""Compiled loops that measure real values."""

import ctypes
from collections.abc import Callable
from functools import cache
from math import prod

import numpy as np

from engine.graph.values import Shape
from engine.net.coding import Coding
from engine.net.finish import FloatFinish
from engine.simulate.kernels import tables
from engine.simulate.kernels.native import measures
from engine.simulate.kernels.native.arguments import LANES
from engine.simulate.kernels.tape import Call, Tape, recorded


@cache
def _function(routine: int) -> Callable[[int, int, int, int], None]:
    """A foreign function, so it runs without the GIL."""
    return ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(routine)


def _address(array: np.ndarray, dtype: type | str) -> int:
    """Compiled loops trust what they are given."""
    if array.dtype != dtype or not array.flags.c_contiguous:
        raise ValueError(f"expected contiguous {np.dtype(dtype)}")
    return array.ctypes.data


def summarize_rows(rows: np.ndarray) -> np.ndarray:
    """Four tables: each row's least and greatest value, its sum, and the sum of its squares."""
    summary = np.empty((4, len(rows)))
    count, length = rows.shape
    run = _function(measures.summarize_rows())
    run(_address(rows, np.float32), count, length, summary.ctypes.data)
    if np.isnan(summary[3].sum()):  # which the comparisons pass over
        summary[:2, np.isnan(summary[3])] = np.nan
    return summary


def count_into_bins(values: np.ndarray, octaves: int, counts: np.ndarray) -> None:
    """Raises the counter at `floor(value * 2**octaves)` from the middle of the bins.

    `counts` holds the bins, which are a power of two, and then `LANES` counters of zeros.
    """
    bins = len(counts) - LANES
    if bins < 1 or bins.bit_count() != 1:
        raise ValueError(f"expected a power of two of bins, and {LANES} more counters")
    run = _function(measures.count_into_bins(bins=bins))
    run(_address(values, np.float32), values.size, octaves, _address(counts, np.int64))


def error_sums(reference: np.ndarray, codes: np.ndarray, coding: Coding, sums: np.ndarray) -> Call:
    """What sets `sums` to three energies, of the reference, the codes and the error, and its peak.

    Both lie in channels-last memory. Raises `NoKernel` for a coding that it cannot read.
    """
    decoding = tables.decoding(coding, FloatFinish())
    if reference.shape != codes.shape or sums.shape != (4,):
        raise ValueError(f"{reference.shape} cannot be compared with {codes.shape}")
    reference, codes = _channels_moved(reference), _channels_moved(codes)
    arrays = _address(reference, np.float32), _address(codes, coding.dtype)
    record = measures.ErrorsCall(*arrays, codes.size, decoding, _address(sums, np.float64))
    routine = measures.sum_errors(size=decoding.size, form=decoding.form)
    return recorded(routine, record, (reference, codes, sums))


def _channels_moved(tensor: np.ndarray) -> np.ndarray:
    return tensor.transpose(0, *range(2, tensor.ndim), 1) if tensor.ndim > 2 else tensor


def in_channels_last(memory: np.ndarray, shape: Shape) -> np.ndarray:
    """A tensor over the start of this flat array, with its channels adjacent."""
    if len(shape) < 3:
        return memory[: prod(shape)].reshape(shape)
    return np.moveaxis(memory[: prod(shape)].reshape(shape[0], *shape[2:], shape[1]), -1, 1)


def error_sums_now(reference: np.ndarray, codes: np.ndarray, coding: Coding) -> np.ndarray:
    """As `error_sums`, for tensors that lie anyhow."""
    exact, stored = (_channels_moved(side).ravel() for side in (reference, codes))
    Tape([[[error_sums(exact, stored, coding, sums := np.empty(4))]]])()
    return sums
