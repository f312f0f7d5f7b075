"""The `job` commands: duplicate, rename or delete one of a project's jobs."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from engine.cli.options import JSON_OPTION, as_json
from engine.cli.results import JobChange

if TYPE_CHECKING:
    from engine.project import Project

_PROJECT = click.argument("path", type=Path, metavar="PROJECT")
_JOB = click.option("--job", "name", help="One of the project's jobs. The default is the first.")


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
@click.option("--job", "name", required=True, help="The job to delete.")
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
