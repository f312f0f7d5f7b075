"""Running a sweep. Workers convert the next rows while they all evaluate the present one."""

import contextvars
import traceback
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec.structs import replace

from engine.bench.cells import Cell
from engine.bench.converting import Converted, Order, convert
from engine.bench.muting import keeping_warnings
from engine.bench.row import Row
from engine.bench.saved import SavedRow
from engine.bench.tables import write_tables
from engine.cluster import ClusterLost, InProcess, Pending, Workers
from engine.config.job import Job
from engine.errors import InputError
from engine.evaluation.float_answers import FloatAnswers, keeping_float_answers
from engine.events import DETAILS, Progress, announce, log, watching_progress
from engine.pipeline.evaluating import evaluate_subject

_STEPS_IN_A_ROW = 1000


def sweep(
    cells: Sequence[Cell], folder: Path, workers: Workers | None = None, resume: bool = True
) -> list[Row]:
    """A row for each cell. The tables in the folder are written anew after every row."""
    workers = workers or InProcess()
    jobs = {place: cell.job for place, cell in enumerate(cells) if cell.job}
    saved = {place: SavedRow(folder, job) for place, job in jobs.items()}
    rows = {place: cell.row for place, cell in enumerate(cells) if place not in jobs}
    if earlier := {p: row for p, file in saved.items() if resume and (row := file.read())}:
        log.info("%d of %d rows are kept from an earlier sweep", len(earlier), len(cells))
        rows |= earlier

    def publish() -> None:
        write_tables([rows[place] for place in sorted(rows)], folder)

    publish()
    waiting = [place for place in jobs if place not in rows]
    started: dict[int, Pending] = {}
    with keeping_float_answers() as kept:
        for turn, place in enumerate(waiting):
            for ahead in waiting[turn : turn + workers.count]:
                if ahead not in started:
                    started[ahead] = _start(cells[ahead].row, jobs[ahead], workers)
            tell = partial(_tell, contextvars.copy_context(), len(rows), len(cells))
            announce("Sweeping", len(rows), len(cells))
            with watching_progress(tell):
                row = _finish(cells[place].row, jobs[place], started.pop(place), workers, kept)
            rows[place] = row
            if row.status == "done":  # a failure may pass, so it is tried again next time
                saved[place].write(row)
            publish()
            log.info("%s on %s, precision %s: %s", row.job, row.target, row.precision, row.status)
    return [rows[place] for place in sorted(rows)]


def _tell(outer: contextvars.Context, done: int, total: int, inner: Progress) -> None:
    """One bar for the whole sweep."""
    if inner.stage == "Evaluating" and inner.total:
        steps = round((done + inner.done / inner.total) * _STEPS_IN_A_ROW)
        outer.run(announce, "Sweeping", steps, total * _STEPS_IN_A_ROW)


def _start(row: Row, job: Job, workers: Workers) -> Pending:
    try:
        with keeping_warnings():  # the worker's own reading of the files repeats them
            order = Order(job, workers.share_files)
    except InputError as error:
        failed = Converted(replace(row, status="failed", reason=str(error)), None)
        return Pending(lambda: failed, lambda: None)
    return workers.submit(convert, row, order)


def _finish(blank: Row, job: Job, conversion: Pending, workers: Workers, kept: FloatAnswers) -> Row:
    try:
        row, subject = conversion.result()
        if subject is None:
            return row
        with keeping_warnings() as warnings:
            result = evaluate_subject(job, subject, workers, kept)
    except ClusterLost:
        raise
    except InputError as error:
        return replace(blank, status="failed", reason=str(error))
    except Exception as error:  # a fault of ours in one model must not cost the others
        log.log(DETAILS, "%s", traceback.format_exc())
        return replace(blank, status="failed", reason=f"internal error: {error}")
    return replace(
        row,
        task=result.task,
        samples=result.samples,
        labelled=result.labelled,
        metrics=result.metrics,
        agreement=result.agreement,
        changed_count=len(result.changed),
        warnings=tuple(dict.fromkeys((*row.warnings, *warnings))),
    )
