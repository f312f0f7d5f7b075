"""Cutting a convolution or a dense layer into tiles that fit the local memory."""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from engine.compiler.fitting import misfit
from engine.errors import InputError
from engine.net.hardware import Hardware
from engine.net.layers import Weighted, as_image
from engine.net.tiles import channels_read, in_banks, round_up, rows_read, sliding_of, staged_bytes

_AS_GOOD = 1.1  # times the best rough time; among such tilings the fewest tiles win


class Band(NamedTuple):
    samples: slice
    rows: slice
    source_rows: slice


class Group(NamedTuple):
    channels: slice
    source_channels: slice


class Tiling(NamedTuple):
    channels: int  # of a tile
    samples: int
    rows: int
    weights_outer: bool  # each load of weights meets all bands; else each band meets all weights
    # The local memory holds one of each, or two so that one loads while the other is used.
    weight_slots: int
    input_slots: int
    weight_slot_bytes: int
    input_slot_bytes: int


class Tiler:
    def __init__(self, layer: Weighted, hardware: Hardware) -> None:
        self._layer, self._hardware = layer, hardware
        self._itemsize = np.dtype(layer.inputs[0].coding.dtype).itemsize
        weight_size = np.dtype(layer.weights.coding.dtype).itemsize
        if reason := misfit(layer, 8 * self._itemsize, 8 * weight_size, hardware):
            raise InputError(reason, layer=layer.name)
        self._batch, self._inputs, self._height, self._width = as_image(layer.inputs[0].shape)
        _, self._outputs, self._rows, self._columns = as_image(layer.output.shape)
        self._window, self._groups, self._spread = sliding_of(layer)
        self._terms = self._inputs // self._groups * math.prod(self._window.kernel)
        self._filter_bytes = self._terms * weight_size
        self._reach = self._window.reach[0] - 1
        self._splits_rows = len(layer.output.shape) == 4

    def best(self) -> Tiling:
        candidates = (
            tiling
            for channels in self._channel_counts()
            for slots in (2, 1)
            for tiling in self._tilings(channels, slots)
        )
        times = {tiling: self._cycles(tiling) for tiling in candidates}
        enough = min(times.values()) * _AS_GOOD
        good = (tiling for tiling, cycles in times.items() if cycles <= enough)
        return min(good, key=lambda tiling: (math.prod(self._counts(tiling)), times[tiling]))

    def bands(self, tiling: Tiling) -> list[Band]:
        return [
            Band(samples, rows, rows_read(self._layer, rows))
            for samples in _cuts(self._batch, tiling.samples)
            for rows in _cuts(self._rows, tiling.rows)
        ]

    def groups(self, tiling: Tiling) -> list[Group]:
        outputs = self._outputs // self._groups
        cuts = _cuts(self._outputs, tiling.channels)
        if tiling.channels < outputs:  # then no tile reaches into the next group
            within = _cuts(outputs, tiling.channels)
            starts = range(0, self._outputs, outputs)
            cuts = [slice(s + cut.start, s + cut.stop) for s in starts for cut in within]
        return [Group(cut, channels_read(self._layer, cut)) for cut in cuts]

    def _in_banks(self, size: int) -> int:
        return in_banks(size, self._hardware)

    def _band_bytes(self, channels: int, samples: int, rows: int) -> int:
        """The most input that a tile of this size can need."""
        groups = -(-channels // (self._outputs // self._groups))
        height = ((rows - 1) * self._window.stride[0] + self._reach) // self._spread + 1
        pixels = samples * min(height, self._height) * self._width
        inputs = groups * self._inputs // self._groups
        return staged_bytes(inputs, pixels, self._itemsize, self._hardware)

    def _channel_counts(self) -> list[int]:
        per_group, lanes = self._outputs // self._groups, self._hardware.output_lanes
        shares = {
            -(-self._outputs // (factor << power))
            for power in range(self._outputs.bit_length() + 1)
            for factor in (1, 3)
        }
        # Whole sets of lanes, unless not even one fits; whole groups, unless a tile is inside one.
        shares = {round_up(share, lanes) for share in shares} | {s for s in shares if s < lanes}
        counts = {
            min(s if s < per_group else round_up(s, per_group), self._outputs) for s in shares
        }
        return sorted(counts, reverse=True)

    def _tilings(self, channels: int, slots: int) -> Iterator[Tiling]:
        weight_slots = slots if channels < self._outputs else 1
        weight_bytes = self._in_banks(channels * self._filter_bytes)
        room = self._hardware.local_bytes - weight_slots * weight_bytes
        shares_input = self._groups == 1 or channels == self._outputs
        if (
            shares_input
            and self._in_banks(self._band_bytes(channels, self._batch, self._rows)) <= room
        ):
            slots = 1
        band = self._largest_band(channels, room // slots)
        if band is not None:
            input_bytes = self._in_banks(self._band_bytes(channels, *band))
            for outer in (True, False):
                yield Tiling(channels, *band, outer, weight_slots, slots, weight_bytes, input_bytes)

    def _largest_band(self, channels: int, room: int) -> tuple[int, int] | None:
        """Samples and rows, as even over the bands as can be."""

        def most(limit: int, size_of: Callable[[int], int]) -> int:
            count = bisect_right(
                range(1, limit + 1), room, key=lambda n: self._in_banks(size_of(n))
            )
            return count and -(-limit // -(-limit // count))

        if samples := most(self._batch, lambda n: self._band_bytes(channels, n, self._rows)):
            return samples, self._rows
        rows = self._splits_rows and most(self._rows, lambda n: self._band_bytes(channels, 1, n))
        return (1, rows) if rows else None

    def _counts(self, tiling: Tiling) -> tuple[int, int]:
        """Of bands, and of channel groups."""
        bands = -(-self._batch // tiling.samples) * -(-self._rows // tiling.rows)
        return bands, -(-self._outputs // tiling.channels)

    def _cycles(self, tiling: Tiling) -> float:
        """A rough time, good only for choosing between tilings."""
        hardware = self._hardware
        bands, groups = self._counts(tiling)
        weight_loads = 1 if tiling.weights_outer or groups == 1 else bands
        stays = self._groups == 1 and (bands == 1 or not tiling.weights_outer)
        band_bytes = self._band_bytes(tiling.channels, tiling.samples, tiling.rows)
        loaded = self._outputs * self._filter_bytes * weight_loads
        loaded += band_bytes * bands * (1 if stays else groups)
        transfer = loaded / hardware.dram_bytes_per_cycle
        lanes = round_up(tiling.channels, hardware.output_lanes) * groups
        work = lanes * self._terms * self._batch * self._rows * self._columns
        compute = work / hardware.macs_per_cycle
        tiles = bands * groups
        overlaps = (tiling.weight_slots == 2 or groups == 1) and (
            tiling.input_slots == 2 or bands == 1
        )
        exposed = min(transfer, compute) / (tiles if overlaps else 1)
        return max(transfer, compute) + exposed + tiles * hardware.instruction_cycles


def _cuts(size: int, step: int) -> list[slice]:
    return [slice(start, min(start + step, size)) for start in range(0, size, step)]
