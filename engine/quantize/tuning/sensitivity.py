"""How much each layer's 8 bits alone disturb the results."""

from collections.abc import Mapping, Sequence

import numpy as np

from engine.events import track
from engine.graph.runtime import Arrays
from engine.net.layers import Tensor
from engine.net.network import Network
from engine.quantize.tuning.judge import Judge
from engine.simulate.functional import Simulator, Step

Codes = Mapping[Tensor, np.ndarray]


def sensitivities(
    narrow: Network, wide: Network, outputs: Sequence[str], judge: Judge, samples: Sequence[Arrays]
) -> dict[str, float]:
    """By a layer's output: the results' noise when that layer alone is as in `narrow`."""
    simulator = Simulator(wide)
    narrow_steps = _first_writers(Simulator(narrow).traced_steps)
    wide_steps = _first_writers(simulator.traced_steps)
    traces = [simulator.trace(sample) for sample in samples]
    expected = [judge.results(trace, wide) for trace in traces]
    found = {}
    for name in track(
        [n for n in outputs if n in narrow_steps and n in wide_steps], "Measuring sensitivity"
    ):
        results = []
        for trace in traces:
            (tensor,) = wide_steps[name].outputs
            alone = tensor.coding.encode(_alone(name, narrow_steps, trace))
            results.append(
                judge.results(_rerun(simulator.traced_steps, trace, {tensor: alone}), wide)
            )
        found[name] = judge.noise(results, expected)
    return found


def _first_writers(steps: Sequence[Step]) -> dict[str, Step]:
    return {step.outputs[0].name: step for step in reversed(steps) if step.on_npu}


def _alone(name: str, writers: Mapping[str, Step], trace: Codes) -> np.ndarray:
    """The real values that a layer gives, from the traced values of its inputs."""
    step, known = writers[name], {tensor.name: tensor for tensor in reversed(list(trace))}
    inputs = [
        t.coding.encode(
            known[t.name].coding.decode(trace[known[t.name]])
            if t.name in known
            else _alone(t.name, writers, trace)
        )
        for t in step.inputs
    ]
    return step.outputs[0].coding.decode(step.compute(inputs, 1)[0])


def _rerun(steps: Sequence[Step], trace: Codes, changed: dict[Tensor, np.ndarray]) -> Codes:
    for step in steps:
        if any(tensor in changed for tensor in step.inputs):
            inputs = [changed.get(tensor, trace[tensor]) for tensor in step.inputs]
            changed.update(zip(step.outputs, step.compute(inputs, 1), strict=True))
    return {**trace, **changed}
