"""Inputs unlike those of training. Float and quantized are then wrong alike, and agree."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from engine.analysis.diagnosis.case import Case
from engine.analysis.diagnosis.finding import Finding, Fix, Gain, Settings
from engine.analysis.diagnosis.fixing import feed_key, fixed_job
from engine.analysis.preprocessing_check import Finding as Judgement
from engine.analysis.preprocessing_check import PreprocessingCheck
from engine.config.fields import format_value
from engine.config.presets import PRESETS, Preset
from engine.errors import InputError
from engine.events import counted, quietly
from engine.vision import Samples

RATED = 16  # samples on which a classifier tries each preset
_MESSAGES = {
    "too_large": "The input values look too large for this model, so float is wrong too.",
    "too_small": "The input values look too small for this model, so float is wrong too.",
    "off_centre": "The input's mean looks wrong for this model, so float is wrong too.",
}


class _Rating(NamedTuple):
    right: int  # of the labelled items
    confidence: float  # the mean score of the best class
    labelled: int


def wrong_preprocessing(case: Case) -> Finding | None:
    inputs = [source.input.name for source in case.samples.sources if source.input.steps.layout]
    if not inputs:
        return None
    try:
        check = PreprocessingCheck(case.model)
        judgement = check.judge(case.studied)
    except InputError:  # no weights to judge by, or blank samples
        return None
    if not judgement.is_warning:
        return None
    values = np.array([sample[inputs[0]] for sample in case.studied])
    evidence = f"Input '{inputs[0]}' gets {values.min():.3g} to {values.max():.3g}. "
    rated = [(_rating(case, samples), fix) for fix, samples in _passing(case, check, inputs)]
    after, fix = max(rated, key=lambda each: each[0], default=(None, None))
    return Finding(
        "preprocessing",
        (judgement.layer,),
        _MESSAGES[judgement.verdict],
        evidence + _reason(judgement),
        _gain(_rating(case, case.samples), after) if after else None,
        fix,
        "Only the model's source can tell its mean, scale and colour order for certain.",
    )


def _reason(found: Judgement) -> str:
    if found.verdict == "off_centre":
        words = "Batch norm '{0}' gets values {1:.3g} deviations from the mean that it has stored."
    elif found.evidence == "batch_norm":
        words = "Batch norm '{0}' gets {1:.3g} times the spread that it has stored."
    elif found.evidence == "first_layer":
        words = "'{0}' answers with a spread of {1:.3g}, where 0.1 to 100 is usual."
    elif found.verdict == "too_small":
        words = (
            "Only {1:.1%} of the results depends on the sample, and far more with larger values."
        )
    else:
        words = "The last layer gives values of about {1:.0f}, where under 30 is usual."
    return words.format(found.layer, found.figure)


def _passing(
    case: Case, check: PreprocessingCheck, inputs: list[str]
) -> Iterator[tuple[Fix, Samples]]:
    """The presets that draw no warning. Those that keep the job's mean come first."""
    steps = next(s.input.steps for s in case.samples.sources if s.input.name == inputs[0])
    presets = [preset for preset in PRESETS if preset.resize is None]
    for preset in sorted(presets, key=lambda each: abs(np.mean(each.mean) - steps.mean.mean())):
        fix = _fix(case, preset, inputs)
        try:
            with quietly():
                samples = case.samples_of(fixed_job(case.job, [fix]))
                judged = check.judge([each.inputs for each in islice(samples, len(case.studied))])
        except InputError:  # three means do not suit a grey input
            continue
        if not judged.is_warning:
            yield fix, samples


def _fix(case: Case, preset: Preset, inputs: list[str]) -> Fix:
    settings: Settings = {
        feed_key(case.job, name, key): format_value(key, value)
        for name in inputs
        for key, value in preset.settings.items()
    }
    return Fix(f'Use the preprocessing "{preset.title}", which draws no warning.', settings)


def _rating(case: Case, samples: Samples) -> _Rating:
    """The same for all presets unless the model is a classifier."""
    right, labelled, scores = 0, 0, []
    for sample in islice(samples, RATED):
        best = case.best_classes(case.model.run(sample.inputs), sample)
        if not best:
            break
        for item, guesses in zip(sample.items, best, strict=False):
            scores.append(guesses[0].score)
            labelled += item.label is not None
            right += item.label == guesses[0].index
    return _Rating(right, float(np.mean(scores)) if scores else 0.0, labelled)


def _gain(before: _Rating, after: _Rating) -> Gain | None:
    if not (count := before.labelled):
        return None
    measure = f"Top-1 in float, on {counted(count, 'test sample')}"
    return Gain("measured", measure, "%", 100 * before.right / count, 100 * after.right / count)
