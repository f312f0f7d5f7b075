"""The instruction loop."""

import math
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, cached_property, partial

import numpy as np

from engine.compiler.storage import CAN_OVERWRITE
from engine.graph.runtime import Arrays
from engine.net import layers
from engine.net import program as isa
from engine.net.constants import with_constants
from engine.net.layers import Tensor
from engine.net.network import CpuLayer, CpuSegment
from engine.net.packing import expand, zero_code
from engine.simulate import kernels
from engine.simulate.chip import tiles
from engine.simulate.chip.memory import ChipFault, Ledger, Memories
from engine.simulate.functional import cpu_step, fed, real_outputs
from engine.simulate.kernels.placing import Buffers
from engine.simulate.kernels.tape import Action, joined


def _widest_windows(program: isa.Program) -> dict[int, int]:
    """By layer: the most channels that no window starts within, or 0 if all start at the first."""
    widths: dict[int, int] = defaultdict(int)
    for instruction in program.instructions:
        if isinstance(instruction, isa.Compute):
            widths[instruction.layer] = math.gcd(widths[instruction.layer], instruction.channel)
    return widths


class ChipSimulator:
    """A program's addresses do not depend on its data, so only the first run checks each byte."""

    def __init__(self, program: isa.Program) -> None:
        kernels.warm_up()
        self.program = program
        self.network = with_constants(program)
        self.dram_bytes = 0  # moved in the last run
        self._layers = list(self.network.layers())
        self._memories = Memories(program)
        self._host: dict[Tensor, np.ndarray] = {}
        self._is_traced = self._is_checked = False
        self._kernel = cache(self._prepare)
        self._lock = threading.Lock()
        self._spare = Buffers()
        self._widest = _widest_windows(program)
        self._actions: list[Action] = []
        self._moved = 0
        for position, instruction in enumerate(program.instructions):
            with self._blaming(position):
                regions = program.in_dram(instruction)
                self._moved += sum(self._memories.array(region).nbytes for region in regions)
                self._actions.append(self._bind(instruction))

    def run(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> Arrays:
        """Instructions run one at a time, whatever `threads` says."""
        return real_outputs(self.network, self._execute(inputs, traced=False))

    def trace(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> dict[Tensor, np.ndarray]:
        """The codes of every tensor, read from memory as each layer ends."""
        return self._execute(inputs, traced=True)

    def _execute(self, inputs: Mapping[str, np.ndarray], traced: bool) -> dict[Tensor, np.ndarray]:
        with self._lock:
            self._host, self._is_traced, self.dram_bytes = fed(self.network, inputs), traced, 0
            seen = {}
            if traced or not self._is_checked:
                seen = self._run_one_by_one()
            else:
                for step in self._joined:
                    step()
            if lacking := [t.name for t in self.network.outputs if t not in self._host]:
                raise ChipFault(f"the program never delivers {', '.join(lacking)}")
            self._is_checked, self.dram_bytes = True, self._moved
            return seen | self._host

    @cached_property
    def _joined(self) -> list[Callable[[], None]]:
        return joined(self._actions)

    @cached_property
    def _separate(self) -> list[Callable[[], None]]:
        return [joined([action])[0] for action in self._actions]

    def _run_one_by_one(self) -> dict[Tensor, np.ndarray]:
        due = defaultdict(list)
        for placement in self.program.placements if self._is_traced else ():
            due[placement.ready - 1].append(placement)
        ledger, seen = None if self._is_checked else Ledger(self.program), {}
        for position, step in enumerate(self._separate):
            if ledger is None:
                step()
            else:
                self._run_checked(position, ledger)
            for placement in due.get(position, ()):
                layer = self._npu_layer(placement.layer)
                seen[layer.output] = self._memories.array(placement.region).copy("K")
        return seen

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
            self._separate[position]()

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

    def _bind(self, instruction: isa.AnyInstruction) -> Action:
        number = instruction.layer
        reads = [self._memories.array(region) for region in instruction.reads()]
        writes = [self._memories.array(region) for region in instruction.writes()]
        match instruction:
            case isa.Expand():
                layer = self._npu_layer(number)
                if not isinstance(layer, layers.Dense):
                    raise ChipFault("only a dense layer has sparse weights")
                return partial(expand, reads[0], writes[0], zero_code(layer.weights))
            case isa.Copy():
                return tiles.transfer(writes[0], reads[0])
            case isa.Compute():
                layer = self._npu_layer(number)
                return tiles.bind(
                    instruction, layer, self._kernel(number), self._memories, self._spare
                )
            case isa.Send(tensor=tensor):
                return lambda: np.copyto(writes[0], self._host[tensor], "no")
            case isa.Receive(tensor=tensor):
                return lambda: self._host.update({tensor: reads[0].copy("K")})
        return self._call(number)

    def _call(self, number: int) -> Action:
        layer = self._layers[number]
        if not isinstance(layer, CpuLayer):
            kernel, (source,), result = self._kernel(number), layer.inputs, layer.output
            return lambda: self._host.update({result: kernel([self._host[source]], 1)})
        on_cpu = [s for s in self.network.segments if isinstance(s, CpuSegment)]
        (segment,) = (segment for segment in on_cpu if segment.layers[0] is layer)
        step_for = cache(partial(cpu_step, segment))

        def run() -> None:
            step = step_for(self._is_traced)
            results = step.compute([self._host[tensor] for tensor in step.inputs], 1)
            self._host.update(zip(step.outputs, results, strict=True))

        return run
