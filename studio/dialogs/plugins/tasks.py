"""What a worker does for the plug-in strip."""

from pathlib import Path

from engine.config.job import Job
from studio.worker.survey import with_prototxt


def outline(job: Job, unsaved_prototxt: str | None, folder: Path) -> tuple[Path, str]:
    """The job's plug-in or else a free name in the folder, and the text for it."""
    from engine.pipeline.stubs import stub_for, unused_stub_path

    with with_prototxt(job, unsaved_prototxt) as current:
        return job.plugins or unused_stub_path(folder), stub_for(current)
