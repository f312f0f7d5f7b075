"""Opening a job's samples, and settling what its outputs mean."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from msgspec.structs import replace

from engine.config.feed import Feed
from engine.config.job import Job
from engine.config.task import Task
from engine.errors import InputError
from engine.events import DETAILS, log
from engine.graph.values import Shape
from engine.importers.caffe.caffemodel import read_mean_blob
from engine.net.compiled_file import Compiled
from engine.net.decoding import Decoding
from engine.net.layers import Tensor
from engine.net.preprocessing import Preprocessing
from engine.paths import not_found
from engine.vision import Samples, open_samples, resolve_decoding, resolve_preprocessing
from engine.vision.decoding.resolving import THRESHOLDS
from engine.vision.samples import SIZE_INPUT, takes_size

Shapes = Mapping[str, Shape]
Steps = Mapping[str, Preprocessing]


def shapes_of(tensors: Iterable[Tensor]) -> dict[str, Shape]:
    return {tensor.name: tensor.shape for tensor in tensors}


def with_named_inputs(job: Job, inputs: Iterable[str]) -> Job:
    """Vendors' configs give inputs by place: "#0", "#1". Settings given by name win over those."""
    names = list(inputs)
    places = [key for key in job.inputs if re.fullmatch("#[0-9]{1,9}", key) and key not in names]
    feeds = {key: feed for key, feed in job.inputs.items() if key not in places}
    for key in places:
        if (place := int(key[1:])) >= len(names):
            raise InputError(
                f"there are settings for {place + 1} inputs, but the model has {len(names)}: "
                + ", ".join(names),
                job.vendor.config,
            )
        named = feeds.get(names[place], Feed()).model_dump(exclude_unset=True)
        feeds[names[place]] = job.inputs[key].model_copy(update=named)
    if unknown := [name for name in feeds if name not in names]:
        raise InputError(f"there are settings for input {unknown}, but the inputs are {names}")
    return job.model_copy(update={"inputs": feeds})


def feeds_of(job: Job, shapes: Shapes) -> dict[str, Feed]:
    named = with_named_inputs(job, shapes)
    return {name: named.feed(name) for name in shapes}


def preprocessing_of(job: Job, shapes: Shapes) -> dict[str, Preprocessing]:
    steps = {}
    for name, feed in feeds_of(job, shapes).items():
        mean_image = None if feed.mean_image is None else read_mean_blob(feed.mean_image)
        steps[name] = resolve_preprocessing(feed, name, shapes[name], mean_image)
    return steps


def decoding_of(
    job: Job, inputs: Shapes, outputs: Shapes, steps: Steps, labels: Sequence[str]
) -> Decoding:
    decoding = resolve_decoding(job, inputs, outputs, steps, labels)
    if decoding.task == "tensors" and job.task == "auto":
        say = log.warning if labels else log.info
        say("The outputs' shapes do not tell the task: set task to have them decoded")
    elif job.task == "auto" or (decoding.box_form and job.box_form == "auto"):
        form = decoding.box_form and f", with box_form {decoding.box_form}"
        log.info("The task is taken to be %s%s", decoding.task, form)
    return decoding


def stored_decoding(job: Job, compiled: Compiled) -> Decoding:
    """A compiled network's own, with the job's thresholds, unless the job describes another."""
    stored, given = compiled.decoding, job.model_fields_set & set(Task.model_fields) - {"top_k"}
    if stored and job.task in ("auto", stored.task) and given <= {"task", *THRESHOLDS}:
        return replace(stored, **{key: getattr(job, key) for key in given - {"task"}})
    inputs, outputs = shapes_of(compiled.network.inputs), shapes_of(compiled.network.outputs)
    steps = compiled.preprocessing or preprocessing_of(job, inputs)
    return decoding_of(job, inputs, outputs, steps, compiled.labels)


def has_samples(job: Job, shapes: Shapes) -> bool:
    return any(feed.samples or feed.calibration for feed in feeds_of(job, shapes).values())


def has_calibration(job: Job, shapes: Shapes) -> bool:
    return any(feed.calibration for feed in feeds_of(job, shapes).values())


def require_test_files(job: Job, shapes: Shapes, *others: Path | None) -> None:
    """So that a mistyped name is reported before a long conversion."""
    for path in (*(feed.samples for feed in _fed(job, shapes).values()), *others):
        if path is not None and not os.path.lexists(path):
            raise not_found(path, "file or folder")


def calibration_samples(job: Job, shapes: Shapes, steps: Steps) -> Samples:
    paths = {name: feed.calibration for name, feed in _fed(job, shapes).items()}
    return _open(job, _required(paths, "calibration"), shapes, steps, job.calibration_count)


def evaluation_samples(job: Job, shapes: Shapes, steps: Steps) -> Samples:
    feeds = _fed(job, shapes)
    paths = _required({name: f.samples or f.calibration for name, f in feeds.items()}, "samples")
    if not any(feed.samples for feed in feeds.values()):
        log.info("No test samples are set, so the calibration samples stand in")
    return _open(job, paths, shapes, steps, job.sample_count)


def _fed(job: Job, shapes: Shapes) -> dict[str, Feed]:
    """Every input's feed, but for a picture's size that is given no samples of its own."""
    feeds, own = feeds_of(job, shapes), with_named_inputs(job, shapes).inputs.get(SIZE_INPUT)
    if len(feeds) > 1 and not (own and (own.calibration or own.samples)):
        return {name: feed for name, feed in feeds.items() if not takes_size(name, shapes[name])}
    return feeds


def _open(
    job: Job, paths: Mapping[str, Path], shapes: Shapes, steps: Steps, limit: int | None
) -> Samples:
    formats = {name: feed.file_format for name, feed in feeds_of(job, shapes).items()}
    return open_samples(paths, shapes, steps, limit, formats, job.vendor.root)


def _required(paths: Mapping[str, Path | None], key: str) -> dict[str, Path]:
    for name, path in paths.items():
        if path is None:
            setting = key if len(paths) == 1 else f"inputs.{name}.{key}"
            raise InputError(
                f"input '{name}' has no data: set {setting} to a folder, a list or a tensor file"
            )
        log.log(DETAILS, "Input '%s' takes %s from %s", name, key, path)
    return {name: path for name, path in paths.items() if path is not None}
