"""What convolutions and poolings share: a window that slides over staged bands of rows."""

from typing import NamedTuple

import numpy as np

from engine.simulate.kernels.base import Corner, check_window
from engine.simulate.kernels.memory import view
from engine.simulate.kernels.native import windows, winograd
from engine.simulate.kernels.native.arguments import (
    CACHE_LINE,
    CHUNK,
    REST_AT,
    WIDEST_TILE,
    Decoding,
    Finishing,
    SlideCall,
    Sliding,
    Squares,
    Summing,
)
from engine.simulate.kernels.tables import INT32_LIMIT, NoKernel
from engine.simulate.kernels.tape import Call, recorded

BAND_BYTES = 64 * 1024  # leaves room in the L2 cache for weights and output
SQUARE_BYTES = 512 * 1024  # of transformed operands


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


def _whole_lines(size: int) -> int:
    return size + -size % CACHE_LINE


def squares_for(down: Axis, across: Axis, inputs: int, outputs: int) -> Squares:
    """Scratch memory for Winograd's way."""
    pitch = _whole_lines(2 * inputs)
    fitting = max(SQUARE_BYTES // (winograd.POSITIONS * pitch), 12)
    count = min(-(-down.outputs // 2) * -(-across.outputs // 2), winograd.MOST_SQUARES, fitting)
    plane = (count * pitch) | CACHE_LINE  # an odd number of lines, to spread over the cache's sets
    products_at = REST_AT + winograd.POSITIONS * plane
    spare_at = products_at + winograd.POSITIONS * (count | 1) * WIDEST_TILE * 4
    return Squares(count, pitch, plane, products_at, spare_at, spare_at + _whole_lines(2 * outputs))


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
        squares: Squares | None = None,
    ) -> None:
        down, across = self._down, self._across = axes
        self._inputs, self._outputs = channels
        width, step = across.span(across.outputs), self._inputs * np.dtype(staging.dtype).itemsize
        if squares:
            self._routine = winograd.slide_by_squares()
            self.band = 2 * max(squares.at_once // -(-across.outputs // 2), 1)
        else:
            self._routine, squares = windows.slide(), Squares()
            fitting = (BAND_BYTES // (width * step) - down.reach) // down.stride + 1
            band = max(fitting, -(-CHUNK // across.outputs), down.reach // down.stride)
            self.band = -(-down.outputs // -(-down.outputs // band))
        self._scratch = squares.staged_at + down.span(self.band) * width * step
        if self._scratch > INT32_LIMIT:
            raise NoKernel
        decoding = staging.decoding
        sliding = Sliding(
            stage=windows.stage(dtype=staging.dtype, size=decoding.size, form=decoding.form),
            stride_down=down.stride,
            reach=down.reach,
            left=across.before,
            staged_width=width,
            staged_channels=self._inputs,
            pixel_step=step,
            across=across.stride * step,
            down=down.stride * width * step,
            band=self.band,
            sum_size=np.dtype(sums).itemsize,
            fill=fill,
        )
        self._sizes = decoding.size, finishing.size
        self._fixed = decoding, sliding, summing, finishing, squares

    def call(
        self,
        source: np.ndarray,
        target: np.ndarray,
        corner: Corner,
        owner: object,
        divisors: int = 0,
        upcoming: int = 0,
    ) -> Call:
        row, channel, source_row, source_channel = corner
        check_window(row, target.shape[1], self._down.outputs)
        check_window(0, target.shape[2], self._across.outputs)
        check_window(channel, target.shape[3], self._outputs)
        check_window(source_channel, source.shape[3], self._inputs)
        check_window(0, len(target), len(source))
        top = self._down.before - row * self._down.stride + source_row
        views = view(source, self._sizes[0]), view(target, self._sizes[1])
        places = top, source_channel, channel, divisors, upcoming
        record = SlideCall._make((*views, *places, *self._fixed))
        return recorded(self._routine, record, (owner, source, target), self._scratch)
