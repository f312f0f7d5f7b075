"""Convolutions of every kind, and dense layers."""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from engine.net.coding import Linear
from engine.net.finish import FloatFinish
from engine.net.layers import Convolution, Dense, Window, as_image
from engine.simulate.kernels import packing, tables
from engine.simulate.kernels.base import CompiledKernel, Corner, shares
from engine.simulate.kernels.native import depthwise, fused, sparse, tiles, winograd
from engine.simulate.kernels.native.arguments import (
    HAS_MASKS,
    HAS_VNNI,
    NARROW,
    NONE,
    REGISTER,
    TILE_CHANNELS,
    WIDEST_TILE,
    Block,
    Summing,
)
from engine.simulate.kernels.sliding import Axis, Slide, Staging, cell_offsets, squares_for
from engine.simulate.kernels.tape import Task

# With fewer, Winograd's transforms cost more than they save.
WINOGRAD_INPUTS = 16
WINOGRAD_SIDE = 6
# The depthwise windows that go by columns, and the channels whose columns fit the registers.
COLUMN_CHANNELS = {(3, 3): 64, (5, 5): 32}


class Phase(NamedTuple):
    """Every so many outputs along an axis meet real inputs with the same cells of the kernel.

    On those outputs, a transposed convolution is a small plain one that skips all the zeros.
    """

    first: int
    period: int
    cells: list[int]
    axis: Axis


class TileChoice(NamedTuple):
    channels: int
    routine: int
    fused: int = 0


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
    weights_at = 0
    upcoming = 0  # the next such layer's `weights_at`, as a hint for the cache

    def __init__(self, layer: Convolution | Dense, widest: int = WIDEST_TILE) -> None:
        """`widest` spares work where windows have few channels."""
        super().__init__(layer)
        self._widest = widest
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
        by_columns = HAS_MASKS and window.kernel in COLUMN_CHANNELS and spread == (1, 1)
        self._choose_numbers(layer, weights, HAS_VNNI and (by_columns or not self._is_depthwise))
        self._may_skip_zeros = self._sums is np.float32 and weights.shape[1] % REGISTER == 0
        if not self._is_depthwise and self._sums is not np.float32:
            weights, groups = packing.merge_groups(weights, groups)
        axes = map(Axis, window.kernel, window.stride, window.dilation, window.pads, counts)
        rows, columns = (list(each) for each in map(phases, axes, spread, sizes))
        self._slides = [
            (down, across, self._slide(weights, groups, layer.bias, down, across))
            for down in rows
            for across in columns
        ]
        self.band = rows[0].period * self._slides[0][2].band

    def _choose_numbers(
        self, layer: Convolution | Dense, weights: np.ndarray, multiplies_bytes: bool
    ) -> None:
        decoding = tables.decoding(layer.inputs[0].coding, layer.finish)
        sizes = np.abs(weights, dtype=np.float32).sum(axis=(1, 2, 3), dtype=np.float64)
        bound = sizes * tables.largest_operand(decoding) + np.abs(layer.bias)
        self._sums = tables.sum_type(layer.finish, bound.max())
        self._tables = tables.Tables(len(weights))
        self._finishing = self._tables.finishing(
            layer.finish, layer.output.coding, self._sums, bound
        )
        in_bytes = self._sums is np.int32 and decoding.size == weights.itemsize == 1
        self._has_headroom = in_bytes and winograd.GAIN * 255 * sizes.max() <= tables.INT32_LIMIT
        if self._sums is np.float32:
            self._staging = Staging.of(decoding, np.float32)
        elif in_bytes and multiplies_bytes:
            self._staging = Staging.of(decoding, np.uint8)
        else:
            self._staging = Staging.of(decoding, np.int16)

    def _slide(
        self, weights: np.ndarray, groups: int, bias: np.ndarray, down: Phase, across: Phase
    ) -> Slide:
        staging, axes, squares = self._staging, (down.axis, across.axis), None
        if weights.shape[2:] != (len(down.cells), len(across.cells)):
            weights = weights[:, :, down.cells][:, :, :, across.cells]
        if self._sums is not np.float32:
            bias = bias - staging.zero * weights.sum(axis=(1, 2, 3), dtype=np.int64)
        bias = np.broadcast_to(bias, len(weights))
        if groups == 1 and self._suits_winograd(axes):
            # The last square may reach one row and one column past the output.
            axes = down.axis._replace(cells=4), across.axis._replace(cells=4)
            squares = squares_for(*axes, *self._channels)
            squares = squares._replace(bias=self._tables.add(bias, np.int32))
            summing = self._winograd_summing(weights, squares.plane)
        else:
            summing = self._plain_summing(weights, groups, bias, axes)
        numbers = staging, staging.zero, self._sums
        return Slide(axes, self._channels, *numbers, summing, self._finishing, squares)

    def _suits_winograd(self, axes: tuple[Axis, Axis]) -> bool:
        return (
            self._has_headroom
            and self._staging.dtype is np.int16
            and self._channels[0] >= WINOGRAD_INPUTS
            and all(axis[:3] == (3, 1, 1) and axis.outputs >= WINOGRAD_SIDE for axis in axes)
        )

    def _plain_summing(
        self, weights: np.ndarray, groups: int, bias: np.ndarray, axes: tuple[Axis, Axis]
    ) -> Summing:
        offsets = cell_offsets(*axes, self._channels[0], self._staging.dtype)
        itemsize = np.dtype(self._staging.dtype).itemsize
        if not self._is_depthwise:
            steps = packing.matrix_steps(weights, groups, offsets, itemsize)
            biases = bias.reshape(groups, -1)
            strides = weights.shape[1] * itemsize, biases.shape[1]
            chosen = [self._with_fused(tile) for tile in self._tiles(biases.shape[1])]
            return self._summing(steps, biases, chosen, *strides)
        if self._staging.dtype is np.uint8:
            steps = packing.column_steps(weights, offsets)
            return self._summing(steps, bias[None], self._column_tiles(axes[1]))
        steps = packing.depthwise_steps(weights, offsets, itemsize)
        return self._summing(steps, bias[None], self._tiles(len(weights)))

    def _tiles(self, outputs: int) -> list[TileChoice]:
        widths = packing.block_widths(outputs, self._widest)
        if self._is_depthwise:
            widths = [TILE_CHANNELS] * -(-outputs // TILE_CHANNELS)
        return [TileChoice(width, self._tile_routine(width)) for width in widths]

    def _tile_routine(self, width: int) -> int:
        # With fewer registers of sums, each addition would wait for the one before.
        if self._may_skip_zeros and width == WIDEST_TILE and HAS_MASKS:
            return sparse.sparse_or_dense()
        numbers = {"staged": self._staging.dtype, "dtype": self._sums}
        return tiles.weighted(
            **numbers, registers=width // REGISTER, is_depthwise=self._is_depthwise
        )

    def _with_fused(self, tile: TileChoice) -> TileChoice:
        """Only AVX-512 has registers to spare for finishing."""
        finishing, registers = self._finishing, tile.channels // REGISTER
        mode, is_plain = finishing.rescale.mode, finishing.negative.mode == NONE
        is_quick = self._sums is np.int32 and finishing.size == 1 and is_plain and mode <= NARROW
        if not (HAS_MASKS and is_quick and registers > 1):
            return tile
        routine = fused.sum_and_finish(
            staged=self._staging.dtype, registers=registers, rescale=mode
        )
        return tile._replace(fused=routine)

    def _column_tiles(self, across: Axis) -> list[TileChoice]:
        side = across.cells
        fresh = min(across.stride, side) if across.dilation == 1 else side
        widest = min(self._widest, COLUMN_CHANNELS[side, side])
        routine = partial(depthwise.by_columns, side=side, fresh=fresh)
        return [
            TileChoice(width, routine(registers=width // REGISTER))
            for width in packing.block_widths(self._channels[1], widest)
        ]

    def _winograd_summing(self, weights: np.ndarray, plane: int) -> Summing:
        positions = winograd.transformed_weights(weights).reshape(-1, weights.shape[1], 1, 1)
        steps = packing.matrix_steps(positions, winograd.POSITIONS, np.zeros((1, 1), int), 2)
        biases = np.zeros((winograd.POSITIONS, len(weights)), np.int32)
        return self._summing(steps, biases, self._tiles(len(weights)), plane)

    def _summing(
        self,
        steps: packing.Steps,
        biases: np.ndarray,
        chosen: list[TileChoice],
        input_step: int = 0,
        output_step: int = 0,
    ) -> Summing:
        """`biases` has a row for each group. Groups lie so many bytes and channels apart."""
        staged, add, (groups, outputs) = self._staging.dtype, self._tables.add, biases.shape
        weights, pieces = steps.weights, np.array([(0, steps.weights.shape[2], 0)])
        if self._sums is np.int64:
            weights, pieces = packing.split_for_64_bits(weights)
        widths = [tile.channels for tile in chosen]
        packed = self._tables.zeros(sum(widths) * groups * weights[0, 0].size, staged)
        packing.pack(weights, widths, packed)
        self.weights_at = self.weights_at or packed.ctypes.data

        blocks, first, weights_at, bias_at = [], 0, packed.ctypes.data, add(biases, self._sums)
        size = np.dtype(self._sums).itemsize
        for width, routine, fused_routine in chosen:
            for group in range(groups):
                start = first + group * output_step
                source = first * packed.itemsize if self._is_depthwise else group * input_step
                bias = bias_at + (group * outputs + first) * size
                stop = start + min(width, outputs - first)
                places = source, weights_at, bias
                blocks.append(Block(start, stop, routine, width * size, *places, fused_routine))
                weights_at += 4 * width * weights.shape[2]
            first += width
        table, offsets = add(np.array(blocks), np.int64), add(steps.offsets, np.int32)
        return Summing(table, len(blocks), offsets, add(pieces, np.int64), len(pieces))

    def image(self, tensor: np.ndarray) -> np.ndarray:
        return tensor[None, :, None] if self._is_dense else super().image(tensor)

    def windows(self, target: np.ndarray, count: int) -> list[tuple[slice, slice]]:
        """Each thread reads all the weights or all the input: whichever is smaller."""
        by_rows, parts = super().windows(target, count), shares(target.shape[3], count, WIDEST_TILE)
        if self._weight_count < target.size or len(parts) < len(by_rows):
            return by_rows
        return [(slice(0, None), part) for part in parts]

    def calls(self, sources: Sequence[np.ndarray], target: np.ndarray, corner: Corner) -> Task:
        calls = []
        for down, across, slide in self._slides:
            skipped = (down.first - corner.row) % down.period
            part = target[:, skipped :: down.period, across.first :: across.period]
            if part.size:
                first = Corner((corner.row + skipped) // down.period, *corner[1:])
                calls.append(slide.call(sources[0], part, first, self, upcoming=self.upcoming))
        return calls
