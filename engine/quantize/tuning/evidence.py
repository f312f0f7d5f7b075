"""What the float model does on the samples, gathered once for every attempt at tuning."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice
from math import prod

import numpy as np
import onnx_ir as ir

from engine.events import log, track
from engine.graph.runtime import Arrays
from engine.graph.values import name_of
from engine.net import layers
from engine.net.network import with_gain
from engine.quantize.calibration import Samples, float_values, vetted, warn_of
from engine.quantize.drafting import Draft
from engine.quantize.histogram import Histogram
from engine.quantize.ranges import measured_tensors
from engine.quantize.tuning.judge import Judge
from engine.quantize.tuning.patches import outputs_at, positions
from engine.targets.kinds import RECTIFIERS

_SUMMING = ("Conv", "ConvTranspose", "Gemm")
_HELD_EVERY = 4
_MOST_SAMPLES = 256
_MOST_VALUES = 2**28  # of the largest tensor over all samples, which are held at once
_POSITIONS = 4096  # of each weighted layer, over all samples


class Evidence:
    """Every fourth sample is held out. With fewer than four, all serve both ends."""

    def __init__(self, draft: Draft, samples: Samples, with_sums: bool) -> None:
        self._model = draft.simplified
        self._tensors = measured_tensors(draft.demands)
        every = _kept(draft, samples)
        self.held = every[_HELD_EVERY - 1 :: _HELD_EVERY] or every
        self.fitted = [s for place, s in enumerate(every, 1) if place % _HELD_EVERY]
        self.positions_each = max(_POSITIONS // max(len(every), 1), 32)
        self.judge = Judge(draft.demands)
        self.histograms = {name: Histogram() for name in self._tensors}
        self.held_histograms = {name: Histogram() for name in self._tensors}
        # By weighted layer's output, for each sample: sums at some places, before the activation.
        self.sums: dict[str, list[np.ndarray]] = defaultdict(list)
        self._gather(_sums_of(draft) if with_sums else {})

    @property
    def samples(self) -> list[Arrays]:
        return self.fitted + self.held

    def _gather(self, summed: Mapping[str, layers.Weighted]) -> None:
        wanted = [*self._tensors, *summed, *self.judge.tensors]
        runs = float_values(self._model, wanted, track(self.samples, "Calibrating"))
        for index, values in enumerate(runs):
            is_held = index >= len(self.fitted)
            for name, histogram in (self.held_histograms if is_held else self.histograms).items():
                histogram.add(values[name])
            if is_held:
                self.judge.expect(values)
            for name, layer in summed.items():
                where = positions(layer, index, self.positions_each)
                self.sums[layer.output.name].append(outputs_at(values[name], where))
        warn_of(self.histograms)

    def with_gains(self, gains: Mapping[str, np.ndarray]) -> list[dict[str, Histogram]]:
        """The histograms of the fitted and of the held samples, with channels multiplied."""
        changed = [name for name in self._tensors if name in gains]
        fitted, held = ({name: Histogram() for name in changed} for _ in range(2))
        runs = float_values(self._model, changed, track(self.samples, "Equalizing"))
        for index, values in enumerate(runs):
            for name, histogram in (fitted if index < len(self.fitted) else held).items():
                histogram.add(with_gain(values[name], gains[name]))
        return [self.histograms | fitted, self.held_histograms | held]


def _kept(draft: Draft, samples: Samples) -> list[Arrays]:
    largest = max(prod(layer.output.shape) for layer in draft.demands.layers)
    room = max(min(_MOST_SAMPLES, _MOST_VALUES // largest), 4 * _HELD_EVERY)
    # A generator may hand over one buffer again and again.
    copies = ({n: a.copy() for n, a in s.items()} for s in vetted(draft.simplified, samples))
    kept = list(islice(copies, room + 1))
    if len(kept) > room:
        log.info("Tuning uses the first %d calibration samples", room)
    elif 0 < len(kept) < _HELD_EVERY:
        log.warning("With under %d samples none can be held out to judge the tuning", _HELD_EVERY)
    return kept[:room]


def _sums_of(draft: Draft) -> dict[str, layers.Weighted]:
    """Weighted layers, by the float graph's value that holds their sums."""
    writers = {value.name: node for node in draft.simplified.graph for value in node.outputs}

    def sums(name: str | None) -> ir.Value | None:
        """Names of layers would not do: a rewrite can make several of one."""
        node = writers.get(name)
        if node and node.op_type in RECTIFIERS:
            return sums(name_of(node.inputs[0]))
        return node.outputs[0] if node and node.op_type in _SUMMING else None

    weighted = [layer for layer in draft.demands.layers if isinstance(layer, layers.Weighted)]
    shared = _shared_weights(weighted)
    return {
        str(value.name): layer
        for layer in weighted
        if (value := sums(layer.output.name)) is not None
        and tuple(value.shape or ()) == layer.output.shape
        and id(layer) not in shared
        and not (draft.demands.recipe.sparsity and isinstance(layer, layers.Dense))
    }


def _shared_weights(weighted: Iterable[layers.Weighted]) -> set[int]:
    """The steps of a recurrent layer have one set of weights, which must stay one."""
    users = defaultdict(list)
    for layer in weighted:
        users[layer.sources, layer.weights.codes.tobytes()[:256]].append(id(layer))
    return {user for found in users.values() if len(found) > 1 for user in found}
