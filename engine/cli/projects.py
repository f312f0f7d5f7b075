"""`npu-studio new` and `job`: making and editing projects."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from engine.cli.options import JOB_HELP, JSON_OPTION, Invocation, as_json, command
from engine.cli.results import JobChange, NewProject
from engine.events import log

if TYPE_CHECKING:
    from engine.project import Project

_PROJECT = click.argument("path", type=Path, metavar="PROJECT")
_JOB = click.option("--job", "name", metavar="NAME", help=JOB_HELP)


@command
@click.argument("folder", type=Path)
@click.option(
    "--model", type=Path, metavar="FILE", help="The job's model, or an NNIE or TIDL config."
)
@click.option("--example", metavar="NAME", help="Copy this example to FOLDER/NAME instead.")
def new(call: Invocation, folder: Path, model: Path | None, example: str | None) -> None:
    """Make a project in FOLDER.

    Give its other settings with --target and --set, and the name of its job with --job.
    """
    from engine.examples import copy_example
    from engine.project import PROJECT_FILE, Project

    settings = call.overrides | ({"name": call.job_name} if call.job_name else {})
    outcome = "Made"
    if call.out is not None:
        log.warning("--out has no effect here: the project goes into FOLDER")
    if model is not None and example is None:
        project = Project.create(folder, model, **settings)
    elif example is not None and model is None and set(settings) <= {"log_level"}:
        if (folder / example / PROJECT_FILE).exists():
            outcome = "Kept the earlier copy,"
        project = Project.open(copy_example(example, folder))
    else:
        raise click.UsageError("give either --model, with any settings, or --example alone")
    call.show(NewProject(str(project.folder)), lambda _: f"{outcome} {project.path}")


@click.group()
def job() -> None:
    """Duplicate, rename or delete a project's job."""


@job.command()
@_PROJECT
@_JOB
@JSON_OPTION
def duplicate(path: Path, name: str | None, json_: bool) -> None:
    """Add a copy of the job, and print its name."""
    project = _open(path)
    copy = project.duplicate_job(name or project.job_names[0])
    _save(project, copy, json_)
    if not json_:
        click.echo(copy)


@job.command()
@_PROJECT
@click.argument("new_name")
@_JOB
@JSON_OPTION
def rename(path: Path, new_name: str, name: str | None, json_: bool) -> None:
    """Give the job another name, under which it starts a new history."""
    project = _open(path)
    project.set_value(name or project.job_names[0], "name", new_name.strip())
    _save(project, new_name.strip(), json_)


@job.command()
@_PROJECT
@click.option("--job", "name", required=True, metavar="NAME", help="The job to delete.")
@JSON_OPTION
def delete(path: Path, name: str, json_: bool) -> None:
    """Take the job out of the project. Its files stay."""
    project = _open(path)
    project.remove_job(name)
    _save(project, name, json_)


def _open(path: Path) -> "Project":
    from engine.project import Project

    return Project.open(path)


def _save(project: "Project", changed: str, json_: bool) -> None:
    project.save()
    if json_:
        click.echo(as_json(JobChange(changed, tuple(project.job_names))))
