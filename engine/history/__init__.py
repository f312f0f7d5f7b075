"""The runs that a job has had, kept on disk. Light enough for the window to import."""

from engine.history.difference import Figure, LayerChange, RunDiff, diff_runs, headline
from engine.history.freshness import staleness
from engine.history.record import RunRecord
from engine.history.store import describe_run, each_run, keep_run, record_run, runs_of

__all__ = [
    "Figure",
    "LayerChange",
    "RunDiff",
    "RunRecord",
    "describe_run",
    "diff_runs",
    "each_run",
    "headline",
    "keep_run",
    "record_run",
    "runs_of",
    "staleness",
]
