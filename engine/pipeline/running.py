"""The one click: convert, simulate, and compare with float."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from engine.analysis.classification import label_of, summarize
from engine.analysis.comparison import Comparison
from engine.analysis.inspection import Inspection
from engine.analysis.metrics import LARGEST
from engine.analysis.outline import outline_network
from engine.analysis.report import Prediction, Report
from engine.compiler import program_of
from engine.config.job import Job
from engine.errors import InputError
from engine.events import collecting_warnings, counted, log, track
from engine.graph.model import Model
from engine.graph.parallel import THREADS
from engine.graph.runtime import Arrays
from engine.history import record_run
from engine.net.compiled_file import Compiled
from engine.net.decoding import Decoding
from engine.net.network import Network
from engine.net.program import Program
from engine.pipeline.answering import Answering, guesses, sample_names
from engine.pipeline.checking import check_model
from engine.pipeline.converting import compile_model, end_import, save_compiled
from engine.pipeline.destinations import require_writable_output
from engine.pipeline.diagnosing import Diagnosing
from engine.pipeline.feeding import (
    evaluation_samples,
    has_samples,
    preprocessing_of,
    require_test_files,
    shapes_of,
    stored_decoding,
)
from engine.pipeline.journal import journal
from engine.pipeline.loading import load_model
from engine.pipeline.simulating import chip_for, pictures_folder, samples_for, simulate
from engine.pipeline.stored import open_stored, runs_compiled_file
from engine.pipeline.traces import write_traces
from engine.profile.estimation import estimate_in_detail
from engine.profile.result import Estimate
from engine.quantize.histogram import Histogram
from engine.simulate import kernels
from engine.simulate.functional import Simulator
from engine.vision import Sample, Samples


@dataclass(frozen=True)
class Run:
    report: Report
    network: Network
    _comparison: Comparison | None = None
    _samples: Samples | None = None
    program: Program | None = None
    estimate: Estimate | None = None

    @property
    def model(self) -> Model | None:
        """The float model as it was read for this run, if there was one."""
        return None if self._comparison is None else self._comparison.model

    def inspect(self, layer_index: int, sample_index: int) -> Inspection:
        """Computed anew each time, so that no tensor is held. The indices are the report's."""
        if self._comparison is None or self._samples is None:
            raise InputError("there are no tensors to show, because no sample was simulated")
        batch, row = divmod(sample_index, self._samples.batch)
        rows = slice(row, row + 1) if self._samples.batch > 1 else slice(None)
        return self._comparison.inspect(layer_index, self._samples[batch].inputs, rows)


def run_job(
    job: Job, compiled: Compiled | None = None, save: bool = True, draw: bool = False
) -> Run:
    """Compare the job's model with `compiled`, or else with a new conversion of it.

    A job that names a compiled file has no float model, so its report has no errors against one.
    With `draw`, boxes, masks and output pictures are written as pictures too.
    """
    pictures = pictures_folder(job) if draw or job.vendor.draws else None
    with collecting_warnings() as warnings, journal(job):
        if compiled is not None:
            run = _compared(job, load_model(job), _as_decoded_by(job, compiled), None)
        elif runs_compiled_file(job):
            run = _simulated(*open_stored(job), pictures)
        else:
            run = _converted(job, save, pictures)
    run = _amended(run, warnings=tuple(dict.fromkeys(warnings)))
    if run.report.compiled_file is not None:
        record_run(job, run.report, outline_network(run.network))
    return run


def _as_decoded_by(job: Job, compiled: Compiled) -> Compiled:
    return msgspec.structs.replace(compiled, decoding=stored_decoding(job, compiled))


def _converted(job: Job, save: bool, pictures: Path | None) -> Run:
    if save and not job.vendor.check_only:
        require_writable_output(job)
    model = load_model(job.model_copy(update={"weights": None}) if job.vendor.check_only else job)
    check = check_model(job, model)
    if job.vendor.check_only:
        log.info("The config asks only for a check, so nothing is converted")
        run = _run_of(job, Network(check.target, (), (), ()))
    else:
        require_test_files(job, model.inputs)
        measured: dict[str, Histogram] = {}
        compiled = compile_model(job, model, measured=measured)
        saved = save_compiled(job, compiled) if save else None
        run = _compared(job, model, compiled, pictures, measured)
        run = _amended(run, compiled_file=saved and str(saved))
        if saved:
            end_import(job, check)
    return _amended(run, problems=check.problems, verdicts=check.verdicts)


def _compared(
    job: Job,
    model: Model,
    compiled: Compiled,
    pictures: Path | None,
    measured: dict[str, Histogram] | None = None,
) -> Run:
    """`measured` comes with a new conversion, which is diagnosed too."""
    network = compiled.network
    require_same_interface(model, network)
    comparison = Comparison(model, Simulator(network), THREADS, chip_for(job, compiled))
    if (job.scale_table or model.stated) and not has_samples(job, model.inputs):
        log.warning("The network could not be compared with float: set samples to some inputs")
        return _estimated(_run_of(job, network, comparison), compiled)
    steps = compiled.preprocessing or preprocessing_of(job, model.inputs)
    samples = evaluation_samples(job, model.inputs, steps)
    decoding = compiled.decoding or stored_decoding(job, compiled)
    answering = Answering(decoding, compiled.labels, samples, pictures)
    diagnosing = None if measured is None else Diagnosing(job, model, compiled, measured)
    add = partial(comparison.add_each, observe=diagnosing.observe if diagnosing else None)
    predictions = _compare(add, samples, answering, decoding, compiled.labels, job.top_k)
    _warn_of_infinities(comparison)
    findings = diagnosing.findings(samples, decoding) if diagnosing else ()
    run = _estimated(_run_of(job, network, comparison, samples, decoding.task), compiled)
    classification = summarize(predictions) if predictions else None
    return _amended(
        run, classification=classification, answers=answering.result(), findings=findings
    )


def _warn_of_infinities(comparison: Comparison) -> None:
    """The diagnosis judges what leaves the NPU, and these arise after it."""
    for name, error in comparison.outputs().items():
        if error.largest_error >= LARGEST / 2:
            log.warning(
                "Output '%s' is infinite in places where float's is not. If a divisor is rounded "
                "to zero, put the layers that make it in cpu_layers",
                name,
            )


def _simulated(job: Job, compiled: Compiled, pictures: Path | None) -> Run:
    network, samples = compiled.network, samples_for(job, compiled)
    write_traces(job.vendor, network, samples)
    simulation = simulate(job, compiled, samples, None, pictures)
    comparison = Comparison(None, Simulator(network), THREADS)
    task = simulation.answers.task if simulation.answers else ""
    run = _estimated(_run_of(job, network, comparison, samples, task), compiled)
    return _amended(run, simulation=simulation)


def _estimated(run: Run, compiled: Compiled) -> Run:
    program = program_of(compiled)
    estimate = estimate_in_detail(program)
    return _amended(replace(run, program=program, estimate=estimate), profile=estimate.profile)


def _run_of(
    job: Job,
    network: Network,
    comparison: Comparison | None = None,
    samples: Samples | None = None,
    task: str = "",
) -> Run:
    report = Report(
        job=job.name,
        model=str(job.model),
        target=network.target,
        kernels=kernels.path(),
        compiled_file=None,
        samples=() if samples is None else sample_names(samples, task),
        outputs=comparison.outputs() if comparison else {},
        layers=comparison.layers() if comparison else (),
        classification=None,
        warnings=(),
        mode=job.mode,
        tuning=network.tuning,
    )
    return Run(report, network, comparison, samples)


def _amended(run: Run, **fields: Any) -> Run:
    return replace(run, report=msgspec.structs.replace(run.report, **fields))


def require_same_interface(model: Model, network: Network) -> None:
    inputs, outputs = shapes_of(network.inputs), shapes_of(network.outputs)
    if (inputs, outputs) != (model.inputs, model.outputs):
        raise InputError(
            f"the compiled network goes from {inputs} to {outputs}, so it was not made from this "
            f"model, which goes from {model.inputs} to {model.outputs}",
            model.path,
        )


def _compare(
    add: Callable[[Iterable[Arrays]], Iterator[tuple[Arrays, Arrays]]],
    samples: Samples,
    answering: Answering,
    decoding: Decoding,
    labels: tuple[str, ...],
    top_k: int,
) -> list[Prediction]:
    predictions = []
    waiting: deque[Sample] = deque()  # not itertools.tee, which frees samples by the dozens

    def inputs() -> Iterator[Arrays]:
        for sample in track(samples, "Simulating"):
            waiting.append(sample)
            yield sample.inputs

    for reference, quantized in add(inputs()):
        sample = waiting.popleft()
        answering.add(sample, quantized, reference)
        best = (guesses(decoding, side, sample, labels, top_k) for side in (reference, quantized))
        for item, in_float, in_codes in zip(sample.items, *best, strict=False):
            expected = None if item.label is None else label_of(item.label, labels)
            predictions.append(Prediction(item.name, item.label, expected, in_float, in_codes))
    log.info("Simulated %s and compared with float", counted(len(samples.names), "sample"))
    return predictions
