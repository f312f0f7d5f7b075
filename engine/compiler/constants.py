"""Filling the constants memory with weights, biases and constant operands."""

from collections.abc import Iterable

import numpy as np

from engine.net import layers
from engine.net.hardware import Hardware
from engine.net.layers import Weighted
from engine.net.packing import compress, pack, zero_code
from engine.net.program import Constants, PackedWeights, Region
from engine.net.tiles import round_up

_WORTH_COMPRESSING = 0.9  # of the plain size


class Image:
    """The constants memory as it is filled. It is one buffer."""

    def __init__(self, buffer: int, hardware: Hardware) -> None:
        self.data = bytearray()
        self.entries: list[Constants] = []
        self._buffer, self._hardware = buffer, hardware

    def add_weights(self, number: int, layer: Weighted, cuts: Iterable[slice]) -> Constants:
        tiles = []
        for cut in cuts:
            stored = packed = pack(layer.weights.codes[cut], self._hardware)
            if self._hardware.compresses_weights and isinstance(layer, layers.Dense):
                compressed = compress(packed, zero_code(layer.weights))
                stored = (
                    compressed if compressed.size < _WORTH_COMPRESSING * packed.nbytes else packed
                )
            region = self._append(stored)
            tiles.append(
                PackedWeights(cut.start, cut.stop - cut.start, region, stored is not packed)
            )
        bias = layer.bias
        if bias.dtype == np.int64 and np.array_equal(bias, bias.astype(np.int32)):
            bias = bias.astype(np.int32)
        entry = Constants(number, tuple(tiles), layer.weights.codes.shape, self._append(bias))
        self.entries.append(entry)
        return entry

    def add_operand(self, number: int, codes: np.ndarray) -> Region:
        self.entries.append(Constants(number, (), (), self._append(codes)))
        return self.entries[-1].parameters

    def _append(self, array: np.ndarray) -> Region:
        array = np.asarray(array, order="C")
        offset = round_up(len(self.data), round_up(8, self._hardware.alignment))
        self.data += bytes(offset - len(self.data))
        self.data += array.tobytes()
        return Region(self._buffer, offset, array.dtype.name, array.shape, array.strides)
