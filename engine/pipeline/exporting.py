"""From a job to the files that a vendor's toolchain takes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from engine.config.job import Job
from engine.errors import InputError
from engine.events import log
from engine.exporters.formats import (
    FORMATS,
    Format,
    Routes,
    bundle_name,
    find_format,
    format_of_file,
    formats_for,
)
from engine.exporters.names import safe_name
from engine.exporters.source import NEEDS_MODEL, Source
from engine.exporters.writing import check_destination, export
from engine.net.compiled_file import Compiled, read_compiled
from engine.pipeline.checking import check_model
from engine.pipeline.converting import compile_model
from engine.pipeline.destinations import without_dumps
from engine.pipeline.feeding import (
    calibration_samples,
    evaluation_samples,
    has_calibration,
    has_samples,
    shapes_of,
)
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
    chosen = _chosen(job, format or (format_of_file(path) if path else None))
    path = path or (out or (job.output or job.model).parent) / bundle_name(job.name, chosen)
    if path.resolve() == job.model.resolve():
        raise InputError("this is the job's own model: export under another name", path)
    check_destination(chosen, path)
    with journal(job):
        files = export(source_of(job), chosen.name, path)
    return Exported(chosen.name, str(path), [str(file) for file in files])


def source_of(job: Job) -> Source:
    name = safe_name(job.model.stem)
    if runs_compiled_file(job):
        job, compiled = open_stored(job)
        target = builtin_targets().get(compiled.network.target)
        return Source(name, compiled, target, job=job, evaluation=_test_samples(job, compiled))
    model = load_model(job)
    if not check_model(job, model).verdicts.vendor_accepts:
        log.info("That verdict is on the source model. What is exported may fit: check it too")
    compiled = compile_model(without_dumps(job), model)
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


def routes_of(job: Job) -> Routes:
    """The formats that this job can be written in. Nothing is converted."""
    if not runs_compiled_file(job):
        target = target_of(job)
        return Routes(target.title, formats_for(target))
    name = read_compiled(job.model).network.target
    known = builtin_targets().get(name)
    suited = formats_for(known) if known else FORMATS.values()
    formats = [each for each in suited if not each.needs_model]
    if not formats:
        raise InputError(f"the formats for {name} are written {NEEDS_MODEL}", job.model)
    return Routes(known.title if known else name, formats)


def _chosen(job: Job, format: str | None) -> Format:
    if format is None:
        return routes_of(job).formats[0]
    chosen = find_format(format)
    if not runs_compiled_file(job) and (objection := chosen.objection(target_of(job))):
        offered = ", ".join(each.name for each in routes_of(job).formats)
        raise InputError(f"{objection}. Change the job, or use {offered}")
    return chosen


def _calibration(job: Job, compiled: Compiled) -> Sequence[Sample]:
    shapes = shapes_of(compiled.network.inputs)
    if not has_calibration(job, shapes):
        return ()
    return calibration_samples(job, shapes, compiled.preprocessing)


def _test_samples(job: Job, compiled: Compiled) -> Sequence[Sample]:
    shapes = shapes_of(compiled.network.inputs)
    if not has_samples(job, shapes):
        return ()
    return evaluation_samples(job, shapes, compiled.preprocessing)
