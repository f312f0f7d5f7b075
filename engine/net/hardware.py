"""What the compiler and the estimate know of a chip. A target file's [hardware] states it."""

from typing import Annotated, Literal

from msgspec import Meta

from engine.net.record import Record

Count = Annotated[int, Meta(gt=0, lt=2**31)]
Size = Annotated[int, Meta(ge=0, lt=2**31)]
Rate = Annotated[float, Meta(gt=0, lt=1e12)]
Cycles = Annotated[float, Meta(ge=0, lt=1e12)]


class Hardware(Record, frozen=True, kw_only=True):
    """Sizes are bytes. The defaults describe a plain NPU of 1,024 MACs."""

    # Tensors in memory. Each pixel (channels last) or row (planar) starts at a multiple.
    layout: Literal["channels_last", "planar"] = "channels_last"
    alignment: Count = 1

    # The array multiplies this many input channels by this many output channels in a cycle.
    input_lanes: Count = 32
    output_lanes: Count = 32
    compresses_weights: bool = False  # a dense layer's zeros are then not stored

    # The array reads its input tile and weights from the local memory, in whole banks.
    local_name: str = "buffer"
    local_bytes: Count = 512 * 1024
    bank_bytes: Count = 1024

    # Whole tensors can stay in the shared memory between layers, if there is one.
    shared_name: str = "SRAM"
    shared_bytes: Size = 0

    clock_mhz: Rate = 1000.0
    dram_bytes_per_cycle: Rate = 8.0
    instruction_cycles: Cycles = 200.0  # to start one tile
