"""A Job from start to finish. The command line and the IDE both come through here."""

from engine.pipeline.checking import check_job
from engine.pipeline.converting import convert_job
from engine.pipeline.loading import load_model
from engine.pipeline.opening import config_of, jobs_of
from engine.pipeline.profiling import compare_targets, profile_job
from engine.pipeline.running import Run, run_job
from engine.pipeline.simulating import simulate_job

__all__ = [
    "Run",
    "check_job",
    "compare_targets",
    "config_of",
    "convert_job",
    "jobs_of",
    "load_model",
    "profile_job",
    "run_job",
    "simulate_job",
]
