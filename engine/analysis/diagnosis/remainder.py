"""Results far from float for which no other check has found a cause."""

from msgspec.structs import replace

from engine.analysis.diagnosis.case import Case
from engine.analysis.diagnosis.finding import Finding, Fix, Settings
from engine.events import counted

LOST_DB = 12.0  # the error is a quarter of the signal
_NAMED = 3


def accumulated_noise(case: Case) -> Finding | None:
    """A model that brings its own scales may have been trained to work with their noise."""
    if case.sqnr >= LOST_DB or (case.model.stated and not case.is_tuned):
        return None
    noisiest = sorted(case.untreated, key=lambda each: -each.from_input - each.from_weights)
    names = tuple(each.name for each in noisiest[:_NAMED])
    studied = counted(len(case.studied), "test sample")
    evidence = f"Their SQNR is {case.sqnr:.1f} dB, on {studied}."
    if names:
        evidence += " The most noise arises at " + ", ".join(f"'{name}'" for name in names) + "."
    fix, gain = _tuning(case), None
    if fix and "precision" in fix.settings and not case.is_tuned:
        gain = case.gain_of(Fix("", {"precision": "16"}))
    return Finding(
        "accumulated_noise",
        names,
        "The results are far from float, and no single layer is at fault.",
        evidence,
        gain and replace(gain, basis="estimated"),
        fix,
        "" if fix else "Score it with evaluate. It may need training with quantization.",
    )


def _tuning(case: Case) -> Fix | None:
    settings: Settings = {}
    if case.job.effort != "best":
        settings["effort"] = "best"
    if case.has_16_bits and case.job.precision not in ("16", "auto"):
        settings["precision"] = "auto"
    if not settings or case.calibration is None:
        return None
    used = " and ".join(f"{key} {value}" for key, value in settings.items())
    return Fix(f"Tune the whole network, with {used}.", settings)
