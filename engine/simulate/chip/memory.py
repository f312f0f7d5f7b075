"""The chip's memories, and a record of which buffer last wrote each byte."""

from typing import get_args

import numpy as np

from engine.errors import InputError
from engine.net.program import Buffer, Memory, Program, Region

MAX_MEMORY_BYTES = 2**31
_NEVER_WRITTEN = -1


class ChipFault(InputError):
    """The program did something that a chip would answer with a fault, or with rubbish."""


class Memories:
    def __init__(self, program: Program) -> None:
        self._buffers = program.buffers
        self._bytes: dict[Memory, np.ndarray] = {}
        for memory in get_args(Memory):
            size = program.capacity(memory)
            if not 0 <= size <= MAX_MEMORY_BYTES:
                raise ChipFault(f"the {memory} memory cannot have {size:,} bytes")
            self._bytes[memory] = np.zeros(size, np.uint8)
        self._bytes["constants"] = np.frombuffer(program.image, np.uint8)
        for buffer in program.buffers:
            if not 0 <= buffer.offset <= len(self._bytes[buffer.memory]) - buffer.size:
                raise ChipFault(
                    f"buffer '{buffer.name}' ends at byte {buffer.offset + buffer.size:,}, beyond "
                    f"the {len(self._bytes[buffer.memory]):,} of the {buffer.memory} memory"
                )

    def array(self, region: Region) -> np.ndarray:
        """A view of the region, which must lie inside its buffer."""
        if not 0 <= region.buffer < len(self._buffers):
            raise ChipFault(f"there is no buffer {region.buffer}")
        buffer = self._buffers[region.buffer]
        own = self._bytes[buffer.memory][buffer.offset : buffer.offset + buffer.size]
        try:
            if np.dtype(region.dtype).kind not in "iuf":
                raise TypeError(region.dtype)
            return np.ndarray(region.shape, region.dtype, own.data, region.offset, region.strides)
        except (TypeError, ValueError, OverflowError):
            raise ChipFault(f"an access is out of the bounds of buffer '{buffer.name}'") from None


class Ledger:
    """Notices a read of bytes that were never written, or that another buffer has since taken."""

    def __init__(self, program: Program) -> None:
        self._buffers = program.buffers
        kind = np.int16 if len(program.buffers) < 2**15 else np.int32
        self._writers = {
            memory: np.full(program.capacity(memory), _NEVER_WRITTEN, kind)
            for memory in get_args(Memory)
            if memory != "constants"
        }

    def read(self, region: Region) -> None:
        buffer = self._buffers[region.buffer]
        if buffer.memory == "constants":
            return
        writers = self._bytes_of(region, buffer)
        if (wrong := writers != region.buffer).any():
            writer = int(writers[wrong][0])
            if writer == _NEVER_WRITTEN:
                raise ChipFault(f"it reads bytes of '{buffer.name}' that were never written")
            raise ChipFault(
                f"it reads '{buffer.name}' from {buffer.memory} bytes that hold "
                f"'{self._buffers[writer].name}': the two buffers overlap"
            )

    def write(self, region: Region) -> None:
        buffer = self._buffers[region.buffer]
        if buffer.memory == "constants":
            raise ChipFault("it writes to the constants")
        self._bytes_of(region, buffer)[...] = region.buffer

    def _bytes_of(self, region: Region, buffer: Buffer) -> np.ndarray:
        writers = self._writers[buffer.memory]
        start, *strides = (
            n * writers.itemsize for n in (buffer.offset + region.offset, *region.strides, 1)
        )
        return np.ndarray(
            (*region.shape, region.itemsize), writers.dtype, writers.data, start, strides
        )
