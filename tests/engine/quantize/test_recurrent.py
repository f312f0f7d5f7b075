"""LSTM, GRU and RNN: planned in float and then quantized, against ONNX Runtime."""

import numpy as np
import pytest

import engine
from engine.net import layers
from engine.net.network import CpuLayer
from engine.simulate import gates, specification
from engine.simulate.functional import Simulator
from tests.onnx_files import random_array, run_original
from tests.quantized import load_graph, network_of, noise, run_float_plan, sqnr

GATES = {"LSTM": 4, "GRU": 3, "RNN": 1}
ROWS, TERMS, SIZE = 3, 7, 5

# The operator, its attributes, the first states, the outputs and the number of steps.
CASES = {
    "lstm": ("LSTM", "", "", "y", 9),
    "lstm, last cell alone": ("LSTM", 'direction="reverse"', "", '"", "", c', 4),
    "lstm with state": ("LSTM", "", "h0, c0", "y, h, c", 1),
    "lstm both ways": ("LSTM", 'direction="bidirectional"', "fixed, c0", "y, h, c", 6),
    "lstm, last step alone": ("LSTM", 'direction="bidirectional"', '"", fixed', '"", h', 5),
    "long lstm": ("LSTM", "", "", "y", 200),
    "gru": ("GRU", 'direction="bidirectional"', "h0", "y, h", 8),
    "gru, reset last": ("GRU", 'direction="reverse", linear_before_reset=1', "fixed", "y, h", 8),
    "rnn": ("RNN", 'direction="bidirectional"', "h0", "y, h", 7),
}


def recurrent_model(folder, operator, attributes, firsts, outputs, steps, after=""):
    directions, gate_rows = 1 + ("bidirectional" in attributes), GATES[operator] * SIZE
    weights = {
        "w": random_array(directions, gate_rows, TERMS, seed=1) / 2,
        "r": random_array(directions, gate_rows, SIZE, seed=2) / 3,
        "b": random_array(directions, 2 * gate_rows, seed=3) / 2,
        "fixed": random_array(directions, ROWS, SIZE, seed=4) / 2,
    }
    inputs = [f"float[{steps},{ROWS},{TERMS}] x"]
    inputs += [f"float[{directions},{ROWS},{SIZE}] {s}" for s in ("h0", "c0") if s in firsts]
    attributes = ", ".join(filter(None, [f"hidden_size={SIZE}", attributes]))
    operands = f'x, w, r, b, "", {firsts}' if firsts else "x, w, r, b"
    results = "z" if after else outputs.replace('"", ', "")
    node = f"[memory] {outputs} = {operator}<{attributes}>({operands})"
    return load_graph(folder, f"({', '.join(inputs)}) => ({results}) {{ {node} {after} }}", weights)


@pytest.mark.parametrize("case", CASES)
def test_the_float_plan_is_the_model(tmp_path, case):
    model = recurrent_model(tmp_path, *CASES[case])
    (inputs,) = noise(model, 1)
    values = run_float_plan(model, inputs)
    for name, expected in run_original(model.path, inputs).items():
        np.testing.assert_allclose(values[name], expected, atol=2e-5)


@pytest.mark.parametrize(
    ("target", "bits", "decibels"),
    [("int8", 8, 34), ("int8", 16, 42), ("hi3559a", 8, 28), ("hi3559a", 16, 45)],
)
@pytest.mark.parametrize("case", [case for case in CASES if case != "long lstm"])
def test_the_quantized_layer_is_close_and_its_kernel_exact(tmp_path, case, target, bits, decibels):
    model = recurrent_model(tmp_path, *CASES[case])
    samples = noise(model)
    network = network_of(model, samples, target, bits=bits, calibrator="minmax")
    if (target, CASES[case][0]) == ("hi3559a", "GRU"):
        assert [layer.reason for layer in network.layers()] == ["hi3559a has no gru layer"]
        return
    assert {layer.sources for layer in network.layers()} == {("memory",)}
    simulator = Simulator(network)
    outputs, codes = simulator.run(samples[0]), simulator.trace(samples[0])
    for name, expected in run_original(model.path, samples[0]).items():
        assert sqnr(expected, outputs[name]) > decibels
    (steps,) = (layer for layer in network.layers() if isinstance(layer, layers.Recurrent))
    specified = specification.compute(steps, [codes[tensor] for tensor in steps.inputs])
    np.testing.assert_array_equal(codes[steps.output], specified)


@pytest.mark.parametrize("case", ["long lstm", "lstm both ways", "gru"])
def test_a_stored_program_is_small_and_gives_the_same(tmp_path, case):
    model = recurrent_model(tmp_path, *CASES[case])
    samples = noise(model, 2)
    net = engine.convert(model, "int8", samples)
    net.save(tmp_path / "net.npu")
    assert (tmp_path / "net.npu").stat().st_size < 12_000
    stored = engine.read(tmp_path / "net.npu").run(samples[0], mode="chip")
    for name, expected in net.run(samples[0]).items():
        np.testing.assert_array_equal(stored[name], expected)
    assert sqnr(model.run(samples[0])["y"], stored["y"]) > 32


def test_the_estimate_counts_both_products_of_every_step(tmp_path):
    model = recurrent_model(tmp_path, *CASES["gru"])
    profile = engine.convert(model, "int8", noise(model, 1)).profile()
    assert sum(layer.macs for layer in profile.layers) == 8 * ROWS * 2 * 3 * SIZE * (TERMS + SIZE)


def test_an_activation_leaves_the_sequence_for_the_last_step(tmp_path):
    after = "a = Relu(y) d = Add(h, c) z = Add(a, d)"
    model = recurrent_model(tmp_path, "LSTM", "", "", "y, h, c", 3, after)
    (inputs,) = noise(model, 1)
    expected = run_original(model.path, inputs)["z"]
    np.testing.assert_allclose(run_float_plan(model, inputs)["z"], expected, atol=2e-5)


@pytest.mark.parametrize(
    ("attributes", "firsts", "words"),
    [
        ("clip=0.5", "", "the attribute clip"),
        ("input_forget=1", "", "the attribute input_forget"),
        ('activations=["Sigmoid", "Relu", "Tanh"]', "", "the activations Sigmoid, Relu, Tanh"),
    ],
)
def test_a_variant_runs_on_the_cpu_and_says_why(tmp_path, attributes, firsts, words):
    model = recurrent_model(tmp_path, "LSTM", attributes, firsts, "y", 3)
    (layer,) = network_of(model, noise(model, 1)).layers()
    assert isinstance(layer, CpuLayer)
    assert layer.reason.endswith(words)


@pytest.mark.parametrize("integer_bits", [0, 3, 6, gates.MOST_INTEGER_BITS])
def test_the_tables_follow_their_curves(integer_bits):
    codes = np.arange(-(2**15), 2**15)
    tanh = np.tanh(np.ldexp(codes, integer_bits - 15))
    np.testing.assert_allclose(gates.tanh_table(integer_bits) / 2**15, tanh, atol=5e-4)
    sigmoid = 1 / (1 + np.exp(-codes / 2**12))
    np.testing.assert_allclose(gates.sigmoid_table() / 2**15, sigmoid, atol=5e-4)
