"""How much faster `evaluate` is on several workers than on one, and that its result is the same.

    python benchmarks/scaling.py FOLDER [MODEL] [--samples N] [--workers 2]

FOLDER holds `zoo/` and `data/`. The test set is repeated up to N samples. The time is that of a
whole evaluation: starting the workers, converting, simulating and estimating the intervals.
The ceiling is what as many processes gain when they share nothing: cores share caches, memory
and often a clock.
"""

import argparse
import itertools
import logging
import statistics
import sys
import tempfile
import time
from pathlib import Path

from zoo import cards, job_of

from engine.cluster import open_workers
from engine.config.job import Job
from engine.evaluation.result import Evaluation
from engine.events import Progress, watching_progress
from engine.pipeline.evaluating import evaluate_job
from engine.vision.lists import sample_files

GOAL = 0.85  # for each worker
CEILING_SHARE = 4  # it is measured on a quarter of the samples


def lengthened(job: Job, count: int, scratch: Path) -> Job:
    assert job.samples is not None
    files = itertools.islice(itertools.cycle(sample_files(job.samples, "auto", None)), count)
    lines = (f'"{file.path}" {"" if file.label is None else file.label}\n' for file in files)
    (scratch / "long.txt").write_text("".join(lines), encoding="utf-8")
    return job.model_copy(update={"samples": scratch / "long.txt", "evaluation_count": count})


def timed(job: Job, count: int) -> tuple[float, Evaluation]:
    start = time.perf_counter()
    with open_workers(count) as workers:
        result = evaluate_job(job, None, workers)
    return time.perf_counter() - start, result


def seconds_by_itself(job: Job) -> float:
    """In a worker, on one thread, and without the conversion."""
    logging.disable(logging.WARNING)
    marks: dict[str, float] = {}

    def note(progress: Progress) -> None:
        marks.setdefault(progress.stage, time.perf_counter())

    with watching_progress(note):
        evaluate_job(job)
    return time.perf_counter() - marks["Evaluating"]


def ceiling(job: Job, count: int) -> float:
    with open_workers(count) as workers:
        together = [workers.submit(seconds_by_itself, job) for _ in range(count)]
        slowest = max(pending.result() for pending in together)
        return count * workers.submit(seconds_by_itself, job).result() / slowest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("model", nargs="?", default="squeezenet_fp16", help="a zoo classifier")
    parser.add_argument("--samples", type=int, default=6000)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    logging.disable(logging.WARNING)

    (card,) = cards(options.folder / "zoo", [options.model])
    with tempfile.TemporaryDirectory() as scratch:
        job = job_of(card, options.folder.absolute() / "data", Path(scratch), calibration_count=16)
        timed(job.model_copy(update={"evaluation_count": 1}), 1)  # compiles the kernels
        job = lengthened(job, options.samples, Path(scratch))
        rounds = [(timed(job, 1), timed(job, options.workers)) for _ in range(options.rounds)]
        part = job.model_copy(update={"evaluation_count": max(options.samples // CEILING_SHARE, 1)})
        most = ceiling(part, options.workers)
    ratio = statistics.median(one[0] / many[0] for one, many in rounds)
    first, *others = (result for pair in rounds for _, result in pair)
    identical = all(result == first for result in others)
    print(f"{options.model}, {first.samples} samples, {rounds[0][0][0]:.0f} s on 1 worker")
    print(f"{options.workers} workers: {ratio:.2f} times as fast. Goal: {GOAL * options.workers:g}")
    print(f"{options.workers} independent processes: {most:.2f} times as much work")
    print("The results are", "identical" if identical else "NOT identical")
    sys.exit(not identical)


if __name__ == "__main__":
    main()
