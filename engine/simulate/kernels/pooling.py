"""Poolings, and the mean of a whole image."""

from collections.abc import Sequence

import numpy as np

from engine.net.finish import FloatFinish
from engine.net.layers import Mean, Pool, Window, as_image
from engine.simulate.kernels import tables
from engine.simulate.kernels.base import CompiledKernel
from engine.simulate.kernels.native.arguments import AVERAGE, LARGEST, TOTAL, Summing
from engine.simulate.kernels.sliding import Axis, Slide, Staging, cell_offsets, channel_blocks
from engine.simulate.specification import average_divisors


def _always_meets_input(axis: Axis, inputs: int) -> bool:
    cells = np.add.outer(
        np.arange(axis.outputs) * axis.stride, np.arange(axis.cells) * axis.dilation
    )
    return bool(((cells >= axis.before) & (cells < axis.before + inputs)).any(axis=1).all())


class PoolKernel(CompiledKernel):
    def __init__(self, layer: Pool | Mean) -> None:
        super().__init__(layer)
        batch, channels, height, width = as_image(layer.inputs[0].shape)
        if layer.output.shape[:2] != (batch, channels):
            raise tables.NoKernel
        is_float = isinstance(layer.finish, FloatFinish)
        if isinstance(layer, Mean):
            window, counts = Window(kernel=(height, width)), (1, 1)
            operation, divisors = AVERAGE if is_float else TOTAL, np.array([height * width])
        else:
            window, counts = layer.window, as_image(layer.output.shape)[2:]
            operation = LARGEST if layer.operation == "max" else AVERAGE
            divisors = average_divisors(layer) if operation == AVERAGE else np.array([])
        down, across = map(Axis, window.kernel, window.stride, window.dilation, window.pads, counts)
        # The specification's padding for a maximum lies below every 16-bit operand.
        if operation == LARGEST and not all(
            map(_always_meets_input, (down, across), (height, width))
        ):
            raise tables.NoKernel

        decoding = tables.decoding(layer.inputs[0].coding, layer.finish)
        staging = Staging.of(decoding, np.float32 if is_float else np.int16)
        offsets = cell_offsets(down, across, channels, staging.dtype).ravel()
        added = 1 if operation == LARGEST else len(offsets)
        sums = tables.sum_type(layer.finish, added * (256**decoding.size + 1))
        bound = tables.largest_operand(decoding) * (added if operation == TOTAL else 1)
        self._tables = tables.Tables(channels)
        add, blocks = self._tables.add, channel_blocks(channels)
        summing = Summing(
            operation=operation,
            blocks=add(blocks, np.int64),
            block_count=len(blocks),
            offsets=add(offsets, np.int32),
            pieces=add(np.array([0, len(offsets), 0]), np.int64),
            piece_count=1,
            weights=0,
            block_step=0,
            bias=add(np.full(channels, -staging.zero * added), sums),
            zero=decoding.zero - decoding.flip,
        )
        finishing = self._tables.finishing(layer.finish, layer.output.coding, sums, bound)
        lowest = -np.inf if is_float else -(2**15)
        fill = lowest if operation == LARGEST else staging.zero
        axes = down, across
        self._slide = Slide(axes, (channels, channels), staging, fill, sums, summing, finishing)
        self._divisors, self._width = add(divisors, np.int64), across.outputs
        self.terms = 4 * len(offsets)

    def fill(
        self,
        sources: Sequence[np.ndarray],
        target: np.ndarray,
        row: int = 0,
        channel: int = 0,
        source_row: int = 0,
        source_channel: int = 0,
    ) -> None:
        divisors = int(self._divisors + 8 * row * self._width)
        self._slide(sources[0], target, row, channel, source_row, source_channel, divisors)
