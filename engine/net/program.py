"""A compiled network: a memory plan, packed weights and instructions. docs/compiler.md has more."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from engine.net.hardware import Hardware
from engine.net.layers import Tensor
from engine.net.network import Network
from engine.net.record import Count, Record, Size, Sizes

# The arena and the constants lie in DRAM; the other two are on the chip.
Memory = Literal["arena", "constants", "shared", "local"]
IN_DRAM = ("arena", "constants")


class Buffer(Record, frozen=True):
    """A piece of one memory. Buffers that are not in use together may overlap."""

    name: str
    memory: Memory
    offset: Size
    size: Size


class Region(Record, frozen=True):
    """A strided array inside a buffer, with a tensor's own axes. Offset and strides are bytes."""

    buffer: Size
    offset: Size
    dtype: str
    shape: Sizes
    strides: Sizes

    @property
    def itemsize(self) -> int:
        return np.dtype(self.dtype).itemsize

    @property
    def nbytes(self) -> int:
        """Of its elements, without the padding between them."""
        return math.prod(self.shape) * self.itemsize

    def part(self, *cuts: slice) -> "Region":
        """A cut along each of the first axes. Steps are 1."""
        ranges = [range(size)[cut] for size, cut in zip(self.shape, cuts, strict=False)]
        skipped = sum(r.start * stride for r, stride in zip(ranges, self.strides, strict=False))
        shape = (*map(len, ranges), *self.shape[len(ranges) :])
        return Region(self.buffer, self.offset + skipped, self.dtype, shape, self.strides)


class Instruction(Record, frozen=True):
    layer: Size  # the index in Network.layers() of the layer that it serves

    def reads(self) -> tuple[Region, ...]:
        return ()

    def writes(self) -> tuple[Region, ...]:
        return ()


class Copy(Instruction, frozen=True):
    """The DMA engine copies a region to another of the same shape."""

    source: Region
    destination: Region

    def reads(self) -> tuple[Region, ...]:
        return (self.source,)

    def writes(self) -> tuple[Region, ...]:
        return (self.destination,)


class Expand(Copy, frozen=True):
    """A copy of sparse weights: a bit for each one, then those whose bit is set."""


class Compute(Instruction, frozen=True):
    """One tile of a layer: whole rows, for some samples and channels."""

    sources: tuple[Region, ...]
    destination: Region
    weights: Region | None = None  # packed, for the tile's channels
    parameters: Region | None = None  # the bias of those channels, or a constant operand
    # Where the destination starts in the output, and the sources in the inputs.
    row: Size = 0
    channel: Size = 0
    source_row: Size = 0
    source_channel: Size = 0

    def reads(self) -> tuple[Region, ...]:
        return (*self.sources, *(r for r in (self.weights, self.parameters) if r is not None))

    def writes(self) -> tuple[Region, ...]:
        return (self.destination,)


class Send(Instruction, frozen=True):
    """The host puts one of its tensors into the arena."""

    tensor: Tensor
    destination: Region

    def writes(self) -> tuple[Region, ...]:
        return (self.destination,)


class Receive(Instruction, frozen=True):
    """The host takes a tensor from the arena."""

    tensor: Tensor
    source: Region

    def reads(self) -> tuple[Region, ...]:
        return (self.source,)


class Call(Instruction, frozen=True):
    """The host runs a conversion layer, or the whole CPU segment that starts at this layer."""


AnyInstruction = Copy | Expand | Compute | Send | Receive | Call


class PackedWeights(Record, frozen=True):
    """Where some output channels of a layer have their weights among the constants."""

    channel: Size
    channels: Count
    region: Region
    sparse: bool


class Constants(Record, frozen=True):
    """What the program's network leaves out of one layer."""

    layer: Size
    weights: tuple[PackedWeights, ...]
    weight_shape: Sizes
    parameters: Region


class Placement(Record, frozen=True):
    """Where a layer's output can be seen, once this many instructions have run."""

    layer: Size
    region: Region
    ready: Size


class Program(Record, frozen=True):
    hardware: Hardware
    network: Network  # each layer's settings, without weights, biases and constant operands
    image: bytes  # the content of the constants memory
    constants: tuple[Constants, ...]
    arena_bytes: Size
    buffers: tuple[Buffer, ...]
    placements: tuple[Placement, ...]
    instructions: tuple[AnyInstruction, ...]
    batch: Count = 1  # how many samples share one load of a dense layer's weights

    def capacity(self, memory: Memory) -> int:
        return {
            "arena": self.arena_bytes,
            "constants": len(self.image),
            "shared": self.hardware.shared_bytes,
            "local": self.hardware.local_bytes,
        }[memory]

    def in_dram(self, instruction: Instruction) -> Iterator[Region]:
        """The regions that an instruction reads or writes in DRAM."""
        for region in (*instruction.reads(), *instruction.writes()):
            if self.buffers[region.buffer].memory in IN_DRAM:
                yield region
