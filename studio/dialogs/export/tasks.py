"""What the worker does for these exports. The window imports this too: heavy imports are late."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.analysis.diagram import Outline
from engine.analysis.report import Report
from engine.config.job import Job
from engine.errors import InputError
from engine.files import write_atomically
from engine.history import runs_of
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


def write_report(report: Report, outline: Outline | None, job: Job, path: Path) -> Path:
    """The window has no outline until its graph is laid out, but the history has."""
    from engine.analysis.html import render_report

    stored = (run.outline for run in runs_of(job, 3) if run.report.layers == report.layers)
    if (outline := outline or next(stored, None)) is None:
        raise InputError("the report needs the graph: export it when the graph is shown")
    write_atomically(path, render_report(report, outline, job))
    return path
