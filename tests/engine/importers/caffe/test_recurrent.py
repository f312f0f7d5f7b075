"""LSTM and RNN against a loop over Caffe's equations, since OpenCV's layer takes no `cont`."""

import numpy as np
import pytest

from engine.errors import InputError
from engine.importers.caffe import load_caffe
from tests.caffe_files import input_layer, layer, write_caffe

STEPS, STREAMS, UNITS = 5, 2, 4
INDICATOR = f"continuation_indicator_param {{ time_step: {STEPS} batch_size: {STREAMS} }}"


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def by_loop(kind, inputs, cont, blobs):
    weight, bias, *rest = blobs
    bias = bias + (inputs["static"] @ rest.pop(0).T if "static" in inputs else 0)
    h, c = (inputs.get(name, np.zeros((1, STREAMS, UNITS)))[0] for name in ("h0", "c0"))
    outputs = []
    for x, keep in zip(inputs["data"], cont[..., None], strict=True):
        sums = x.reshape(STREAMS, -1) @ weight.T + (keep * h) @ rest[0].T + bias
        if kind == "LSTM":
            i, f, o, g = np.split(sums, 4, axis=1)
            c = keep * sigmoid(f) * c + sigmoid(i) * np.tanh(g)
            h = sigmoid(o) * np.tanh(c)
        else:
            h = np.tanh(sums)
        outputs.append(h if kind == "LSTM" else np.tanh(h @ rest[1].T + rest[2]))
    return {"y": np.array(outputs), "h": h[None], "c": c[None]}


@pytest.mark.parametrize("kind", ["LSTM", "RNN"])
@pytest.mark.parametrize("exposed", [False, True])
@pytest.mark.parametrize("source", ["indicator", "input", "input and static", "none"])
def test_matches_a_loop(tmp_path, kind, exposed, source):
    rng = np.random.default_rng(0)
    rows, states = (4 * UNITS, ["h", "c"]) if kind == "LSTM" else (UNITS, ["h"])
    states = states if exposed else []
    shapes = {
        "data": (STEPS, STREAMS, 2, 3),
        **({"static": (STREAMS, 7)} if "static" in source else {}),
    }
    shapes |= {f"{name}0": (1, STREAMS, UNITS) for name in states}
    inputs = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    blob_shapes = [(rows, 6), (rows,), *[(rows, 7)] * ("static" in source), (rows, UNITS)]
    blob_shapes += [(UNITS, UNITS), (UNITS,)] * (kind == "RNN")
    blobs = [rng.normal(size=shape) / 2 for shape in blob_shapes]

    cont, bottoms = np.ones((STEPS, STREAMS)), list(inputs)
    text = ""
    if source != "none":
        bottoms.insert(1, "cont")
    if source == "indicator":
        cont[0], text = 0, layer("ContinuationIndicator", "cont", [], INDICATOR)
    elif source != "none":
        cont[0, 0] = cont[3, 1] = 0
        inputs["cont"] = cont
    fields = f"recurrent_param {{ num_output: {UNITS} expose_hidden: {exposed} }}"
    text += layer(kind, "y", bottoms, fields, ["y", *states])
    head = "".join(input_layer(array.shape, name) for name, array in inputs.items())
    model = load_caffe(*write_caffe(tmp_path, head + text, {"y": blobs}), {})

    actual, expected = model.run(inputs), by_loop(kind, inputs, cont, blobs)
    assert list(actual) == ["y", *states]
    for name, array in actual.items():
        assert array.shape == model.outputs[name]
        np.testing.assert_allclose(array, expected[name], atol=1e-5)
    assert sum(node.op_type == kind for node in model.graph) == (STEPS if "input" in source else 1)


def test_cont_must_have_a_number_for_each_step_and_stream(tmp_path):
    text = input_layer((5, 2, 3)) + input_layer((2, 5), "cont")
    text += layer("LSTM", "y", ["data", "cont"], "recurrent_param { num_output: 4 }")
    with pytest.raises(InputError, match=r"'cont' is \[2, 5\], and must be \[5, 2\]"):
        load_caffe(write_caffe(tmp_path, text)[0], None, {})
