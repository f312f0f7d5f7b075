"""Moving weights, biases and constant operands out of the layers into one image, and back."""

from collections.abc import Callable, Iterable

import numpy as np
from msgspec.structs import replace

from engine.compiler.layout import round_up
from engine.compiler.packing import compress, expand, pack, unpack, zero_code
from engine.compiler.tiling import Weighted
from engine.net import layers
from engine.net.hardware import Hardware
from engine.net.layers import AnyLayer
from engine.net.network import Network, NpuSegment
from engine.net.program import Constants, PackedWeights, Program, Region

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

    def add_operand(self, number: int, constant: layers.Constant) -> Region:
        self.entries.append(Constants(number, (), (), self._append(constant.codes)))
        return self.entries[-1].parameters

    def _append(self, array: np.ndarray) -> Region:
        array = np.asarray(array, order="C")
        offset = round_up(len(self.data), round_up(8, self._hardware.alignment))
        self.data += bytes(offset - len(self.data))
        self.data += array.tobytes()
        return Region(self._buffer, offset, array.dtype.name, array.shape, array.strides)


def _each_layer(network: Network, change: Callable[[int, AnyLayer], AnyLayer]) -> Network:
    segments, first = [], 0
    for segment in network.segments:
        if isinstance(segment, NpuSegment):
            segment = NpuSegment(
                tuple(change(n, layer) for n, layer in enumerate(segment.layers, first))
            )
        segments.append(segment)
        first += len(segment.layers)
    return replace(network, segments=tuple(segments))


def without_constants(network: Network) -> Network:
    def emptied(constant: layers.Constant) -> layers.Constant:
        return replace(constant, codes=np.empty(0, constant.codes.dtype))

    def strip(_: int, layer: AnyLayer) -> AnyLayer:
        if isinstance(layer, Weighted):
            return replace(
                layer, weights=emptied(layer.weights), bias=np.empty(0, layer.bias.dtype)
            )
        if isinstance(layer, layers.Elementwise) and layer.constant is not None:
            return replace(layer, constant=emptied(layer.constant))
        return layer

    return _each_layer(network, strip)


def with_constants(program: Program) -> Network:
    """The whole network again, from the program's image."""
    entries = {entry.layer: entry for entry in program.constants}

    def read(region: Region) -> np.ndarray:
        return np.ndarray(region.shape, region.dtype, program.image, region.offset, region.strides)

    def unpacked(tile: PackedWeights, entry: Constants, weights: layers.Constant) -> np.ndarray:
        shape, packed = (tile.channels, *entry.weight_shape[1:]), read(tile.region)
        if tile.sparse:
            compressed, packed = packed, np.empty(np.prod(shape), weights.codes.dtype)
            expand(compressed, packed, zero_code(weights))
        return unpack(packed, shape, program.hardware)

    def fill(number: int, layer: AnyLayer) -> AnyLayer:
        if isinstance(layer, Weighted):
            entry = entries[number]
            codes = np.concatenate([unpacked(tile, entry, layer.weights) for tile in entry.weights])
            bias = read(entry.parameters).astype(layer.bias.dtype)
            return replace(layer, weights=replace(layer.weights, codes=codes), bias=bias)
        if isinstance(layer, layers.Elementwise) and layer.constant is not None:
            codes = read(entries[number].parameters).copy()
            return replace(layer, constant=replace(layer.constant, codes=codes))
        return layer

    return _each_layer(program.network, fill)
