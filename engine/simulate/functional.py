"""Functional mode: the network layer by layer, each on whole tensors."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from engine.graph.runtime import Arrays, checked_inputs
from engine.net.layers import Tensor
from engine.net.network import CpuLayer, CpuSegment, Network
from engine.simulate import kernels
from engine.simulate.steps import Part, Step, cpu_part, cpu_step, npu_part, npu_step

__all__ = ["Simulator", "Step", "cpu_step", "fed", "npu_step", "real_outputs"]


class Simulator:
    def __init__(self, network: Network) -> None:
        self.network = network
        self._kernels = {
            id(layer): kernels.prepare(layer)
            for layer in network.layers()
            if not isinstance(layer, CpuLayer)
        }
        # By their number of threads. A run takes one out, so that no two runs share buffers.
        self._idle: defaultdict[int, list[Any]] = defaultdict(list)

    def run(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> Arrays:
        """The network's real outputs. Several threads may call this at once."""
        from engine.simulate.kernels.schedule import Schedule

        values = fed(self.network, inputs)
        try:
            schedule = self._idle[threads].pop()
        except IndexError:
            schedule = Schedule(self._parts, self.network.inputs, self.network.outputs, threads)
        outputs = real_outputs(self.network, schedule.run(values))
        self._idle[threads].append(schedule)
        return outputs

    def trace(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> dict[Tensor, np.ndarray]:
        """The codes of every tensor, those inside CPU segments too."""
        values = fed(self.network, inputs)
        for step in self.traced_steps:
            results = step.compute([values[tensor] for tensor in step.inputs], threads)
            values.update(zip(step.outputs, results, strict=True))
        return values

    @cached_property
    def traced_steps(self) -> list[Step]:
        return [part.step for part in self.traced_parts]

    @cached_property
    def traced_parts(self) -> list[Part]:
        return list(self._steps(traced=True))

    @cached_property
    def _parts(self) -> list[Part]:
        from engine.simulate.kernels.tabulating import tabulated

        return tabulated(list(self._steps(traced=False)), self.network)

    def _steps(self, traced: bool) -> Iterator[Part]:
        for segment in self.network.segments:
            if isinstance(segment, CpuSegment):
                yield cpu_part(segment, traced)
            else:
                yield from (npu_part(layer, self._kernels[id(layer)]) for layer in segment.layers)


def fed(network: Network, inputs: Mapping[str, np.ndarray]) -> dict[Tensor, np.ndarray]:
    expected = {t.name: (t.shape, np.dtype(t.coding.dtype)) for t in network.inputs}
    arrays = checked_inputs(inputs, expected)
    return {tensor: arrays[tensor.name] for tensor in network.inputs}


def real_outputs(network: Network, values: Mapping[Tensor, np.ndarray]) -> Arrays:
    return {tensor.name: np.array(values[tensor], order="C") for tensor in network.outputs}
