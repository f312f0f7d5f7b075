import numpy as np
import pytest

from engine.errors import InputError
from engine.graph.cutting import with_inputs, with_outputs
from engine.importers import load
from tests.onnx_files import random_inputs, write_onnx
from tests.tflite_files import Graph, interpreter_for, real_values, run_litert

FORK = "(float[2,3] x, float[3] k) => (y) { a = Tanh(x) b = Mul(a, k) c = Abs(x) y = Add(b, c) }"


@pytest.fixture
def fork(tmp_path):
    return load(write_onnx(tmp_path / "net.onnx", FORK))


def test_inputs_that_are_still_needed_stay(fork):
    tail = with_inputs(fork, ["b"])
    assert tail.inputs == {"x": (2, 3), "b": (2, 3)}
    assert [layer.type for layer in tail.layers.values()] == ["Abs", "Add"]
    inputs = random_inputs(tail)
    np.testing.assert_allclose(tail.run(inputs)["y"], inputs["b"] + np.abs(inputs["x"]))
    assert list(fork.inputs) == ["x", "k"]


@pytest.mark.parametrize(
    ("names", "message"),
    [(["y"], "is an output"), (["a", "b"], "no output depends on 'a'"), (["bb"], "mean 'b'")],
)
def test_cuts_that_make_no_sense_are_refused(fork, names, message):
    with pytest.raises(InputError, match=message):
        with_inputs(fork, names)


def test_both_sides_of_a_cut_are_in_the_sources_layout(tmp_path):
    g = Graph()
    inner = g.conv(g.input((1, 5, 7, 3)), 3, 4, like=((), "float32", None, "inner"))
    model = load(g.save(tmp_path / "net.tflite", g.conv(inner, 4, 2)))
    interpreter = interpreter_for(model.path, experimental_preserve_all_tensors=True)
    inputs, expected = run_litert(interpreter)
    middle = with_outputs(model, ["inner"], keep_others=False).run(inputs)
    wanted = real_values(interpreter, interpreter.get_tensor_details()[inner])
    np.testing.assert_allclose(middle["inner"], wanted, atol=1e-5)
    for name, array in with_inputs(model, ["inner"]).run(middle).items():
        np.testing.assert_allclose(array, expected[name], atol=1e-4)
