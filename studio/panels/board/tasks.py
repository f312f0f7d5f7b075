"""What the worker does for the Board tab."""

from pathlib import Path

from engine.analysis.dumps.findings import BoardReport
from engine.config.job import Job


def compare(
    job: Job, folder: Path, compiled_file: str | None, pairs: dict[str, str], sample: int | None
) -> BoardReport:
    from engine.pipeline.board import compare_board

    return compare_board(job, folder, Path(compiled_file) if compiled_file else None, pairs, sample)
