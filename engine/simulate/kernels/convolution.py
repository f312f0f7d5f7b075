"""Convolutions of every kind, and dense layers."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from engine.net.coding import Linear
from engine.net.finish import FloatFinish
from engine.net.layers import Convolution, Dense, Window, as_image
from engine.simulate.kernels import packing, tables
from engine.simulate.kernels.base import CompiledKernel, shares
from engine.simulate.kernels.native.arguments import DEPTHWISE, MATRIX, TILE_CHANNELS, Summing
from engine.simulate.kernels.native.compiler import PATH
from engine.simulate.kernels.sliding import Axis, Slide, Staging, cell_offsets


class Phase(NamedTuple):
    """Every so many outputs along an axis meet real inputs with the same cells of the kernel.

    On those outputs, a transposed convolution is a small plain one that skips all the zeros.
    """

    first: int
    period: int
    cells: list[int]
    axis: Axis


def phases(axis: Axis, spread: int, inputs: int) -> Iterator[Phase]:
    common = math.gcd(axis.stride, spread)
    period, stride = spread // common, axis.stride // common
    dilation = axis.dilation // math.gcd(axis.dilation, spread)
    for first in range(min(period, axis.outputs)):
        start = first * axis.stride - axis.before
        cells = [c for c in range(axis.cells) if (start + c * axis.dilation) % spread == 0]
        # Where no cell meets an input, one cell looks at the padding past the last.
        before = -((start + cells[0] * axis.dilation) // spread) if cells else -inputs
        outputs = len(range(first, axis.outputs, period))
        cells = cells or [0]
        yield Phase(first, period, cells, Axis(len(cells), stride, dilation, before, outputs))


def _operands(layer: Convolution | Dense) -> np.ndarray:
    codes, coding = layer.weights.codes, layer.weights.coding
    if isinstance(layer.finish, FloatFinish):
        weights = coding.decode(codes)
        # The zeros that a phase skips would make NaN of an infinite weight.
        if weights.dtype != np.float32 or not np.isfinite(weights).all():
            raise tables.NoKernel
        return weights
    if codes.dtype not in (np.int8, np.int16) or (isinstance(coding, Linear) and coding.zero_point):
        raise tables.NoKernel
    return codes


class ConvolutionKernel(CompiledKernel):
    def __init__(self, layer: Convolution | Dense) -> None:
        super().__init__(layer)
        weights = _operands(layer)
        if isinstance(layer, Dense):
            # Its rows are the rows of one image, so that they share a pass over the weights.
            weights, groups, window, spread = weights[:, :, None, None], 1, Window(), (1, 1)
            sizes = counts = (layer.output.shape[0], 1)
        else:
            groups, window, spread = layer.groups, layer.window, layer.spread
            sizes, counts = as_image(layer.inputs[0].shape)[2:], as_image(layer.output.shape)[2:]
        self._is_dense, self._weight_count = isinstance(layer, Dense), weights.size
        self._channels = weights.shape[1] * groups, len(weights)
        self._is_depthwise = self._channels == (groups, groups) and groups > 1
        self.terms = weights[0].size * (8 if self._is_depthwise else 1) // math.prod(spread)
        self._choose_numbers(layer, weights)
        if not self._is_depthwise and self._sums is not np.float32:
            weights, groups = packing.merge_groups(weights, groups)
        axes = map(Axis, window.kernel, window.stride, window.dilation, window.pads, counts)
        rows, columns = (list(each) for each in map(phases, axes, spread, sizes))
        self._slides = [
            (down, across, self._slide(weights, groups, layer.bias, down, across))
            for down in rows
            for across in columns
        ]

    def _choose_numbers(self, layer: Convolution | Dense, weights: np.ndarray) -> None:
        decoding = tables.decoding(layer.inputs[0].coding, layer.finish)
        sizes = np.abs(weights, dtype=np.float32).sum(axis=(1, 2, 3), dtype=np.float64)
        bound = sizes * tables.largest_operand(decoding) + np.abs(layer.bias)
        self._sums = tables.sum_type(layer.finish, bound.max())
        self._tables = tables.Tables(len(weights))
        self._finishing = self._tables.finishing(
            layer.finish, layer.output.coding, self._sums, bound
        )
        in_bytes = self._sums is np.int32 and decoding.size == weights.itemsize == 1
        if self._sums is np.float32:
            self._staging = Staging.of(decoding, np.float32)
        elif in_bytes and PATH == "vnni" and not self._is_depthwise:
            self._staging = Staging.of(decoding, np.uint8)
        else:
            self._staging = Staging.of(decoding, np.int16)

    def _slide(
        self, weights: np.ndarray, groups: int, bias: np.ndarray, down: Phase, across: Phase
    ) -> Slide:
        staging, add = self._staging, self._tables.add
        if weights.shape[2:] != (len(down.cells), len(across.cells)):
            weights = weights[:, :, down.cells][:, :, :, across.cells]
        offsets = cell_offsets(down.axis, across.axis, self._channels[0], staging.dtype)
        itemsize = np.dtype(staging.dtype).itemsize
        if self._is_depthwise:
            packed = packing.pack_depthwise(weights, offsets, itemsize)
        else:
            packed = packing.pack_matrix(weights, groups, offsets, itemsize)
        steps, pieces = packed.weights, np.array([(0, packed.weights.shape[1], 0)])
        if self._sums is np.int64:
            steps, pieces = packing.split_for_64_bits(steps)
        if self._sums is not np.float32:
            bias = bias - staging.zero * weights.sum(axis=(1, 2, 3), dtype=np.int64)
        summing = Summing(
            operation=DEPTHWISE if self._is_depthwise else MATRIX,
            blocks=add(packed.blocks, np.int64),
            block_count=len(packed.blocks),
            offsets=add(packed.offsets, np.int32),
            pieces=add(pieces, np.int64),
            piece_count=len(pieces),
            weights=add(steps, staging.dtype),
            block_step=steps[0].size * itemsize,
            bias=add(np.broadcast_to(bias, len(weights)), self._sums),
            zero=0,
        )
        axes = down.axis, across.axis
        return Slide(
            axes, self._channels, staging, staging.zero, self._sums, summing, self._finishing
        )

    def image(self, tensor: np.ndarray) -> np.ndarray:
        return tensor[None, :, None] if self._is_dense else super().image(tensor)

    def windows(self, target: np.ndarray, count: int) -> list[tuple[slice, slice]]:
        """Each thread reads all the weights or all the input: whichever is smaller."""
        if self._weight_count < target.size:
            return super().windows(target, count)
        return [(slice(0, None), part) for part in shares(target.shape[3], count, TILE_CHANNELS)]

    def fill(
        self,
        sources: Sequence[np.ndarray],
        target: np.ndarray,
        row: int = 0,
        channel: int = 0,
        source_row: int = 0,
        source_channel: int = 0,
    ) -> None:
        for down, across, slide in self._slides:
            skipped = (down.first - row) % down.period
            part = target[:, skipped :: down.period, across.first :: across.period]
            if part.size:
                first = (row + skipped) // down.period
                slide(sources[0], part, first, channel, source_row, source_channel)
