"""What the compiler and the estimate know of a chip. A target file's [hardware] states it."""

from typing import Annotated, Literal

from msgspec import Meta

from engine.net.record import Count, Record

MAX_CHIP_BYTES = 2**27  # of each memory on the chip: chip mode keeps a record of every byte

Alignment = Annotated[int, Meta(gt=0, le=4096)]
ChipBytes = Annotated[int, Meta(ge=0, le=MAX_CHIP_BYTES)]
LocalBytes = Annotated[int, Meta(gt=0, le=MAX_CHIP_BYTES)]
Rate = Annotated[float, Meta(ge=1e-6, lt=1e12)]
Cycles = Annotated[float, Meta(ge=0, lt=1e12)]
Share = Annotated[float, Meta(ge=1e-6, le=1)]
Factor = Annotated[float, Meta(ge=1, le=100)]


class Hardware(Record, frozen=True, kw_only=True):
    """Sizes are bytes. The defaults describe a plain NPU of 1,024 MACs."""

    # Tensors in memory. Each pixel (channels last) or row (planar) starts at a multiple.
    layout: Literal["channels_last", "planar"] = "channels_last"
    alignment: Alignment = 1

    # The array multiplies this many input channels by this many output channels in a cycle.
    input_lanes: Count = 32
    output_lanes: Count = 32
    column_lanes: Count = 1  # and does so for this many pixels of a row at once
    packs_kernel: bool = False  # the cells of a kernel can fill input lanes, as channels do
    expands_groups: bool = False  # a grouped convolution runs as a full one, with zeros
    compresses_weights: bool = False  # a dense layer's zeros are then not stored

    # The array reads its input tile and weights from the local memory, in whole banks.
    local_name: str = "buffer"
    local_bytes: LocalBytes = 512 * 1024
    bank_bytes: LocalBytes = 1024

    # Whole tensors can stay in the shared memory between layers, if there is one.
    shared_name: str = "SRAM"
    shared_bytes: ChipBytes = 0

    clock_mhz: Rate = 1000.0
    dram_bytes_per_cycle: Rate = 8.0
    instruction_cycles: Cycles = 200.0  # to start one tile

    # The rest is for the estimate alone. docs/performance.md says where each enters.
    array_efficiency: Share = 0.8
    depthwise_macs_per_cycle: Rate = 128.0
    finish_elements_per_cycle: Rate = 32.0  # sums that leave the array
    vector_elements_per_cycle: Rate = 16.0  # layers without weights
    dram_efficiency: Share = 0.7
    burst_bytes: Count = 64
    shared_bytes_per_cycle: Rate = 64.0
    layer_cycles: Cycles = 2000.0  # to set one layer up
    call_us: Cycles = 100.0  # for the host to start the NPU and learn that it has stopped
    conversion_elements_per_us: Rate = 1000.0  # between float and codes
    host_elements_per_us: Rate = 200.0
    host_macs_per_us: Rate = 2000.0
    uncertainty: Factor = 3.0  # the range of a latency is this factor either way
    calibration: str = "A nominal NPU: its constants are assumed, and fitted to no board."

    @property
    def macs_per_cycle(self) -> int:
        return self.input_lanes * self.output_lanes * self.column_lanes
