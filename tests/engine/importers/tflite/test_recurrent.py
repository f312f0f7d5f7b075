import numpy as np
import pytest

from engine.errors import InputError
from engine.graph.cutting import with_inputs, with_outputs
from engine.importers import load
from tests.tflite_files import (
    RELU,
    TANH,
    VALID,
    Graph,
    assert_matches_litert,
    interpreter_for,
    run_litert,
)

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


def two_way_file(path, kind, merged, time_major, second_input=False):
    g, batch = Graph(), 2
    shape = (TIME, batch, FEATURES) if time_major else (batch, TIME, FEATURES)

    def state():
        return g.tensor((batch, UNITS), variable=True)

    def weights(count):
        shapes = [(UNITS, FEATURES), (UNITS, UNITS), (UNITS,)]
        return [[g.weights(*shape, spread=1) for _ in range(count)] for shape in shapes]

    x, operands = g.input(shape), []
    for _ in range(2):
        fresh, kept, biases = weights(4 if kind == "LSTM" else 1)
        gaps = ([-1] * 3, [-1] * 2) if kind == "LSTM" else ([], [state()])
        operands += [*fresh, *kept, *gaps[0], *biases, *gaps[1]]
    operands += [state() for _ in range(4 * (kind == "LSTM"))]
    operands += [g.input(shape) if second_input else -1, *[-1] * (8 if kind == "LSTM" else 2)]
    made = g.op(
        f"BIDIRECTIONAL_SEQUENCE_{kind}",
        [x, *operands],
        f"BidirectionalSequence{kind}",
        count=1 if merged else 2,
        fused_activation_function=TANH,
        merge_outputs=merged,
        time_major=time_major,
    )
    return g.save(path, *([made] if merged else made))


@pytest.mark.parametrize("kind", ["LSTM", "RNN"])
@pytest.mark.parametrize("settings", [(True, True), (False, False), (False, True, True)])
def test_both_directions(kind, settings, tmp_path):
    # Not merged with the batch first: LiteRT's LSTM then contradicts its own unmerged outputs.
    model = load(two_way_file(tmp_path / "net.tflite", kind, *settings))
    assert [node.op_type for node in model.graph].count(kind) == 2
    assert_matches_litert(model)


def streaming_file(path):
    """A convolution over the newest frame and the two before it, which a variable keeps."""
    g, past = Graph(), (1, 2, 1, FEATURES)
    setup = Graph(caller=g)

    def handle(graph, name):
        return graph.op(
            "VAR_HANDLE", [], "VarHandle", like=((), "resource"), shared_name=name, container=""
        )

    setup.op("ASSIGN_VARIABLE", [handle(setup, "past"), np.zeros(past, np.float32)], count=0)
    setup.op("ASSIGN_VARIABLE", [handle(setup, "gain"), np.float32([1, 2, 3])], count=0)
    g.op("CALL_ONCE", [], "CallOnce", count=0, init_subgraph_index=setup.index)
    gain = g.op("READ_VARIABLE", [handle(g, "gain")], like=((FEATURES,),))
    frame = g.op("MUL", [g.input((1, 1, 1, FEATURES), name="x"), gain], "Mul")
    kept = g.op("READ_VARIABLE", [handle(g, "past")], like=(past,))
    frames = g.op("CONCATENATION", [kept, frame], "Concatenation", axis=1)
    newest = g.op("SLICE", [frames, [0, 1, 0, 0], list(past)], like=(past,))
    g.op("ASSIGN_VARIABLE", [handle(g, "past"), newest], count=0)
    y = g.conv(frames, FEATURES, UNITS, (3, 1), padding=VALID)
    g.stored.tensors[y].name = "y"
    return g.save(path, y)


def test_a_variable_is_an_input_and_an_output(tmp_path):
    model = load(streaming_file(tmp_path / "net.tflite"))
    assert (list(model.inputs), list(model.outputs)) == (["x", "past"], ["y", "past/next"])
    oracle, past = interpreter_for(model.path), np.zeros(model.inputs["past"])
    for seed in range(4):
        inputs, expected = run_litert(oracle, seed)
        results = model.run({**inputs, "past": past})
        past = results["past/next"]
        np.testing.assert_allclose(results["y"], expected["y"], atol=1e-5)


def test_a_composite_is_its_subgraph(tmp_path):
    g = Graph()
    inner = Graph(caller=g)
    x = inner.input((2, 3))
    inner.returns(
        inner.op("MUL", [x, inner.op("LOGISTIC", [x], like=((2, 3),))], "Mul", like=((2, 3),))
    )
    options = {"name": "odml.silu", "decomposition_subgraph_index": inner.index}
    y = g.op(
        "STABLEHLO_COMPOSITE",
        [g.input((2, 3))],
        "StableHLOComposite",
        like=((2, 3),),
        composite_attributes=[0],
        **options,
    )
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
