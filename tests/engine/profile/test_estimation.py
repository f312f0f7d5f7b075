import csv
import json
from collections import defaultdict
from itertools import pairwise

import msgspec
import numpy as np
import pytest
from msgspec.structs import replace

from engine.compiler import compile_network
from engine.errors import InputError
from engine.net.hardware import Hardware
from engine.net.program import Region
from engine.profile.disassembly import disassemble
from engine.profile.estimation import estimate, estimate_in_detail
from engine.profile.exports import chrome_trace, tidl_performance_csv
from engine.profile.work import in_bursts
from engine.simulate.chip import ChipSimulator
from tests.onnx_files import random_array
from tests.quantized import load_graph, network_of, noise
from tests.random_networks import random_network

# Nothing but the array costs time.
IDEAL = Hardware(
    input_lanes=8,
    output_lanes=8,
    array_efficiency=1,
    dram_bytes_per_cycle=1e9,
    finish_elements_per_cycle=1e9,
    instruction_cycles=0,
    layer_cycles=0,
    call_us=0,
    conversion_elements_per_us=1e11,
)
TINY = Hardware(input_lanes=4, output_lanes=4, local_bytes=4096, bank_bytes=64, shared_bytes=2048)


def converted(folder, graph, recipe=None, **shapes):
    model = load_graph(folder, graph, {name: random_array(*s) for name, s in shapes.items()})
    return network_of(model, noise(model, 1), calibrator="minmax", **recipe or {})


def convolution(folder, inputs, outputs, groups=1, size=16, **recipe):
    graph = f"""(float[1,{inputs},{size},{size}] x) => (y) {{
        y = Conv<pads=[1,1,1,1], group={groups}>(x, w) }}"""
    return converted(folder, graph, recipe, w=(outputs, inputs // groups, 3, 3))


def heaviest(network, hardware):
    return max(estimate(compile_network(network, hardware)).layers, key=lambda layer: layer.macs)


@pytest.mark.parametrize(
    ("inputs", "outputs", "groups", "changes", "cycles_per_pixel"),
    [
        (16, 24, 1, {}, 9 * 2 * 3),
        (3, 9, 1, {}, 9 * 1 * 2),
        (3, 9, 1, {"packs_kernel": True}, 4 * 2),
        (16, 24, 1, {"column_lanes": 12}, 9 * 2 * 3 / 8),
        (16, 16, 4, {}, 9 * 4),
        (32, 32, 32, {"expands_groups": True}, 9 * 4 * 4),
        (32, 32, 32, {"depthwise_macs_per_cycle": 4}, 9 * 8),
        (16, 24, 1, {"finish_elements_per_cycle": 0.25}, 24 * 4),
    ],
)
def test_the_array_takes_what_its_lanes_allow(
    tmp_path, inputs, outputs, groups, changes, cycles_per_pixel
):
    layer = heaviest(convolution(tmp_path, inputs, outputs, groups), replace(IDEAL, **changes))
    assert layer.cycles == 256 * cycles_per_pixel
    assert layer.macs == 256 * 9 * outputs * inputs // groups
    assert layer.bound == "array"


def test_16_bit_activations_take_twice_as_long(tmp_path):
    narrow, wide = (heaviest(convolution(tmp_path, 8, 8, bits=bits), IDEAL) for bits in (8, 16))
    assert (narrow.mac_utilisation, wide.mac_utilisation) == (1, 0.5)


def test_loads_hide_behind_work_until_the_bus_is_the_limit(tmp_path):
    network = convolution(tmp_path, 16, 16, size=64)
    tiled = replace(IDEAL, local_bytes=20_000, bank_bytes=64, dram_efficiency=1)
    balanced = heaviest(network, replace(tiled, dram_bytes_per_cycle=1.5))
    assert balanced.transfer_cycles > 0.5 * balanced.compute_cycles
    assert balanced.cycles < 1.15 * balanced.compute_cycles
    starved = heaviest(network, replace(tiled, dram_bytes_per_cycle=0.1))
    assert starved.bound == "dram"
    assert starved.cycles >= 0.99 * starved.dram_bytes / 0.1


def test_broken_runs_take_whole_bursts():
    whole = Region(0, 0, "int8", (4, 10, 100), (1000, 100, 1))
    assert in_bursts(whole, 64) == 4032
    assert in_bursts(whole.part(slice(4), slice(2)), 64) == 4 * 256
    assert in_bursts(whole.part(slice(4), slice(10), slice(3)), 64) == 40 * 64


@pytest.fixture(scope="module", params=range(8))
def compiled(request, tmp_path_factory):
    model = random_network(tmp_path_factory.mktemp("random"), request.param)
    samples = noise(model, 1)
    hardware = replace(TINY, layout=("channels_last", "planar")[request.param % 2])
    program = compile_network(network_of(model, samples, calibrator="minmax"), hardware)
    return program, samples[0], estimate_in_detail(program)


def test_traffic_is_what_the_chip_simulator_moves(compiled):
    program, sample, result = compiled
    chip = ChipSimulator(program)
    chip.run(sample)
    assert result.profile.dram_bytes == chip.dram_bytes > 0


def test_the_parts_add_up(compiled):
    program, _, result = compiled
    profile, end = result.profile, max(span.end_ms for span in result.timeline.spans)
    assert [layer.name for layer in profile.layers] == [x.name for x in program.network.layers()]
    assert sum(layer.ms for layer in profile.layers) == pytest.approx(end, abs=1e-6)
    assert sum(msgspec.structs.astuple(profile.stages)) == pytest.approx(end, abs=1e-6)
    assert profile.latency_range_ms[0] < profile.latency_ms < profile.latency_range_ms[1]
    assert profile.pipelined_frames_per_second > profile.frames_per_second
    assert 0 < profile.peak_live_bytes <= profile.arena_bytes
    assert all(m.used_bytes <= m.capacity_bytes for m in profile.memories if m.capacity_bytes)
    assert msgspec.json.decode(msgspec.json.encode(profile), type=type(profile)) == profile


def bytes_of(program, regions):
    found = set()
    for region in regions:
        buffer = program.buffers[region.buffer]
        starts = np.tensordot(region.strides, np.indices(region.shape), 1).ravel()
        found |= {(buffer.memory, buffer.offset + region.offset + at) for at in starts.tolist()}
    return found


def test_no_byte_is_used_before_it_is_ready_or_overwritten_while_in_use(compiled):
    program, _, result = compiled
    written, used, engines = defaultdict(float), defaultdict(float), defaultdict(list)
    for span in result.timeline.spans:
        instruction = program.instructions[span.instruction]
        reads, writes = (bytes_of(program, r) for r in (instruction.reads(), instruction.writes()))
        assert all(written[byte] <= span.start_ms for byte in reads)
        assert all(used[byte] <= span.start_ms for byte in writes)
        written.update(dict.fromkeys(writes, span.end_ms))
        used.update({byte: max(used[byte], span.end_ms) for byte in reads | writes})
        engines[span.engine].append(span)
    assert all(a.end_ms <= b.start_ms for own in engines.values() for a, b in pairwise(own))


def test_local_buffers_never_share_a_place_and_a_time(compiled):
    local = [r for r in compiled[2].memory_map.rectangles if r.memory == "local"]
    for place, a in enumerate(local):
        for b in local[:place]:
            if a.offset < b.offset + b.size and b.offset < a.offset + a.size:
                assert b.end_ms <= a.start_ms


def test_the_listing_and_the_trace_hold_every_instruction(compiled):
    program, _, result = compiled
    numbered = [line.split()[0] for line in disassemble(program).splitlines() if line[:1] == " "]
    assert numbered == [str(n) for n in range(len(program.instructions))]
    events = json.loads(chrome_trace(result.profile, result.timeline))["traceEvents"]
    spans = [event for event in events if event["ph"] == "X"]
    assert {span["args"]["instruction"] for span in spans} == set(range(len(numbered)))
    end = max(span["ts"] + span["dur"] for span in spans)
    assert end == pytest.approx(result.profile.latency_ms * 1e3, abs=1e-3)


def test_layers_on_the_cpu_count_their_macs_and_a_second_call(tmp_path):
    graph = """(float[1,4,8,8] x) => (y) {
        a = Conv(x, u)  b = Conv<pads=[1,1,1,1]>(a, v)  c = ConvTranspose<strides=[2,2]>(b, t)
        y = Conv(c, u) }"""
    shapes = {"u": (4, 4, 1, 1), "v": (4, 4, 3, 3), "t": (4, 4, 2, 2)}
    slow_calls = replace(IDEAL, call_us=1e6)
    whole = estimate(compile_network(converted(tmp_path, graph, **shapes), slow_calls))
    network = converted(tmp_path, graph, {"on_cpu": frozenset("bc")}, **shapes)
    program = compile_network(network, slow_calls)
    split = estimate(program)
    on_cpu = [layer for layer in split.layers if layer.placement == "cpu"]
    assert [layer.macs for layer in on_cpu] == [64 * 16 * 9, 64 * 16 * 4]
    assert split.macs == whole.macs == 64 * 16 * 18
    assert (whole.npu_mac_share, split.npu_mac_share) == (1, 5 / 18)
    assert (round(whole.latency_ms), round(split.stages.network_ms)) == (1000, 2000)
    assert "call" in disassemble(program, on_cpu[1].index)


_TWICE = "a = Conv<pads=[1,1,1,1]>(x, w)  p = Conv<pads=[1,1,1,1]>(a, w)"


@pytest.mark.parametrize(
    ("body", "turns"),
    [
        (
            f"""y = If(bright) <then_branch = t () => (float[1,4,8,8] q) {{ q = Neg(x) }},
                else_branch = e () => (float[1,4,8,8] p) {{ {_TWICE} }}>""",
            1,
        ),
        (
            f"""five = Constant<value = int64 {{5}}>()
            y = Loop(five, bright) <body = b (int64 turn, bool on) => (bool go, float[1,4,8,8] p)
                {{ go = Identity(on)  {_TWICE} }}>""",
            5,
        ),
        (
            f"""y = Scan(x) <num_scan_inputs=1, scan_input_axes=[-1], body = b (float[1,4,8] row)
                => (float[1,4,8,8] p) {{ {_TWICE} }}>""",
            8,
        ),
    ],
    ids=["If", "Loop", "Scan"],
)
def test_branches_and_loops_cost_what_their_layers_would_on_the_cpu(tmp_path, body, turns):
    def on_cpu(body, recipe):
        graph = f"""(float[1,4,8,8] x) => (y) {{
            mean = ReduceMean<keepdims=0>(x)  bright = Cast<to=9>(mean)  {body} }}"""
        network = converted(tmp_path, graph, recipe, w=(4, 4, 3, 3))
        layers = estimate(compile_network(network, IDEAL)).layers
        own = [layer for layer in layers if layer.placement == "cpu" and layer.macs]
        return sum(layer.macs for layer in own), sum(layer.ms for layer in own)

    macs, ms = on_cpu(_TWICE.replace("p =", "y ="), {"on_cpu": frozenset("ay")})
    assert macs == 2 * 64 * 16 * 9
    assert on_cpu(body, None) == (turns * macs, pytest.approx(turns * ms, rel=0.01))


def test_a_batch_shares_dense_weights(tmp_path):
    network = converted(tmp_path, "(float[1,512] x) => (y) { y = MatMul(x, w) }", w=(512, 256))
    one, four = (estimate(compile_network(network, Hardware(), batch)) for batch in (1, 4))
    assert (one.batch.ms_per_sample, four.latency_ms) == (one.latency_ms, one.latency_ms)
    assert one.dram_bytes - four.batch.dram_bytes_per_sample == 512 * 256 * 3 // 4
    assert four.batch.ms_per_sample < one.latency_ms


def test_the_listing_of_one_layer(tmp_path):
    program = compile_network(convolution(tmp_path, 8, 8), Hardware())
    heading, *lines = disassemble(program, 1).splitlines()
    assert "(convolution)" in heading
    assert [line.split()[1] for line in lines] == ["copy", "copy", "compute"]
    with pytest.raises(InputError, match="no layer 9"):
        disassemble(program, 9)


def test_the_tidl_table_adds_up_and_keeps_names_as_text(tmp_path):
    profile = estimate(compile_network(convolution(tmp_path, 8, 8), Hardware()))
    named = tuple(replace(layer, name='\t=SUM(1,"2")\n') for layer in profile.layers)
    *table, time, traffic = tidl_performance_csv(replace(profile, layers=named)).splitlines()
    rows = list(csv.DictReader(table))
    assert [row["name"] for row in rows] == ['\'=SUM(1,"2")'] * 3
    assert sum(int(row["LayerCycles"]) for row in rows) == profile.cycles
    assert time.lower() == f"total network time (us) = {profile.latency_ms * 1e3:.2f}"
    assert traffic.lower().startswith("ddr bw (mega bytes) : total = ")
