"""`npu-studio export`: the way to a board."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from engine.cli.options import Invocation, Rest, Shown, source_command
from engine.exporters.formats import FORMATS

if TYPE_CHECKING:
    from engine.pipeline.exporting import Exported


@source_command
@click.option(
    "--format",
    "format_",
    type=click.Choice(list(FORMATS), case_sensitive=False),
    help="The default is the chip's own route.",
)
@click.option(
    "--to",
    type=Path,
    metavar="PATH",
    help="The bundle's folder, or a lone .tflite, .onnx or .tmfile.",
)
def export(
    call: Invocation, source: Path, rest: Rest, format_: str | None, to: Path | None
) -> None:
    """Convert, and write what a real toolchain takes.

    A bundle is a folder with a README and test data. It is JOB-FORMAT, in --out or beside the
    compiled file, unless --to names it.
    """
    from engine.config.vendor import is_config_list
    from engine.pipeline.exporting import export_job

    if to and call.job_name is None and is_config_list(source):
        raise click.UsageError("--to names one bundle: for a list of configs, use --out")

    def results() -> Iterator[Shown]:
        for job in call.jobs(source, rest):
            yield export_job(job, format_, to, call.out), _in_words

    call.show_each(source, results())


def _in_words(result: "Exported") -> str:
    advice = " Its README.md gives the next steps." if len(result.files) > 1 else ""
    return f"Exported as {result.format} to {result.path}.{advice}"
