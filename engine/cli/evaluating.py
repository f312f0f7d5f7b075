"""`npu-studio evaluate` and `bench`: accuracy on whole test sets."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import click
from rich.console import Group, RenderableType

from engine.bench.row import STEM, Row, Sweep
from engine.cli.options import (
    COMPILED_OPTION,
    Invocation,
    Rest,
    Shown,
    as_json,
    command,
    source_command,
)
from engine.cli.tables import table
from engine.cluster import MOST_WORKERS, Workers, open_workers
from engine.evaluation import wording
from engine.evaluation.result import Evaluation
from engine.events import counted, log
from engine.files import write_atomically
from engine.profile import figures

_CHANGES_SHOWN = 15


def _on_workers(body: Callable[..., None]) -> Callable[..., None]:
    count = click.option(
        "--workers",
        type=click.IntRange(0, MOST_WORKERS),
        metavar="N",
        help="Local processes. The default is one for each core, up to 8. With 0 none is started.",
    )
    cluster = click.option("--scheduler", metavar="ADDRESS", help="Use this running Dask cluster.")
    return count(cluster(body))


def _opened(count: int | None, scheduler: str | None) -> Workers:
    if count is not None and scheduler is not None:
        raise click.UsageError("give --workers or --scheduler, not both")
    return open_workers(count, scheduler)


def _with_stated_limit(call: Invocation) -> Invocation:
    """A job's own sample_count is for quick runs. One typed for this command is meant for it."""
    if "sample_count" not in call.overrides:
        return call
    limit = {"evaluation_count": call.overrides["sample_count"]}
    return replace(call, overrides=limit | call.overrides)


@source_command
@COMPILED_OPTION
@_on_workers
def evaluate(
    call: Invocation,
    source: Path,
    rest: Rest,
    compiled: Path | None,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Score float and quantized on all test samples.

    It gives top-1 and top-5, mAP, mIoU or face verification, or without labels agreement, and lists
    the samples that changed.
    """
    from engine.net.compiled_file import read_compiled
    from engine.pipeline.evaluating import evaluate_job

    stored = None if compiled is None else read_compiled(compiled)

    def results(pool: Workers) -> Iterator[Shown]:
        for job in _with_stated_limit(call).jobs(source, rest):
            result = evaluate_job(job, stored, pool)
            path = call.beside_output(job, ".evaluation.json")
            write_atomically(path, as_json(result))
            log.info("Wrote %s", path)
            yield result, _laid_out

    with _opened(workers, scheduler) as pool:
        call.show_each(source, results(pool))


def _laid_out(result: Evaluation) -> Group:
    scores = [
        (
            wording.METRIC_TITLES[name],
            wording.score(metric.reference),
            wording.score(metric.quantized),
            wording.points(metric.difference),
            wording.points_between(metric.interval),
            wording.VERDICTS[wording.direction(metric)] if metric.interval else "",
        )
        for name, metric in result.metrics.items()
    ]
    agreement = [
        (
            wording.AGREEMENT_TITLES[name],
            wording.agreement_value(name, found.value),
            wording.agreement_between(name, found),
        )
        for name, found in result.agreement.items()
    ]
    parts: list[RenderableType] = []
    if scores:
        title = f"{result.job} on {result.target}: {counted(result.labelled, 'labelled sample')}"
        headers = ["Measure", ">Float", ">Quantized", ">Points", ">95% interval", "Verdict"]
        parts.append(table(title, headers, scores))
    if agreement:
        title = f"Agreement with float on {counted(result.samples, 'sample')}"
        parts.append(table(title, ["Measure", ">Value", ">95% interval"], agreement))
    return Group(*parts, *_changes(result))


def _changes(result: Evaluation) -> list[RenderableType]:
    shown = sorted(result.changed, key=lambda change: change.effect != "worse")[:_CHANGES_SHOWN]
    rows = [(c.sample, c.effect, c.expected or "-", c.reference or "-", c.quantized) for c in shown]
    title = f"{len(result.changed)} changed" + (
        f". Here are {len(shown)}, and --json lists all" * (len(shown) < len(result.changed))
    )
    headers = ["Sample", "Effect", "Expected", "Float", "Quantized"]
    return [table(title, headers, rows)] if rows else []


def _joined(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> str | None:
    return ",".join(values) or None


def _listed(text: str | None) -> list[str]:
    return [word.strip() for word in (text or "").split(",") if word.strip()]


@command
@click.argument("sources", type=Path, nargs=-1, required=True, metavar="SOURCE...")
@click.option(
    "--precision",
    multiple=True,
    callback=_joined,
    metavar="BITS,...",
    help="Such as 8,16. The default is each job's own.",
)
@click.option("--fresh", is_flag=True, help="Keep no row of an earlier sweep.")
@_on_workers
def bench(
    call: Invocation,
    sources: tuple[Path, ...],
    precision: str | None,
    fresh: bool,
    workers: int | None,
    scheduler: str | None,
) -> None:
    """Sweep models, targets and precisions into one table.

    A project gives all its jobs. Run it again to go on after an interruption. The exit status is
    1 if a row failed.
    """
    from engine.bench.cells import cells_of, open_jobs
    from engine.bench.sweep import sweep

    settings = dict(_with_stated_limit(call).overrides)
    targets = _listed(settings.pop("target", None))
    jobs = list(open_jobs(sources, call.job_name, settings))
    cells = cells_of(jobs, targets, _listed(precision), settings)
    folder = call.out or Path("build", STEM)
    with _opened(workers, scheduler) as pool:
        rows = sweep(cells, folder, pool, resume=not fresh)
    log.info("Wrote %s with the endings .csv, .json and .html", folder / STEM)
    call.show(Sweep(rows=rows), _swept)
    if any(row.status == "failed" for row in rows):
        raise click.exceptions.Exit(1)


# Here the shared option takes several.
bench.params[[param.name for param in bench.params].index("target")] = click.Option(
    ["--target"],
    multiple=True,
    callback=_joined,
    metavar="NAME,...",
    help="Targets or their files, parted by commas, or all. The default is each job's own.",
)


def _swept(sweep: Sweep) -> Group:
    headers = ["Job", "Target", "Bits", "Fits", "Measure", ">Float", ">Quantized", ">Points"]
    headers += [">95% interval", ">Agreement", ">Latency", ">Arena", ">Weights"]
    others = [
        f"{', '.join(filter(None, (row.job, row.target, row.precision)))}: {row.status}: "
        f"{row.reason}"
        for row in sweep.rows
        if row.status != "done"
    ]
    done = [_cells(row) for row in sweep.rows if row.status == "done"]
    return Group(*([table("Sweep", headers, done)] if done else []), *others)


def _cells(row: Row) -> list[str]:
    (name, metric), (agreed_on, agreement) = row.main_metric, row.main_agreement
    return [
        *(row.job, str(row.target), str(row.precision), "yes" if row.vendor_accepts else "no"),
        wording.METRIC_TITLES[name] if name else "-",
        *map(wording.score, (metric.reference, metric.quantized)),
        wording.points(metric.difference),
        wording.points_between(metric.interval),
        "-" if agreement is None else wording.agreement_value(agreed_on or "", agreement),
        figures.latency(row.latency_range_ms or (0, 0)),
        *(figures.size(count or 0) for count in (row.arena_bytes, row.constants_bytes)),
    ]


COMMANDS = [evaluate, bench]
