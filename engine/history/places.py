"""Where a job's records lie, and paths that stay true when its project moves."""

import os
import re
import zlib
from pathlib import Path

from engine.config.job import Job


def history_folder(job: Job) -> Path:
    # The checksum keeps apart names that differ only in case or in punctuation.
    readable = re.sub(r"\W", "_", job.name)[:40]
    checksum = zlib.crc32(job.name.encode(errors="replace"))
    return _output_folder(job) / "history" / f"{readable}-{checksum:08x}"


def home_of(job: Job) -> Path:
    """Where relative paths start: the config's folder, or else the project's."""
    if job.vendor.config is not None:
        return job.vendor.config.absolute().parent
    folder = _output_folder(job)
    return folder.parent if folder.name == "build" else folder


def _output_folder(job: Job) -> Path:
    return (job.output or job.vendor.raw_output or job.model).absolute().parent


def absolute(stored: str, home: Path | str) -> Path:
    return Path(os.path.normpath(Path(home) / stored))


def locate(stored: str, home: Path, origin: str) -> Path:
    """A file outside the project may have moved with it, or stayed behind."""
    path = absolute(stored, home)
    stayed = stored.startswith("../") and not os.path.lexists(path)
    return absolute(stored, origin) if stayed else path
