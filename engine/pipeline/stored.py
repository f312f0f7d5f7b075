"""A job whose model is compiled already: a compiled file, or a TIDL inference config."""

from msgspec.structs import replace

from engine.compiler import program_of
from engine.config.evaluation import EvaluationSettings
from engine.config.feed import Feed
from engine.config.job import Job
from engine.config.task import Task
from engine.errors import InputError
from engine.events import log
from engine.net.compiled_file import Compiled, is_compiled_file, read_compiled
from engine.pipeline.feeding import feeds_of, preprocessing_of, shapes_of, stored_decoding
from engine.pipeline.tidl_files import with_import_settings
from engine.plugins.files import use_plugin
from engine.vision import read_labels

_FREE_KEYS = {
    "name", "model", "inputs", "samples", "sample_count", "file_format", "raw_type", "labels",
    "output", "log_level", "mode", "vendor", "plugins", *Task.model_fields,
    *EvaluationSettings.model_fields,
}  # fmt: skip


def runs_compiled_file(job: Job) -> bool:
    named = job.model.suffix.lower() == ".npu" or job.vendor.dialect == "tidl_inference"
    return named or is_compiled_file(job.model)


def open_stored(job: Job) -> tuple[Job, Compiled]:
    """The network with the job's labels and raw types, and the job with the import's settings."""
    compiled = read_compiled(job.model)
    log.info("Opened %s, compiled for %s", job.model, compiled.network.target)
    _refuse_new_settings(job, compiled)
    use_plugin(job.plugins)
    if job.vendor.io_file is not None:
        job = with_import_settings(job, job.vendor.io_file)
    shapes = shapes_of(compiled.network.inputs)
    steps = dict(compiled.preprocessing or preprocessing_of(job, shapes))
    if "raw_type" in _given(job):
        feeds = feeds_of(job, shapes)
        steps = {name: replace(steps[name], raw_type=feeds[name].raw_type) for name in shapes}
    labels = compiled.labels if job.labels is None else tuple(read_labels(job.labels))
    if compiled.program is not None and "mode" not in job.model_fields_set:
        job = job.model_copy(update={"mode": "chip"})
    if job.mode == "chip":  # compiled once, for both the simulation and the estimate
        compiled = replace(compiled, program=program_of(compiled))
    compiled = replace(compiled, preprocessing=steps, labels=labels)
    return job, replace(compiled, decoding=stored_decoding(job, compiled))


def _given(job: Job) -> set[str]:
    return {key for feed in (job, *job.inputs.values()) for key in feed.model_fields_set}


def _refuse_new_settings(job: Job, compiled: Compiled) -> None:
    """A compiled file's numbers hold only for the settings that it was made with."""
    free = _FREE_KEYS | (set() if compiled.preprocessing else set(Feed.model_fields))
    if job.target == compiled.network.target:
        free |= {"target"}
    if changed := sorted(_given(job) - free):
        raise InputError(
            f"the compiled file fixes {', '.join(changed)}: convert again to change it"
        )
