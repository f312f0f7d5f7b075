"""What the log says around a job, and the log file that a vendor's config may ask for."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from engine.config.job import Job
from engine.errors import InputError
from engine.events import LOG_LEVELS, log
from engine.files import write_atomically


class _Transcript(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self.lines: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.lines.append("Warning: " * (record.levelno >= logging.WARNING) + record.getMessage())


@contextmanager
def journal(job: Job) -> Iterator[None]:
    """Starts with what reading the config found. The log file is written even after an error."""
    transcript, level_before = _Transcript(LOG_LEVELS[job.log_level]), log.level
    if job.vendor.log_file is not None:
        log.setLevel(min(transcript.level, log.getEffectiveLevel()))
        log.addHandler(transcript)
    try:
        for note in job.vendor.notes:
            log.info("%s", note)
        for warning in job.vendor.warnings:
            log.warning("%s", warning)
        yield
    except InputError as error:
        transcript.lines.append(f"Error: {error}")
        raise
    finally:
        if job.vendor.log_file is not None:
            log.removeHandler(transcript)
            log.setLevel(level_before)
            text = "".join(f"{line}\n" for line in transcript.lines)
            _write_log(job, text.encode(errors="backslashreplace"))


def _write_log(job: Job, content: bytes) -> None:
    assert job.vendor.log_file is not None
    try:
        write_atomically(job.vendor.log_file, content)
    except InputError as error:  # must not hide the job's own result, or its own error
        log.warning("There is no log file. %s", error)
