"""Running a network on many samples while it is being lowered, one layer at a time."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from engine.graph.runtime import Arrays
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuSegment, Network
from engine.simulate.functional import cpu_step, npu_step


class Replay:
    """Holds each sample's codes of the tensors that a planned layer has yet to read."""

    def __init__(self, plan: Network, samples: Sequence[Arrays]) -> None:
        self._codes = {t: [sample[t.name] for sample in samples] for t in plan.inputs}
        self._count = len(samples)
        steps = [
            step
            for segment in plan.segments
            for step in ([segment] if isinstance(segment, CpuSegment) else segment.layers)
        ]
        self._reads = {_outputs(step)[0].name: step.inputs for step in steps}
        self._awaited = Counter(tensor.name for step in steps for tensor in step.inputs)
        self._awaited.update(tensor.name for tensor in plan.outputs)

    def codes(self, tensor: Tensor) -> list[np.ndarray]:
        return self._codes[tensor]

    def run(self, lowered: AnyLayer | CpuSegment) -> None:
        step = cpu_step(lowered) if isinstance(lowered, CpuSegment) else npu_step(lowered)
        inputs = [self._codes[tensor] for tensor in step.inputs]
        results = [step.compute([codes[i] for codes in inputs], 1) for i in range(self._count)]
        self._codes.update(zip(step.outputs, map(list, zip(*results, strict=True)), strict=True))
        read = [tensor.name for tensor in self._reads.pop(step.outputs[0].name, ())]
        self._awaited.subtract(read)
        if spent := {name for name in read if not self._awaited[name]}:
            self._codes = {t: codes for t, codes in self._codes.items() if t.name not in spent}


def _outputs(step: AnyLayer | CpuSegment) -> tuple[Tensor, ...]:
    return step.outputs if isinstance(step, CpuSegment) else (step.output,)
