"""From a job's files to a compiled network."""

from pathlib import Path

from msgspec.structs import asdict

from engine.analysis.report import Check, Conversion
from engine.config.job import Job
from engine.events import DETAILS, log, track
from engine.graph.model import Model
from engine.net.compiled_file import Compiled, is_compiled_file, write_compiled
from engine.pipeline.checking import check_model
from engine.pipeline.destinations import free_path
from engine.pipeline.feeding import calibration_samples, preprocessing_of
from engine.pipeline.journal import journal, log_settings_without_effect
from engine.pipeline.loading import load_model, recipe_of, target_of
from engine.pipeline.tidl_files import write_import_files
from engine.pipeline.traces import write_traces
from engine.quantize.conversion import convert_model
from engine.vision import read_labels

TIDL_PASSED = "ALL MODEL CHECK PASSED"


def convert_job(job: Job) -> Conversion:
    """Check the model, convert it whatever the vendor's toolchain would say, and save it."""
    with journal(job):
        model = load_model(job)
        check = check_model(job, model)
        saved = save_compiled(job, compile_model(job, model))
        end_import(job, check)
    return Conversion(**asdict(check), compiled_file=None if saved is None else str(saved))


def compile_model(job: Job, model: Model) -> Compiled:
    model.require_runnable()
    log_settings_without_effect(job)
    labels = () if job.labels is None else tuple(read_labels(job.labels))
    preprocessing = preprocessing_of(job, model.inputs)
    samples = None if job.scale_table else calibration_samples(job, model.inputs, preprocessing)
    recipe = recipe_of(job, model)
    log.log(DETAILS, "%s", recipe)
    inputs = () if samples is None else (s.inputs for s in track(samples, "Calibrating"))
    network = convert_model(model, target_of(job), inputs, recipe)
    write_traces(job.vendor, network, samples)
    return Compiled(network, preprocessing, labels)


def save_compiled(job: Job, compiled: Compiled) -> Path | None:
    if job.output is None:
        return None
    path = free_path(job.output, is_compiled_file)
    write_compiled(compiled, path)
    log.info("Wrote %s. It runs in this simulator, and not on a board", path)
    if job.vendor.dialect == "tidl_import":
        write_import_files(job, compiled.network, path)
    return path


def end_import(job: Job, check: Check) -> None:
    """Scripts around TI's importer look for its last line."""
    if job.vendor.dialect == "tidl_import" and check.verdicts.vendor_accepts:
        log.info(TIDL_PASSED, extra={"topic": "closing"})
