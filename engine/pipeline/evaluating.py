"""Scoring a job's float and quantized networks on its whole test set."""

import sys

import numpy as np
from msgspec.structs import replace

from engine.cluster import InProcess, Workers
from engine.compiler import program_of
from engine.config.job import Job
from engine.errors import InputError
from engine.evaluation.float_answers import FloatAnswers
from engine.evaluation.result import Evaluation
from engine.evaluation.running import run_evaluation
from engine.evaluation.subject import Reference, Subject, TrustedPlugin, wake
from engine.events import collecting_warnings
from engine.graph.model import Model
from engine.net.compiled_file import Compiled
from engine.net.network import Network
from engine.net.program import Program
from engine.pipeline.checking import check_model
from engine.pipeline.converting import compile_model
from engine.pipeline.feeding import (
    decoding_of,
    evaluation_samples,
    preprocessing_of,
    require_test_files,
    shapes_of,
    stored_decoding,
)
from engine.pipeline.journal import journal
from engine.pipeline.loading import load_model
from engine.pipeline.running import require_same_interface
from engine.pipeline.stored import open_stored, runs_compiled_file
from engine.vision import read_labels


def evaluate_job(
    job: Job, compiled: Compiled | None = None, workers: Workers | None = None
) -> Evaluation:
    """The job's model against `compiled`, or else against a new conversion of it.

    Without workers, it all happens in this process.
    """
    workers = workers or InProcess()
    for _ in range(workers.count):
        workers.submit(wake)
    with collecting_warnings() as warnings, journal(job):
        model = None
        if compiled is None and runs_compiled_file(job):
            job, compiled = open_stored(job)
        else:
            model = load_model(job)
            if compiled is None:
                require_test_files(job, model.inputs, job.ground_truth)
                check_model(job, model)
                compiled = compile_model(job, model)
        result = evaluate(job, model, compiled, workers)
    if not result.metrics and model is None:
        raise InputError("a compiled network has no float model, so it needs labels", job.model)
    return replace(result, warnings=tuple(dict.fromkeys(warnings)))


def evaluate(
    job: Job, model: Model | None, compiled: Compiled | None, workers: Workers | None = None
) -> Evaluation:
    """For networks that are loaded already. Leave out either one to score the other alone."""
    return evaluate_subject(job, subject_of(job, model, compiled), workers or InProcess())


def evaluate_subject(
    job: Job, subject: Subject, workers: Workers, kept: FloatAnswers | None = None
) -> Evaluation:
    unlimited = job.model_copy(update={"sample_count": sys.maxsize})
    samples = evaluation_samples(unlimited, subject.shapes, subject.preprocessing)
    return run_evaluation(job, subject, samples, workers, kept)


def subject_of(job: Job, model: Model | None, compiled: Compiled | None) -> Subject:
    plugin = TrustedPlugin(job.plugins)
    labels = () if job.labels is None else tuple(read_labels(job.labels))
    reference, inputs = None, {}
    if model is not None:
        reference, inputs = Reference(model.serialized(), model.rounds), model.typed_inputs
    if compiled is None:
        assert model is not None
        steps = preprocessing_of(job, model.inputs)
        decoding = decoding_of(job, model.inputs, model.outputs, steps, labels)
        return Subject(reference, None, None, inputs, steps, decoding, labels, plugin)
    network = compiled.network
    if model is not None:
        require_same_interface(model, network)
    shapes = shapes_of(network.inputs)
    inputs = inputs or {name: (shape, np.dtype("float32")) for name, shape in shapes.items()}
    compiled = replace(compiled, labels=labels or compiled.labels)
    quantized: Network | Program = program_of(compiled) if job.mode == "chip" else network
    steps = compiled.preprocessing or preprocessing_of(job, shapes)
    decoding = stored_decoding(job, compiled)
    return Subject(
        reference, quantized, network.target, inputs, steps, decoding, compiled.labels, plugin
    )
