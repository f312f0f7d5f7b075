"""The detector from Tengine's article, from its file to boxes."""

import pytest

from engine.config.job import Job
from engine.net.network import NpuSegment
from engine.pipeline.converting import compile_model
from engine.pipeline.feeding import stored_decoding
from engine.pipeline.loading import load_model
from engine.pipeline.simulating import samples_for
from engine.simulate.functional import Simulator
from engine.vision import answers_of
from tests.shared_data import SHARED, needs_shared

# By COCO's class: a point of the picture that its box must hold.
BICYCLE, CAR, DOG = 1, 2, 16
POINTS = {BICYCLE: (450, 300), CAR: (580, 120), DOG: (200, 450)}


def detector_job():
    return Job(
        model=SHARED / "corpus/nvdla/tmfile/yolox_nano_relu.tmfile",
        calibration=SHARED / "data/coco128/images",
        calibration_count=16,
        calibrator="percentile",
        samples=SHARED / "data/samples/dog.jpg",
        resize="letterbox_top_left",
        fill=114,
        focus=True,
        color="RGB",
        mean=(123.675, 116.28, 103.53),
        scale=(0.017125, 0.017507, 0.017429),
    )


@needs_shared
@pytest.mark.slow
def test_yolox_finds_the_dog_the_bicycle_and_the_car():
    job = detector_job()
    compiled = compile_model(job, load_model(job))
    network = compiled.network
    assert network.target == "nvdla-small"
    assert {isinstance(segment, NpuSegment) for segment in network.segments} == {True, False}
    (sample,) = samples_for(job, compiled)
    outputs = Simulator(network).run(sample.inputs)
    (found,) = answers_of(stored_decoding(job, compiled), outputs, sample)
    for label, (x, y) in POINTS.items():
        left, top, right, bottom = found.boxes[found.classes.tolist().index(label)]
        assert left < x < right and top < y < bottom
