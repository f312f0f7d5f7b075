"""One figure for how far a network's results are from float."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from engine.graph.runtime import Arrays
from engine.net import layers
from engine.net.layers import Tensor
from engine.net.network import Network, with_gain
from engine.quantize.demands import Demands
from engine.simulate.functional import Simulator
from engine.simulate.specification import compute

_BEST_DB = 200.0


class Judge:
    """Measures what leaves the NPU.

    Scores are taken before a softmax, after which a few unsure samples would decide everything.
    Each part of a concatenated result counts alike, so that boxes cannot drown their scores.
    """

    def __init__(self, demands: Demands) -> None:
        names = dict.fromkeys(_before_softmax(name, demands) for name in sorted(demands.exits))
        self._parts = {
            name: np.unique(_parts(demands.writers[name].output, demands, {}), return_inverse=True)[
                1
            ].ravel()
            for name in names
            if demands.writers[name].output.coding.dtype == "float32"
        }
        self.tensors = list(self._parts)
        self.expected: list[Arrays] = []

    def expect(self, values: Arrays) -> None:
        self.expected.append({name: values[name] for name in self.tensors})

    def sqnr(self, network: Network, samples: Sequence[Arrays]) -> float:
        simulator = Simulator(network)
        results = [self.results(simulator.trace(sample), network) for sample in samples]
        return decibels(self.noise(results, self.expected))

    def results(self, codes: Mapping[Tensor, np.ndarray], network: Network) -> Arrays:
        found = {t.name: t.coding.decode(c) for t, c in codes.items() if t.name in self._parts}
        for name in found.keys() & network.gains.keys():
            found[name] = with_gain(found[name], 1 / network.gains[name])
        return found

    def noise(self, results: Sequence[Arrays], expected: Sequence[Arrays]) -> float:
        """The mean, over the parts, of their noise over their signal."""
        ratios = []
        for name, parts in self._parts.items():
            exact, actual = (
                np.nan_to_num(
                    np.stack([a[name].ravel() for a in side]).astype(np.float64), posinf=0, neginf=0
                )
                for side in (expected, results)
            )
            signal, noise = (np.bincount(parts, (x**2).sum(0)) for x in (exact, actual - exact))
            ratios += (noise[signal > 0] / signal[signal > 0]).tolist()
        return float(np.mean(ratios)) if ratios else 0.0


def decibels(noise: float) -> float:
    return min(-10 * math.log10(noise), _BEST_DB) if noise else _BEST_DB


def _before_softmax(name: str, demands: Demands) -> str:
    layer = demands.writers[name]
    while (
        isinstance(layer, layers.Reshape | layers.Transpose)
        and layer.inputs[0].name in demands.writers
    ):
        layer = demands.writers[layer.inputs[0].name]
    if layer.kind in ("softmax", "argmax") and layer.inputs[0].name in demands.writers:
        return _before_softmax(layer.inputs[0].name, demands)
    return name


def _parts(tensor: Tensor, demands: Demands, known: dict[str, np.ndarray]) -> np.ndarray:
    """For each value, a number for the layer that computed it."""
    if tensor.name not in known:
        known[tensor.name] = np.broadcast_to(np.int32(len(known)), tensor.shape)
        layer = demands.writers.get(tensor.name)
        if isinstance(layer, layers.Move) and not isinstance(layer, layers.Pad):
            known[tensor.name] = compute(layer, [_parts(t, demands, known) for t in layer.inputs])
    return known[tensor.name]
