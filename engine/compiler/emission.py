"""The instructions for each step."""

import itertools
import math
from collections.abc import Iterator, Sequence

import numpy as np
from msgspec.structs import replace

from engine.compiler.allocation import Addresses
from engine.compiler.constants import Image
from engine.compiler.layout import staged
from engine.compiler.ordering import Crossing, OnHost, Run, Step
from engine.compiler.storage import Storage, concat_parts
from engine.compiler.tiling import Band, Group, Tiler, Tiling
from engine.net import layers
from engine.net.constants import streamed_constant, without_constants
from engine.net.hardware import Hardware
from engine.net.layers import Weighted
from engine.net.network import Network
from engine.net.program import (
    AnyInstruction,
    Buffer,
    Call,
    Compute,
    Copy,
    Expand,
    PackedWeights,
    Placement,
    Program,
    Receive,
    Region,
    Send,
)


def emit(
    network: Network,
    steps: Sequence[Step],
    storage: Storage,
    addresses: Addresses,
    hardware: Hardware,
    batch: int,
) -> Program:
    emitter = _Emitter(storage, addresses, hardware)
    placements = []
    for step in steps:
        emitter.add(step)
        if isinstance(step, Run):
            region = storage.regions[step.layer.output]
            placements.append(Placement(step.number, region, len(emitter.instructions)))
    image = emitter.image
    emitter.buffers[len(storage.sizes)] = Buffer("constants", "constants", 0, len(image.data))
    return Program(
        hardware,
        without_constants(network),
        bytes(image.data),
        tuple(image.entries),
        addresses.arena_bytes,
        tuple(emitter.buffers),
        tuple(placements),
        tuple(emitter.instructions),
        batch,
    )


class _Emitter:
    def __init__(self, storage: Storage, addresses: Addresses, hardware: Hardware) -> None:
        self._storage, self._hardware = storage, hardware
        places = {n: place for block, place in addresses.of.items() for n in block.buffers}
        self.buffers = [
            Buffer(name, *places[number], size)
            for number, (name, size) in enumerate(zip(storage.names, storage.sizes, strict=True))
        ]
        self.image = Image(len(self.buffers), hardware)
        self.buffers.append(Buffer("constants", "constants", 0, 0))
        self.instructions: list[AnyInstruction] = []
        self._from_top = itertools.cycle([False, True])

    def add(self, step: Step) -> None:
        regions, number = self._storage.regions, step.number
        if isinstance(step, OnHost):
            self.instructions.append(Call(number))
        elif isinstance(step, Crossing):
            crossing = Send if step.inward else Receive
            self.instructions.append(crossing(number, step.tensor, regions[step.tensor]))
        elif isinstance(step.layer, Weighted):
            self._tiles(number, step.layer)
        elif isinstance(step.layer, layers.Concat):
            parts = concat_parts(step.layer, regions[step.layer.output])
            self.instructions += [Copy(number, regions[t], p) for t, p in parts if regions[t] != p]
        elif step.layer.output not in self._storage.views:
            self._stream(number, step.layer)

    def _stream(self, number: int, layer: layers.Layer) -> None:
        """Layers that are not tiled go from memory to memory, past the local buffer."""
        regions, operand = self._storage.regions, None
        if (codes := streamed_constant(layer)) is not None:
            operand = self.image.add_operand(number, codes)
        sources = tuple(regions[tensor] for tensor in layer.inputs)
        self.instructions.append(Compute(number, sources, regions[layer.output], None, operand))

    def _tiles(self, number: int, layer: Weighted) -> None:
        tiler = Tiler(layer, self._hardware)
        tiling = tiler.best()
        groups, bands = tiler.groups(tiling), tiler.bands(tiling)
        constants = self.image.add_weights(number, layer, (group.channels for group in groups))
        weight_slots, input_slots = self._slots(tiling)
        source, result = (self._storage.regions[t] for t in (layer.inputs[0], layer.output))
        loaded_weights = loaded_input = None
        for (group, packed), band in _loop(
            list(zip(groups, constants.weights, strict=True)), bands, tiling
        ):
            if packed is not loaded_weights:
                shape = (packed.channels, *constants.weight_shape[1:])
                weights = self._load_weights(
                    number, layer, packed, math.prod(shape), next(weight_slots)
                )
                loaded_weights = packed
            needed = _cut(source, band.samples, group.source_channels, band.source_rows)
            if needed != loaded_input:
                tile, loaded_input = (
                    self._load_input(number, layer, needed, next(input_slots)),
                    needed,
                )
            self.instructions.append(
                Compute(
                    number,
                    (tile,),
                    _cut(result, band.samples, group.channels, band.rows),
                    weights,
                    constants.parameters.part(group.channels),
                    band.rows.start,
                    group.channels.start,
                    band.source_rows.start,
                    group.source_channels.start,
                )
            )

    def _slots(self, tiling: Tiling) -> tuple[Iterator[int], Iterator[int]]:
        """Layers start from each end in turn, so that weights can load while the last one works."""
        sizes = [tiling.weight_slot_bytes] * tiling.weight_slots
        sizes += [tiling.input_slot_bytes] * tiling.input_slots
        starts = [0, *itertools.accumulate(sizes[:-1])]
        if next(self._from_top):
            bank = math.lcm(self._hardware.bank_bytes, 8)
            top = max(self._hardware.local_bytes // bank * bank, sum(sizes))
            starts = [top - start - size for start, size in zip(starts, sizes, strict=True)]
        split = tiling.weight_slots
        return itertools.cycle(starts[:split]), itertools.cycle(starts[split:])

    def _local(self, name: str, offset: int, size: int) -> int:
        """Each load has a buffer of its own, so that a read of an older one is noticed."""
        self.buffers.append(Buffer(name, "local", offset, size))
        return len(self.buffers) - 1

    def _load_weights(
        self, number: int, layer: Weighted, packed: PackedWeights, count: int, offset: int
    ) -> Region:
        dtype: np.dtype = layer.weights.codes.dtype
        buffer = self._local("weights", offset, count * dtype.itemsize)
        region = Region(buffer, 0, dtype.name, (count,), (dtype.itemsize,))
        self.instructions.append((Expand if packed.sparse else Copy)(number, packed.region, region))
        return region

    def _load_input(self, number: int, layer: Weighted, source: Region, offset: int) -> Region:
        region, size = staged(source.shape, source.dtype, self._hardware)
        region = replace(region, buffer=self._local(layer.inputs[0].name, offset, size))
        self.instructions.append(Copy(number, source, region))
        return region


def _loop(
    groups: list[tuple[Group, PackedWeights]], bands: list[Band], tiling: Tiling
) -> Iterator[tuple[tuple[Group, PackedWeights], Band]]:
    if tiling.weights_outer:
        return itertools.product(groups, bands)
    return ((group, band) for band in bands for group in groups)


def _cut(region: Region, samples: slice, channels: slice, rows: slice) -> Region:
    return region.part(samples, channels, *[rows] * (len(region.shape) == 4))
