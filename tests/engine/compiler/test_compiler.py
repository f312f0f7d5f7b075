import itertools

import numpy as np
import pytest

from engine.compiler import compile_network
from engine.compiler.allocation import allocate, live_bytes
from engine.compiler.storage import Block
from engine.net.constants import with_constants
from engine.net.hardware import Hardware
from engine.net.packing import pack, unpack
from engine.net.program import Compute, Copy, Expand
from tests.onnx_files import random_array
from tests.quantized import load_graph, network_of, noise

WEIGHTS = {
    "w": random_array(8, 8, 3, 3),
    "wide": random_array(64, 8, 1, 1),
    "other": random_array(64, 8, 1, 1, seed=1),
    "narrow": random_array(8, 64, 1, 1),
    "matrix": random_array(2048, 50),
    "halves": np.array([4, 4]),
}
SAME = "Conv<pads=[1,1,1,1]>"
TENSOR_BYTES = 8 * 16 * 16


def compiled(folder, body, recipe=None, **hardware):
    model = load_graph(folder, f"(float[1,8,16,16] x) => (y) {{ {body} }}", WEIGHTS)
    return compile_network(network_of(model, noise(model, 1), **recipe or {}), Hardware(**hardware))


def instructions_of(program, kind):
    layers = list(program.network.layers())
    return [i for i in program.instructions if layers[i.layer].kind == kind]


def dram_bytes(program):
    return sum(r.nbytes for i in program.instructions for r in program.in_dram(i))


@pytest.mark.parametrize("shape", [(8, 8, 3, 3), (11, 5, 2, 3), (3, 21, 1, 1), (9, 13)])
def test_weights_are_packed_in_the_documented_order(shape):
    hardware = Hardware(input_lanes=4, output_lanes=8)
    weights = np.arange(np.prod(shape), dtype=np.int16).reshape(shape)
    places = sorted(np.ndindex(shape), key=lambda p: (p[0] // 8, p[1] // 4, *p[2:], p[0], p[1]))
    packed = pack(weights, hardware)
    assert packed.tolist() == [weights[place] for place in places]
    np.testing.assert_array_equal(unpack(packed, shape, hardware), weights)


def test_a_chain_takes_turns_in_two_buffers(tmp_path):
    body = f"a = {SAME}(x, w) b = {SAME}(a, w) c = {SAME}(b, w) y = {SAME}(c, w)"
    assert compiled(tmp_path, body).arena_bytes == 2 * TENSOR_BYTES


def test_an_addition_overwrites_an_input(tmp_path):
    assert compiled(tmp_path, f"a = {SAME}(x, w) y = Add(a, x)").arena_bytes == 2 * TENSOR_BYTES


def test_one_wide_branch_ends_before_the_next_begins(tmp_path):
    body = """a = Conv(x, wide) b = Conv(x, other)
        c = Conv(a, narrow) d = Conv(b, narrow) y = Mul(c, d)"""
    assert compiled(tmp_path, body).arena_bytes == (8 + 2) * TENSOR_BYTES


@pytest.mark.parametrize(
    ("layout", "alignment", "is_free"),
    [("channels_last", 4, True), ("channels_last", 8, False), ("planar", 32, True)],
)
def test_concat_and_split_are_free_where_the_layout_allows(tmp_path, layout, alignment, is_free):
    body = "a, b = Split<axis=1>(x, halves) c = Tanh(a) d = Sigmoid(b) y = Concat<axis=1>(c, d)"
    program = compiled(tmp_path, body, layout=layout, alignment=alignment)
    assert len(instructions_of(program, "concat")) == (0 if is_free else 1)
    assert len(instructions_of(program, "slice")) == (0 if is_free else 1)


@pytest.mark.parametrize(("layout", "copies"), [("planar", 0), ("channels_last", 1)])
def test_flattening_is_free_on_a_planar_chip(tmp_path, layout, copies):
    program = compiled(tmp_path, "a = Flatten(x) y = MatMul(a, matrix)", layout=layout)
    assert len(instructions_of(program, "reshape")) == copies


def test_rows_are_padded_to_the_alignment(tmp_path):
    program = compiled(tmp_path, f"y = {SAME}(x, w)", layout="planar", alignment=32)
    assert program.arena_bytes == 2 * 8 * 16 * 32


def test_tensors_stay_on_the_chip_where_they_fit(tmp_path):
    body = f"a = {SAME}(x, w) b = {SAME}(a, w) y = {SAME}(b, w)"
    without, room_for_one, roomy = (
        dram_bytes(compiled(tmp_path, body, shared_bytes=n * TENSOR_BYTES)) for n in range(3)
    )
    assert (without - room_for_one, without - roomy) == (2 * TENSOR_BYTES, 4 * TENSOR_BYTES)


def test_loads_alternate_between_two_slots_so_that_they_overlap_with_work(tmp_path):
    program = compiled(
        tmp_path, f"y = {SAME}(x, w)", local_bytes=2200, bank_bytes=8, instruction_cycles=0,
        input_lanes=8, output_lanes=8, dram_bytes_per_cycle=2,
    )  # fmt: skip
    tiles = [i for i in program.instructions if isinstance(i, Compute)]
    offsets = [program.buffers[tile.sources[0].buffer].offset for tile in tiles]
    assert len(offsets) > 2
    assert all(first != second for first, second in itertools.pairwise(offsets))
    assert sum(tile.destination.nbytes for tile in tiles) == TENSOR_BYTES


def test_sparse_dense_weights_cost_less_traffic_and_come_back_whole(tmp_path):
    body = "a = Flatten(x) y = MatMul(a, matrix)"
    plain, sparse = (
        compiled(tmp_path, body, {"sparsity": 0.75}, compresses_weights=on) for on in (False, True)
    )
    assert {type(i) for i in instructions_of(sparse, "dense")} == {Expand, Copy, Compute}
    saved = (dram_bytes(plain) - dram_bytes(sparse)) / WEIGHTS["matrix"].size
    assert saved == pytest.approx(0.75 - 1 / 8, abs=0.01)
    first, second = (list(with_constants(p).layers())[2].weights.codes for p in (plain, sparse))
    np.testing.assert_array_equal(first, second)


@pytest.mark.parametrize("seed", range(10))
def test_live_blocks_never_overlap_and_waste_little(seed):
    rng = np.random.default_rng(seed)
    lives = [(step, step + int(rng.choice([1, 1, 1, 2, 5]))) for step in range(60)]
    blocks = [Block(int(rng.choice([64, 128, 192, 512])), *life, []) for life in lives]
    addresses = allocate(blocks, Hardware(shared_bytes=256 * (seed % 2)))
    for a, b in itertools.combinations(blocks, 2):
        (memory, at), (other, there) = addresses.of[a], addresses.of[b]
        if memory == other and a.first <= b.last and b.first <= a.last:
            assert at + a.size <= there or there + b.size <= at
    in_arena = [block for block in blocks if addresses.of[block][0] == "arena"]
    assert addresses.arena_bytes <= 1.05 * max(live_bytes(in_arena))
