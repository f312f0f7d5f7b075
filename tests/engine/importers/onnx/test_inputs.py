import logging

import numpy as np
import pytest

from engine.config.job import Job
from engine.errors import InputError
from engine.importers import load
from engine.pipeline import load_model
from tests.onnx_files import assert_matches_original, random_array, write_onnx


def relu(tmp_path, dims):
    return write_onnx(tmp_path / "m.onnx", f"(float[{dims}] x) => (y) {{ y = Relu(x) }}")


@pytest.mark.parametrize("batch", ["N", "?", "-1"])
def test_a_dynamic_batch_is_one(tmp_path, caplog, batch):
    with caplog.at_level(logging.INFO, "engine"):
        assert load(relu(tmp_path, f"{batch},3")).outputs == {"y": (1, 3)}
    assert "dynamic batch" in caplog.text


def test_inputs_share_a_pinned_batch(tmp_path):
    path = write_onnx(tmp_path / "m.onnx", "(float[N,3] a, float[N,3] b) => (y) { y = Add(a, b) }")
    assert load(path, shapes={"b": [4, 3]}).inputs == {"a": (4, 3), "b": (4, 3)}


def test_an_unpinned_dimension_says_how_to_pin_it(tmp_path):
    with pytest.raises(InputError) as error:
        load(relu(tmp_path, "N,3,height,32"))
    for part in ("'x'", "dimension 2 (height)", "shapes=", "--set shape=1,3,224,32", "m.onnx"):
        assert part in str(error.value)


@pytest.mark.parametrize(
    ("shapes", "message"),
    [
        ({"x": (1, 4, 8)}, "contradicts input 'x'"),
        ({"x": (1, 3)}, "contradicts input 'x'"),
        ({"image": (1, 3, 8)}, r"'image', but the inputs are \['x'\]"),
        ({"x": (1, 3, -1)}, "positive whole numbers"),
        ({"x": "1,3,8"}, "positive whole numbers"),
        ((1, 3, 8), "shapes are given as"),
    ],
)
def test_wrong_shapes(tmp_path, shapes, message):
    with pytest.raises(InputError, match=message):
        load(relu(tmp_path, "N,3,W"), shapes=shapes)


def test_stale_shapes_in_the_file_are_discarded(tmp_path):
    graph = "(float[1,W] x) => (float[1,5] y) <float[1,5] a> { a = Relu(x) y = Neg(a) }"
    model = load(write_onnx(tmp_path / "m.onnx", graph), shapes={"x": np.array([1, 9])})
    assert model.outputs == {"y": (1, 9)}


def test_weights_listed_as_inputs_are_not_inputs(tmp_path):
    graph = "(float[3] w, float[1,3] x) => (y) { y = Mul(x, w) }"
    model = load(write_onnx(tmp_path / "m.onnx", graph, 8, {"w": random_array(3)}))
    assert model.inputs == {"x": (1, 3)}
    assert_matches_original(model)


@pytest.mark.parametrize(("name", "code"), [("float16", 10), ("double", 11)])
def test_other_floats_become_float32(tmp_path, name, code):
    graph = f"""({name}[2,3] x) => ({name}[2,3] y) {{
        two = Constant<value = float {{2}}>()
        narrow = Cast<to={code}>(two)
        a = Mul(x, narrow)
        y = Add(a, w)
    }}"""
    model = load(write_onnx(tmp_path / "m.onnx", graph, 13, {"w": random_array(3).astype(name)}))
    assert_matches_original(model, 2e-3)
    assert model.run({"x": np.ones((2, 3))})["y"].dtype == np.float32
    assert model.graph.inputs[0].dtype.numpy() == np.float32


@pytest.mark.parametrize(
    "graph",
    [
        "(string[2] x) => (y) { y = Identity(x) }",
        "(seq(float[2]) x) => (y) { y = SequenceLength(x) }",
        "(float[2] x) => (y) { y = Cast<to=17>(x) }",
    ],
)
def test_ends_that_are_not_arrays_of_numbers(tmp_path, graph):
    with pytest.raises(InputError, match="has type"):
        load(write_onnx(tmp_path / "m.onnx", graph, 19))


BRANCHING = """(float[1,3] x, int64 rate) => (y) {
    usual = Constant <value_int = 16000> ()
    is_usual = Equal(rate, usual)
    y = If(is_usual) <
        then_branch = a () => (float[1,3] p) { p = Relu(x) },
        else_branch = b () => (float[1,3] q) { q = Neg(x) }>
}"""


@pytest.mark.parametrize(("rate", "taken"), [(16000, "Relu"), (8000, "Neg")])
def test_a_constant_input_chooses_its_branch(tmp_path, rate, taken):
    path = write_onnx(tmp_path / "m.onnx", BRANCHING)
    model = load_model(Job(model=path, constants=[f"rate={rate}"]))
    assert list(model.inputs) == ["x"]
    assert {node.op_type for node in model.graph} - {"Identity"} == {taken}
    x = random_array(1, 3)
    assert np.array_equal(
        model.run({"x": x})["y"], load(path).run({"x": x, "rate": np.array(rate)})["y"]
    )


@pytest.mark.parametrize(
    ("constants", "cause"),
    [
        (["rate=0.5"], "cannot hold 0.5"),
        (["sr=1"], "the inputs are"),
        (["rate"], "such as sr=16000"),
        (["rate=1", "x=0"], "leave one"),
    ],
)
def test_bad_constants_are_refused(tmp_path, constants, cause):
    with pytest.raises(InputError, match=cause):
        load_model(Job(model=write_onnx(tmp_path / "m.onnx", BRANCHING), constants=constants))
