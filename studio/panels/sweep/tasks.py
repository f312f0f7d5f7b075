"""What this view asks of its worker. The window imports this too, so heavy imports are late."""

from pathlib import Path

from engine.bench.row import Row
from engine.cluster import open_workers
from engine.config.job import Job


def sweep(
    jobs: list[Job | Row],
    targets: list[str],
    precisions: list[str],
    folder: Path,
    scheduler: str | None,
) -> list[Row]:
    from engine.bench.cells import cells_of
    from engine.bench.sweep import sweep

    cells = cells_of(jobs, targets, precisions)
    with open_workers(scheduler=scheduler) as workers:
        return sweep(cells, folder, workers)
