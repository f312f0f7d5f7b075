"""From a job to the files that a vendor's toolchain takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.config.job import Job
from engine.errors import InputError
from engine.exporters.formats import Format, bundle_name, find_format, format_of_file, formats_for
from engine.exporters.names import safe_name
from engine.exporters.source import Source
from engine.exporters.writing import check_destination, export
from engine.net.compiled_file import Compiled
from engine.pipeline.checking import check_model
from engine.pipeline.converting import compile_model
from engine.pipeline.feeding import calibration_samples, evaluation_samples, feeds_of
from engine.pipeline.journal import journal
from engine.pipeline.loading import load_model, recipe_of, target_of
from engine.pipeline.stored import open_stored, runs_compiled_file
from engine.targets.target import builtin_targets
from engine.vision.samples import Sample


@dataclass(frozen=True)
class Exported:
    format: str
    path: str
    files: list[str]


def export_job(
    job: Job, format: str | None, path: Path | None = None, out: Path | None = None
) -> Exported:
    """The job is converted anew, so what is written is what its settings say now.

    With no format, that is the one of the path's suffix, or else the chip's own route. With no
    path, the bundle goes into `out`, or beside the compiled file.
    """
    stored = source_of(job) if runs_compiled_file(job) else None
    chosen = _chosen(job, format or (path and format_of_file(path)), stored)
    path = path or (out or (job.output or job.model).parent) / bundle_name(job.name, chosen)
    if path.resolve() == job.model.resolve():
        raise InputError("this is the job's own model: export under another name", path)
    check_destination(chosen, path)
    with journal(job):
        files = export(stored or source_of(job), chosen.name, path)
    return Exported(chosen.name, str(path), [str(file) for file in files])


def source_of(job: Job) -> Source:
    name = safe_name(job.model.stem)
    if runs_compiled_file(job):
        job, compiled = open_stored(job)
        target = builtin_targets().get(compiled.network.target)
        return Source(name, compiled, target, job=job, evaluation=_test_samples(job, compiled))
    model = load_model(job)
    check_model(job, model)
    silent = job.vendor.model_copy(update={"trace_format": None})
    compiled = compile_model(job.model_copy(update={"vendor": silent}), model)
    return Source(
        name,
        compiled,
        target_of(job),
        model,
        recipe_of(job, model),
        job,
        _calibration(job, compiled),
        _test_samples(job, compiled),
    )


def _chosen(job: Job, format: str | None, stored: Source | None) -> Format:
    target = stored.target if stored else target_of(job)
    if format is None:
        if target is None:
            raise InputError("this file's target is not built in, so name a format", job.model)
        return next(each for each in formats_for(target) if not (stored and each.needs_model))
    chosen = find_format(format)
    if target and (objection := chosen.objection(target)):
        offered = ", ".join(each.name for each in formats_for(target))
        raise InputError(f"{objection}. Change the job, or use {offered}")
    return chosen


def _calibration(job: Job, compiled: Compiled) -> Sequence[Sample]:
    shapes = {tensor.name: tensor.shape for tensor in compiled.network.inputs}
    if not any(feed.calibration for feed in feeds_of(job, shapes).values()):
        return ()
    return calibration_samples(job, shapes, compiled.preprocessing)


def _test_samples(job: Job, compiled: Compiled) -> Sequence[Sample]:
    shapes = {tensor.name: tensor.shape for tensor in compiled.network.inputs}
    if not any(feed.samples or feed.calibration for feed in feeds_of(job, shapes).values()):
        return ()
    return evaluation_samples(job, shapes, compiled.preprocessing)
