"""The options that commands share."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from engine.cli.terminal import Terminal
from engine.errors import InputError

if TYPE_CHECKING:
    from engine.config.job import Job

Rest = tuple[str, ...]  # what follows a SOURCE
Shown = tuple[Any, Callable[[Any], Any]]  # a result, and how to lay it out for people


@dataclass(frozen=True)
class Invocation:
    """What the user asked of one command."""

    overrides: dict[str, str]
    job_name: str | None
    out: Path | None
    as_json: bool
    terminal: Terminal

    def jobs(
        self, source: Path, vendor_arguments: Sequence[str], model_only: bool = False
    ) -> Iterator["Job"]:
        from engine.pipeline import jobs_of

        overrides = self._vendor_overrides(source, vendor_arguments) | self.overrides
        for job in jobs_of(source, self.job_name, overrides, self.out, model_only):
            self.terminal.set_log_level(job.log_level)
            yield job

    def _vendor_overrides(self, source: Path, arguments: Sequence[str]) -> dict[str, str]:
        from engine.config.vendor import is_config_list, parse_arguments
        from engine.pipeline import config_of

        if not arguments:
            return {}
        if str(source).startswith("-"):
            raise _not_understood(str(source))
        found = config_of(source, self.job_name)
        if not (is_config_list(source) or (found and found[0].dialect.name.startswith("tidl"))):
            raise _not_understood(arguments[0])
        try:
            return parse_arguments(arguments)
        except InputError as error:
            raise click.UsageError(error.message) from None

    def beside_output(self, job: "Job", suffix: str) -> Path:
        """A file named after the job's compiled file, or after its model if it writes none."""
        return (job.output or (self.out or job.model.parent) / job.model.name).with_suffix(suffix)

    def show_each(self, source: Path, results: Iterable[Shown]) -> None:
        """The results of a source's jobs. In JSON those of a list of configs make one array."""
        from engine.config.vendor import is_config_list

        if self.as_json and self.job_name is None and is_config_list(source):
            self.show([result for result, _ in results], str)
            return
        for result, render in results:
            self.show(result, render)

    def show(self, result: Any, render: Callable[[Any], Any]) -> None:
        """Print a result: as JSON, or as `render` lays it out for people."""
        self.terminal.end_progress()
        if self.as_json:
            click.echo(as_json(result))
        else:
            self.terminal.print(render(result))
        self.terminal.print_closing(stderr=self.as_json)


def _not_understood(word: str) -> click.UsageError:
    from engine.config.fields import SETTING_KEYS, did_you_mean

    if not word.startswith("-"):
        return click.UsageError(f"unexpected '{word}': this command takes one SOURCE")
    flag = word.partition("=")[0]
    if (key := flag.lstrip("-").replace("-", "_")) in SETTING_KEYS:
        return click.UsageError(f"no such option: {flag}. That is a setting: use --set {key}=VALUE")
    flags = [name for param in click.get_current_context().command.params for name in param.opts]
    hint = did_you_mean(flag, flags) or " Only TIDL configs take --KEY VALUE."
    return click.UsageError(f"no such option: {flag}.{hint}")


def as_json(result: Any) -> bytes:
    return msgspec.json.format(msgspec.json.encode(result))


def key_values(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise click.BadParameter(f"'{malformed[0]}' is not KEY=VALUE")
    return {key.strip(): value for key, _, value in (pair.partition("=") for pair in pairs)}


JSON_OPTION = click.option("--json", "json_", is_flag=True, help="Print the result alone, as JSON.")
COMPILED_OPTION = click.option(
    "--compiled", type=Path, metavar="FILE", help="Take this compiled file, and convert nothing."
)
JOB_HELP = "One of a project's jobs. The default is the first."
_OPTIONS = (
    click.option("--target", metavar="NAME", help="A built-in target, or a target's .toml file."),
    click.option(
        "--set",
        "settings",
        multiple=True,
        metavar="KEY=VALUE",
        callback=key_values,
        help="Override one of the job's settings. May be repeated.",
    ),
    click.option("--job", metavar="NAME", help=JOB_HELP),
    click.option("--out", type=Path, metavar="DIR", help="The folder to write into."),
    click.option(
        "--log-level",
        type=click.IntRange(0, 3),
        metavar="N",
        help="0 main steps, 1 files and settings, 2 each layer, 3 everything.",
    ),
    click.option("--trust-plugins", is_flag=True, help="Let the job's Python plug-in run."),
    JSON_OPTION,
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
        trust_plugins: bool,
        json_: bool,
        **own: Any,
    ) -> None:
        from engine.plugins.trust import trusting_all

        flags = {"target": target, "log_level": log_level}
        overrides = settings | {key: str(v) for key, v in flags.items() if v is not None}
        with Terminal(log_level or 0) as terminal, trusting_all(trust_plugins):
            body(Invocation(overrides, job, out, json_, terminal), **own)

    for option in reversed(_OPTIONS):
        invoke = option(invoke)
    return click.command()(invoke)


def source_command(body: Callable[..., None]) -> click.Command:
    """A command on a SOURCE, which may be followed by overrides in the manner of TI's tools."""
    rest = click.argument("rest", nargs=-1, type=click.UNPROCESSED, metavar="[--KEY VALUE...]")
    made = command(click.argument("source", type=Path)(rest(body)))
    made.context_settings["ignore_unknown_options"] = True
    return made
