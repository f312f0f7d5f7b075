"""Calibration samples that are too few, all grey, or unlike the test samples."""

from collections.abc import Sequence

import numpy as np
from msgspec.structs import replace

from engine.analysis.diagnosis.case import POOR_DB, Case
from engine.analysis.diagnosis.clipping import clipped_tensors
from engine.analysis.diagnosis.finding import Finding, Fix, Settings
from engine.analysis.diagnosis.fixing import feed_key
from engine.events import counted
from engine.graph.runtime import Arrays
from engine.vision import Samples
from engine.vision.sources import Input

FEW = 8
ENOUGH = 32
COMPARED = 8  # calibration samples that are read again
UNLIKE = 2.0  # the ratio of two sets' sizes
MOST = 0.25  # of the tensors: if more saturate, the samples are to blame
_ADVICE = "Calibrate on a few dozen samples like those that the board will see."


def poor_samples(case: Case) -> Finding | None:
    calibration = case.calibration
    if calibration is None:
        return None
    suspect = _grey(case, calibration) or _few(case, calibration) or _unlike(case, calibration)
    if suspect is None:
        return None
    if case.is_tuned:
        return suspect if case.sqnr < POOR_DB else None
    if suspect.fix:
        return case.confirmed(suspect, [suspect.fix])
    settings: Settings = {"calibration_count": str(ENOUGH)}
    for source in case.samples.sources:
        settings[feed_key(case.job, source.input.name, "calibration")] = str(source.path)
    if (gain := case.gain_of(Fix("", settings))) is None:
        return None
    measure = f"{gain.measure}, if calibrated on the test samples"
    return replace(suspect, gain=replace(gain, measure=measure))


def _finding(case: Case, kind: str, message: str, evidence: str) -> Finding:
    clipped = clipped_tensors(case)
    names = tuple(dict.fromkeys(case.name_of(tensor.name) for tensor, _ in clipped))
    if names:
        evidence += f" The test samples saturate {counted(len(names), 'layer')}, '{names[0]}' most."
    return Finding(kind, names or tuple(case.model.inputs), message, evidence, advice=_ADVICE)


def _grey(case: Case, calibration: Samples) -> Finding | None:
    for given in (source.input for source in calibration.sources):
        if given.steps.layout is None or given.steps.focus:
            continue
        if all(_is_grey(sample.inputs, given) for sample in calibration) and not all(
            _is_grey(inputs, given) for inputs in case.studied
        ):
            return _finding(
                case,
                "grey_samples",
                "The calibration pictures are all grey, and the test pictures are not.",
                f"None of the {len(calibration.names)} shows input '{given.name}' any colour.",
            )
    return None


def _is_grey(inputs: Arrays, given: Input) -> bool:
    """Without colour or, if the input has one channel, without any contrast."""
    values = inputs[given.name].reshape(-1, *given.shape[-3:])
    planes = values if given.steps.layout == "NCHW" else values.transpose(0, 3, 1, 2)
    with np.errstate(all="ignore"):
        pixels = planes / given.steps.scale + given.steps.mean
    return bool(np.ptp(pixels, axis=1 if pixels.shape[1] > 1 else None).max() < 1)


def _few(case: Case, calibration: Samples) -> Finding | None:
    count, available = len(calibration.names), len(calibration.sources[0])
    if count >= FEW:
        return None
    found = _finding(
        case,
        "few_samples",
        "There are too few calibration samples to show the ranges.",
        f"Calibration saw {counted(count, 'sample')}.",
    )
    if available < FEW:
        return found
    more = min(available, ENOUGH)
    fix = Fix(f"Calibrate on {more} samples.", {"calibration_count": str(more)})
    return replace(found, fix=fix, advice="")


def _unlike(case: Case, calibration: Samples) -> Finding | None:
    message = "The calibration samples are unlike the test samples."
    step = max(len(calibration) // COMPARED, 1)
    seen = [calibration[index].inputs for index in range(0, len(calibration), step)]
    for name in case.model.inputs:
        calibrated, tested = _size(seen, name), _size(case.studied, name)
        if max(calibrated, tested) > UNLIKE * min(calibrated, tested):
            evidence = (
                f"The values of '{name}' have a spread of {calibrated:.3g} in calibration, "
                f"and of {tested:.3g} in the test."
            )
            return _finding(case, "unrepresentative_samples", message, evidence)
    if len(clipped_tensors(case)) > max(MOST * len(case.witness.spans), 3):
        evidence = "Their values are of the same size, but the network responds otherwise."
        return _finding(case, "unrepresentative_samples", message, evidence)
    return None


def _size(samples: Sequence[Arrays], name: str) -> float:
    return float(np.std([sample[name] for sample in samples], dtype=np.float64))
