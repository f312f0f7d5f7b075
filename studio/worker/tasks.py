"""What the workers do. The window imports this module too, so heavy imports are made late."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.analysis.diagram import Outline
from engine.analysis.inspection import Inspection
from engine.analysis.report import Report
from engine.config.job import Job
from engine.downloads import fetch
from studio.worker.survey import with_prototxt

if TYPE_CHECKING:
    from engine.pipeline import Run

_last_run: "Run | None" = None  # kept so that its tensors can be computed on demand


def warm_up() -> None:
    import engine.pipeline  # noqa: F401 (loaded now, so that the first run need not wait)
    from engine.simulate import kernels

    kernels.warm_up()


def run(
    job: Job, unsaved_prototxt: str | None, download_into: Path | None
) -> tuple[Report, Outline]:
    from engine.analysis.outline import outline_network
    from engine.pipeline import run_job

    global _last_run
    _last_run = None
    if download_into:
        fetch(download_into)
    with with_prototxt(job, unsaved_prototxt) as current:
        _last_run = run_job(current)
    return _last_run.report, outline_network(_last_run.network)


def inspect(layer: int, sample: int) -> Inspection | None:
    """None if this process took the place of the one that made the run."""
    return None if _last_run is None else _last_run.inspect(layer, sample)
