"""A job's model and target, and the choices that name the model's layers."""

from contextlib import nullcontext
from typing import Literal

from engine.config.job import Job
from engine.config.quantization import parse_range
from engine.errors import InputError
from engine.events import DETAILS, announce, log
from engine.graph.cutting import layers_named, with_inputs, with_outputs
from engine.graph.model import ANY_INPUT, Model
from engine.graph.values import Shape
from engine.importers import input_names, load
from engine.net.compiled_file import is_compiled_file, refuse_vendor_binary
from engine.pipeline.feeding import with_named_inputs
from engine.plugins.files import reading_plugin, use_plugin
from engine.quantize.recipe import Recipe
from engine.targets.defaults import target_for
from engine.targets.marks import (
    HIGH_PRECISION,
    marked_layers,
    misplaced_marks,
    with_reported_outputs,
)
from engine.targets.target import Target

# What a job says of these is about its own chip, and may mean nothing to another.
_FOR_OWN_TARGET = (
    "toolchain", "scheme", "weight_bits", "alignment", "wide_inputs", "wide_outputs", "wide_weights"
)  # fmt: skip
FOR_ANY_TARGET = {key: Job.model_fields[key].default for key in _FOR_OWN_TARGET}


def load_model(job: Job, run_plugin: bool = True) -> Model:
    """Without `run_plugin`, the model can be drawn, but custom layers give no shapes."""
    announce("Importing")
    if is_compiled_file(job.model):
        raise InputError("this is a compiled network, which holds no source model", job.model)
    refuse_vendor_binary(job.model)
    if run_plugin:
        use_plugin(job.plugins)
    with nullcontext() if run_plugin else reading_plugin(job.plugins):
        model = load(job.model, job.weights, _pinned_shapes(job), constants=_constants(job))
    if job.start_at:
        model = with_inputs(model, job.start_at)
    if job.outputs:
        model = with_outputs(model, job.outputs, keep_others=False)
    if job.extra_outputs:
        model = with_outputs(model, job.extra_outputs, keep_others=True)
    if target_of(job).reads_marks:
        model = with_reported_outputs(model)
        for sentence in misplaced_marks(model):
            log.warning("%s", sentence)
    log.info("Imported %s: %d layers", job.model.name, len(model.layers))
    log.log(DETAILS, "Inputs %s, outputs %s", model.inputs, model.outputs)
    return model


def _constants(job: Job) -> dict[str, float]:
    constants = {}
    for text in job.constants:
        name, _, number = text.rpartition("=")
        try:
            constants[name.strip()] = float(number)
        except ValueError:
            raise InputError(f"constants: '{text}' is not of a form such as sr=16000") from None
    return constants


def _pinned_shapes(job: Job) -> dict[str, Shape]:
    if any(feed.shape and name.startswith("#") for name, feed in job.inputs.items()):
        names = [name for name in input_names(job.model) if name not in _constants(job)]
        job = with_named_inputs(job, names)
    pins = {ANY_INPUT: job.shape} | {name: feed.shape for name, feed in job.inputs.items()}
    return {name: shape for name, shape in pins.items() if shape}


def target_of(job: Job) -> Target:
    usual = "nvdla-small" if job.scale_table else "int8"
    return target_for(job.model, job.target, job.toolchain, usual)


def cpu_layers_of(job: Job, model: Model) -> frozenset[str]:
    cpu_types = {name.lower() for name in job.cpu_types}
    by_type = {name for name, layer in model.layers.items() if layer.type.lower() in cpu_types}
    return layers_named(model, job.cpu_layers) | by_type


def bits_of(job: Job) -> Literal[8, 16]:
    return 16 if job.precision == "16" else 8


def recipe_of(job: Job, model: Model) -> Recipe:
    marked = marked_layers(model, HIGH_PRECISION) if job.precision == "marked" else frozenset()
    return Recipe(
        bits=bits_of(job),
        weight_bits=job.weight_bits,
        scheme=job.scheme,
        calibrator=job.calibrator,
        percentile=job.percentile,
        scale_table=job.scale_table,
        sparsity=job.sparsity,
        wide_inputs=layers_named(model, job.wide_inputs) | marked,
        wide_outputs=layers_named(model, job.wide_outputs),
        wide_weights=layers_named(model, job.wide_weights),
        on_cpu=cpu_layers_of(job, model),
        substitutions=frozenset(job.substitutions),
        ranges={
            _tensor_of(model, name): (low, high) for name, low, high in map(parse_range, job.ranges)
        },
        effort=job.effort,
        chooses_widths=job.precision == "auto",
        latency_budget=job.latency_budget,
        accuracy_goal=job.accuracy_goal,
        draws_curve=True,
    )


def _tensor_of(model: Model, name: str) -> str:
    """A tensor's own name, or that of the tensor that a layer writes."""
    if name in model.inputs:
        return name
    (layer,) = layers_named(model, [name])
    outputs = model.layers[layer].outputs
    return name if name in outputs else outputs[0]
