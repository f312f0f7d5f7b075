import numpy as np
import pytest
from msgspec.structs import replace

from engine.compiler import compile_network
from engine.net.hardware import Hardware
from engine.net.program import Compute, Copy
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.simulate.chip import ChipFault, ChipSimulator, shortcuts
from engine.simulate.functional import Simulator
from engine.targets.target import find_target
from tests.onnx_files import random_array
from tests.quantized import load_graph, network_of, noise, sqnr
from tests.random_networks import random_network, tiny_hardware

TARGETS = ["int8", "tda4vm", "hi3559a", "nvdla-small", "am68a"]


@pytest.mark.parametrize("seed", range(40))
def test_chip_mode_equals_functional_mode_with_tiny_buffers(tmp_path, seed):
    model, target = random_network(tmp_path, seed), find_target(TARGETS[seed % len(TARGETS)])
    samples, hardware = noise(model, 2), tiny_hardware(seed)
    recipe = Recipe(bits=max(target.precisions) if seed % 3 == 0 else 8, calibrator="minmax")
    network = convert_model(model, target, samples, recipe, hardware)
    functional, chip = Simulator(network), ChipSimulator(compile_network(network, hardware))
    for sample in samples:  # the first run is checked byte by byte, and the second is not
        expected, actual = functional.trace(sample), chip.trace(sample)
        for tensor, codes in expected.items():
            np.testing.assert_array_equal(actual[tensor], codes, tensor.name)
        # Without a trace, both run from tapes.
        outputs = {tensor.name: expected[tensor] for tensor in network.outputs}
        np.testing.assert_equal(functional.run(sample), outputs)
        np.testing.assert_equal(chip.run(sample), outputs)


@pytest.mark.parametrize("name", ["tda4vm", "hi3559a"])
def test_shortcuts_leave_the_very_bytes_that_the_instructions_do(tmp_path, monkeypatch, name):
    graph = """(float[1,4,6,5] x) => (y) {
        a = Conv(x, w)  s = Sigmoid(a)  m = Mul(s, a)  t = Tanh(m)  y = Mul(t, s) }"""
    model = load_graph(tmp_path, graph, {"w": random_array(40, 4, 1, 1)})
    first, second = samples = noise(model, 2)
    hardware = replace(tiny_hardware(0), local_bytes=320, shared_bytes=0)
    program = compile_network(network_of(model, samples, name), hardware)
    tables, find = [], shortcuts.as_one_table
    monkeypatch.setattr(shortcuts, "as_one_table", lambda *a: tables.append(find(*a)) or tables[-1])
    quick, literal = ChipSimulator(program), ChipSimulator(program)
    quick.run(first)
    np.testing.assert_equal(quick.run(second), literal.run(second))
    np.testing.assert_equal(quick._memories._bytes, literal._memories._bytes)
    assert [table.output.name for table in tables if table] == ["m"]
    assert len(shortcuts.with_wider_tiles(program.instructions)) < len(program.instructions)


@pytest.fixture
def residual(tmp_path):
    graph = """(float[1,4,12,12] x) => (y) {
        [first] a = Conv<pads=[1,1,1,1]>(x, w)  [second] b = Conv<pads=[1,1,1,1]>(a, w)
        [third] c = Conv<pads=[1,1,1,1]>(b, w)  [sum] y = Add(a, c) }"""
    model = load_graph(tmp_path, graph, {"w": random_array(4, 4, 3, 3)})
    samples = noise(model, 1)
    hardware = Hardware(local_bytes=512, bank_bytes=16, input_lanes=2, output_lanes=2)
    program = compile_network(network_of(model, samples), hardware)
    ChipSimulator(program).run(samples[0])
    return program, samples[0]


def with_buffer(program, name, **changes):
    buffers = [
        replace(b, **changes) if (b.name, b.memory) == (name, "arena") else b
        for b in program.buffers
    ]
    return replace(program, buffers=tuple(buffers))


def with_first(program, kind, change):
    """`change` gives the instructions that stand in for the first one of a kind."""
    instructions = list(program.instructions)
    place = next(n for n, instruction in enumerate(instructions) if type(instruction) is kind)
    instructions[place : place + 1] = change(instructions[place])
    return replace(program, instructions=tuple(instructions))


def test_two_live_buffers_that_overlap_are_noticed(residual):
    program, inputs = residual
    kept = next(b for b in program.buffers if (b.name, b.memory) == ("a", "arena"))
    chip = ChipSimulator(with_buffer(program, "c", offset=kept.offset))
    for _ in range(2):
        with pytest.raises(ChipFault, match=r"layer 'sum'.*reads 'a'.*hold 'c'.*overlap"):
            chip.run(inputs)


def shifted(region, offset):
    return replace(region, offset=region.offset + offset)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda p: with_first(p, Copy, lambda i: []), "never written"),
        (lambda p: with_first(p, Compute, lambda i: []), "never written|overlap"),
        (lambda p: with_buffer(p, "b", size=100), "out of the bounds of buffer 'b'"),
        (lambda p: with_buffer(p, "b", offset=p.arena_bytes), "beyond the .* of the arena"),
        (lambda p: replace(p, hardware=replace(p.hardware, local_bytes=99)), "of the local memory"),
        (
            lambda p: with_first(p, Copy, lambda i: [replace(i, source=shifted(i.source, 8))]),
            "not those of its channels",
        ),
        (lambda p: with_first(p, Compute, lambda i: [replace(i, row=99)]), "is not valid"),
        (lambda p: replace(p, instructions=p.instructions[:-1]), "never delivers y"),
    ],
)
def test_a_faulty_program_is_an_error(residual, damage, cause):
    program, inputs = residual
    with pytest.raises(ChipFault, match=cause):
        ChipSimulator(damage(program)).run(inputs)


def test_a_layer_that_no_tiling_fits_goes_to_the_cpu(tmp_path):
    graph = "(float[1,4,9,40] x) => (y) { [tall] a = Conv(x, big) [small] y = Conv(a, w) }"
    weights = {"big": random_array(4, 4, 7, 1), "w": random_array(4, 4, 1, 1)}
    model = load_graph(tmp_path, graph, weights)
    samples, hardware = noise(model), Hardware(local_bytes=512, bank_bytes=32)
    network = convert_model(model, find_target("int8"), samples, Recipe(), hardware)
    (on_cpu,) = network.segments[0].layers
    assert on_cpu.name == "tall"
    assert "needs 1,152 bytes of buffer, which has 512" in on_cpu.reason
    result = ChipSimulator(compile_network(network, hardware)).run(samples[0])["y"]
    assert sqnr(model.run(samples[0])["y"], result) > 30
