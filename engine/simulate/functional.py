"""Functional mode: the network layer by layer, each on whole tensors."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
import onnx

from engine.graph.runtime import Arrays, FloatSession, checked_inputs
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuLayer, CpuSegment, Network
from engine.simulate import kernels
from engine.simulate.steps import Part, Step

__all__ = ["Simulator", "Step", "cpu_step", "fed", "npu_step", "real_outputs"]


class Simulator:
    def __init__(self, network: Network) -> None:
        kernels.warm_up()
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
        return [step for step, _, _ in self._steps(traced=True)]

    @cached_property
    def _parts(self) -> list[Part]:
        return list(self._steps(traced=False))

    def _steps(self, traced: bool) -> Iterator[Part]:
        for segment in self.network.segments:
            if isinstance(segment, CpuSegment):
                yield Part(cpu_step(segment, traced))
                continue
            for layer in segment.layers:
                kernel = self._kernels[id(layer)]
                yield Part(_step_of(layer, kernel), layer, kernel)


def fed(network: Network, inputs: Mapping[str, np.ndarray]) -> dict[Tensor, np.ndarray]:
    expected = {t.name: (t.shape, np.dtype(t.coding.dtype)) for t in network.inputs}
    arrays = checked_inputs(inputs, expected)
    return {tensor: arrays[tensor.name] for tensor in network.inputs}


def real_outputs(network: Network, values: Mapping[Tensor, np.ndarray]) -> Arrays:
    return {tensor.name: np.array(values[tensor], order="C") for tensor in network.outputs}


def npu_step(layer: AnyLayer) -> Step:
    return _step_of(layer, kernels.prepare(layer))


def _step_of(layer: AnyLayer, kernel: kernels.Kernel) -> Step:
    return Step(
        layer.inputs, (layer.output,), lambda codes, threads: [kernel(codes, threads)], True
    )


def cpu_step(segment: CpuSegment, traced: bool = False) -> Step:
    model, outputs = segment.onnx, segment.outputs
    if traced:
        outputs = tuple(tensor for layer in segment.layers for tensor in layer.outputs)
        proto = onnx.load_from_string(model)
        del proto.graph.output[:]
        proto.graph.output.extend(onnx.ValueInfoProto(name=tensor.name) for tensor in outputs)
        model = proto.SerializeToString()
    # One thread and no fusions, so that results depend on neither the machine's load nor tracing.
    session = FloatSession(model, threads=1, optimize=False)
    return Step(segment.inputs, outputs, partial(_run_on_cpu, session), False)


def _run_on_cpu(session: FloatSession, values: Sequence[np.ndarray], _: int) -> list[np.ndarray]:
    feed = {name: np.asarray(v, order="C") for name, v in zip(session.inputs, values, strict=True)}
    return list(session.run(feed).values())
