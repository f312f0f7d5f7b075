"""A Job from start to finish. The command line and the IDE both come through here."""

from engine.pipeline.converting import convert_job, load_model, save_compiled
from engine.pipeline.running import Run, run_job
from engine.pipeline.simulating import names_compiled_file, refuse_new_settings, simulate_job

__all__ = [
    "Run",
    "convert_job",
    "load_model",
    "names_compiled_file",
    "refuse_new_settings",
    "run_job",
    "save_compiled",
    "simulate_job",
]
