"""What the worker does for the dialog."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.config.job import Job
from studio.worker.survey import with_prototxt

if TYPE_CHECKING:
    from engine.exporters.formats import Routes


def routes(job: Job) -> "Routes":
    from engine.pipeline.exporting import routes_of
    from engine.pipeline.opening import after_import

    return routes_of(after_import(job))


def export(job: Job, unsaved_prototxt: str | None, format: str, path: Path) -> list[str]:
    """Gives the files written."""
    from engine.pipeline.exporting import export_job
    from engine.pipeline.opening import after_import

    with with_prototxt(after_import(job), unsaved_prototxt) as current:
        return export_job(current, format, path).files
