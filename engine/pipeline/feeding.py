"""Opening a job's samples."""

from collections.abc import Mapping
from pathlib import Path

from engine.config.job import Job
from engine.errors import InputError
from engine.events import DETAILS, log
from engine.graph.values import Shape
from engine.net.preprocessing import Preprocessing
from engine.vision import Samples, open_samples, resolve_preprocessing

Shapes = Mapping[str, Shape]


def preprocessing_of(job: Job, shapes: Shapes) -> dict[str, Preprocessing]:
    if unknown := [name for name in job.inputs if name not in shapes]:
        raise InputError(
            f"there are settings for input {unknown}, but the inputs are {list(shapes)}"
        )
    return {name: resolve_preprocessing(job.feed(name), name, s) for name, s in shapes.items()}


def calibration_samples(job: Job, shapes: Shapes, steps: Mapping[str, Preprocessing]) -> Samples:
    paths = {name: job.feed(name).calibration for name in shapes}
    return open_samples(_required(paths, "calibration"), shapes, steps, job.calibration_count)


def evaluation_samples(job: Job, shapes: Shapes, steps: Mapping[str, Preprocessing]) -> Samples:
    feeds = {name: job.feed(name) for name in shapes}
    paths = _required({name: f.samples or f.calibration for name, f in feeds.items()}, "samples")
    if not any(feed.samples for feed in feeds.values()):
        log.info("No test samples are set, so the calibration samples stand in")
    return open_samples(paths, shapes, steps, job.sample_count)


def _required(paths: Mapping[str, Path | None], key: str) -> dict[str, Path]:
    for name, path in paths.items():
        if path is None:
            setting = key if len(paths) == 1 else f"inputs.{name}.{key}"
            raise InputError(
                f"input '{name}' has no data: set {setting} to a folder, a list or a tensor file"
            )
        log.log(DETAILS, "Input '%s' takes %s from %s", name, key, path)
    return {name: path for name, path in paths.items() if path is not None}
