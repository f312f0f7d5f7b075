"""Whether a job's model fits its target."""

import logging

from engine.analysis.report import Check, Verdict
from engine.analysis.verdicts import grouped, problems_in_words, verdicts_in_words
from engine.config.job import Job
from engine.events import DETAILS, announce, log
from engine.fitting.checker import examine
from engine.graph.model import Model
from engine.pipeline.journal import journal
from engine.pipeline.loading import bits_of, cpu_layers_of, load_model, target_of


def check_job(job: Job) -> Check:
    """Reads the model's own file and no other, so the weights and samples may be missing."""
    with journal(job):
        return check_model(job, load_model(job.model_copy(update={"weights": None})))


def check_model(job: Job, model: Model) -> Check:
    """Logs the problems, and then both verdicts."""
    target = target_of(job)
    if job.target is None:
        log.info("No target is named, so %s is used", target.name)
    announce("Checking")
    found = examine(model, target, cpu_layers_of(job, model), job.substitutions, bits_of(job))
    verdicts = Verdict(
        found.simulates, found.vendor_accepts, found.npu_segments, found.cpu_segments
    )
    for group in grouped(found.problems):
        level = DETAILS if group[0].severity == "note" else logging.WARNING
        log.log(level, "%s", problems_in_words(group), extra={"topic": "check"})
    log.info("%s", verdicts_in_words(target.name, verdicts), extra={"topic": "check"})
    return Check(str(job.model), target.name, verdicts, tuple(found.problems))
