"""Poolings, and the mean of a whole image."""

from collections.abc import Sequence

import numpy as np

from engine.net.finish import FloatFinish
from engine.net.layers import Mean, Pool, Window, as_image
from engine.simulate.kernels import tables
from engine.simulate.kernels.base import CompiledKernel, Corner
from engine.simulate.kernels.native import pools
from engine.simulate.kernels.native.arguments import Block, Summing
from engine.simulate.kernels.sliding import Axis, Slide, Staging, cell_offsets
from engine.simulate.kernels.tape import Task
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
            operation, divisors = "average" if is_float else "total", np.array([height * width])
        else:
            window, counts = layer.window, as_image(layer.output.shape)[2:]
            operation = layer.operation
            divisors = average_divisors(layer) if operation == "average" else np.array([])
        down, across = map(Axis, window.kernel, window.stride, window.dilation, window.pads, counts)
        # The specification's padding for a maximum lies below every 16-bit operand.
        if operation == "max" and not all(
            map(_always_meets_input, (down, across), (height, width))
        ):
            raise tables.NoKernel

        decoding = tables.decoding(layer.inputs[0].coding, layer.finish)
        in_bytes = operation == "max" and decoding.size == 1
        staged: type = np.float32 if is_float else np.uint8 if in_bytes else np.int16
        staging, lanes = Staging.of(decoding, staged), pools.channels_at_once(staged)
        offsets = cell_offsets(down, across, channels, staging.dtype).ravel()
        added = 1 if operation == "max" else len(offsets)
        sums = tables.sum_type(layer.finish, added * (256**decoding.size + 1))
        bound = tables.largest_operand(decoding) * (added if operation == "total" else 1)
        self._tables = tables.Tables(channels)
        add, size = self._tables.add, np.dtype(sums).itemsize
        routine = pools.pooled(staged=staging.dtype, dtype=sums, operation=operation)
        bias = add(np.full(lanes, -staging.zero * added), sums)
        pitch, step = lanes * size, np.dtype(staging.dtype).itemsize
        blocks = [
            Block(first, min(first + lanes, channels), routine, pitch, first * step, 0, bias)
            for first in range(0, channels, lanes)
        ]
        summing = Summing(
            blocks=add(np.array(blocks), np.int64),
            block_count=len(blocks),
            offsets=add(offsets, np.int32),
            pieces=add(np.array([0, len(offsets), 0]), np.int64),
            piece_count=1,
            zero=decoding.zero - decoding.flip,
        )
        finishing = self._tables.finishing(layer.finish, layer.output.coding, sums, bound)
        lowest = -np.inf if is_float else np.iinfo(staged).min
        fill = lowest if operation == "max" else staging.zero
        axes = down, across
        self._slide = Slide(axes, (channels, channels), staging, fill, sums, summing, finishing)
        self._divisors, self._width = add(divisors, np.int64), across.outputs
        self.terms, self.band = 4 * len(offsets), self._slide.band

    def calls(self, sources: Sequence[np.ndarray], target: np.ndarray, corner: Corner) -> Task:
        divisors = self._divisors + 8 * corner.row * self._width
        return [self._slide.call(sources[0], target, corner, self, divisors)]
