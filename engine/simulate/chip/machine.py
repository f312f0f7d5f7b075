"""The instruction loop."""

import math
import threading
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, cached_property, partial

import numpy as np
from msgspec.structs import replace

from engine.compiler.storage import CAN_OVERWRITE
from engine.graph.runtime import Arrays
from engine.net import layers
from engine.net import program as isa
from engine.net.constants import with_constants
from engine.net.layers import Tensor
from engine.net.network import CpuLayer, CpuSegment
from engine.net.packing import expand, zero_code
from engine.simulate import kernels
from engine.simulate.chip import shortcuts, tiles
from engine.simulate.chip.memory import ChipFault, Ledger, Memories
from engine.simulate.functional import fed, real_outputs
from engine.simulate.kernels.placing import Buffers
from engine.simulate.kernels.schedule import Schedule
from engine.simulate.kernels.tabulating import tabulated
from engine.simulate.kernels.tape import Action, joined
from engine.simulate.steps import Part, Step, cpu_part, cpu_step, npu_part


def _widest_windows(instructions: Iterable[isa.AnyInstruction]) -> dict[int, int]:
    """By layer: the most channels that no window starts within, or 0 if all start at the first."""
    widths: dict[int, int] = defaultdict(int)
    for instruction in instructions:
        if isinstance(instruction, isa.Compute):
            widths[instruction.layer] = math.gcd(widths[instruction.layer], instruction.channel)
    return widths


def _on_chip(action: Action) -> Part:
    alone = cache(lambda: joined([action])[0])

    def compute(codes: Sequence[np.ndarray], threads: int) -> list[np.ndarray]:
        alone()()
        return []

    return Part(Step((), (), compute, True), action=action)


def _transfer(instruction: isa.Send | isa.Receive, region: np.ndarray) -> Part:
    tensor = instruction.tensor
    if (region.shape, region.dtype) != (tensor.shape, tensor.coding.dtype):
        raise ChipFault(f"its region is not of the shape and type of '{tensor.name}'")
    if isinstance(instruction, isa.Receive):
        return Part(Step((), (tensor,), lambda *_: [region.copy("K")], True), region=region)

    def send(codes: Sequence[np.ndarray], threads: int) -> list[np.ndarray]:
        np.copyto(region, codes[0], "no")
        return []

    return Part(Step((tensor,), (), send, True), region=region)


class ChipSimulator:
    """A program's addresses do not depend on its data, so only the first run checks each byte."""

    def __init__(self, program: isa.Program) -> None:
        self.program = program
        self.network = with_constants(program)
        self.dram_bytes = 0  # moved in the last run
        self._layers = list(self.network.layers())
        self._memories = Memories(program)
        self._host: dict[Tensor, np.ndarray] = {}
        self._is_traced = self._is_checked = False
        self._kernel = cache(self._prepare)
        self._traced_step = cache(self._trace_segment)
        self._lock = threading.Lock()
        self._spare = Buffers()
        self._widened = shortcuts.with_wider_tiles(program.instructions)
        self._widest = _widest_windows(self._widened.values())
        self._parts: list[Part] = []
        self._moved = 0
        for position, instruction in enumerate(program.instructions):
            with self._blaming(position):
                regions = program.in_dram(instruction)
                self._moved += sum(self._memories.array(region).nbytes for region in regions)
                self._parts.append(self._bind(instruction))

    def run(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> Arrays:
        """Instructions run one at a time, whatever `threads` says."""
        with self._lock:  # until the outputs are copied out of the schedule's buffers
            return real_outputs(self.network, self._execute(inputs, traced=False))

    def trace(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> dict[Tensor, np.ndarray]:
        """The codes of every tensor, read from memory as each layer ends."""
        with self._lock:
            return self._execute(inputs, traced=True)

    def _execute(self, inputs: Mapping[str, np.ndarray], traced: bool) -> dict[Tensor, np.ndarray]:
        self._host, self._is_traced, self.dram_bytes = fed(self.network, inputs), traced, 0
        if traced or not self._is_checked:
            values = self._run_one_by_one()
        else:
            values = self._schedule.run(self._host)
        self._is_checked, self.dram_bytes = True, self._moved
        return values

    @cached_property
    def _schedule(self) -> Schedule:
        network, parts = self.network, list(map(self._quickest, self._widened))
        return Schedule(tabulated(parts, network), network.inputs, network.outputs, 1)

    def _quickest(self, position: int) -> Part:
        step, before = self._widened[position], self._widened.get(position - 1)
        if step is not self.program.instructions[position]:
            return self._bind(step)
        if isinstance(step, isa.Compute) and isinstance(before, isa.Compute):
            first, second = self._npu_layer(before.layer), self._npu_layer(step.layer)
            if table := shortcuts.as_one_table(
                before, first, step, second, self._kernel(step.layer)
            ):
                alone = replace(step, sources=before.sources)
                return self._compute(alone, table, kernels.prepare(table))
        return self._parts[position]

    def _run_alone(self, position: int) -> None:
        part = self._parts[position]
        step = self._traced_step(position) if part.segment and self._is_traced else part.step
        results = step.compute([self._host[tensor] for tensor in step.inputs], 1)
        self._host.update(zip(step.outputs, results, strict=True))

    def _trace_segment(self, position: int) -> Step:
        segment = self._parts[position].segment
        assert segment is not None
        return cpu_step(segment, traced=True)

    def _run_one_by_one(self) -> dict[Tensor, np.ndarray]:
        due = defaultdict(list)
        for placement in self.program.placements if self._is_traced else ():
            due[placement.ready - 1].append(placement)
        ledger, seen = None if self._is_checked else Ledger(self.program), {}
        for position in range(len(self._parts)):
            if ledger is None:
                self._run_alone(position)
            else:
                self._run_checked(position, ledger)
            for placement in due.get(position, ()):
                layer = self._npu_layer(placement.layer)
                seen[layer.output] = self._memories.array(placement.region).copy("K")
        if lacking := [t.name for t in self.network.outputs if t not in self._host]:
            raise ChipFault(f"the program never delivers {', '.join(lacking)}")
        return seen | self._host

    def _run_checked(self, position: int, ledger: Ledger) -> None:
        instruction = self.program.instructions[position]
        with self._blaming(position):
            for region in instruction.reads():
                ledger.read(region)
            if isinstance(instruction, isa.Compute):
                layer = self._npu_layer(instruction.layer)
                tiles.check_weights(instruction, layer, self._memories, self.program.hardware)
            for region in instruction.writes():
                ledger.write(region)
            # An element-wise layer may overwrite its input. Nothing else may.
            if not isinstance(self._layers[instruction.layer], CAN_OVERWRITE):
                for region in instruction.reads():
                    ledger.read(region)
            self._run_alone(position)

    @contextmanager
    def _blaming(self, position: int) -> Iterator[None]:
        number = self.program.instructions[position].layer
        if not 0 <= number < len(self._layers):
            raise ChipFault(f"instruction {position} names no layer")
        name = self._layers[number].name
        try:
            yield
        except ChipFault as fault:
            raise ChipFault(f"instruction {position}: {fault.message}", layer=name) from None
        except (ValueError, LookupError) as error:
            raise ChipFault(f"instruction {position} is not valid: {error}", layer=name) from None

    def _npu_layer(self, number: int) -> layers.AnyLayer:
        layer = self._layers[number]
        if isinstance(layer, CpuLayer):
            raise ChipFault("it names a layer of the CPU")
        return layer

    def _prepare(self, number: int) -> kernels.Kernel:
        return kernels.prepare(self._npu_layer(number), self._widest.get(number))

    def _bind(self, instruction: isa.AnyInstruction) -> Part:
        number = instruction.layer
        reads = [self._memories.array(region) for region in instruction.reads()]
        writes = [self._memories.array(region) for region in instruction.writes()]
        match instruction:
            case isa.Expand():
                layer = self._npu_layer(number)
                if not isinstance(layer, layers.Dense):
                    raise ChipFault("only a dense layer has sparse weights")
                return _on_chip(partial(expand, reads[0], writes[0], zero_code(layer.weights)))
            case isa.Copy():
                return _on_chip(tiles.transfer(writes[0], reads[0]))
            case isa.Compute():
                return self._compute(instruction, self._npu_layer(number), self._kernel(number))
            case isa.Send() | isa.Receive():
                return _transfer(instruction, *reads, *writes)
        return self._call(number)

    def _compute(self, step: isa.Compute, layer: layers.Layer, kernel: kernels.Kernel) -> Part:
        return _on_chip(tiles.bind(step, layer, kernel, self._memories, self._spare))

    def _call(self, number: int) -> Part:
        layer = self._layers[number]
        if not isinstance(layer, CpuLayer):
            return npu_part(layer, self._kernel(number))
        on_cpu = [s for s in self.network.segments if isinstance(s, CpuSegment)]
        (segment,) = (segment for segment in on_cpu if segment.layers[0] is layer)
        return cpu_part(segment)
