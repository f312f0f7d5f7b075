"""The commands, with their arguments and options."""

from collections.abc import Iterator

import click

from engine.cli import program
from scripts.surface.markdown import paragraphs, table

_SHARED = ("--target", "--set", "--job", "--out", "--log-level", "--trust-plugins", "--json")


def contexts(context: click.Context | None = None) -> Iterator[click.Context]:
    """The program's own, and then that of each command and subcommand."""
    context = context or click.Context(program, info_name="npu-studio", **program.context_settings)
    yield context
    if isinstance(group := context.command, click.Group):
        for name in group.list_commands(context):
            yield from contexts(click.Context(group.get_command(context, name), context, name))


def promises() -> Iterator[str]:
    for context in contexts():
        name, params = f"command {context.command_path}", context.command.params
        yield name
        # Not from get_params: Click keeps the help option of a command's first context.
        yield from (f"{name} {flag} gives help" for flag in context.help_option_names)
        for place, argument in enumerate(p for p in params if isinstance(p, click.Argument)):
            yield f"{name}: argument {place}{' repeats' * (argument.nargs < 0)}"
        for option in (p for p in params if isinstance(p, click.Option)):
            for flag in option.opts:
                yield from (f"{name} {flag} {fact}" for fact in _facts(option))


def _facts(option: click.Option) -> Iterator[str]:
    yield "is a switch" if option.is_flag else f"takes {option.nargs}"
    if not option.required:
        yield "is optional"
    if option.multiple:
        yield "repeats"
    if option.show_default:
        yield f"defaults to {option.default}"
    yield from (f"accepts {choice}" for choice in getattr(option.type, "choices", ()))


def reference() -> Iterator[str]:
    leaves = [each for each in contexts() if not isinstance(each.command, click.Group)]
    names = {each: each.command_path.partition(" ")[2] for each in leaves}
    rows = [
        (f"[`{name}`](#{name.replace(' ', '-')})", paragraphs(each.command.help)[0])
        for each, name in names.items()
    ]
    yield table(["Command", "What it does"], rows)
    run = next(each for each, name in names.items() if name == "run")
    shared = [row for row in _options(run) if row[0].strip("`").split()[0] in _SHARED]
    yield "## Shared options"
    yield table(["Option", "Meaning"], shared)
    for context, name in names.items():
        yield f"## {name}"
        usage = " ".join(context.command.collect_usage_pieces(context))
        yield f"    {context.command_path} {usage}"
        yield from paragraphs(context.command.help)
        options = _options(context)
        if sum(row in shared for row in options) > len(shared) / 2:
            options = [row for row in options if row not in shared]
            yield f"It takes the [shared options](#shared-options){', and:' if options else '.'}"
        if options:
            yield table(["Option", "Meaning"], options)


def _options(context: click.Context) -> list[tuple[str, str]]:
    rows = []
    for option in (p for p in context.command.params if isinstance(p, click.Option)):
        choices = "|".join(getattr(option.type, "choices", ()))
        usage = f"{option.opts[0]} {option.metavar or choices}".strip()
        default = f" The default is `{option.default}`." if option.show_default else ""
        rows.append((f"`{usage}`", f"{option.help}{default}{' Required.' * option.required}"))
    return rows
