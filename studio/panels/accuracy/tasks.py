"""What a worker does for this panel. The window imports this too, so heavy imports are late."""

from pathlib import Path

from engine.config.job import Job
from engine.net.tuning import Point


def written_back(job: Job, point: Point) -> dict[Path, str]:
    from engine.pipeline import writing_back

    return writing_back.written_back(job, point)
