"""Whole networks: their layout, names and shapes."""

import numpy as np
import pytest

import engine
from engine.graph.layout import source_shape
from engine.importers import input_names, load
from engine.rewrites import rewrite
from tests.differential.tflite_networks import write_network
from tests.tflite_files import RELU, Graph, assert_matches_litert


def transposes(model):
    return [node for node in model.graph if node.op_type == "Transpose"]


@pytest.mark.parametrize(
    "seed", [*range(8), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(8, 200))]
)
def test_random_networks_match_litert_with_one_transposition_at_the_input(seed, tmp_path):
    model = load(write_network(tmp_path, seed, length=6))
    assert_matches_litert(model)
    rewritten = rewrite(model)
    assert_matches_litert(rewritten)
    assert [node.inputs[0].is_graph_input() for node in transposes(rewritten)] == [True]


def test_a_network_from_channels_first_needs_no_transposition(tmp_path):
    g = Graph()
    x = g.op("TRANSPOSE", [g.input((1, 3, 5, 8)), [0, 2, 3, 1]])
    model = load(
        g.save(tmp_path / "net.tflite", g.op("TRANSPOSE", [g.conv(x, 3, 4), [0, 3, 1, 2]]))
    )
    assert not transposes(model)
    assert_matches_litert(model)


def test_one_dimensional_convolutions_keep_their_channels_first(tmp_path):
    g = Graph()
    x = g.input((1, 11, 3))
    for inputs, outputs in ((3, 5), (5, 2)):
        wide = g.conv(g.op("EXPAND_DIMS", [x, np.int32(1)]), inputs, outputs, (1, 3))
        x = g.op("TANH", [g.op("RESHAPE", [wide, [1, 11, outputs]])])
    model = load(g.save(tmp_path / "net.tflite", x))
    assert len(transposes(model)) == 2
    assert_matches_litert(model)


def small_network(path):
    g = Graph()
    x = g.input((1, 5, 8, 3), name="图 in")
    inner = g.conv(x, 3, 4, like=((), "float32", None, "same"), fused_activation_function=RELU)
    unnamed = g.op("TANH", [inner], like=((), "float32", None, ""))
    return g, g.save(path, g.conv(unnamed, 4, 2, like=((), "float32", None, "same")))


def test_layers_and_shapes_are_the_files_own(tmp_path):
    model = load(small_network(tmp_path / "net.tflite")[1])
    assert (model.inputs, model.outputs) == ({"图 in": (1, 5, 8, 3)}, {"same": (1, 5, 8, 2)})
    first, second, third = model.layers.values()
    assert [layer.type for layer in (first, second, third)] == ["CONV_2D", "TANH", "CONV_2D"]
    assert (first.inputs, second.inputs, third.inputs) == (
        ("图 in",),
        first.outputs,
        second.outputs,
    )
    assert first.attributes["fused_activation_function"] == "RELU"
    values = {value.name: value for node in model.graph for value in node.outputs}
    assert source_shape(values[first.outputs[0]]) == (1, 5, 8, 4)


def test_open_sizes_are_asked_for_and_any_size_can_be_pinned(tmp_path):
    g, path = small_network(tmp_path / "net.tflite")
    g.stored.tensors[0].shape, g.stored.tensors[0].shapeSignature = [1, 1, 1, 3], [-1, -1, -1, 3]
    g.save(path, *g.stored.outputs)
    assert input_names(path) == ["图 in"]
    with pytest.raises(engine.InputError, match=r"open sizes, \[1, -1, -1, 3\]: give it a shape"):
        load(path)
    assert load(path, shapes={"图 in": (2, 7, 4, 3)}).outputs == {"same": (2, 7, 4, 2)}
    with pytest.raises(engine.InputError, match="5 channels"):
        load(path, shapes={"图 in": (1, 7, 4, 5)})


@pytest.mark.parametrize("target", ["int8", "nvdla-small", "hi3559a", "tda4vm"])
def test_the_layout_is_no_problem_for_a_chip(target, tmp_path):
    g = Graph()
    picture = g.conv(g.input((1, 16, 24, 3)), 3, 2)
    scores = g.op("FULLY_CONNECTED", [picture, g.weights(4, 16 * 24 * 2), -1], "FullyConnected")
    model = load(g.save(tmp_path / "net.tflite", g.conv(picture, 2, 8), scores))
    assert [problem for problem in engine.check(model, target) if problem.layer] == []
