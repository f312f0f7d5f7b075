"""The commands along the pipeline. Each imports it when it runs, so that `--help` is quick."""

from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from engine.cli import tables
from engine.cli.diagnosis import run_fixed
from engine.cli.options import (
    COMPILED_OPTION,
    Invocation,
    Rest,
    Shown,
    as_json,
    key_values,
    source_command,
)
from engine.errors import InputError
from engine.events import log
from engine.files import write_atomically

if TYPE_CHECKING:
    from engine.config.job import Job

_WRITE_BACK = click.option(
    "--write-back",
    is_flag=True,
    help="Save what precision auto chooses, as _hp marks or TIDL's 16-bit lists, in your files.",
)


@source_command
@click.option("--download", is_flag=True, help="First fetch the model that the project asks for.")
@click.option("--fix", is_flag=True, help="Apply the fixes of the diagnosis, and run again.")
@_WRITE_BACK
def run(
    call: Invocation, source: Path, rest: Rest, download: bool, fix: bool, write_back: bool
) -> None:
    """Convert, simulate and report: the one click, without a window.

    SOURCE is a project folder, an NNIE or TIDL config, a config_list.txt or a model file.
    """
    from engine import downloads, pipeline
    from engine.analysis.html import render_report
    from engine.analysis.outline import outline_network
    from engine.pipeline.writing_back import require_choice, write_back_chosen

    def run_one(job: "Job") -> Shown:
        if write_back:
            require_choice(job)
        once = partial(pipeline.run_job, draw=True)
        job, result = run_fixed(job, once) if fix else (job, once(job))
        report = result.report
        if job.output is not None and report.compiled_file is not None:
            write_atomically(job.output.with_suffix(".report.json"), as_json(report))
            page = render_report(report, outline_network(result.network), job)
            write_atomically(job.output.with_suffix(".report.html"), page)
            log.info("Wrote %s", job.output.with_suffix(".report.html"))
        if write_back:
            write_back_chosen(job, result.network)
        return report, tables.summary

    if download:
        downloads.fetch(source if source.is_dir() else source.parent)
    _each(call, source, call.jobs(source, rest), run_one)


@source_command
def check(call: Invocation, source: Path, rest: Rest) -> None:
    """List every way in which the model does not fit the target.

    It needs neither weights nor samples. The exit status is 1 if any problem is an error.
    """
    _each(call, source, call.jobs(source, rest, model_only=True), None)


def _each(
    call: Invocation, source: Path, jobs: Iterable["Job"], work: Callable[["Job"], Shown] | None
) -> None:
    """Do the work on each job, or only check it: if there is no work, or its config says so."""
    from engine import pipeline

    accepted = []

    def one(job: "Job") -> Shown:
        if work is not None and not job.vendor.check_only:
            call.terminal.hides_problems = False
            return work(job)
        call.terminal.hides_problems = True
        result = pipeline.check_job(job)
        accepted.append(result.verdicts.vendor_accepts)
        return result, tables.check

    call.show_each(source, map(one, jobs))
    if not all(accepted):
        raise click.exceptions.Exit(1)


@source_command
@_WRITE_BACK
def convert(call: Invocation, source: Path, rest: Rest, write_back: bool) -> None:
    """Quantize the network and write the compiled file."""
    from engine import pipeline
    from engine.pipeline.writing_back import require_choice, write_back_chosen

    def convert_one(job: "Job") -> Shown:
        if write_back:
            require_choice(job)
        conversion = pipeline.convert_job(job)
        if write_back and conversion.compiled_file is not None:
            write_back_chosen(job, Path(conversion.compiled_file))
        return conversion, tables.conversion

    _each(call, source, call.jobs(source, rest), convert_one)


@source_command
def simulate(call: Invocation, source: Path, rest: Rest) -> None:
    """Run the quantized network, and write its outputs.

    SOURCE may also be a TIDL inference config, or a compiled file with --set samples=PATH.
    """
    from engine import pipeline
    from engine.config.vendor import is_config_list

    def simulate_one(job: "Job") -> Shown:
        folder = (job.output or job.model.with_name(f"{job.name}.npu")).with_suffix(".outputs")
        if call.out is not None:
            folder = call.out / folder.name if is_config_list(source) else call.out
        return pipeline.simulate_job(job, folder), tables.simulation

    _each(call, source, call.jobs(source, rest), simulate_one)


@source_command
@COMPILED_OPTION
@click.option("--dumps", type=Path, metavar="DIR", help="Compare a board's dumps, and not float.")
@click.option(
    "--pair",
    "pairs",
    multiple=True,
    metavar="FILE=LAYER",
    callback=key_values,
    help="Say which layer a dump belongs to. May be repeated.",
)
@click.option(
    "--sample", type=click.IntRange(0), metavar="N", help="The sample that the dumps came from."
)
def compare(
    call: Invocation,
    source: Path,
    rest: Rest,
    compiled: Path | None,
    dumps: Path | None,
    pairs: dict[str, str],
    sample: int | None,
) -> None:
    """Show each layer's error against float, or against a board.

    With --dumps the exit status is 1 if a layer diverges or no file is paired.
    """
    from engine import pipeline
    from engine.cli.board import compare_with_dumps
    from engine.net.compiled_file import read_compiled

    if dumps is not None:
        compare_with_dumps(call, next(call.jobs(source, rest)), compiled, dumps, pairs, sample)
        return
    if pairs or sample is not None:
        raise click.UsageError("--pair and --sample go with --dumps")
    stored = None if compiled is None else read_compiled(compiled)

    def compare_one(job: "Job") -> Shown:
        report = pipeline.run_job(job, stored, save=False).report
        if not report.outputs:
            raise InputError("nothing was compared: that takes a source model and samples", source)
        return report, tables.comparison

    _each(call, source, call.jobs(source, rest), compare_one)


COMMANDS = [run, check, convert, simulate, compare]
