"""The `npu-studio` command."""

import os
import re
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

import click

from engine.errors import InputError

OpenWindow = Callable[[Path | None], int]
INTERRUPTED = 130  # as shells report Ctrl+C
_FIRST_STEPS = """A SOURCE is a project folder, an NNIE or TIDL config, or a model file. To try one:

\b
  npu-studio new . --example fashion_caffe
  npu-studio run fashion_caffe --target tda4vm
"""


def _commands() -> list[click.Command]:
    from engine.cli import (
        commands,
        evaluating,
        exporting,
        history,
        outlines,
        profiling,
        projects,
        targets,
        utilities,
    )

    return [
        *commands.COMMANDS,
        *evaluating.COMMANDS,
        exporting.export,
        history.history,
        outlines.heads,
        outlines.stub,
        profiling.profile,
        projects.job,
        projects.new,
        targets.targets,
        utilities.data,
    ]


class _Program(click.Group):
    """Its commands are loaded when one is asked for, so that the window does not wait for them."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(command.name for command in _commands() if command.name)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        self.commands = {command.name: command for command in _commands() if command.name}
        return super().get_command(ctx, cmd_name)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        may_be_command = args[0].replace("-", "").isalpha()
        is_command = may_be_command and self.get_command(ctx, args[0])
        if not is_command and os.path.exists(args[0]):  # noqa: PTH110  (never raises)
            return "open", _open, args
        if not may_be_command and not args[0].startswith("-"):
            ctx.fail(f"No such command or project '{args[0]}'.")
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:  # Click would exit with 1, which blames the input
            click.echo("\nInterrupted.", err=True)
            ctx.exit(INTERRUPTED)


@click.command()
@click.argument("project", type=Path)
@click.pass_context
def _open(context: click.Context, project: Path) -> None:
    context.exit(context.obj(project))


@click.group(
    cls=_Program,
    epilog=_FIRST_STEPS,
    invoke_without_command=True,
    subcommand_metavar="[PROJECT | COMMAND ...]",
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(package_name="npu-studio")
@click.pass_context
def program(context: click.Context) -> None:
    """Take a trained network to an embedded NPU. Without a command, this opens the IDE."""
    if context.invoked_subcommand is None:
        context.exit(context.obj(None))


def main(open_window: OpenWindow, arguments: Sequence[str] | None = None) -> None:
    """Exit with 0 when done, 1 if the input is at fault or a check failed, 2 on wrong usage."""
    try:
        program.main(arguments, "npu-studio", obj=open_window)
    except InputError as error:
        _fail(f"{error}{_how_to_set(error.message)}")
    except MemoryError:
        _fail("this computer has too little free memory for the job")
    except OSError as error:
        # Merely looking at a path fails if its name is too long or its folder is closed to us.
        if error.filename is None:
            raise
        _fail(f"{error.filename}: {error.strerror}")


def _how_to_set(message: str) -> str:
    """The engine's advice names a setting, whichever front end shows it."""
    from engine.config.fields import SETTING_KEYS

    keys = [word for word in re.findall(r"(?:: |or )set (\w+)", message) if word in SETTING_KEYS]
    return f"\nOn the command line, that is --set {keys[0]}=VALUE" if keys else ""


def _fail(message: str) -> None:
    click.echo(f"Error: {message}", err=True)
    sys.exit(1)
