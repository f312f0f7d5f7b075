import numpy as np
import pytest

from engine.errors import InputError
from engine.graph.cutting import with_inputs, with_outputs
from engine.importers import load
from tests.tflite_files import RELU, TANH, Graph, assert_matches_litert

FEATURES, UNITS, TIME = 3, 5, 4


def lstm_file(path, shape, batch, extras=(), kind="UnidirectionalSequenceLSTM", **options):
    g, outputs = Graph(), 2 if "projection" in extras else UNITS

    def gates(*shape, count=4, used=True):
        made = [g.weights(*shape, spread=1) if used else -1 for _ in range(count)]
        return [-1, *made[1:]] if "coupled" in extras else made

    operands = [
        g.input(shape, name="x"),
        *gates(UNITS, FEATURES),
        *gates(UNITS, outputs),
        *gates(UNITS, count=3, used="peepholes" in extras),
        *gates(UNITS),
        *([g.weights(outputs, UNITS), g.weights(outputs)] if "projection" in extras else [-1, -1]),
        g.tensor((batch, outputs), name="h", variable=True),
        g.tensor((batch, UNITS), name="c", variable=True),
        *gates(UNITS, used="norms" in extras),
    ]
    name = "LSTM" if kind == "LSTM" else "UNIDIRECTIONAL_SEQUENCE_LSTM"
    options = {"fused_activation_function": TANH, **options}
    return g.save(path, g.op(name, operands, kind, like=((), "float32", None, "y"), **options))


@pytest.mark.parametrize(
    ("shape", "batch", "options"),
    [
        ((1, TIME, FEATURES), 1, {"cell_clip": 10}),
        ((2, TIME, FEATURES), 2, {}),
        ((TIME, 2, FEATURES), 2, {"time_major": True}),
        ((2, FEATURES), 2, {"kind": "LSTM"}),
    ],
)
def test_a_plain_lstm_is_one_node(shape, batch, options, tmp_path):
    model = load(lstm_file(tmp_path / "net.tflite", shape, batch, **options))
    assert [node.op_type for node in model.graph].count("LSTM") == 1
    assert_matches_litert(model)


@pytest.mark.parametrize(
    ("extras", "options"),
    [
        (["peepholes", "projection"], {"proj_clip": 0.4}),
        (["coupled", "norms"], {"cell_clip": 0.5, "fused_activation_function": RELU}),
    ],
)
def test_other_lstms_are_unrolled(extras, options, tmp_path):
    path = lstm_file(tmp_path / "net.tflite", (2, TIME, FEATURES), 2, extras, **options)
    assert_matches_litert(load(path), 1e-4)


def test_cut_at_its_state_an_lstm_runs_as_a_stream(tmp_path):
    path = lstm_file(tmp_path / "net.tflite", (1, TIME, FEATURES), 1)
    x = np.random.default_rng(0).standard_normal((1, TIME, FEATURES), np.float32)
    one_step = with_inputs(load(path, shapes={"x": (1, 1, FEATURES)}), ["h", "c"])
    one_step = with_outputs(one_step, ["h/next", "c/next"], keep_others=True)
    state = {name: np.zeros((1, 1, UNITS)) for name in "hc"}
    for time, expected in enumerate(load(path).run({"x": x})["y"][0]):
        results = one_step.run({"x": x[:, time : time + 1], **state})
        state = {name: results[f"{name}/next"] for name in "hc"}
        np.testing.assert_allclose(results["y"][0, 0], expected, atol=1e-6)


@pytest.mark.parametrize("activation", [TANH, RELU])
def test_rnn(activation, tmp_path):
    g = Graph()
    weights = [g.weights(UNITS, FEATURES), g.weights(UNITS, UNITS), g.weights(UNITS)]
    operands = [g.input((2, TIME, FEATURES)), *weights, g.tensor((2, UNITS), variable=True)]
    options = {"fused_activation_function": activation}
    y = g.op("UNIDIRECTIONAL_SEQUENCE_RNN", operands, "SequenceRNN", **options)
    assert_matches_litert(load(g.save(tmp_path / "net.tflite", y)))


def gru_step(g, x, hidden):
    def gates(source, terms):
        operands = [source, g.weights(3 * UNITS, terms), g.weights(3 * UNITS)]
        product = g.op("FULLY_CONNECTED", operands, "FullyConnected")
        return g.op("SPLIT", [np.int32(1), product], "Split", count=3, num_splits=3)

    fresh, kept = gates(x, FEATURES), gates(hidden, UNITS)
    update, reset = (g.op("LOGISTIC", [g.op("ADD", [fresh[i], kept[i]], "Add")]) for i in (0, 1))
    candidate = g.op("TANH", [g.op("ADD", [fresh[2], g.op("MUL", [reset, kept[2]], "Mul")], "Add")])
    change = g.op("MUL", [update, g.op("SUB", [hidden, candidate], "Sub")], "Mul")
    return g.op("ADD", [candidate, change], "Add")


def gru_loop(path, limit_is_input=False):
    """A GRU as the converter writes it: a WHILE that counts, gathers a step and stores one."""
    g = Graph()
    carried = [
        ((), "int32"),
        ((), "int32"),
        ((1, UNITS),),
        ((TIME, 1, UNITS),),
        ((TIME, 1, FEATURES),),
    ]
    condition, body = Graph(caller=g), Graph(caller=g)
    counters = [condition.input(*like) for like in carried][:2]
    condition.returns(condition.op("LESS", counters, like=((), "bool")))
    time, limit, hidden, history, sequence = (body.input(*like) for like in carried)
    hidden = gru_step(body, body.op("GATHER", [sequence, time], "Gather"), hidden)
    place = body.op(
        "PACK", [time, np.int32(0), np.int32(0)], "Pack", like=carried[0], values_count=3
    )
    row = body.op("RESHAPE", [hidden, [1, 1, UNITS]])
    history = body.op("DYNAMIC_UPDATE_SLICE", [history, row, place])
    later = body.op("ADD", [time, np.int32(1)], "Add", like=carried[0])
    body.returns(later, limit, hidden, history, sequence)
    steps = g.op("TRANSPOSE", [g.input((1, TIME, FEATURES)), [1, 0, 2]])
    limit = g.input((), "int32") if limit_is_input else np.int32(TIME)
    operands = [
        np.int32(0),
        limit,
        *(np.zeros(like[0], np.float32) for like in carried[2:4]),
        steps,
    ]
    subgraphs = {"cond_subgraph_index": condition.index, "body_subgraph_index": body.index}
    return g.save(path, *g.op("WHILE", operands, "While", like=carried, **subgraphs)[2:4])


def test_a_gru_in_a_loop_is_unrolled(tmp_path):
    model = load(gru_loop(tmp_path / "net.tflite"))
    assert [layer.type for layer in model.layers.values()] == ["TRANSPOSE", "WHILE"]
    assert_matches_litert(model)


def test_a_loop_whose_length_is_data_is_refused_by_name(tmp_path):
    with pytest.raises(InputError, match="WHILE"):
        load(gru_loop(tmp_path / "net.tflite", limit_is_input=True)).require_runnable()


@pytest.mark.parametrize("choice", [False, True])
def test_a_branch_on_a_constant(choice, tmp_path):
    g = Graph()
    branches = {}
    for side, kind in (("then", "TANH"), ("else", "ABS")):
        branch = Graph(caller=g)
        branches[f"{side}_subgraph_index"] = branch.returns(branch.op(kind, [branch.input((2, 3))]))
    y = g.op("IF", [np.array([choice]), g.input((2, 3))], "If", **branches)
    assert_matches_litert(load(g.save(tmp_path / "net.tflite", y)))
