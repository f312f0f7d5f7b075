import struct

import numpy as np
import pytest

import engine
from engine.analysis.dumps.tidl import layer_info, net_log, padded_bytes, write_tidl_traces
from engine.quantize.conversion import convert_model
from engine.quantize.recipe import Recipe
from engine.simulate.functional import Simulator
from engine.targets.target import find_target
from tests.onnx_files import random_array, random_inputs, write_onnx
from tests.shared_data import SHARED, needs_shared

BRANCHES = """(float[1,3,4,6] x) => (y) {
    a = Conv<pads=[1,1,1,1]>(x, w)
    b = Relu(a)
    c = MaxPool<kernel_shape=[3,3], pads=[1,1,1,1]>(x)
    y = Concat<axis=1>(b, c)
}"""


def converted(folder, graph=BRANCHES, weights=None, **recipe):
    weights = weights or {"w": random_array(5, 3, 3, 3)}
    model = engine.load(write_onnx(folder / "net.onnx", graph, weights=weights))
    sample = random_inputs(model)
    return convert_model(model, find_target("tda4vm"), [sample], Recipe(**recipe)), sample


def traces(folder, level, **recipe):
    network, sample = converted(folder, **recipe)
    write_tidl_traces(network, Simulator(network).trace(sample), folder / "out/trace", level)
    return {path.name: path.read_bytes() for path in sorted(folder.glob("out/*"))}, sample


@pytest.mark.parametrize(
    ("dtype", "letter"), [("uint8", "B"), ("int8", "b"), ("uint16", "H"), ("int16", "h")]
)
def test_padded_planes_follow_the_published_index(dtype, letter):
    limits = np.iinfo(dtype)
    codes = np.random.default_rng(0).integers(limits.min, limits.max, (1, 2, 3, 4), dtype)
    line, plane = 2 + 4 + 1, (1 + 3 + 3) * (2 + 4 + 1)
    expected = [0] * 3 * plane
    for c, y, x in np.ndindex(2, 3, 4):
        expected[c * plane + (1 + y) * line + 2 + x] = codes[0, c, y, x]
    packed = struct.pack(f"<{len(expected)}{letter}", *expected)
    assert padded_bytes(codes, (1, 2, 3, 1), spare_planes=1) == packed


def test_layers_are_numbered_alike_in_all_three(tmp_path):
    network, _ = converted(tmp_path)
    assert layer_info(network).splitlines() == [
        "0 0 x ",
        "1 1 x_netFormat ",
        "2 2 b ",
        "3 3 c ",
        "4 4 y_netFormat ",
        "5 5 y ",
        "6 0 x ",
    ]
    concat = [cell.split() for cell in net_log(network).splitlines()[8].split("|")]
    assert concat[:3] == [["4"], ["TIDL_ConcatLayer"], ["y_netFormat"]]
    assert concat[6] == ["2", "3", *"xxxxxx"]
    assert {name: len(data) for name, data in traces(tmp_path, 1)[0].items()} == {
        "trace0000_00001_00003_00006x00004.y": 72 * 4,
        "trace0001_00001_00003_00006x00004.y": 72,
        "trace0002_00001_00005_00006x00004.y": 120,
        "trace0003_00001_00003_00006x00004.y": 72,
        "trace0004_00001_00008_00006x00004.y": 192,
        "trace0005_00001_00008_00006x00004.y": 192 * 4,
    }


def test_level_2_has_the_border_that_the_readers_need(tmp_path):
    files, _ = traces(tmp_path, 2, bits=16)
    planes = np.frombuffer(files["trace0001_00001_00003_00006x00004.y"], "<i2").reshape(3, 6, 8)
    assert np.count_nonzero(planes) == np.count_nonzero(planes[:, 1:-1, 1:-1]) == 72


def test_level_3_adds_real_values_in_nchw(tmp_path):
    files, sample = traces(tmp_path, 3)
    joined = np.frombuffer(files["trace0004_00001_00008_00006x00004_float.bin"], "<f4")
    largest = np.lib.stride_tricks.sliding_window_view(sample["x"], (3, 3), (2, 3)).max(axis=(4, 5))
    np.testing.assert_allclose(joined.reshape(1, 8, 4, 6)[:, 5:, 1:-1, 1:-1], largest, atol=0.15)
    assert len(files) == 12


def test_level_0_writes_nothing_and_4_is_refused(tmp_path):
    assert not traces(tmp_path, 0)[0]
    with pytest.raises(engine.InputError, match="writeTraceLevel is 4"):
        traces(tmp_path, 4)


@needs_shared
def test_tables_equal_those_of_the_compiler_for_the_same_layers(tmp_path):
    stem = SHARED / "corpus/tidl/compiled_tda4vm/crnn/part0_tidl_net.bin"
    info = stem.with_name(f"{stem.name}.layer_info.txt").read_text(encoding="utf-8")
    x, _, a, b, c, d, e, _, y, _ = (f'"{line.split()[2]}"' for line in info.splitlines())
    same, halve = "Conv<pads=[1,1,1,1]>", "MaxPool<kernel_shape=[2,2], strides=[2,2]>"
    graph = f"""(float[1,1,32,100] {x}) => ({y}) {{
        s0 = {same}({x}, w0) {a} = Relu(s0) {b} = {halve}({a})
        s1 = {same}({b}, w1) {c} = Relu(s1) {d} = {halve}({c})
        s2 = {same}({d}, w2) {e} = Relu(s2)
        s3 = {same}({e}, w3) {y} = Relu(s3)
    }}"""
    channels = [(64, 1), (128, 64), (256, 128), (256, 256)]
    weights = {f"w{i}": random_array(*pair, 3, 3) for i, pair in enumerate(channels)}
    network, _ = converted(tmp_path, graph, weights)
    assert layer_info(network) == info
    assert net_log(network) == stem.with_name(f"{stem.name}_netLog.txt").read_text(encoding="utf-8")
