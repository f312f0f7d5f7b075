"""Functional mode: the network layer by layer, each on whole tensors."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import onnx

from engine.graph.runtime import Arrays, FloatSession, checked_inputs
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuSegment, Network
from engine.simulate import kernels

Compute = Callable[[Sequence[np.ndarray], int], Sequence[np.ndarray]]


class Step(NamedTuple):
    """An NPU layer or a CPU segment: from input codes and a thread count to output codes."""

    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    compute: Compute
    on_npu: bool


class Simulator:
    def __init__(self, network: Network) -> None:
        kernels.warm_up()
        self.network = network
        self._npu_steps = [
            [] if isinstance(segment, CpuSegment) else [npu_step(layer) for layer in segment.layers]
            for segment in network.segments
        ]

    def run(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> Arrays:
        """The network's real outputs. Tensors are dropped as soon as nothing needs them."""
        values = fed(self.network, inputs)
        for step, spent in self._schedule:
            results = step.compute([values[tensor] for tensor in step.inputs], threads)
            values.update(zip(step.outputs, results, strict=True))
            for tensor in spent:
                del values[tensor]
        return real_outputs(self.network, values)

    def trace(self, inputs: Mapping[str, np.ndarray], threads: int = 1) -> dict[Tensor, np.ndarray]:
        """The codes of every tensor, those inside CPU segments too."""
        values = fed(self.network, inputs)
        for step in self.traced_steps:
            results = step.compute([values[tensor] for tensor in step.inputs], threads)
            values.update(zip(step.outputs, results, strict=True))
        return values

    @cached_property
    def traced_steps(self) -> list[Step]:
        return self._steps(traced=True)

    @cached_property
    def _schedule(self) -> list[tuple[Step, list[Tensor]]]:
        steps = self._steps(traced=False)
        last_use = {tensor: index for index, step in enumerate(steps) for tensor in step.inputs}
        schedule = [(step, list[Tensor]()) for step in steps]
        for tensor, index in last_use.items():
            if tensor not in self.network.outputs:
                schedule[index][1].append(tensor)
        return schedule

    def _steps(self, traced: bool) -> list[Step]:
        steps = []
        for segment, npu_steps in zip(self.network.segments, self._npu_steps, strict=True):
            steps += [cpu_step(segment, traced)] if isinstance(segment, CpuSegment) else npu_steps
        return steps


def fed(network: Network, inputs: Mapping[str, np.ndarray]) -> dict[Tensor, np.ndarray]:
    expected = {t.name: (t.shape, np.dtype(t.coding.dtype)) for t in network.inputs}
    arrays = checked_inputs(inputs, expected)
    return {tensor: arrays[tensor.name] for tensor in network.inputs}


def real_outputs(network: Network, values: Mapping[Tensor, np.ndarray]) -> Arrays:
    return {tensor.name: np.array(values[tensor], order="C") for tensor in network.outputs}


def npu_step(layer: AnyLayer) -> Step:
    kernel = kernels.prepare(layer)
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
