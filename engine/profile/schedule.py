"""When each task runs.

Every engine takes its tasks in order. A task also waits for earlier ones that use the same memory,
and for its turn on the buses. Layers run one at a time, but the next one's weights may load early.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from engine.net.hardware import Hardware
from engine.net.program import Program
from engine.profile.result import ENGINE_TITLES, Engine
from engine.profile.work import Task


class Timing(NamedTuple):
    """In cycles. The parts overlap, so they need not add up to the time from start to end."""

    start: float
    end: float
    work: float
    dram: float
    shared: float
    overhead: float


class _Uses:
    """For each piece of one memory, its last writer and each engine's last reader since."""

    def __init__(self) -> None:
        self._starts = [0]
        self._pieces: list[dict[Engine | None, int]] = [{}]  # None stands for the writer

    def read(self, start: int, end: int, task: int, engine: Engine) -> Iterator[int]:
        for piece in self._pieces[self._cut(start) : self._cut(end)]:
            piece[engine] = task
            if None in piece:
                yield piece[None]

    def write(self, start: int, end: int, task: int) -> list[int]:
        span = slice(self._cut(start), self._cut(end))
        earlier = [user for piece in self._pieces[span] for user in piece.values()]
        self._starts[span], self._pieces[span] = [start], [{None: task}]
        return earlier

    def _cut(self, address: int) -> int:
        place = bisect_right(self._starts, address)
        if self._starts[place - 1] == address:
            return place - 1
        self._starts.insert(place, address)
        self._pieces.insert(place, dict(self._pieces[place - 1]))
        return place


def find_waits(program: Program, tasks: Sequence[Task]) -> list[set[int]]:
    """For each task, the earlier ones that must end first. Whole buffers count as used."""
    memories: dict[str, _Uses] = defaultdict(_Uses)
    waits = []
    for number, task in enumerate(tasks):
        instruction, earlier = program.instructions[task.instruction], set[int]()
        for regions, writes in ((instruction.reads(), False), (instruction.writes(), True)):
            for buffer in (program.buffers[region.buffer] for region in regions):
                uses, start, end = (
                    memories[buffer.memory],
                    buffer.offset,
                    buffer.offset + buffer.size,
                )
                if buffer.size and writes:
                    earlier.update(uses.write(start, end, number))
                elif buffer.size:
                    earlier.update(uses.read(start, end, number, task.engine))
        waits.append(earlier - {number})
    return waits


def schedule(tasks: Sequence[Task], waits: Sequence[set[int]], hardware: Hardware) -> list[Timing]:
    timings: list[Timing] = []
    free = dict.fromkeys(ENGINE_TITLES, 0.0)
    dram_free = shared_free = latest = layer_ready = layer_done = 0.0
    running = None
    dram_rate = hardware.dram_bytes_per_cycle * hardware.dram_efficiency
    for task, earlier in zip(tasks, waits, strict=True):
        work, setup, fixed = _work(task, hardware), 0.0, _fixed_cost(task, hardware)
        dram = task.burst_bytes / dram_rate
        shared = task.shared_bytes / hardware.shared_bytes_per_cycle
        if task.engine == "host":
            start = latest
        elif task.loads_weights:
            start = max(free["host"], free["dma"], dram_free)
        else:
            if task.layer != running:
                running, setup = task.layer, hardware.layer_cycles
                layer_ready = layer_done + setup
            start = max(layer_ready, free[task.engine])
        for other in earlier:
            start = max(start, timings[other].end)
        end = start + work
        if dram:
            dram_free = max(dram_free, start) + dram
            end = max(end, dram_free)
        if shared:
            shared_free = max(shared_free, start) + shared
            end = max(end, shared_free)
        end += fixed
        if not task.loads_weights:
            layer_done = max(layer_done, end)
        free[task.engine], latest = end, max(latest, end)
        timings.append(Timing(start, end, work, dram, shared, setup + fixed))
    return timings


def _work(task: Task, hardware: Hardware) -> float:
    match task.engine:
        case "array":
            multiplying = task.array_passes / hardware.array_efficiency
            multiplying += task.depthwise_macs / hardware.depthwise_macs_per_cycle
            return max(multiplying, task.finished / hardware.finish_elements_per_cycle)
        case "vector":
            return task.streamed / hardware.vector_elements_per_cycle
        case "host":
            return hardware.clock_mhz * (
                task.converted / hardware.conversion_elements_per_us
                + task.host_elements / hardware.host_elements_per_us
                + task.macs / hardware.host_macs_per_us
            )
    return 0.0


def _fixed_cost(task: Task, hardware: Hardware) -> float:
    if task.calls_npu:
        return hardware.call_us * hardware.clock_mhz
    return hardware.instruction_cycles if task.engine in ("array", "vector") else 0.0
