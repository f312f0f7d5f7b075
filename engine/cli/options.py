"""The options that commands share."""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from engine.cli.terminal import Terminal

if TYPE_CHECKING:
    from engine.config.job import Job


@dataclass(frozen=True)
class Invocation:
    """What the user asked of one command."""

    overrides: dict[str, str]
    job_name: str | None
    out: Path | None
    as_json: bool
    terminal: Terminal

    def job(self, source: Path) -> "Job":
        from engine.project import open_job

        job = open_job(source, self.job_name, self.overrides)
        self.terminal.set_log_level(job.log_level)
        if self.out is not None and job.output is not None:
            job = job.model_copy(update={"output": self.out.absolute() / job.output.name})
        return job

    def show(self, result: Any, render: Callable[[Any], Any]) -> None:
        """Print a result: as JSON, or as `render` lays it out for people."""
        self.terminal.end_progress()
        if self.as_json:
            click.echo(as_json(result))
        else:
            self.terminal.print(render(result))


def as_json(result: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(result))


def _settings(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"'{malformed[0]}' is not KEY=VALUE")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}


_OPTIONS = (
    click.option("--target", help="A built-in target, or a target's .toml file."),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        callback=_settings,
        help="Override one of the job's settings. May be repeated.",
    ),
    click.option("--job", help="One of a project's jobs. The default is the first."),
    click.option("--out", type=Path, metavar="DIR", help="The folder to write into."),
    click.option("--log-level", type=click.IntRange(0, 3), help="0 main steps to 3 everything."),
    click.option("--json", "json_", is_flag=True, help="Print the result alone, as JSON."),
)


def command(body: Callable[..., None]) -> click.Command:
    """A command with the shared options, which its function receives as an Invocation."""

    @functools.wraps(body)
    def invoke(
        target: str | None,
        settings: dict[str, str],
        job: str | None,
        out: Path | None,
        log_level: int | None,
        json_: bool,
        **own: Any,
    ) -> None:
        flags = {"target": target, "log_level": log_level}
        overrides = settings | {key: str(v) for key, v in flags.items() if v is not None}
        with Terminal(log_level or 0) as terminal:
            body(Invocation(overrides, job, out, json_, terminal), **own)

    for option in reversed(_OPTIONS):
        invoke = option(invoke)
    return click.command()(invoke)
