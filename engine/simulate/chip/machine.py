"""The instruction loop."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial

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
        self._actions = []
        for position, instruction in enumerate(program.instructions):
            with self._blaming(position):
                moved = sum(self._memories.array(r).nbytes for r in program.in_dram(instruction))
                self._actions.append((self._bind(instruction), moved))

    def run(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> Arrays:
        """Instructions run one at a time, whatever `threads` says."""
        return real_outputs(self.network, self._execute(inputs, traced=False))

    def trace(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> dict[Tensor, np.ndarray]:
        """The codes of every tensor, read from memory as each layer ends."""
        return self._execute(inputs, traced=True)

    def _execute(self, inputs: Mapping[str, np.ndarray], traced: bool) -> dict[Tensor, np.ndarray]:
        due = defaultdict(list)
        for placement in self.program.placements if traced else ():
            due[placement.ready - 1].append(placement)
        with self._lock:
            self._host, self._is_traced, self.dram_bytes = fed(self.network, inputs), traced, 0
            ledger = None if self._is_checked else Ledger(self.program)
            seen = {}
            for position, (action, moved) in enumerate(self._actions):
                if ledger is None:
                    action()
                else:
                    self._run_checked(position, ledger)
                self.dram_bytes += moved
                for placement in due.get(position, ()):
                    layer = self._npu_layer(placement.layer)
                    seen[layer.output] = self._memories.array(placement.region).copy("K")
            if lacking := [t.name for t in self.network.outputs if t not in self._host]:
                raise ChipFault(f"the program never delivers {', '.join(lacking)}")
            self._is_checked = True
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
            self._actions[position][0]()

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
        return kernels.prepare(self._npu_layer(number))

    def _bind(self, instruction: isa.AnyInstruction) -> tiles.Action:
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
                return partial(np.copyto, writes[0], reads[0], "no")
            case isa.Compute():
                layer = self._npu_layer(number)
                return tiles.bind(instruction, layer, self._kernel(number), self._memories)
            case isa.Send(tensor=tensor):
                return lambda: np.copyto(writes[0], self._host[tensor], "no")
            case isa.Receive(tensor=tensor):
                return lambda: self._host.update({tensor: reads[0].copy("K")})
        return self._call(number)

    def _call(self, number: int) -> tiles.Action:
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
