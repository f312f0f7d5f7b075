import numpy as np

from engine.config.job import Job
from engine.evaluation.chunks import Chunk
from engine.evaluation.subject import Examiner
from engine.pipeline.evaluating import subject_of
from engine.vision import Item, Sample
from tests.onnx_files import random_array
from tests.quantized import load_graph, noise

ROUNDING = """(float[1,32,12,12] x) => (y) {
    a = Conv(x, w)  codes = QuantizeLinear(a, step, zero)  b = DequantizeLinear(codes, step, zero)
    y = Conv(b, w) }"""


def test_a_model_that_rounds_has_the_float_answers_that_it_has_in_a_run(tmp_path):
    weights = {"w": random_array(32, 32, 3, 3), "step": np.float32(0.3), "zero": np.int8(0)}
    model = load_graph(tmp_path, ROUNDING, weights)
    (inputs,) = noise(model, 1)
    subject = subject_of(Job(model=model.path, task="tensors"), model, None)
    examiner = Examiner(subject, lambda reference, *_: reference)
    sample = Sample((Item("", None, None),), inputs, (), 1)
    expected = model.session(threads=1).run(inputs)
    np.testing.assert_equal(examiner(Chunk([sample], 1, [None])).outcomes, [expected])
