"""What a worker does for this panel. The window imports this too, so heavy imports are late."""

from pathlib import Path

from engine.analysis.diagram import Outline
from engine.analysis.report import Report
from engine.config.job import Job
from engine.errors import InputError
from engine.files import write_atomically
from engine.history import runs_of
from engine.net.tuning import Point


def write_report(report: Report, outline: Outline | None, job: Job, path: Path) -> Path:
    """The window has no outline until its graph is laid out, but the history has."""
    from engine.analysis.html import render_report

    stored = (run.outline for run in runs_of(job, 3) if run.report.layers == report.layers)
    if (outline := outline or next(stored, None)) is None:
        raise InputError("the report needs the graph: export it when the graph is shown")
    write_atomically(path, render_report(report, outline, job))
    return path


def written_back(job: Job, point: Point) -> dict[Path, str]:
    from engine.pipeline import writing_back

    return writing_back.written_back(job, point)
