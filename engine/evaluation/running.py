"""One evaluation: samples stream to the workers, and outcomes stream back in order."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

import msgspec

from engine.cluster import Workers
from engine.config.job import Job
from engine.evaluation.chunks import chunks_of
from engine.evaluation.float_answers import FloatAnswers
from engine.evaluation.measures.base import Judge, Measure, SampleSet
from engine.evaluation.measures.boxes import BoxMeasure
from engine.evaluation.measures.classes import ClassMeasure
from engine.evaluation.measures.faces import FaceMeasure
from engine.evaluation.measures.masks import MaskMeasure
from engine.evaluation.measures.tensors import TensorMeasure
from engine.evaluation.result import Evaluation, Metric
from engine.evaluation.subject import Examiner, Subject
from engine.events import announce, counted, log
from engine.net.decoding import Decoding
from engine.vision import Samples


def run_evaluation(
    job: Job, subject: Subject, samples: Samples, workers: Workers, kept: FloatAnswers | None = None
) -> Evaluation:
    """`kept` carries float's answers from one evaluation to the next."""
    announce("Reading the ground truth")
    items, decoding = samples.items, subject.decoding
    count = min(len(items), job.evaluation_count or len(items))
    may_shift = not decoding.label_offset and "label_offset" not in job.model_fields_set
    measure = _measure_for(decoding, SampleSet(job, items, count, subject.labels, may_shift))
    least = min(job.evaluation_threshold, decoding.score_threshold)
    subject = replace(subject, decoding=msgspec.structs.replace(decoding, score_threshold=least))
    if kept:
        kept.turn_to(subject)

    def outcomes(subject: Subject, judge: Judge) -> Generator[Any, None, None]:
        chunks = chunks_of(samples, items[:count], subject.shapes, measure.truth)
        chunks = map(kept.completed, chunks) if kept else chunks
        with closing(workers.map(partial(Examiner, subject, judge), chunks)) as results:
            for result in results:
                if kept and result.key:
                    kept.put(result.key, result.float_answers)
                yield from result.outcomes

    if isinstance(measure, BoxMeasure) and measure.trial:
        announce("Matching the classes")
        alone = subject if subject.reference is None else replace(subject, quantized=None)
        with closing(outcomes(alone, measure.trial)) as tried:
            measure.choose_numbering(tried)
    announce("Evaluating", 0, count)
    with closing(outcomes(subject, measure.judge)) as judged:
        for place, outcome in enumerate(judged):
            measure.add(place, outcome)
            announce("Evaluating", place + 1, count)
    announce("Estimating the intervals")
    return _result(subject, measure)


def _measure_for(decoding: Decoding, test: SampleSet) -> Measure:
    match decoding.task:
        case "classification":
            return ClassMeasure(test)
        case "detection":
            return BoxMeasure(test, decoding.score_threshold)
        case "segmentation":
            return MaskMeasure(test)
        case "embedding":
            return FaceMeasure(test)
    return TensorMeasure(test)


def _result(subject: Subject, measure: Measure) -> Evaluation:
    job, count = measure.test.job, measure.test.count
    is_paired = subject.reference is not None and subject.quantized is not None
    metrics = measure.metrics()
    if not is_paired:
        metrics = {name: _one_side(metric, subject) for name, metric in metrics.items()}
    log.info("Evaluated %d of %s", count, counted(len(measure.test.items), "sample"))
    if not measure.labelled:
        log.info("There is no ground truth, so only agreement with float can be measured")
    elif measure.labelled < count:
        log.warning("The ground truth covers only %d of the %d samples", measure.labelled, count)
    return Evaluation(
        job.name,
        str(job.model),
        subject.target,
        measure.task,
        count,
        measure.labelled,
        metrics,
        measure.agreement() if is_paired else {},
        tuple(measure.changed) if is_paired else (),
    )


def _one_side(metric: Metric, subject: Subject) -> Metric:
    if subject.reference is None:
        return Metric(None, metric.quantized, None, None)
    return Metric(metric.reference, None, None, None)
