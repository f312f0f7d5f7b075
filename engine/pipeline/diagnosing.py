"""The diagnosis of a run."""

from collections.abc import Iterator

from engine.analysis.diagnosis.case import Case
from engine.analysis.diagnosis.checks import diagnose
from engine.analysis.diagnosis.finding import Finding
from engine.analysis.diagnosis.witness import Witness
from engine.config.job import Job
from engine.events import announce, log, quietly
from engine.graph.model import Model
from engine.graph.runtime import Arrays
from engine.net.compiled_file import Compiled
from engine.net.decoding import Decoding
from engine.net.network import Network
from engine.pipeline import feeding
from engine.pipeline.answering import guesses
from engine.pipeline.loading import recipe_of, target_of
from engine.quantize.conversion import convert_model
from engine.quantize.drafting import draft
from engine.quantize.histogram import Histogram
from engine.quantize.tuning.judge import Judge
from engine.vision import Samples


class Diagnosing:
    """`observe` watches the comparison with float, and `findings` follows it."""

    def __init__(
        self, job: Job, model: Model, compiled: Compiled, measured: dict[str, Histogram]
    ) -> None:
        """`measured` is from the conversion, so that a fix is tried with no new calibration."""
        self._job, self._model, self._compiled, self._measured = job, model, compiled, measured
        self._target = target_of(job)
        self._hardware = compiled.hardware or self._target.hardware
        with quietly():
            self._draft = draft(model, self._target, recipe_of(job, model), self._hardware)
        self._judge = Judge(self._draft.demands)
        self._witness = Witness(compiled.network, self._judge)
        self.observe = self._witness.observe

    def findings(self, samples: Samples, decoding: Decoding) -> tuple[Finding, ...]:
        announce("Diagnosing")
        job, model = self._job, self._model
        with quietly():
            is_calibrated = feeding.has_calibration(job, model.inputs) and not job.scale_table
            case = Case(
                job,
                model,
                self._target,
                self._compiled.network,
                self._draft,
                self._judge,
                self._witness,
                samples,
                self._calibration(job) if is_calibrated else None,
                self._convert,
                self._test_samples,
                lambda outputs, sample: guesses(decoding, outputs, sample, (), 1),
            )
            found = diagnose(case)
        for finding in found:
            log.warning("%s %s", finding.message, finding.evidence)
        return found

    def _convert(self, job: Job) -> Network:
        def inputs() -> Iterator[Arrays]:
            yield from (sample.inputs for sample in self._calibration(job))

        model = self._model
        fed = [(j.calibration_count, feeding.feeds_of(j, model.inputs)) for j in (job, self._job)]
        measured = self._measured if fed[0] == fed[1] else {}
        recipe = recipe_of(job, model)
        return convert_model(model, self._target, inputs(), recipe, self._hardware, measured)

    def _calibration(self, job: Job) -> Samples:
        shapes = self._model.inputs
        return feeding.calibration_samples(job, shapes, feeding.preprocessing_of(job, shapes))

    def _test_samples(self, job: Job) -> Samples:
        shapes = self._model.inputs
        return feeding.evaluation_samples(job, shapes, feeding.preprocessing_of(job, shapes))
