import json

import pytest

from engine.errors import InputError
from engine.graph.ancestry import sources_of
from engine.graph.model import UNKNOWN_DOMAIN
from engine.importers import load
from tests.onnx_files import assert_matches_original, random_array, write_onnx


def test_layers_are_as_the_file_states_them(tmp_path):
    graph = """(float[1,2,4,4] x) => (y) {
        [conv] a = Conv<pads=[1,1,1,1]>(x, w)
        unread = Neg(a)
        y = Softmax<axis=2>(a)
    }"""
    model = load(write_onnx(tmp_path / "m.onnx", graph, 9, {"w": random_array(2, 2, 3, 3)}))
    assert list(model.layers) == ["conv", "y"]
    conv = model.layers["conv"]
    assert (conv.type, conv.inputs, conv.outputs) == ("Conv", ("x",), ("a",))
    assert json.dumps(conv.attributes) == '{"pads": [1, 1, 1, 1]}'
    assert [sources_of(node) for node in model.graph] == [("conv",), ("y",), ("y",), ("y",)]


def test_names_are_made_unique_and_order_is_restored(tmp_path):
    graph = """(float[3] x) => (z, b) {
        [twin] z = Neg(b)
        [twin] b = Relu(a)
        twin = Abs(x)
        a = Exp(twin)
    }"""
    model = load(write_onnx(tmp_path / "m.onnx", graph))
    assert [node.op_type for node in model.graph] == ["Abs", "Exp", "Relu", "Neg"]
    assert [node.name for node in model.graph] == list(model.layers)
    assert model.layers["twin"].type == "Relu"
    assert list(model.outputs) == ["z", "b"]


def test_omitted_outputs_get_names(tmp_path):
    graph = '(float[5,1,2] x) => (h) { "", h = GRU<hidden_size=3>(x, w, r) }'
    weights = {"w": random_array(1, 9, 2), "r": random_array(1, 9, 3)}
    model = load(write_onnx(tmp_path / "m.onnx", graph, 11, weights))
    assert all(value.name for value in model.graph[0].outputs)
    assert model.layers["h"].outputs == ("h",)
    assert_matches_original(model)


def test_local_functions_are_inlined(tmp_path):
    function = """<domain: "local", opset_import: ["": 11]>
        Block <slope> (a) => (c) { b = LeakyRelu<alpha: float = @slope>(a) c = Softmax(b) }"""
    graph = """(float[1,2,3] x) => (y) {
        once = local.Block<slope=0.5>(x)
        y = local.Block<slope=0.1>(once)
    }"""
    path = write_onnx(tmp_path / "m.onnx", graph, 11, domains=["local"], functions=function)
    model = load(path)
    assert not model.onnx_model.functions
    assert [layer.type for layer in model.layers.values()] == ["LeakyRelu", "Softmax"] * 2
    assert_matches_original(model)


def test_contributed_operators_run_and_have_shapes(tmp_path):
    graph = "(float[2,3] x) => (y) { a = com.microsoft.QuickGelu(x) y = Transpose(a) }"
    model = load(write_onnx(tmp_path / "m.onnx", graph, domains=["com.microsoft"]))
    assert model.outputs == {"y": (3, 2)}
    assert_matches_original(model)


def test_unknown_operators_load_and_are_all_listed(tmp_path):
    graph = """(float[N,4] x) => (y) <float[N,2] a> {
        [first] a = acme.Halve(x)
        b = Relu(a)
        [second] c = Mystery(b)
        d = Softmax(c)
        [third] y = acme.Finish(d)
    }"""
    model = load(write_onnx(tmp_path / "m.onnx", graph, 11, domains=["acme"]))
    unknown = [node.name for node in model.graph if node.domain == UNKNOWN_DOMAIN]
    assert unknown == ["first", "second", "third"]
    assert model.graph[1].outputs[0].shape == [1, 2]
    with pytest.raises(InputError, match=r"Halve \('first'\), Mystery \('second'\), Finish"):
        model.run({"x": random_array(1, 4)})


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("[bad] y = Add(x, w)", "layer 'bad': Add with inputs"),
        ("[bad] y = Conv(x)", "layer 'bad': Conv"),
        ("[bad] y = Conv(x, w)", "layer 'bad': .*3 channels.* 5"),
        ("[bad] y = Relu<speed=3>(x)", "layer 'bad': .*speed"),
        ("[bad] y = MaxPool<kernel_shape=[2,2], strides=[0,0]>(x)", "layer 'bad': strides"),
        ("[bad] y = MaxPool<kernel_shape=[9,9]>(x)", "layer 'bad': .*too small"),
        ('[bad] y = MaxPool<kernel_shape=[2,2], auto_pad="FULL">(x)', "layer 'bad': auto_pad"),
        ("y = Add(x, ghost)", "'ghost', which nothing produces"),
        ("a = Relu(y) y = Relu(a)", "cycle"),
        ("y = Relu(x) y = Neg(x)", "malformed"),
    ],
)
def test_invalid_graphs(tmp_path, body, message):
    graph = f"(float[1,3,4,4] x) => (y) {{ {body} }}"
    with pytest.raises(InputError, match=message):
        load(write_onnx(tmp_path / "m.onnx", graph, 13, {"w": random_array(2, 5, 3, 3)}))
