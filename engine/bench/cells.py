"""Which rows a sweep has, and the job behind each."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from msgspec.structs import replace

from engine.bench.row import Row
from engine.config.job import Job, VendorFiles
from engine.config.settings import checked
from engine.errors import InputError
from engine.pipeline.loading import FOR_ANY_TARGET, target_of
from engine.pipeline.opening import jobs_of
from engine.pipeline.stored import runs_compiled_file
from engine.project import Project
from engine.targets.target import builtin_targets, find_target


class Cell(NamedTuple):
    row: Row  # with no figures yet
    job: Job | None = None  # None if the row is final


def open_jobs(
    sources: Sequence[Path], name: str | None, overrides: Mapping[str, str]
) -> Iterator[Job | Row]:
    """Every job of each source, or a failed row in place of one that does not open."""
    for source in sources:
        names = [name]
        try:
            if name is None and (source.is_dir() or source.suffix.lower() == ".toml"):
                names = [*Project.open(source).job_names]
        except InputError:
            pass  # opening the job says it again
        for job_name in names:
            try:
                yield from jobs_of(source, job_name, overrides, None)
            except InputError as error:
                yield Row(job_name or source.stem, str(source), None, None, "failed", str(error))


def cells_of(
    jobs: Sequence[Job | Row],
    targets: Sequence[str] = (),
    precisions: Sequence[str] = (),
    kept: Collection[str] = (),
) -> list[Cell]:
    """With no targets or precisions, each job has its own. `kept` settings hold on every target."""
    names = [n for given in targets for n in (builtin_targets() if given == "all" else [given])]
    chips = _distinct("target", names)
    for chip in chips:
        find_target(chip)
    return [
        _cell(job, target, precision, kept)
        for job in jobs
        for target in chips or [None]
        for precision in _distinct("precision", precisions) or [None]
    ]


def _distinct(key: str, texts: Sequence[str]) -> list[Any]:
    return list(dict.fromkeys(checked({key: text})[key] for text in texts))


def _cell(job: Job | Row, target: str | None, precision: str | None, kept: Collection[str]) -> Cell:
    if isinstance(job, Row):
        return Cell(replace(job, target=target and find_target(target).name, precision=precision))
    precision = precision or job.precision
    row = Row(job.name, str(job.model), target and find_target(target).name, precision)
    if runs_compiled_file(job):
        return Cell(replace(row, status="skipped", reason="its network is compiled already"))
    changes: dict[str, Any] = {"precision": precision, "vendor": VendorFiles(root=job.vendor.root)}
    try:
        own = target_of(job)
        chip = own if target is None else find_target(target)
    except InputError as error:
        return Cell(replace(row, status="failed", reason=str(error)))
    row = replace(row, target=chip.name)
    if precision.isdigit() and int(precision) not in chip.precisions:
        return Cell(
            replace(row, status="skipped", reason=f"the target has no {precision}-bit mode")
        )
    if chip.name != own.name:
        changes |= {key: value for key, value in FOR_ANY_TARGET.items() if key not in kept}
    return Cell(row, job.model_copy(update=changes | {"target": target or job.target}))
