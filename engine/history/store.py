"""One JSON file for each run, in a folder for each job."""

import re
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

import msgspec
from msgspec.structs import replace

from engine.analysis.diagram import Outline
from engine.analysis.report import Report
from engine.config.job import Job
from engine.errors import InputError
from engine.events import log
from engine.files import one_at_a_time, read_versioned_json, write_atomically
from engine.history.freshness import fingerprint
from engine.history.places import history_folder, home_of, locate
from engine.history.record import VERSION, RunRecord
from engine.history.settings import settings_as_text
from engine.paths import relative

RUNS_KEPT = 50
_FILE_NAME = re.compile(r"run-([0-9]{1,9})-[0-9a-f]+\.json")


def describe_run(
    job: Job, report: Report, outline: Outline, as_run: Job | None = None
) -> RunRecord:
    """A record with the number 0, not stored. `as_run` names the files read, if they differ."""
    from engine.history.inputs import input_files

    home, read = home_of(job), dict.fromkeys(input_files(as_run or job))
    files = (fingerprint(key, path, home) for key, path in read)
    return RunRecord(
        version=VERSION,
        number=0,
        time=datetime.now(UTC),
        origin=str(home),
        settings=settings_as_text(job, home),
        files=tuple(file for file in files if file is not None),
        report=report,
        outline=outline,
    )


def record_run(job: Job, report: Report, outline: Outline) -> RunRecord:
    return keep_run(job, describe_run(job, report, outline))


def keep_run(job: Job, record: RunRecord) -> RunRecord:
    """Number and store it. If that fails it is a warning, since the run itself has succeeded."""
    try:
        with one_at_a_time():
            earlier = _numbered_files(job)
            record = replace(record, number=earlier[0][0] + 1 if earlier else 1)
            # The random part keeps both runs of two users who end at the same moment.
            path = history_folder(job) / f"run-{record.number:04}-{uuid.uuid4().hex[:6]}.json"
            write_atomically(path, msgspec.json.encode(record))
    except (InputError, UnicodeEncodeError) as error:
        log.warning("This run is not kept in the history. %s", error)
        return record
    for _, old in earlier[RUNS_KEPT - 1 :]:
        with suppress(OSError):
            old.unlink()
    return record


def runs_of(job: Job, limit: int = RUNS_KEPT) -> list[RunRecord]:
    return list(islice(each_run(job), limit))


def each_run(job: Job) -> Iterator[RunRecord]:
    """The newest first. A record that cannot be read is skipped with a warning."""
    for _, path in _numbered_files(job):
        try:
            yield _relocated(read_record(path), home_of(job))
        except InputError as error:
            log.warning("A run is left out of the history. %s", error)


def read_record(path: Path) -> RunRecord:
    record = read_versioned_json(path, RunRecord, "record", VERSION)
    if not _is_consistent(record):
        raise InputError("the record is damaged: its graph does not fit its layers", path)
    return record


def _is_consistent(record: RunRecord) -> bool:
    layers, boxes = record.report.layers, record.outline.boxes
    ends = (end for arrow in record.outline.arrows for end in (arrow.start, arrow.end))
    return (
        all(layer.index == place for place, layer in enumerate(layers))
        and all(0 <= end < len(boxes) for end in ends)
        and all(0 <= box.layer < len(layers) for box in boxes if layers and box.layer is not None)
    )


def _numbered_files(job: Job) -> list[tuple[int, Path]]:
    try:
        paths = list(history_folder(job).iterdir())
    except OSError:
        return []
    matches = ((_FILE_NAME.fullmatch(path.name), path) for path in paths)
    return sorted(((int(match[1]), path) for match, path in matches if match), reverse=True)


def _relocated(record: RunRecord, home: Path) -> RunRecord:
    """The report with its files where they are now, if the project has moved."""
    if Path(record.origin) == home:
        return record

    def moved(path: str) -> str:
        return str(locate(relative(path, record.origin), home, record.origin))

    report = record.report
    report = replace(
        report,
        model=moved(report.model),
        compiled_file=report.compiled_file and moved(report.compiled_file),
        samples=tuple(replace(s, picture=s.picture and moved(s.picture)) for s in report.samples),
        problems=tuple(replace(p, file=p.file and moved(p.file)) for p in report.problems),
    )
    return replace(record, report=report)
