"""The order of the checks. A new one is a function from the Case to a Finding or None."""

from collections.abc import Iterator

from engine.analysis.diagnosis.case import HEALTHY_DB, Case
from engine.analysis.diagnosis.clipping import saturation
from engine.analysis.diagnosis.finding import Finding
from engine.analysis.diagnosis.joins import joined_ranges
from engine.analysis.diagnosis.outliers import outlier_channels
from engine.analysis.diagnosis.preprocessing import wrong_preprocessing
from engine.analysis.diagnosis.remainder import accumulated_noise
from engine.analysis.diagnosis.samples import poor_samples
from engine.analysis.diagnosis.substitutes import substitutions
from engine.analysis.diagnosis.weights import bias_overflow, coarse_weights, dead_channels


def diagnose(case: Case) -> tuple[Finding, ...]:
    """Wrong inputs stand alone, because whatever else shows may be their doing."""
    if found := wrong_preprocessing(case):
        return (found,)
    return (*_faults(case), *substitutions(case))


def _faults(case: Case) -> tuple[Finding, ...]:
    if case.sqnr >= HEALTHY_DB:
        return ()
    if found := poor_samples(case):
        return (found,)
    causes = tuple(filter(None, _of_layers(case)))
    return causes or tuple(filter(None, [accumulated_noise(case)]))


def _of_layers(case: Case) -> Iterator[Finding | None]:
    """Each fix is tried on top of those before it, so the gravest faults come first."""
    for check in (bias_overflow, outlier_channels, joined_ranges, saturation):
        if case.sqnr < HEALTHY_DB:
            yield check(case)
    yield dead_channels(case) or coarse_weights(case)
