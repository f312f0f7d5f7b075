import numpy as np
import pytest

import engine
from engine.rewrites import rewrite
from engine.targets.operations import operations_of
from engine.targets.partition import partition
from engine.targets.target import find_target
from tests.caffe_files import input_layer, layer, write_caffe
from tests.onnx_files import random_array, random_inputs, write_onnx


def sides(model, *target):
    parts = partition(rewrite(model), find_target(*target)).parts
    return [(part.on_npu, [op.name for op in part.operations]) for part in parts]


def onnx_model(folder, body, outputs="y"):
    weights = {"w": random_array(4, 4, 1, 1), "dw": random_array(4, 1, 3, 3)}
    graph = f"(float[1,4,12,12] x) => ({outputs}) {{ {body} }}"
    return engine.load(write_onnx(folder / "m.onnx", graph, weights=weights))


@pytest.mark.parametrize(
    ("target", "words"),
    [
        ("nvdla-small", ["kernel is 1x100", "at most 32", "stride is 1x50", "at most 8"]),
        ("tda4vm", ["stride is 1x50", "the same on both axes"]),
    ],
)
def test_a_long_convolution_goes_to_the_cpu_under_its_own_name(tmp_path, target, words):
    graph = """(float[1,1,1000] x) => (y) {
        [padding] p = Pad(x, pads)  [frames] f = Conv<strides=[50]>(p, w)  [mix] y = Conv(f, v) }"""
    weights = {"pads": [0, 0, 2] * 2, "w": random_array(4, 1, 100), "v": random_array(4, 4, 1)}
    model = engine.load(write_onnx(tmp_path / "m.onnx", graph, weights=weights))
    ((operation, reason),) = partition(rewrite(model), find_target(target)).reasons.items()
    assert operation.name == "frames" and all(part in reason for part in words)
    assert sides(model, "hi3559a") == [(True, ["frames", "mix"])]
    inputs = random_inputs(model)
    expected, actual = model.run(inputs)["y"], engine.convert(model, target, [inputs]).run(inputs)
    np.testing.assert_allclose(actual["y"], expected, atol=0.05 * np.abs(expected).max())


def test_limits_that_are_assumed_or_only_the_toolchains_move_nothing(tmp_path):
    pool = onnx_model(tmp_path, "y = MaxPool<kernel_shape=[5,5]>(x)")
    assert sides(pool, "tda4vm") == [(True, ["y"])]
    depthwise = onnx_model(tmp_path, "y = Conv<group=4>(x, dw)")
    assert sides(depthwise, "nvdla-small") == [(True, ["y"])]


def test_branches_share_their_crossings(tmp_path):
    body = """a = Conv(x, w) b = Tanh(a) c = Conv(b, w)
              d = Conv(x, w) e = Tanh(d) f = Conv(e, w) y = Add(c, f)"""
    expected = [(True, ["a", "d"]), (False, ["b", "e"]), (True, ["c", "f", "y"])]
    assert sides(onnx_model(tmp_path, body), "nvdla-small") == expected


def test_light_layers_stay_with_the_cpu_layers_before_them(tmp_path):
    model = onnx_model(tmp_path, "a = Conv(x, w) b = Tanh(a) y = Relu(b)")
    assert sides(model, "nvdla-small") == [(True, ["a"]), (False, ["b", "y"])]


def test_tengine_offloads_no_concat_and_no_short_run(tmp_path):
    body = "a = Conv(x, w) b = Relu(a) c = Conv(b, w) d = Concat<axis=2>(c, c) y = Conv(d, w)"
    model = onnx_model(tmp_path, body)
    assert sides(model, "nvdla-small") == [(True, ["a", "b", "c", "d", "y"])]
    assert sides(model, "nvdla-small", "tengine") == [(True, ["a", "b", "c"]), (False, ["d", "y"])]


def test_imported_ranges_need_no_clip_layer(tmp_path):
    graph = """(float[1,4,4,4] x) => (y) <float s = {0.05}> {
        a = Conv(x, w) q = QuantizeLinear(a, s) d = DequantizeLinear(q, s) y = Conv(d, w) }"""
    path = write_onnx(tmp_path / "m.onnx", graph, weights={"w": random_array(4, 4, 1, 1)})
    assert [on_npu for on_npu, _ in sides(engine.load(path), "nvdla-small")] == [True]


def test_layers_spelled_out_in_several_nodes_stay_whole_through_the_rewrites(tmp_path):
    text = (
        input_layer((1, 4, 8, 8))
        + layer("Normalize", "norm", "data", "norm_param { across_spatial: 0 channel_shared: 0 }")
        + layer("Scale", "scale", "norm")
        + layer("LRN", "lrn", "scale", "lrn_param { norm_region: WITHIN_CHANNEL local_size: 3 }")
        + layer("Eltwise", "sum", ["lrn", "data"])
        + layer("Power", "line", "sum", "power_param { scale: 2 shift: 1 }")
    )
    weights = {"norm": [[1, 2, 3, 4]], "scale": [[2, 1, -1, 0.5]]}
    model = engine.load(*write_caffe(tmp_path, text, weights))
    operations = operations_of(rewrite(model))
    assert [op.kind for op in operations] == ["normalize", "lrn", "add", "scale", "scale"]
    assert operations[0].sources == ("norm", "scale")
    assert [len(op.outputs) for op in operations] == [1] * 5
    inputs = random_inputs(model)
    expected = model.run(inputs)["line"]
    actual = engine.convert(model, "hi3559a", [inputs]).run(inputs)["line"]
    np.testing.assert_allclose(actual, expected, atol=0.1 * np.abs(expected).max())
