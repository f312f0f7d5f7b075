"""The one click: convert, simulate, and compare with float."""

import os
from dataclasses import dataclass
from pathlib import Path

from engine.analysis.classification import best_classes, label_of, scores_output, summarize
from engine.analysis.comparison import Comparison
from engine.analysis.inspection import Inspection
from engine.analysis.report import Classification, Prediction, Report, SampleName
from engine.config.job import Job
from engine.errors import InputError
from engine.events import collecting_warnings, log, track
from engine.graph.model import Model
from engine.net.compiled_file import Compiled
from engine.net.network import Network
from engine.pipeline.converting import convert_job, load_model, save_compiled
from engine.pipeline.feeding import evaluation_samples, preprocessing_of
from engine.simulate import kernels
from engine.simulate.functional import Simulator
from engine.vision import Samples

THREADS = min(os.cpu_count() or 1, 8)


@dataclass(frozen=True)
class Run:
    report: Report
    network: Network
    _comparison: Comparison
    _samples: Samples

    def inspect(self, layer_index: int, sample_index: int) -> Inspection:
        """Computed anew each time, so that no tensor is held. The indices are the report's."""
        batch, row = divmod(sample_index, self._samples.batch)
        rows = slice(row, row + 1) if self._samples.batch > 1 else slice(None)
        return self._comparison.inspect(layer_index, self._samples[batch].inputs, rows)


def run_job(job: Job, compiled: Compiled | None = None, save: bool = True) -> Run:
    """Compare the job's model with `compiled`, or else with a new conversion of it."""
    with collecting_warnings() as warnings:
        model = load_model(job)
        model.require_runnable()
        steps = (compiled and compiled.preprocessing) or preprocessing_of(job, model.inputs)
        saved: Path | None = None
        if compiled is None:
            compiled = convert_job(job, model)
            saved = save_compiled(compiled, job.output) if save and job.output else None
        _require_same_interface(model, compiled.network)
        samples = evaluation_samples(job, model.inputs, steps)
        comparison = Comparison(model, Simulator(compiled.network), THREADS)
        classification = _compare(comparison, samples, model, compiled.labels)
    report = Report(
        job=job.name,
        model=str(job.model),
        target=compiled.network.target,
        kernels=kernels.path(),
        compiled_file=None if saved is None else str(saved),
        samples=tuple(
            SampleName(name, str(file) if file else None) for name, file in samples.names
        ),
        outputs=comparison.outputs(),
        layers=comparison.layers(),
        classification=classification,
        warnings=tuple(dict.fromkeys(warnings)),
    )
    return Run(report, compiled.network, comparison, samples)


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
    log.info("Simulated %d samples and compared them with float", len(samples.names))
    return summarize(predictions) if predictions else None
