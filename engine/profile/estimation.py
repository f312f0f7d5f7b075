"""From a Program to its Profile, timeline and memory map."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from engine.net import layers
from engine.net import program as isa
from engine.net.network import CpuLayer
from engine.profile import memory
from engine.profile.host import elements
from engine.profile.result import (
    BatchCost,
    Bound,
    Estimate,
    LayerCost,
    Profile,
    Span,
    Stages,
    Timeline,
)
from engine.profile.schedule import Timing, find_waits, schedule
from engine.profile.work import Task, list_tasks

# No board timing stands behind the speed of layers on the CPU.
_CPU_UNCERTAINTY = 3.0

Timed = list[tuple[Task, Timing]]


def estimate(program: isa.Program) -> Profile:
    return estimate_in_detail(program).profile


def estimate_in_detail(program: isa.Program) -> Estimate:
    tasks = list_tasks(program)
    waits = find_waits(program, tasks)
    timed = list(zip(tasks, schedule(tasks, waits, program.hardware), strict=True))
    ms = _ms_per_cycle(program)
    spans = tuple(
        Span(task.engine, task.layer, timing.start * ms, timing.end * ms, task.instruction)
        for task, timing in timed
    )
    profile = _profile(program, timed, _batch(program, tasks, waits))
    return Estimate(profile, Timeline(spans), memory.memory_map(program, spans))


def _ms_per_cycle(program: isa.Program) -> float:
    return 1e-3 / program.hardware.clock_mhz


def _length(timings: Sequence[Timing]) -> int:
    return round(max((timing.end for timing in timings), default=0))


def _ratio(amount: float, whole: float) -> float:
    return amount / whole if whole else 0.0


def _profile(program: isa.Program, timed: Timed, batch: BatchCost) -> Profile:
    hardware, costs = program.hardware, tuple(_layer_costs(program, timed))
    cycles = sum(cost.cycles for cost in costs)
    latency = cycles * _ms_per_cycle(program)
    on_cpu = sum(cost.ms for cost in costs if cost.placement == "cpu")
    rest, doubt = max(latency - on_cpu, 0.0), hardware.uncertainty
    cpu_doubt = max(doubt, _CPU_UNCERTAINTY)
    stages = _stages(program, timed, latency)
    macs = sum(cost.macs for cost in costs)
    npu_macs = sum(cost.macs for cost in costs if cost.placement == "npu")
    dram_bytes = sum(cost.dram_bytes for cost in costs)
    frames = next((t.shape[0] for t in program.network.inputs if len(t.shape) == 4), 1)
    return Profile(
        target=program.network.target,
        clock_mhz=hardware.clock_mhz,
        latency_ms=latency,
        latency_range_ms=(rest / doubt + on_cpu / cpu_doubt, rest * doubt + on_cpu * cpu_doubt),
        frames_per_second=_ratio(1e3 * frames, latency),
        pipelined_frames_per_second=_ratio(
            1e3 * frames, max(stages.preprocessing_ms, stages.network_ms, stages.postprocessing_ms)
        ),
        stages=stages,
        cycles=cycles,
        dram_bytes=dram_bytes,
        dram_bandwidth=_ratio(dram_bytes * 1e3, latency),
        macs=macs,
        npu_mac_share=npu_macs / macs if macs else float(not on_cpu),
        mac_utilisation=_ratio(npu_macs, cycles * hardware.macs_per_cycle),
        arena_bytes=program.arena_bytes,
        peak_live_bytes=memory.peak_bytes(program, "arena"),
        memories=memory.memory_uses(program),
        batch=batch,
        calibration=hardware.calibration,
        layers=costs,
    )


def _stages(program: isa.Program, timed: Timed, latency: float) -> Stages:
    """The call that starts the NPU belongs to the network, and so does the CPU between calls."""
    calls = [timing.end - timing.overhead for task, timing in timed if task.calls_npu]
    ends = [timing.end for task, timing in timed if task.engine != "host"]
    if not (calls and ends):
        return Stages(preprocessing_ms=0.0, network_ms=latency, postprocessing_ms=0.0)
    start, end = (round(at) * _ms_per_cycle(program) for at in (calls[0], max(ends)))
    return Stages(preprocessing_ms=start, network_ms=end - start, postprocessing_ms=latency - end)


def _batch(program: isa.Program, tasks: list[Task], waits: list[set[int]]) -> BatchCost:
    size = program.batch
    dense = {
        n for n, layer in enumerate(program.network.layers()) if isinstance(layer, layers.Dense)
    }
    shared = [
        replace(task, dram_bytes=task.dram_bytes // size, burst_bytes=task.burst_bytes // size)
        if task.loads_weights and task.layer in dense
        else task
        for task in tasks
    ]
    return BatchCost(
        size=size,
        ms_per_sample=_length(schedule(shared, waits, program.hardware)) * _ms_per_cycle(program),
        dram_bytes_per_sample=sum(task.dram_bytes for task in shared),
    )


def _layer_costs(program: isa.Program, timed: Timed) -> Iterator[LayerCost]:
    own: dict[int, Timed] = defaultdict(list)
    cycles: dict[int, int] = defaultdict(int)
    reached = 0
    for task, timing in timed:
        own[task.layer].append((task, timing))
        cycles[task.layer] += max(round(timing.end) - reached, 0)
        reached = max(round(timing.end), reached)
    every = list(program.network.layers())
    homes, local = _homes(program), memory.local_bytes(program)
    outputs = {placement.layer: placement.region for placement in program.placements}
    weights = {c.layer: sum(tile.region.nbytes for tile in c.weights) for c in program.constants}
    for index, layer in enumerate(every):
        macs = sum(task.macs for task, _ in own[index])
        results = layer.outputs if isinstance(layer, CpuLayer) else (layer.output,)
        on_npu = index in outputs
        yield LayerCost(
            index=index,
            name=layer.name,
            kind=layer.kind,
            sources=layer.sources,
            placement="cpu" if isinstance(layer, CpuLayer) else "npu",
            cycles=cycles[index],
            ms=cycles[index] * _ms_per_cycle(program),
            macs=macs,
            mac_utilisation=_ratio(macs * on_npu, cycles[index] * program.hardware.macs_per_cycle),
            dram_bytes=sum(task.dram_bytes for task, _ in own[index]),
            bound=_bound(own[index]),
            memory=homes[results[0]] if on_npu else "host",
            local_bytes=local.get(index, 0),
            compute_cycles=round(sum(timing.work for _, timing in own[index])),
            transfer_cycles=round(sum(max(t.dram, t.shared) for _, t in own[index])),
            input_memory=homes.get(layer.inputs[0], "host") if on_npu and layer.inputs else "host",
            input_bytes=_bytes(layer.inputs),
            output_bytes=_bytes(results),
            weight_bytes=weights.get(index, 0),
        )


def _homes(program: isa.Program) -> dict[layers.Tensor, str]:
    """The memory in which the NPU has each tensor."""
    every = list(program.network.layers())
    regions = {i.tensor: i.destination for i in program.instructions if isinstance(i, isa.Send)}
    for placement in program.placements:
        if not isinstance(layer := every[placement.layer], CpuLayer):
            regions[layer.output] = placement.region
    return {
        tensor: memory.title_of(program.buffers[region.buffer].memory, program.hardware)
        for tensor, region in regions.items()
    }


def _bytes(tensors: Sequence[layers.Tensor]) -> int:
    return sum(elements(t.shape) * np.dtype(t.coding.dtype).itemsize for t in tensors)


def _bound(timed: Timed) -> Bound:
    busy: dict[Bound, float] = defaultdict(float, {"nothing": 0.0})
    for task, timing in timed:
        if task.engine != "dma":
            busy[task.engine] += timing.work
        busy["dram"] += timing.dram
        busy["on-chip transfer"] += timing.shared
        busy["overhead"] += timing.overhead
    return max(busy, key=lambda bound: busy[bound])
