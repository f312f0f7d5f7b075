"""What the wizard asks of its worker. The window imports this too, so heavy imports are late."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from engine.config.job import Job
from engine.config.presets import PRESETS, Preset
from engine.errors import InputError
from engine.project import Project
from engine.targets.problem import Verdicts

if TYPE_CHECKING:
    from engine.graph.model import Model
    from engine.vision import Samples

Settings = dict[str, str]
JUDGED_ITEMS = 4

_loaded: "tuple[object, Model] | None" = None


class Facts(NamedTuple):
    layers: int
    inputs: dict[str, tuple[int, ...]]
    outputs: dict[str, tuple[int, ...]]
    has_weights: bool
    target: str  # that the job gets if none is chosen


class Preview(NamedTuple):
    name: str
    count: int  # type: ignore[assignment]
    original: Path | None
    shape: tuple[int, ...]
    pixels: np.ndarray | None  # RGB rows, from the least value to the greatest
    ranges: tuple[tuple[str, float, float], ...]  # a channel's letter, its least and its greatest


class Judgement(NamedTuple):
    verdict: str
    evidence: str
    layer: str
    figure: float
    is_warning: bool
    better: tuple[Preset, ...]  # those that draw no warning, if this does


@contextmanager
def _opened(settings: Settings, model_only: bool = False) -> Iterator[tuple[Job, "Model"]]:
    """The job of the very project that these settings would make, and its model."""
    from engine.pipeline.loading import load_model

    global _loaded
    with tempfile.TemporaryDirectory() as folder:
        job = Project.create(folder, **settings).job(model_only=model_only)
        files = [path for path in (job.model, job.weights) if path and path.is_file()]
        key = [(path.resolve(), path.stat().st_mtime_ns) for path in files], job.shape
        if _loaded is None or _loaded[0] != key:
            _loaded = key, load_model(job, run_plugin=False)
        yield job, _loaded[1]


def study(settings: Settings) -> Facts:
    from engine.pipeline.loading import target_of

    with _opened(settings, model_only=True) as (job, model):
        return Facts(
            len(model.layers),
            model.inputs,
            model.outputs,
            model.has_weights,
            target_of(job).name,
        )


def fit(settings: Settings, target: str) -> Verdicts:
    from engine.fitting.checker import examine
    from engine.pipeline.loading import cpu_layers_of
    from engine.targets.target import find_target

    with _opened(settings, model_only=True) as (job, model):
        return examine(model, find_target(target), cpu_layers_of(job, model))


def _samples(job: Job, model: "Model") -> "Samples":
    from engine.pipeline import feeding

    calibrates = all(feed.calibration for feed in feeding.feeds_of(job, model.inputs).values())
    opener = feeding.calibration_samples if calibrates else feeding.evaluation_samples
    return opener(job, model.inputs, feeding.preprocessing_of(job, model.inputs))


def preview(settings: Settings, index: int, input_name: str = "") -> Preview:
    """One item of the named input, or of the first."""
    from engine.pipeline.feeding import preprocessing_of

    with _opened(settings) as (job, model):
        samples = _samples(job, model)
        names = samples.names
        index %= len(names)
        name = input_name or next(iter(model.inputs))
        steps = preprocessing_of(job, model.inputs)[name]
        values = samples[index // samples.batch].inputs[name].astype(np.float32)
    shape, pixels = values.shape, None
    ranges = [("", float(values.min()), float(values.max()))]
    if steps.layout is not None:
        rows = values.reshape(-1, *shape[-3:])
        item = rows[index % len(rows)]
        planes = item if steps.layout == "NCHW" else item.transpose(2, 0, 1)
        letters = "" if steps.color == "grey" else steps.color
        ranges = [
            (letters[place : place + 1], float(plane.min()), float(plane.max()))
            for place, plane in enumerate(planes)
        ]
        levels = np.nan_to_num((planes - planes.min()) * 255 / (np.ptp(planes) or 1))
        order = [letters.index(letter) if letters else 0 for letter in "RGB"]
        pixels = np.ascontiguousarray(levels[order].transpose(1, 2, 0).round(), np.uint8)
    # A sample is named after its file for the first input.
    original = names[index][1] if name == next(iter(model.inputs)) else None
    return Preview(names[index][0], len(names), original, shape, pixels, tuple(ranges))


def judge(settings: Settings) -> Judgement:
    from engine.analysis.preprocessing_check import Finding, PreprocessingCheck
    from engine.pipeline.feeding import preprocessing_of

    with _opened(settings) as (job, model):
        if not any(steps.layout for steps in preprocessing_of(job, model.inputs).values()):
            raise InputError("the check knows only networks that take pictures")
        check = PreprocessingCheck(model)

        def finding(job: Job) -> Finding:
            samples = _samples(job, model)
            count = min(len(samples), -(-JUDGED_ITEMS // samples.batch))
            return check.judge([samples[i * len(samples) // count].inputs for i in range(count)])

        def passes(preset: Preset) -> bool:
            steps = {"mean": preset.mean, "scale": preset.scale, "color": preset.color or job.color}
            try:
                return not finding(job.model_copy(update=steps | {"mean_image": None})).is_warning
            except InputError:  # three means do not suit a grey input
                return False

        found = finding(job)
        # A preset is tried on the whole job, where one input's own settings would win over it.
        ranges = [preset for preset in PRESETS if preset.resize is None]
        better = tuple(filter(passes, ranges)) if found.is_warning and not job.inputs else ()
    return Judgement(*found, found.is_warning, better)
