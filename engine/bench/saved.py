"""Finished rows on disk, so that an interrupted sweep goes on where it stopped."""

import hashlib
import sys
from collections.abc import Iterator
from pathlib import Path

import msgspec

from engine.bench.row import Row, Sweep, read_rows
from engine.cluster.edition import edition
from engine.config.job import Job
from engine.errors import InputError
from engine.evaluation.truth.beside import usual_yolo_files
from engine.files import write_atomically
from engine.history.inputs import input_files
from engine.vision import Item


class SavedRow:
    """Its name is a digest of the settings, and of each input file's size and time."""

    def __init__(self, folder: Path, job: Job) -> None:
        settings = job.model_dump_json(exclude={"output", "log_level", "sample_count"})
        stated = sorted(job.model_fields_set - {"log_level", "sample_count"})
        facts = edition(), settings, stated, [*map(_stamp, _files_of(job))]
        self._path = (
            folder / "rows" / f"{hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]}.json"
        )

    def read(self) -> Row | None:
        try:
            return next(iter(read_rows(self._path)), None)
        except InputError:  # it is computed again
            return None

    def write(self, row: Row) -> None:
        write_atomically(self._path, msgspec.json.encode(Sweep(rows=[row])))


def _files_of(job: Job) -> Iterator[Path]:
    files = [path for _, path in input_files(job.model_copy(update={"sample_count": sys.maxsize}))]
    yield from files
    if job.ground_truth is None:
        yield from usual_yolo_files([Item(path.name, path, None) for path in files]).values()
    else:
        yield from sorted(job.ground_truth.rglob("*"))


def _stamp(path: Path) -> tuple[str, int, int] | None:
    if not path.is_file():  # a folder's time changes with whatever else is written there
        return None
    status = path.stat()
    return str(path), status.st_size, status.st_mtime_ns
