"""Bilinear resizing."""

from collections.abc import Sequence

import numpy as np

from engine.net.layers import Resize
from engine.simulate.kernels import tables
from engine.simulate.kernels.base import CompiledKernel, Corner, check_window
from engine.simulate.kernels.memory import view
from engine.simulate.kernels.native import mixing
from engine.simulate.kernels.native.arguments import REST_AT, BlendCall, Blending
from engine.simulate.kernels.tape import Task, recorded
from engine.simulate.specification import on_stored_codes


class ResizeKernel(CompiledKernel):
    def __init__(self, layer: Resize) -> None:
        super().__init__(layer)
        layer = on_stored_codes(layer)
        self._decoding = tables.decoding(layer.inputs[0].coding, layer.finish)
        bound = float(tables.largest_operand(self._decoding))
        blends = layer.rows, layer.columns
        for blend in blends:
            bound *= float(np.abs(blend.weights).sum(axis=0).max())
        self._sums = tables.sum_type(layer.finish, bound)
        self._channels = layer.output.shape[1]
        self._tables = tables.Tables(self._channels)
        self._finishing = self._tables.finishing(
            layer.finish, layer.output.coding, self._sums, bound
        )
        self._places = [np.stack([b.first, b.second], axis=1).astype(np.int64) for b in blends]
        self._weights: list[np.ndarray] = [
            np.ascontiguousarray(blend.weights.T, self._sums) for blend in blends
        ]

    def _blending(self, axis: int, places: np.ndarray, first: int, inputs: int) -> Blending:
        check_window(int(places.min()), int(np.ptp(places)) + 1, inputs)
        return Blending(places.ctypes.data, self._weights[axis][first:].ctypes.data)

    def calls(self, sources: Sequence[np.ndarray], target: np.ndarray, corner: Corner) -> Task:
        row, channel, source_row, source_channel = corner
        source, (batch, height, width, channels) = sources[0], target.shape
        check_window(0, batch, len(source))
        check_window(row, height, len(self._places[0]))
        check_window(0, width, len(self._places[1]))
        check_window(channel, channels, self._channels)
        check_window(channel - source_channel, channels, source.shape[3])
        rows = self._places[0][row : row + height] - source_row
        record = BlendCall(
            view(source[..., channel - source_channel :], self._decoding.size),
            self._decoding,
            self._blending(0, rows, row, source.shape[1]),
            self._blending(1, self._places[1], 0, source.shape[2]),
            view(target, self._finishing.size),
            channel,
            self._finishing,
        )
        routine = mixing.blend(dtype=self._sums, size=self._decoding.size, form=self._decoding.form)
        return [recorded(routine, record, (self, source, target, rows), REST_AT)]
