"""What convolutions and poolings share: a window that slides over staged bands of rows."""

from typing import NamedTuple

import numpy as np

from engine.simulate.kernels.base import check_window
from engine.simulate.kernels.memory import scratch, view
from engine.simulate.kernels.native import loops
from engine.simulate.kernels.native.arguments import (
    CHUNK,
    PART,
    TILE_CHANNELS,
    Corner,
    Decoding,
    Finishing,
    Sliding,
    Summing,
)
from engine.simulate.kernels.tables import INT32_LIMIT, NoKernel

BAND_BYTES = 128 * 1024  # leaves room in the L2 cache for weights and output


class Axis(NamedTuple):
    """A window along one axis."""

    cells: int
    stride: int
    dilation: int
    before: int  # padding
    outputs: int

    @property
    def reach(self) -> int:
        return (self.cells - 1) * self.dilation + 1

    def span(self, outputs: int) -> int:
        return (outputs - 1) * self.stride + self.reach


class Staging(NamedTuple):
    """How codes become the operands of tiles."""

    dtype: type
    decoding: Decoding
    zero: int  # what a real zero becomes; the bias makes up for it

    @classmethod
    def of(cls, decoding: Decoding, dtype: type) -> "Staging":
        if dtype is np.float32:
            return cls(dtype, decoding, 0)
        # A 16-bit code less its zero point might not fit 16 bits.
        offset = 2**15 if decoding.size == 2 else 0
        return cls(dtype, decoding._replace(zero=offset), decoding.zero - offset)


def cell_offsets(down: Axis, across: Axis, channels: int, dtype: type) -> np.ndarray:
    """For each cell of the window, its distance in bytes from the first, in the staged image."""
    rows = np.arange(down.cells) * down.dilation * across.span(across.outputs)
    columns = np.arange(across.cells) * across.dilation
    return np.add.outer(rows, columns) * channels * np.dtype(dtype).itemsize


def channel_blocks(channels: int) -> np.ndarray:
    """`Summing.blocks` for a layer whose channels do not mix."""
    first = np.arange(0, channels, TILE_CHANNELS)
    return np.stack([first, np.minimum(first + TILE_CHANNELS, channels), first], axis=1)


class Slide:
    """One call of the sliding loop, ready for any rows and channels."""

    def __init__(
        self,
        axes: tuple[Axis, Axis],
        channels: tuple[int, int],
        staging: Staging,
        fill: float,
        sums: type,
        summing: Summing,
        finishing: Finishing,
    ) -> None:
        down, across = self._down, self._across = axes
        self._inputs, self._outputs = channels
        self._staging, self._sums = staging, sums
        self._summing, self._finishing = summing, finishing
        width = across.span(across.outputs)
        row_bytes = width * self._inputs * np.dtype(staging.dtype).itemsize
        fitting = (BAND_BYTES // row_bytes - down.reach) // down.stride + 1
        band = max(fitting, -(-CHUNK // across.outputs), down.reach // down.stride)
        band = -(-down.outputs // -(-down.outputs // band))
        self._staged_size = down.span(band) * width * self._inputs
        if self._staged_size * np.dtype(staging.dtype).itemsize > INT32_LIMIT:
            raise NoKernel
        geometry = down.stride, across.stride, down.reach, across.before, width, self._inputs, band
        self._sliding = Sliding(*map(int, geometry), float(fill))  # type: ignore[call-arg]

    def __call__(
        self,
        source: np.ndarray,
        target: np.ndarray,
        row: int,
        channel: int,
        source_row: int,
        source_channel: int,
        divisors: int = 0,
    ) -> None:
        check_window(row, target.shape[1], self._down.outputs)
        check_window(0, target.shape[2], self._across.outputs)
        check_window(channel, target.shape[3], self._outputs)
        check_window(source_channel, source.shape[3], self._inputs)
        check_window(0, len(target), len(source))
        top = int(self._down.before - row * self._down.stride + source_row)
        loops.slide(
            scratch("staged", self._staged_size, self._staging.dtype),
            scratch("sums", PART * TILE_CHANNELS, self._sums),
            scratch("places", 2 * CHUNK, np.int64),
            view(source, self._staging.decoding.size),
            view(target, self._finishing.size),
            Corner(top, source_channel, channel, divisors),
            self._staging.decoding,
            self._sliding,
            self._summing,
            self._finishing,
        )
