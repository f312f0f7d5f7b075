"""What these views ask of the workers. The window imports this too, so heavy imports are late."""

from pathlib import Path
from typing import TYPE_CHECKING

from engine.analysis.chips import TargetRow
from engine.config.job import Job
from engine.errors import InputError
from engine.files import write_atomically
from engine.profile.result import Estimate, Profile
from studio.worker import tasks
from studio.worker.survey import with_prototxt

if TYPE_CHECKING:
    from engine.net.program import Program


def _held(shown: Profile) -> tuple["Program", Estimate]:
    """The worker keeps only its last run, which may be another job's."""
    run = tasks.last_run()
    if not (run and run.program and run.estimate and run.estimate.profile == shown):
        raise InputError("This run is no longer in memory. Press F5 to run again.")
    return run.program, run.estimate


def estimate(shown: Profile) -> Estimate:
    return _held(shown)[1]


def listing(shown: Profile, layer: int | None) -> str:
    from engine.profile.disassembly import disassemble

    return disassemble(_held(shown)[0], layer)


def save_listing(shown: Profile, path: Path) -> None:
    write_atomically(path, listing(shown, None).encode())


def save_trace(shown: Profile, path: Path) -> None:
    from engine.profile.exports import chrome_trace

    write_atomically(path, chrome_trace(shown, estimate(shown).timeline))


def compare(job: Job, unsaved_prototxt: str | None) -> list[TargetRow]:
    from engine.pipeline import compare_targets

    with with_prototxt(job, unsaved_prototxt) as current:
        return compare_targets(current)
