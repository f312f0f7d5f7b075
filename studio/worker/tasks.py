"""What the workers do. The window imports this module too, so heavy imports are made late."""

import dataclasses
import math
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec.structs import replace

from engine.analysis.inspection import Inspection
from engine.analysis.report import LayerReport, Report
from engine.config.job import Job
from engine.downloads import fetch
from engine.errors import InputError
from engine.events import log, quietly
from engine.history import RunRecord, describe_run, each_run, keep_run
from engine.paths import relative
from studio.worker.survey import with_prototxt

if TYPE_CHECKING:
    from engine.pipeline import Run

_last_run: "Run | None" = None  # kept so that its tensors can be computed on demand


def last_run() -> "Run | None":
    return _last_run


def warm_up() -> None:
    """Load or compile the loops of simulation and calibration."""
    import numpy as np

    import engine.pipeline  # noqa: F401 (loaded now, so that the first run need not wait)
    from engine.quantize.histogram import Histogram
    from engine.simulate import kernels

    kernels.warm_up()
    Histogram().add(np.ones((1, 8, 32, 32), np.float32))


def run(job: Job, unsaved_prototxt: str | None, download_into: Path | None) -> RunRecord:
    from engine.analysis.outline import outline_network
    from engine.pipeline import run_job
    from engine.pipeline.opening import after_import

    global _last_run
    _last_run = None
    if download_into:
        fetch(download_into)
    if unsaved_prototxt is not None:
        _last_run, record = _trial(job, unsaved_prototxt)
        return keep_run(job, record)
    as_run = after_import(job)
    obstacle = _obstacle_to_saving(as_run)
    _last_run = run_job(as_run, save=not obstacle)
    report = replace(_last_run.report, warnings=(*obstacle, *_last_run.report.warnings))
    with quietly():
        kept = next(each_run(job), None) if report.compiled_file else None
    if kept and kept.report == report:
        return kept
    # Also a run that the history does not keep has a record, so that any result can go stale.
    return describe_run(job, report, outline_network(_last_run.network), as_run)


def _obstacle_to_saving(job: Job) -> tuple[str, ...]:
    """A warning, if there is one: a project on a read-only share can still be looked at."""
    from engine.pipeline.destinations import require_writable_output
    from engine.pipeline.stored import runs_compiled_file

    try:
        if not runs_compiled_file(job):
            require_writable_output(job)
    except InputError as error:
        log.warning("%s", warning := f"This run writes no compiled file. {error}")
        return (warning,)
    return ()


def restore(job: Job, report: Report) -> None:
    """Hold an earlier run again, from its compiled file."""
    from engine.net.compiled_file import read_compiled
    from engine.pipeline import run_job

    global _last_run
    _last_run = None
    assert report.compiled_file
    path = Path(report.compiled_file)
    quiet = job.model_copy(update={"vendor": job.vendor.model_copy(update={"log_file": None})})
    again = run_job(quiet, read_compiled(path), save=False)
    layers = again.report.layers
    if len(layers) != len(report.layers) or not all(map(_agree, layers, report.layers)):
        raise InputError("this file no longer gives the results that are shown: run again", path)
    _last_run = dataclasses.replace(again, report=report)


def inspect(layer: int, sample: int) -> Inspection | None:
    """None if this process took the place of the one that made the run."""
    return None if _last_run is None else _last_run.inspect(layer, sample)


def _agree(a: LayerReport, b: LayerReport) -> bool:
    """The float model's sums may differ in their last bits between runs."""
    first, second = (x.accumulated.sqnr_db if x.accumulated else 0.0 for x in (a, b))
    alike = math.isclose(first, second, abs_tol=0.01) or min(first, second) > 100
    return alike and (a.name, a.coding) == (b.name, b.coding)


def _trial(job: Job, prototxt: str) -> tuple["Run", RunRecord]:
    """The compiled file is left alone, since it stands for the prototxt on disk."""
    from engine.analysis.outline import outline_network
    from engine.pipeline import run_job

    log.warning("%s is not saved, so this run writes no compiled file", job.model.name)
    with with_prototxt(job, prototxt) as current:
        trial = run_job(current, save=False)
        problems = tuple(
            replace(problem, file=str(job.model)) if problem.file == str(current.model) else problem
            for problem in trial.report.problems
        )
        report = replace(trial.report, model=str(job.model), problems=problems)
        record = describe_run(job, report, outline_network(trial.network), current)
    # The record knows the text that ran, so it is up to date once that text is saved.
    path = relative(job.model, record.origin)
    files = tuple(replace(f, path=path) if f.setting == "model" else f for f in record.files)
    return dataclasses.replace(trial, report=report), replace(record, files=files)
