"""From a job's files to a compiled network."""

from collections.abc import Iterable
from pathlib import Path

from msgspec.structs import asdict, replace

from engine.analysis.report import Check, Conversion
from engine.compiler import compile_network
from engine.config.job import Job
from engine.events import DETAILS, announce, log, track
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.net.compiled_file import Compiled, is_compiled_file, write_compiled
from engine.pipeline.checking import check_model
from engine.pipeline.destinations import free_path, require_writable_output
from engine.pipeline.feeding import (
    calibration_samples,
    decoding_of,
    has_calibration,
    preprocessing_of,
)
from engine.pipeline.journal import journal
from engine.pipeline.loading import load_model, recipe_of, target_of
from engine.pipeline.tidl_files import write_import_files
from engine.pipeline.traces import write_traces
from engine.quantize.conversion import convert_model
from engine.quantize.histogram import Histogram
from engine.quantize.statistics import StoredSamples
from engine.targets.marks import HIGH_PRECISION, marked_layers
from engine.vision import read_labels

TIDL_PASSED = "ALL MODEL CHECK PASSED"


def convert_job(job: Job) -> Conversion:
    """Check the model, convert it whatever the vendor's toolchain would say, and save it."""
    with journal(job):
        require_writable_output(job)
        model = load_model(job)
        check = check_model(job, model)
        saved = save_compiled(job, compile_model(job, model))
        end_import(job, check)
    return Conversion(**asdict(check), compiled_file=None if saved is None else str(saved))


def compile_model(
    job: Job,
    model: Model,
    inputs: Iterable[Arrays] | None = None,
    measured: dict[str, Histogram] | None = None,
) -> Compiled:
    """`inputs` stand in for the job's calibration samples. `measured` is `convert_model`'s."""
    model.require_runnable()
    labels = () if job.labels is None else tuple(read_labels(job.labels))
    preprocessing, samples = preprocessing_of(job, model.inputs), None
    decoding = decoding_of(job, model.inputs, model.outputs, preprocessing, labels)
    needs_none = bool(model.stated) and not has_calibration(job, model.inputs)
    if inputs is None and not job.scale_table and not needs_none:
        samples = calibration_samples(job, model.inputs, preprocessing)
        decoded = (sample.inputs for sample in track(samples, "Calibrating"))
        inputs = StoredSamples(decoded, samples.contents)
    target, recipe = target_of(job), recipe_of(job, model)
    if target.reads_marks and job.precision == "8" and marked_layers(model, HIGH_PRECISION):
        log.info("The _hp marks are not used: that takes compile_mode 2, or precision 'marked'")
    hardware = replace(target.hardware, alignment=job.alignment or target.hardware.alignment)
    log.log(DETAILS, "Quantizing with %s", recipe.in_words())
    network = convert_model(model, target, inputs or (), recipe, hardware, measured)
    write_traces(job.vendor, network, samples)
    announce("Compiling")
    program = compile_network(network, hardware, job.batch)
    log.log(
        DETAILS,
        "Compiled to %d instructions, %d bytes of constants and an arena of %d bytes",
        len(program.instructions),
        len(program.image),
        program.arena_bytes,
    )
    return Compiled(network, preprocessing, labels, hardware, job.batch, program, decoding)


def save_compiled(job: Job, compiled: Compiled) -> Path | None:
    if job.output is None:
        return None
    path = free_path(job.output, is_compiled_file)
    write_compiled(compiled if job.mode == "chip" else replace(compiled, program=None), path)
    log.info("Wrote %s. It runs in this simulator, and not on a board", path)
    if job.vendor.dialect == "tidl_import":
        write_import_files(job, compiled, path)
    return path


def end_import(job: Job, check: Check) -> None:
    """Scripts around TI's importer look for its last line."""
    if job.vendor.dialect == "tidl_import" and check.verdicts.vendor_accepts:
        log.info(TIDL_PASSED, extra={"topic": "closing"})
