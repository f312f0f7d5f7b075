"""From a job's files to a compiled network."""

from pathlib import Path

from engine.config.job import Job
from engine.errors import InputError
from engine.events import DETAILS, announce, log, track
from engine.graph.cutting import layers_named, with_outputs
from engine.graph.model import ANY_INPUT, Model
from engine.importers import load
from engine.net.compiled_file import Compiled, is_compiled_file, write_compiled
from engine.pipeline.feeding import calibration_samples, preprocessing_of
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.targets.marks import HIGH_PRECISION, marked_layers, with_reported_outputs
from engine.targets.target import Target, find_target
from engine.vision import read_labels

DEFAULT_TARGET = "int8"


def load_model(job: Job) -> Model:
    announce("Importing")
    pins = {ANY_INPUT: job.shape} | {name: feed.shape for name, feed in job.inputs.items()}
    model = load(job.model, job.weights, {name: shape for name, shape in pins.items() if shape})
    if job.outputs:
        model = with_outputs(model, job.outputs, keep_others=False)
    if job.extra_outputs:
        model = with_outputs(model, job.extra_outputs, keep_others=True)
    if target_of(job).reads_marks:
        model = with_reported_outputs(model)
    log.info("Imported %s: %d layers", job.model.name, len(model.layers))
    log.log(DETAILS, "Inputs %s, outputs %s", model.inputs, model.outputs)
    return model


def target_of(job: Job) -> Target:
    return find_target(job.target or DEFAULT_TARGET, job.toolchain)


def recipe_of(job: Job, model: Model) -> Recipe:
    marked = marked_layers(model, HIGH_PRECISION) if job.precision == "marked" else frozenset()
    cpu_types = {name.lower() for name in job.cpu_types}
    by_type = {name for name, layer in model.layers.items() if layer.type.lower() in cpu_types}
    return Recipe(
        bits=16 if job.precision == "16" else 8,
        weight_bits=job.weight_bits,
        scheme=job.scheme,
        calibrator=job.calibrator,
        percentile=job.percentile,
        scale_table=job.scale_table,
        sparsity=job.sparsity,
        wide_inputs=layers_named(model, job.wide_inputs) | marked,
        wide_outputs=layers_named(model, job.wide_outputs),
        wide_weights=layers_named(model, job.wide_weights),
        on_cpu=layers_named(model, job.cpu_layers) | by_type,
    )


def convert_job(job: Job, model: Model) -> Compiled:
    target = target_of(job)
    if job.target is None:
        log.info("No target is named, so %s is used", target.name)
    model.require_runnable()
    labels = () if job.labels is None else tuple(read_labels(job.labels))
    preprocessing = preprocessing_of(job, model.inputs)
    samples = calibration_samples(job, model.inputs, preprocessing)
    recipe = recipe_of(job, model)
    log.log(DETAILS, "%s", recipe)
    inputs = (sample.inputs for sample in track(samples, "Calibrating"))
    return Compiled(convert_model(model, target, inputs, recipe), preprocessing, labels)


def save_compiled(compiled: Compiled, path: Path) -> Path:
    """Write the file, beside the path and not over it if something else is there already."""
    if path.is_dir():
        raise InputError("the output must be a file, and this is a folder", path)
    while path.exists() and not is_compiled_file(path):
        beside = path.with_name(f"{path.name}.npu")
        log.warning("%s was not made by NPU Studio, so it is kept. Writing %s", path, beside.name)
        path = beside
    write_compiled(compiled, path)
    log.info("Wrote %s. It runs in this simulator, and not on a board", path)
    return path
