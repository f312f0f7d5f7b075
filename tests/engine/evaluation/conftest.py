from pathlib import Path

import pytest

from engine.config.job import Job
from engine.evaluation.measures.base import SampleSet
from engine.vision import Item


@pytest.fixture
def sample_set(tmp_path):
    def make(names, labels=(), may_shift=True, **settings):
        items = [Item(name, tmp_path / "images" / name, None) for name in names]
        job = Job(model=Path("net.onnx"), **settings)
        return SampleSet(job, items, len(items), labels, may_shift)

    return make


@pytest.fixture
def judged():
    """Gives a measure both networks' answers, as the workers would."""

    def feed(measure, reference, quantized, size=(200, 100)):
        for place, answers in enumerate(zip(reference, quantized, strict=True)):
            measure.add(place, measure.judge(*answers, measure.truth(place), size))
        return measure.metrics()

    return feed
