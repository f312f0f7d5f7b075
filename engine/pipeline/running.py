"""The one click: convert, simulate, and compare with float."""

from dataclasses import dataclass, replace
from typing import Any

import msgspec

from engine.analysis.classification import best_classes, label_of, scores_output, summarize
from engine.analysis.comparison import Comparison
from engine.analysis.inspection import Inspection
from engine.analysis.outline import outline_network
from engine.analysis.report import Classification, Prediction, Report, SampleName
from engine.compiler import program_of
from engine.config.job import Job
from engine.errors import InputError
from engine.events import collecting_warnings, counted, log, track
from engine.graph.model import Model
from engine.history import record_run
from engine.net.compiled_file import Compiled
from engine.net.network import Network
from engine.net.program import Program
from engine.pipeline.checking import check_model
from engine.pipeline.converting import compile_model, end_import, save_compiled
from engine.pipeline.feeding import evaluation_samples, has_samples, preprocessing_of
from engine.pipeline.journal import journal
from engine.pipeline.loading import load_model
from engine.pipeline.simulating import THREADS, chip_for, samples_for, simulate
from engine.pipeline.stored import open_stored, runs_compiled_file
from engine.pipeline.traces import write_traces
from engine.profile.estimation import estimate_in_detail
from engine.profile.result import Estimate
from engine.simulate import kernels
from engine.simulate.functional import Simulator
from engine.vision import Samples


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


def run_job(job: Job, compiled: Compiled | None = None, save: bool = True) -> Run:
    """Compare the job's model with `compiled`, or else with a new conversion of it.

    A job that names a compiled file has no float model, so its report has no errors against one.
    """
    with collecting_warnings() as warnings, journal(job):
        if compiled is not None:
            run = _compared(job, load_model(job), compiled)
        elif runs_compiled_file(job):
            run = _simulated(*open_stored(job))
        else:
            run = _converted(job, save)
    run = _amended(run, warnings=tuple(dict.fromkeys(warnings)))
    if run.report.compiled_file is not None:
        record_run(job, run.report, outline_network(run.network))
    return run


def _converted(job: Job, save: bool) -> Run:
    model = load_model(job.model_copy(update={"weights": None}) if job.vendor.check_only else job)
    check = check_model(job, model)
    if job.vendor.check_only:
        log.info("The config asks only for a check, so nothing is converted")
        run = _run_of(job, Network(check.target, (), (), ()))
    else:
        compiled = compile_model(job, model)
        saved = save_compiled(job, compiled) if save else None
        run = _amended(_compared(job, model, compiled), compiled_file=saved and str(saved))
        if saved:
            end_import(job, check)
    return _amended(run, problems=check.problems, verdicts=check.verdicts)


def _compared(job: Job, model: Model, compiled: Compiled) -> Run:
    network = compiled.network
    _require_same_interface(model, network)
    comparison = Comparison(model, Simulator(network), THREADS, chip_for(job, compiled))
    if (job.scale_table or model.stated) and not has_samples(job, model.inputs):
        log.warning("The network could not be compared with float: set samples to some inputs")
        return _estimated(_run_of(job, network, comparison), compiled)
    steps = compiled.preprocessing or preprocessing_of(job, model.inputs)
    samples = evaluation_samples(job, model.inputs, steps)
    classification = _compare(comparison, samples, model, compiled.labels)
    run = _estimated(_run_of(job, network, comparison, samples), compiled)
    return _amended(run, classification=classification)


def _simulated(job: Job, compiled: Compiled) -> Run:
    network, samples = compiled.network, samples_for(job, compiled)
    write_traces(job.vendor, network, samples)
    simulation = simulate(job, compiled, samples, None)
    comparison = Comparison(None, Simulator(network), THREADS)
    run = _estimated(_run_of(job, network, comparison, samples), compiled)
    return _amended(run, simulation=simulation)


def _estimated(run: Run, compiled: Compiled) -> Run:
    program = program_of(compiled)
    estimate = estimate_in_detail(program)
    return _amended(replace(run, program=program, estimate=estimate), profile=estimate.profile)


def _run_of(
    job: Job, network: Network, comparison: Comparison | None = None, samples: Samples | None = None
) -> Run:
    names = [] if samples is None else samples.names
    report = Report(
        job=job.name,
        model=str(job.model),
        target=network.target,
        kernels=kernels.path(),
        compiled_file=None,
        samples=tuple(SampleName(name, str(file) if file else None) for name, file in names),
        outputs=comparison.outputs() if comparison else {},
        layers=comparison.layers() if comparison else (),
        classification=None,
        warnings=(),
        mode=job.mode,
    )
    return Run(report, network, comparison, samples)


def _amended(run: Run, **fields: Any) -> Run:
    return replace(run, report=msgspec.structs.replace(run.report, **fields))


def _require_same_interface(model: Model, network: Network) -> None:
    inputs, outputs = (
        {t.name: t.shape for t in side} for side in (network.inputs, network.outputs)
    )
    if (inputs, outputs) != (model.inputs, model.outputs):
        raise InputError(
            f"the compiled network goes from {inputs} to {outputs}, so it was not made from this "
            f"model, which goes from {model.inputs} to {model.outputs}",
            model.path,
        )


def _compare(
    comparison: Comparison, samples: Samples, model: Model, labels: tuple[str, ...]
) -> Classification | None:
    scores = scores_output(model.outputs, samples.batch, labels)
    predictions = []
    for sample in track(samples, "Simulating"):
        results = comparison.add(sample.inputs)
        if scores is not None:
            reference, quantized = (side[scores].reshape(samples.batch, -1) for side in results)
            predictions += [
                Prediction(
                    item.name,
                    item.label,
                    None if item.label is None else label_of(item.label, labels),
                    best_classes(reference[row], labels),
                    best_classes(quantized[row], labels),
                )
                for row, item in enumerate(sample.items)
            ]
    log.info("Simulated %s and compared with float", counted(len(samples.names), "sample"))
    return summarize(predictions) if predictions else None
