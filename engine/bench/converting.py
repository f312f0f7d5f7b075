"""A row's conversion, as a task that a worker can do with no sight of the user's disk."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from engine.bench.muting import keeping_warnings
from engine.bench.row import Row
from engine.cluster.parcel import Parcel
from engine.compiler import program_of
from engine.config.job import Job
from engine.config.settings import is_path
from engine.evaluation.subject import Subject, TrustedPlugin
from engine.files import read_bytes
from engine.history.inputs import input_files
from engine.pipeline.checking import check_model
from engine.pipeline.converting import compile_model
from engine.pipeline.evaluating import subject_of
from engine.pipeline.feeding import has_samples
from engine.pipeline.loading import load_model
from engine.pipeline.profiling import compile_somehow
from engine.profile.estimation import estimate
from engine.vision.lists import sample_files

_NOT_FOR_CONVERTING = {"samples", "ground_truth", "output", "plugins", "vendor"}


class _Place(str):
    """A path in a parcel, among a job's settings."""


class Order:
    """A job, with the files that converting it reads unless the workers can see them."""

    def __init__(self, job: Job, share_files: bool) -> None:
        self._plugin = TrustedPlugin(job.plugins)
        self._parcel = Parcel()
        self.has_test_set = any(feed.samples for feed in (job, *job.inputs.values()))
        settings = _mapped(job.model_dump(exclude_unset=True), lambda _, value: value)
        self._settings = settings | {"vendor": {"root": job.vendor.root}}
        if not share_files:
            self._pack(Job.model_validate(self._settings), settings)

    def _pack(self, job: Job, settings: dict[str, Any]) -> None:
        def placed(key: str, value: Any) -> Any:
            if key == "calibration" and value is not None:
                return _Place(self._pack_samples(job, value))
            return _Place(self._parcel.add(Path(value), None)) if is_path(key, value) else value

        self._settings = _mapped(settings, placed)
        for key, path in input_files(job):
            if not key.endswith("calibration") and path.is_file():
                self._parcel.add(path, read_bytes(path))

    def _pack_samples(self, job: Job, source: Path) -> str:
        stated = [f for f in job.inputs.values() if f.calibration == source]
        file_format = next((f.file_format for f in stated if f.file_format != "auto"), None)
        files = sample_files(source, file_format or job.file_format, job.vendor.root)
        if not job.inputs:  # those of several inputs must still pair up
            files = files[: job.calibration_count]
        places = [self._parcel.add(file.path, read_bytes(file.path)) for file in files]
        if source.is_dir() or files[0].path == source:
            return self._parcel.add(source, None)
        # A list's own paths may start anywhere, so it is written anew, at the parcel's top.
        text = "".join(f'"{place}"\n' for place in places)
        return self._parcel.add(source, text.encode(), f"{len(self._parcel)}.txt")

    @contextmanager
    def opened(self) -> Iterator[tuple[Job, Callable[[str], str]]]:
        """The job, and a function that gives a message the user's own paths."""
        with self._parcel.unpacked() as folder, self._plugin.allowed() as plugin:

            def found(_: str, value: Any) -> Any:
                return str(folder / value) if isinstance(value, _Place) else value

            settings = _mapped(self._settings, found) | {"plugins": plugin}
            settings["vendor"] = self._settings.get("vendor", {})
            yield Job.model_validate(settings), lambda text: self._parcel.restored(text, folder)


def _mapped(settings: Mapping[str, Any], change: Callable[[str, Any], Any]) -> dict[str, Any]:
    """The settings that converting needs, each changed, and those of single inputs too."""
    changed = {k: change(k, v) for k, v in settings.items() if k not in _NOT_FOR_CONVERTING}
    inputs = settings.get("inputs", {})
    return changed | {"inputs": {name: _of_input(feed, change) for name, feed in inputs.items()}}


def _of_input(feed: Mapping[str, Any], change: Callable[[str, Any], Any]) -> dict[str, Any]:
    return {key: change(key, value) for key, value in feed.items() if key != "samples"}


class Converted(NamedTuple):
    row: Row  # with everything but accuracy
    subject: Subject | None  # None without samples


def convert(row: Row, order: Order) -> Converted:
    with order.opened() as (job, restored), keeping_warnings() as warnings:
        model = load_model(job)
        check = check_model(job, model)
        is_scored = order.has_test_set or has_samples(job, model.inputs)
        compiled = compile_model(job, model) if is_scored else compile_somehow(job, model)
        program = program_of(compiled)
        profile = estimate(program)
        row = replace(
            row,
            vendor_accepts=check.verdicts.vendor_accepts,
            npu_mac_share=profile.npu_mac_share,
            latency_ms=profile.latency_ms,
            latency_range_ms=profile.latency_range_ms,
            arena_bytes=profile.arena_bytes,
            constants_bytes=len(program.image),
            dram_bytes=profile.dram_bytes,
            warnings=tuple(map(restored, warnings)),
        )
        return Converted(row, subject_of(job, model, compiled) if is_scored else None)
