"""Test samples that go past the ranges which calibration found."""

import math

from engine.analysis.diagnosis.case import Case, others
from engine.analysis.diagnosis.finding import Finding, Fix, Gain
from engine.net import layers
from engine.net.layers import Tensor
from engine.quantize.ranges import OUTPUT_HEADROOM
from engine.quantize.tuning.judge import decibels

COSTLY = 10**-2.5  # the clipped energy, over the tensor's
USUAL_DB = 35.0  # of a tensor that is rounded to 8 bits and not clipped


def clipped_tensors(case: Case) -> list[tuple[Tensor, float]]:
    """Each with the share of its energy that is cut off, the worst first."""
    witness, found = case.witness, {}
    for tensor, energy in witness.clipped.items():
        channels = witness.channels[tensor.name]
        whole = channels.power.mean() * math.prod(tensor.shape) * witness.count
        if energy > COSTLY * whole > 0 and not _only_feeds_curves(case, tensor):
            found[tensor.name] = tensor, min(float(energy / whole), 1.0)
    return sorted(found.values(), key=lambda each: -each[1])


def saturation(case: Case) -> Finding | None:
    written = {name for layer in case.model.layers.values() for name in layer.outputs}
    clipped = [each for each in clipped_tensors(case) if each[0].name in written]
    if not clipped or case.network.gains:  # a range is stated in the model's own values
        return None
    (worst, share), spans = clipped[0], case.witness.spans
    names = tuple(dict.fromkeys(case.name_of(tensor.name) for tensor, _ in clipped))
    suspect = Finding(
        "saturation",
        names,
        f"The test samples saturate '{names[0]}'.",
        "Its codes hold {:.3g} to {:.3g}, and the test samples reach {:.3g} to {:.3g}.".format(
            *worst.coding.limits, *spans[worst.name]
        )
        + others(names),
        Gain("estimated", f"SQNR of '{names[0]}'", "dB", decibels(share), USUAL_DB),
        advice="These ranges come from the test samples, so judge them on others.",
    )
    ranges = tuple(
        "{}={:.4g}:{:.4g}".format(tensor.name, *spans[tensor.name].times(OUTPUT_HEADROOM))
        for tensor, _ in clipped
    )
    return case.confirmed(suspect, [Fix("Widen the ranges.", {"ranges": ranges})])


def _only_feeds_curves(case: Case, tensor: Tensor) -> bool:
    """Calibration cuts a range where the activation after it is flat, on purpose."""
    readers = case.readers(tensor.name)
    return bool(readers) and all(
        isinstance(each, layers.Recode) or (isinstance(each, layers.Function) and each.pointwise)
        for each in readers
    )
