"""The `history` command: a job's earlier runs, and what differs between two of them."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click
from rich.console import Group, RenderableType

from engine.cli.options import Invocation, Shown, command
from engine.cli.results import RunEntry
from engine.cli.tables import table
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.config.job import Job
    from engine.history import Figure, RunDiff, RunRecord

_LAYERS_SHOWN = 10
_SHARE, _TIME = "{:.1%}".format, "{:.4g} ms".format


@command
@click.argument("source", type=Path)
@click.option(
    "--diff", "pair", type=(int, int), metavar="A B", help="Compare two runs, by their numbers."
)
def history(call: Invocation, source: Path, pair: tuple[int, int] | None) -> None:
    """List a job's earlier runs, or compare two.

    Give the same --job and --out as to `run`.
    """
    from engine.history import diff_runs, runs_of

    def one(job: "Job") -> Shown:
        runs = runs_of(job)
        if pair is None:
            return [_entry(run, job) for run in runs], lambda rows: _listing(job.name, rows)
        return diff_runs(*(_numbered(runs, number, source) for number in pair)), _difference

    call.show_each(source, map(one, call.jobs(source, ())))


def _numbered(runs: Sequence["RunRecord"], number: int, source: Path) -> "RunRecord":
    for run in runs:
        if run.number == number:
            return run
    kept = ", ".join(str(run.number) for run in reversed(runs)) or "none"
    raise InputError(f"there is no run {number} in the history. It has: {kept}", source)


def _entry(run: "RunRecord", job: "Job") -> RunEntry:
    from engine.history import headline, staleness

    figures, changes = headline(run.report), tuple(staleness(run, job))
    return RunEntry(run.number, run.time, run.report.target, *figures, run.settings, changes)


def _decibels(value: float) -> str:
    return "exact" if _is_exact(value) else f"{value:.1f} dB"


def _is_exact(sqnr_db: float | None) -> bool:
    from engine.analysis.metrics import SQNR_LIMIT_DB

    return sqnr_db == SQNR_LIMIT_DB


def _cell(value: float | None, format: Callable[[float], str]) -> str:
    return "-" if value is None else format(value)


def _listing(job_name: str, entries: Sequence[RunEntry]) -> RenderableType:
    if not entries:
        return f"Job '{job_name}' has no runs yet. `npu-studio run` makes one."
    headers = [">Run", "Time", "Target", ">Output SQNR", ">Top-1", ">Latency", "Changed since"]
    rows = [
        (
            str(entry.number),
            f"{entry.time.astimezone():%Y-%m-%d %H:%M}",
            entry.target,
            _cell(entry.sqnr_db, _decibels),
            _cell(entry.top1, _SHARE),
            _cell(entry.latency_ms, _TIME),
            "\n".join(entry.changed_since) or "nothing",
        )
        for entry in entries
    ]
    return table(f"Runs of {job_name}", headers, rows)


def _row(title: str, figure: "Figure", format: Callable[[float], str]) -> list[str]:
    change = "+" * ((figure.change or 0) > 0) + _cell(figure.change, format)
    if _is_exact(figure.before) or _is_exact(figure.after):
        change = "-"
    return [title, _cell(figure.before, format), _cell(figure.after, format), change]


def _difference(diff: "RunDiff") -> Group:
    runs = [f"Run {diff.before}", f"Run {diff.after}"]
    numbers = [f">{title}" for title in (*runs, "Change")]
    settings = [(s.key, s.before or "not set", s.after or "not set") for s in diff.settings]
    results = [
        _row(title, figure, format)
        for title, figure, format in (
            ("Output SQNR", diff.sqnr_db, _decibels),
            ("Top-1", diff.top1, _SHARE),
            ("Same class as float", diff.agreement, _SHARE),
            ("Latency", diff.latency_ms, _TIME),
        )
        if figure.before is not None or figure.after is not None
    ]
    parts: list[RenderableType] = [
        table("Settings", ["Key", *runs], settings) if settings else "The settings are the same.",
        *diff.files,
        table("Results", ["Figure", *numbers], results),
    ]
    if moved := diff.most_changed()[:_LAYERS_SHOWN]:
        rows = [_row(layer.name, layer.sqnr_db(alone=True), _decibels) for layer in moved]
        parts.append(table("Layers whose own error changed most", ["Layer", *numbers], rows))
    for run, side in zip(runs, ("after", "before"), strict=True):
        if names := [layer.name for layer in diff.layers if getattr(layer, side) is None]:
            more = len(names) - _LAYERS_SHOWN
            rest = f" and {more} more" if more > 0 else ""
            parts.append(f"Only in {run.lower()}: {', '.join(names[:_LAYERS_SHOWN])}{rest}")
    return Group(*parts)
