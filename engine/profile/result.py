"""The estimate as plain data. This module is light, and its field names are the JSON keys."""

from typing import Literal

from msgspec import Struct

Engine = Literal["host", "dma", "array", "vector"]
ENGINE_TITLES: dict[Engine, str] = {
    "host": "Host",
    "dma": "DMA",
    "array": "MAC array",
    "vector": "Vector unit",
}

# What takes most of a layer's time. A view of another layer's output costs "nothing".
Bound = Literal["array", "vector", "dram", "on-chip transfer", "overhead", "host", "nothing"]


class LayerCost(Struct, frozen=True, kw_only=True):
    """A layer's time is what it adds to the run, so the layers add up to the whole."""

    index: int  # in Network.layers()
    name: str
    kind: str
    sources: tuple[str, ...]
    placement: Literal["npu", "cpu"]
    cycles: int
    ms: float
    macs: int
    mac_utilisation: float  # from 0 to 1
    dram_bytes: int
    bound: Bound
    memory: str  # where its output lies: "DRAM", "host", or the name of the shared memory
    local_bytes: int  # of the local memory, for its tiles
    # The rest is detail. Busy cycles overlap, so they add up to nothing in particular.
    compute_cycles: int
    transfer_cycles: int
    input_memory: str
    input_bytes: int
    output_bytes: int
    weight_bytes: int


class MemoryUse(Struct, frozen=True, kw_only=True):
    memory: str  # "arena", "constants", "shared" or "local"
    title: str  # in the chip's own words: "DRAM arena", "MSMC", "CBUF"
    used_bytes: int  # the most at one time; in DRAM, what must be set aside
    capacity_bytes: int | None  # None in DRAM, whose size is the board's


class Stages(Struct, frozen=True, kw_only=True):
    """The latency in three parts, which can run on separate cores."""

    preprocessing_ms: float  # the host's work before the NPU first starts
    network_ms: float
    postprocessing_ms: float  # the host's work after the NPU last stops


class BatchCost(Struct, frozen=True, kw_only=True):
    """One sample of a batch that loads each dense layer's weights once."""

    size: int
    ms_per_sample: float
    dram_bytes_per_sample: int


class Profile(Struct, frozen=True, kw_only=True):
    """One run of a program, from float inputs to float outputs."""

    target: str
    clock_mhz: float
    latency_ms: float  # the central estimate
    latency_range_ms: tuple[float, float]
    frames_per_second: float
    pipelined_frames_per_second: float  # the pace of the slowest stage
    stages: Stages
    cycles: int  # of the NPU's clock, also while the host works
    dram_bytes: int
    dram_bandwidth: float  # bytes a second, over the whole run
    macs: int  # the CPU's included
    npu_mac_share: float  # from 0 to 1
    mac_utilisation: float  # the NPU's MACs over what its array could do in the same time
    arena_bytes: int
    peak_live_bytes: int  # in the arena: no plan for this order of layers can be smaller
    memories: tuple[MemoryUse, ...]
    batch: BatchCost
    calibration: str
    layers: tuple[LayerCost, ...]


class Span(Struct, frozen=True):
    """One instruction at work."""

    engine: Engine
    layer: int
    start_ms: float
    end_ms: float
    instruction: int  # its place in Program.instructions


class Timeline(Struct, frozen=True):
    spans: tuple[Span, ...]  # in the program's order; those of one engine never overlap


class Rectangle(Struct, frozen=True):
    """A buffer, from its first use to its last."""

    memory: str  # as in MemoryUse; the constants, which never change, are left out
    name: str
    layer: int  # the first that writes it
    offset: int
    size: int
    start_ms: float
    end_ms: float


class MemoryMap(Struct, frozen=True):
    rectangles: tuple[Rectangle, ...]


class Estimate(Struct, frozen=True):
    profile: Profile
    timeline: Timeline
    memory_map: MemoryMap
