"""The `job` commands: duplicate, rename or delete one of a project's jobs."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from engine.project import Project

_PROJECT = click.argument("project", type=Path)
_JOB = click.option("--job", "name", help="One of the project's jobs. The default is the first.")


@contextmanager
def _editing(path: Path, name: str | None) -> Iterator[tuple["Project", str]]:
    from engine.project import Project

    project = Project.open(path)
    yield project, name or project.job_names[0]
    project.save()


@click.group()
def job() -> None:
    """Duplicate, rename or delete a project's job."""


@job.command()
@_PROJECT
@_JOB
def duplicate(project: Path, name: str | None) -> None:
    """Add a copy of the job, and print its name."""
    with _editing(project, name) as (opened, name):
        copy = opened.duplicate_job(name)
    click.echo(copy)


@job.command()
@_PROJECT
@click.argument("new_name")
@_JOB
def rename(project: Path, new_name: str, name: str | None) -> None:
    """Give the job another name, under which it starts a new history."""
    with _editing(project, name) as (opened, name):
        opened.set_value(name, "name", new_name.strip())


@job.command()
@_PROJECT
@_JOB
def delete(project: Path, name: str | None) -> None:
    """Take the job out of the project. Its files stay."""
    with _editing(project, name) as (opened, name):
        opened.remove_job(name)
