"""What each instruction asks of the chip, in amounts that no rate or clock has touched yet."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from engine.net import layers
from engine.net import program as isa
from engine.net.hardware import Hardware
from engine.net.layers import AnyLayer, as_image
from engine.net.network import CpuLayer, CpuSegment
from engine.net.tiles import round_up
from engine.profile.host import elements, segment_work
from engine.profile.result import Engine

# Assumed passes of the vector unit over the data, where one is not enough.
_PASSES: dict[type, int] = {layers.Function: 4, layers.Resize: 2, layers.CrossChannel: 2}


@dataclass(slots=True)
class Task:
    """One instruction, or one layer of the CPU segment that an instruction calls."""

    instruction: int
    layer: int
    engine: Engine
    macs: int = 0
    array_passes: float = 0.0  # cycles of an array that never stalls
    depthwise_macs: float = 0.0  # this and the next two count a 16-bit operand double
    finished: int = 0
    streamed: int = 0
    converted: int = 0
    host_elements: int = 0
    dram_bytes: int = 0
    burst_bytes: int = 0  # the same in whole bursts
    shared_bytes: int = 0
    loads_weights: bool = False
    calls_npu: bool = False  # the host's last task before the NPU works


def list_tasks(program: isa.Program) -> list[Task]:
    every = list(program.network.layers())
    segments = program.network.cpu_segments()
    tasks: list[Task] = []
    for position, instruction in enumerate(program.instructions):
        layer = every[instruction.layer]
        if isinstance(layer, CpuLayer):
            tasks += _cpu_tasks(position, instruction.layer, segments[instruction.layer])
            continue
        task = _task(position, instruction, layer, program)
        if tasks and tasks[-1].engine == "host" and task.engine != "host":
            tasks[-1].calls_npu = True
        tasks.append(task)
    return tasks


def _cpu_tasks(position: int, first: int, segment: CpuSegment) -> Iterator[Task]:
    for layer, work in enumerate(segment_work(segment), first):
        yield Task(position, layer, "host", work.macs, host_elements=work.elements)


def _task(
    position: int, instruction: isa.AnyInstruction, layer: AnyLayer, program: isa.Program
) -> Task:
    task = Task(position, instruction.layer, "host")
    for region in (*instruction.reads(), *instruction.writes()):
        memory = program.buffers[region.buffer].memory
        if memory in isa.IN_DRAM:
            task.dram_bytes += region.nbytes
            task.burst_bytes += in_bursts(region, program.hardware.burst_bytes)
        elif memory == "shared":
            task.shared_bytes += region.nbytes
    match instruction:
        case isa.Call() if layer.kind != layers.LAYOUT:  # that comes with the conversion
            task.converted = elements(layer.output.shape)
        case isa.Copy(source=source):
            task.engine = "dma"
            task.loads_weights = program.buffers[source.buffer].memory == "constants"
        case isa.Compute() if isinstance(layer, layers.Convolution | layers.Dense):
            _multiply(task, instruction, layer, program.hardware)
        case isa.Compute():
            _stream(task, instruction, layer, program.hardware)
    return task


def in_bursts(region: isa.Region, burst: int) -> int:
    """The bytes that cross the bus: each unbroken run of the region takes whole bursts."""
    run, runs = region.itemsize, 1
    for stride, size in sorted(zip(region.strides, region.shape, strict=True)):
        if runs == 1 and stride <= round_up(run, burst):
            run += stride * (size - 1)
        else:
            runs *= size
    return runs * round_up(run, burst)


def _multiply(
    task: Task, tile: isa.Compute, layer: layers.Convolution | layers.Dense, hardware: Hardware
) -> None:
    assert tile.weights is not None
    groups, cells, spread = 1, 1, 1
    if isinstance(layer, layers.Convolution):
        groups, cells, spread = (
            layer.groups,
            math.prod(layer.window.kernel),
            math.prod(layer.spread),
        )
    samples, channels, rows, columns = as_image(tile.destination.shape)
    inputs, outputs = layer.inputs[0].shape[1] // groups, layer.output.shape[1] // groups
    results = samples * channels * rows * columns
    width = tile.sources[0].itemsize * tile.weights.itemsize
    task.engine = "array"
    task.macs = results * inputs * cells // spread
    task.finished = tile.destination.nbytes
    if hardware.expands_groups:
        inputs, outputs = inputs * groups, outputs * groups
    elif groups > 1 and inputs == 1:
        task.depthwise_macs = task.macs * width
        return
    if hardware.packs_kernel:
        inputs, cells = -(-inputs * cells // spread), 1
        spread = 1
    sets = -(-channels // outputs) * -(-min(outputs, channels) // hardware.output_lanes)
    steps = -(-inputs // hardware.input_lanes) * cells / spread
    places = samples * rows * -(-columns // hardware.column_lanes)
    task.array_passes = sets * steps * places * width


def _stream(task: Task, step: isa.Compute, layer: AnyLayer, hardware: Hardware) -> None:
    task.engine = "vector"
    largest = max(region.nbytes for region in (*step.sources, step.destination))
    if isinstance(layer, layers.Slice | layers.Gather):
        largest = step.destination.nbytes
    task.streamed = largest * _PASSES.get(type(layer), 1)
    if isinstance(layer, layers.MatMul):
        terms = layer.inputs[0].shape[-1]
        if layer.constant_first:
            terms = layer.inputs[0].shape[-2:][0]
        task.engine, task.macs = "array", elements(layer.output.shape) * terms
        task.streamed, task.finished = 0, step.destination.nbytes
        task.array_passes = task.macs * step.sources[0].itemsize ** 2 / hardware.macs_per_cycle
    elif isinstance(layer, layers.Recurrent):
        _recur(task, step, layer, hardware)


def _recur(task: Task, step: isa.Compute, layer: layers.Recurrent, hardware: Hardware) -> None:
    """Each step waits for the one before it, so the array takes one row of the state at a time."""
    assert step.parameters is not None
    gates, size = step.parameters.shape
    rows = layer.steps * layer.output.shape[2]
    width = np.dtype(layer.feed.output.coding.dtype).itemsize * step.parameters.itemsize
    task.engine, task.macs = "array", rows * gates * size
    task.streamed, task.finished = 0, step.sources[0].nbytes
    passes = -(-gates // hardware.output_lanes) * -(-size // hardware.input_lanes)
    task.array_passes = rows * passes * width
