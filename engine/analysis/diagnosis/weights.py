"""Weights that get too few codes: for a large bias, for dead channels, or for each other."""

from collections.abc import Sequence

import numpy as np

from engine.analysis.diagnosis.case import POOR_DB, WORTHWHILE_DB, Case, others
from engine.analysis.diagnosis.finding import Finding, Fix, Gain
from engine.analysis.diagnosis.noise import Weighed, varying
from engine.net import layers
from engine.net.coding import Linear
from engine.quantize.tuning.judge import decibels

NOISY = 10**-2.5  # of a layer's channels, through its weights alone
WASTEFUL = 4.0  # times the step that the weights need: two bits
ENOUGH_VALUES = 256  # to call a channel constant
LEFT_BY_TUNING = 0.2  # of the weights' noise


def bias_overflow(case: Case) -> Finding | None:
    found = [
        (each, waste) for each in _noisy(case.untreated) if (waste := _waste_by_bias(case, each))
    ]
    if not found:
        return None
    (worst, waste), names = found[0], tuple(each.name for each, _ in found)
    suspect = Finding(
        "bias_overflow",
        names,
        f"The bias of '{names[0]}' is too large for the chip, so its weights lose precision.",
        f"The bias reaches {_bias(case, worst):.3g}, beside weights of at most "
        f"{np.abs(worst.exact).max():.3g}. To make it fit, the weights' step is {waste:.0f} times "
        f"what they need.{others(names)}",
    )
    fixes = [Fix("Give these layers 16-bit weights.", {"wide_weights": names})] * case.has_16_bits
    fixes.append(Fix("Run these layers on the CPU.", {"cpu_layers": names}))
    return case.confirmed(suspect, fixes)


def dead_channels(case: Case) -> Finding | None:
    found = [(each, waste) for each in _noisy(case.untreated) if (waste := _waste_by_dead(each))]
    if not found or case.sqnr >= POOR_DB:
        return None
    (worst, waste), names = found[0], tuple(each.name for each, _ in found)
    before = decibels(worst.from_weights)
    after = before + 20 * float(np.log10(waste))
    dead = int((~_live_weights(worst)).all(axis=2).sum())
    return Finding(
        "dead_channels",
        names,
        f"Dead channels of '{names[0]}' set the range of its weights.",
        f"{dead} of its {len(worst.result.mean)} channels are constant on the test samples. Their "
        f"weights are {waste:.0f} times the largest of the others.{others(names)}",
        Gain("estimated", f"SQNR of the channels of '{names[0]}'", "dB", before, after),
        Fix("Fold constant channels away, with effort best.", {"effort": "best"}),
    )


def coarse_weights(case: Case) -> Finding | None:
    """The estimate takes every layer's noise to reach the results alike."""
    weighed = case.untreated
    inputs, weights = (sum(e.from_input for e in weighed), sum(e.from_weights for e in weighed))
    if case.sqnr >= POOR_DB or not weights:
        return None
    gain = decibels((inputs + LEFT_BY_TUNING * weights) / (inputs + weights))
    if gain < WORTHWHILE_DB:
        return None
    worst = max(weighed, key=lambda each: each.from_weights)
    filters = np.abs(worst.exact).max(axis=(2, 3)).ravel()[varying(worst.result)]
    return Finding(
        "coarse_weights",
        (worst.name,),
        f"Most of the noise comes from rounding the weights, above all those of '{worst.name}'.",
        f"The weights cause about {weights / (inputs + weights):.0%} of the layers' noise. The "
        f"filters of '{worst.name}' peak at {filters.min():.3g} to {filters.max():.3g}, and their "
        f"rounding alone leaves its channels an SQNR of {decibels(worst.from_weights):.1f} dB.",
        Gain("estimated", "SQNR of the results", "dB", case.sqnr, case.sqnr + gain),
        Fix("Equalize the weights and fit their rounding, with effort best.", {"effort": "best"}),
    )


def _noisy(weighed: Sequence[Weighed]) -> list[Weighed]:
    return sorted((e for e in weighed if e.from_weights > NOISY), key=lambda e: -e.from_weights)


def _bias(case: Case, each: Weighed) -> float:
    planned = case.writer(each.layer.output.name)
    assert isinstance(planned, layers.Weighted)
    return float(np.abs(planned.bias).max())


def _waste_by_bias(case: Case, each: Weighed) -> float | None:
    """A bias can only be the cause if it is that much larger than any one product."""
    codes, source = each.layer.weights.codes, each.layer.inputs[0].coding
    if not isinstance(source, Linear) or codes.dtype.kind != "i":
        return None
    top = 2 ** ((case.job.weight_bits or 8 * codes.itemsize) - 1)
    waste = top / max(int(np.abs(codes.astype(np.int32)).max()), 1)
    product = np.abs(source.limits).max() * np.abs(each.exact).max()
    return waste if waste >= WASTEFUL and _bias(case, each) >= product * waste / 2 else None


def _live_weights(each: Weighed) -> np.ndarray:
    """By group, output and input: whether both channels vary."""
    groups = len(each.exact)
    return varying(each.result).reshape(groups, -1, 1) & varying(each.source).reshape(groups, 1, -1)


def _waste_by_dead(each: Weighed) -> float | None:
    coding = each.layer.weights.coding
    if each.result.count < ENOUGH_VALUES or np.ptp(getattr(coding, "scales", 0)):
        return None
    sizes = np.abs(each.exact).max(axis=3)
    live = sizes[_live_weights(each)].max(initial=0)
    dead = sizes[~_live_weights(each).any(axis=2)].max(initial=0)
    return float(dead / live) if live and dead >= WASTEFUL * live else None
