"""A run's result as the window holds it, whether made just now or read from the history."""

from dataclasses import dataclass, field
from typing import NamedTuple

from msgspec.structs import replace

from engine.analysis.report import Report
from engine.config.fields import check_value
from engine.config.job import Job
from engine.config.settings import anchored, build_job
from engine.errors import InputError
from engine.history import RunRecord, runs_of, staleness
from engine.history.places import home_of
from engine.history.settings import settings_as_text
from studio.worker.layout import Drawing


class Advice(NamedTuple):
    """What a panel says in place of something that is not there."""

    heading: str
    text: str = ""


@dataclass(eq=False)
class Result:
    job: Job  # the settings that gave it
    stored_number: int  # of the run in the history that it was read from, or 0 if made just now
    report: Report
    drawing: Drawing | Advice
    record: RunRecord | None = None  # what it was made from
    prototxt: str | None = None  # the model's text, if that was not saved
    changed_files: list[str] = field(default_factory=list)  # in words

    def changed_settings(self, job: Job) -> list[str]:
        return staleness(replace(self.record, files=()), job) if self.record else []

    def check_files(self) -> bool:
        """Whether there is news. This looks at every sample, so it is not done at each key."""
        if self.record is None:
            return False
        # A config counts through the settings that it states, saved or not.
        judged_otherwise = ("config",) if self.prototxt is None else ("config", "model")
        files = tuple(file for file in self.record.files if file.setting not in judged_otherwise)
        settings = settings_as_text(self.job, home_of(self.job))
        before = self.changed_files
        self.changed_files = staleness(
            replace(self.record, files=files, settings=settings), self.job
        )
        return self.changed_files != before


@dataclass(eq=False)
class JobSlot:
    """Stays with a job while that is renamed, or others are added and removed."""

    result: Result | None = None


def last_result(job: Job, drawing: Advice) -> Result | None:
    record = next(iter(runs_of(job, 1)), None)
    if record is None:
        return None
    try:
        result = Result(_job_as_run(record, job), record.number, record.report, drawing, record)
    except (InputError, ValueError):  # the record has settings that this version lacks
        return None
    result.check_files()
    return result


def _job_as_run(record: RunRecord, job: Job) -> Job:
    if not staleness(replace(record, files=()), job):
        return job
    home = home_of(job)
    values = {k: anchored(k, check_value(k, text), home) for k, text in record.settings.items()}
    unrecorded = {key: getattr(job, key) for key in ("name", "output", "log_level", "vendor")}
    return build_job(values, home).model_copy(update=unrecorded)
