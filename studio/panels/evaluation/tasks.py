"""What this view asks of its worker. The window imports this too, so heavy imports are late."""

from engine.cluster import open_workers
from engine.config.job import Job
from engine.evaluation.result import Evaluation
from studio.worker.survey import with_prototxt


def evaluate(job: Job, unsaved_prototxt: str | None, scheduler: str | None) -> Evaluation:
    from engine.pipeline.evaluating import evaluate_job

    with open_workers(scheduler=scheduler) as workers, with_prototxt(job, unsaved_prototxt) as now:
        return evaluate_job(now, None, workers)
