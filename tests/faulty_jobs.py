"""Tiny networks, each with one fault that the diagnosis should name."""

import numpy as np

from engine.config.job import Job
from tests.onnx_files import random_array, write_onnx

SCORES_AND_BOXES = """(float[1,8,6,6] x) => (y) {
    [scores] s = Sigmoid(x)
    [places] p = Sigmoid(x)
    [boxes] b = Mul(p, k)
    [join] y = Concat<axis=1>(s, b)
}"""


def job_for(folder, graph, weights, calibration, samples, **settings):
    paths = {"calibration": folder / "calibration.npy", "samples": folder / "samples.npy"}
    np.save(paths["calibration"], calibration)
    np.save(paths["samples"], samples)
    model = write_onnx(folder / "net.onnx", graph, weights=weights)
    return Job(model=model, task="tensors", **paths, **settings)


def scores_and_boxes(folder, **settings):
    sets = random_array(16, 8, 6, 6), random_array(4, 8, 6, 6, seed=1)
    return job_for(folder, SCORES_AND_BOXES, {"k": np.float32(640)}, *sets, **settings)
