"""Which substitutions are worth offering, with their cost measured in float."""

import math
from collections.abc import Collection, Iterable
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.events import counted, quietly
from engine.fitting.fitter import Fit, fit
from engine.fitting.substitutions import SUBSTITUTIONS, substituted
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.rewrites import rewrite
from engine.targets.schema import Target

_SAMPLES = 8
_LEAST_SQNR = 20.0  # in dB: below this, the network needs retraining instead
_MARGIN = 6.0  # in dB: to win accuracy, it must cost far less than quantization does


class Offer(NamedTuple):
    name: str  # for the job's `substitutions`
    words: str
    layers: tuple[str, ...]
    benefit: str
    sqnr_db: float  # of the worst output, in float, against the model without it


def offers(
    model: Model,
    target: Target,
    samples: Iterable[Arrays],
    apart: Collection[str] = (),
    chosen: Collection[str] = (),
    tuned_sqnr: float | None = None,
) -> list[Offer]:
    """The substitutions that would help on this target and cost little on these samples.

    `tuned_sqnr` is what effort best has reached, if that is too little.
    """
    found, stream = [], iter(samples)
    with quietly():
        present, _ = substituted(rewrite(model, apart), chosen, apart)
        placed, batch = None, list[Arrays]()
        for name, substitution in SUBSTITUTIONS.items():
            other, changed = substituted(present, [name], apart)
            if not changed[name]:
                continue
            placed = placed or fit(present, target, apart)
            benefit = _benefit(placed, fit(other, target, apart))
            least = _LEAST_SQNR
            if not benefit and tuned_sqnr is not None and _needs_equalizing(name, placed, target):
                least = max(least, tuned_sqnr + _MARGIN)
                benefit = "Effort best can then equalize the channels of these layers."
            if benefit and (batch := batch or list(islice(stream, _SAMPLES))):
                sqnr = _sqnr(present, other, batch)
                if sqnr >= least:
                    layers = tuple(changed[name])
                    found.append(Offer(name, substitution.words, layers, benefit, sqnr))
    return found


def _benefit(without: Fit, with_it: Fit) -> str:
    if (freed := _on_cpu(without) - _on_cpu(with_it)) > 0:
        return f"The NPU then takes {counted(freed, 'more layer')}."
    if (spared := len(without.model.graph) - len(with_it.model.graph)) > 0 and freed == 0:
        return f"The NPU then needs {counted(spared, 'layer')} fewer."
    return ""


def _on_cpu(placed: Fit) -> int:
    return len({operation.name for operation in placed.partition.reasons})


def _needs_equalizing(name: str, placed: Fit, target: Target) -> bool:
    """Depthwise weights differ most between channels, and suffer most from a single scale."""
    kinds = {operation.kind for operation in placed.partition.operations}
    has_one_scale = target.schemes[0] != "per_channel"
    return SUBSTITUTIONS[name].frees_equalization and "depthwise" in kinds and has_one_scale


def _sqnr(reference: Model, other: Model, samples: list[Arrays]) -> float:
    energies = {name: np.zeros(2) for name in reference.outputs}
    for sample in samples:
        wanted, actual = reference.run(sample), other.run(sample)
        for name, energy in energies.items():
            if wanted[name].shape != actual[name].shape:
                return -math.inf
            signal = wanted[name].astype(np.float64)
            energy += np.square(signal).sum(), np.square(signal - actual[name]).sum()
    with np.errstate(all="ignore"):
        ratios = [10 * np.log10(s / noise) if noise else math.inf for s, noise in energies.values()]
    return float(np.min(ratios))
