"""`npu-studio compare --dumps`: a board's dumps against the simulator."""

from pathlib import Path

import click
from rich.console import Group, RenderableType

from engine.analysis.dumps.findings import BoardReport, Pair
from engine.analysis.metrics import SQNR_LIMIT_DB
from engine.cli.options import Invocation
from engine.cli.tables import table
from engine.config.job import Job

_SAMPLE_CHOICES = {
    "given": "as asked",
    "found": "found from the dumps",
    "assumed": "assumed, as the dumps single out none: choose one with --sample",
}


def compare_with_dumps(
    call: Invocation,
    job: Job,
    compiled: Path | None,
    dumps: Path,
    pairs: dict[str, str],
    sample: int | None,
) -> None:
    """Exits with 1 if a layer diverges or nothing is paired. Without `sample` it is sought."""
    from engine.pipeline.board import compare_board

    report = compare_board(job, dumps, compiled, pairs, sample)
    call.show(report, _laid_out)
    if report.first_divergence or not report.pairs:
        raise click.exceptions.Exit(1)


def _laid_out(report: BoardReport) -> Group:
    parts: list[RenderableType] = []
    if report.pairs:
        figures = [">Cosine", ">SQNR", ">Largest", ">Equal codes"]
        headers = ["Layer", "File", "Paired by", *figures, "Verdict"]
        parts.append(table("Board against simulator", headers, map(_row, report.pairs)))
    if report.unpaired:
        rows = [(each.file, each.reason) for each in report.unpaired]
        parts.append(table("Not compared (see --pair FILE=LAYER)", ["File", "Reason"], rows))
    if report.ignored:
        parts.append(f"Files passed over as weights or as no dumps: {len(report.ignored)}.")
    name, choice = report.samples[report.sample], _SAMPLE_CHOICES[report.sample_choice]
    return Group(*parts, f"Sample {report.sample}, {name}, {choice}.", _conclusion(report))


def _row(pair: Pair) -> list[str]:
    error = pair.error
    return [
        pair.layer,
        pair.file,
        pair.how,
        f"{error.cosine:.5f}",
        "exact" if error.sqnr_db >= SQNR_LIMIT_DB else f"{error.sqnr_db:.1f} dB",
        f"{error.largest_error:.3g}",
        "-" if pair.equal_codes is None else f"{int(1000 * pair.equal_codes) / 10:g}%",
        pair.verdict + (f" ({pair.note})" if pair.note else ""),
    ]


def _conclusion(report: BoardReport) -> str:
    if first := report.first_divergence:
        return (
            f"The first layer that diverges is {first.layer} ({first.file}).\n{first.hint}".strip()
        )
    if not report.pairs:
        return "Nothing was compared."
    differing = next((pair.layer for pair in report.pairs if pair.verdict != "identical"), None)
    rest = f"Small differences start at {differing}." if differing else "All are identical."
    return f"No compared layer diverges. {rest}"
