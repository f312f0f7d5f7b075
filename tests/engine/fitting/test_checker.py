import numpy as np
import pytest

import engine
from engine.fitting.checker import examine
from engine.targets.target import builtin_targets, find_target
from tests.caffe_files import input_layer, layer, write_caffe
from tests.onnx_files import random_array, write_onnx


def conv(name, bottom="data", more="kernel_size: 1", tops=None):
    parameters = f"convolution_param {{ num_output: 4 {more} }}"
    return layer("Convolution", name, bottom, parameters, tops)


@pytest.fixture
def caffe(tmp_path):
    def load(*layers, shape=(1, 3, 16, 16)):
        return engine.load(write_caffe(tmp_path, input_layer(shape) + "".join(layers))[0])

    return load


def found(model, target, toolchain=None):
    return [(p.layer, p.severity) for p in engine.check(model, target, toolchain=toolchain)]


def test_every_violation_is_found_at_once_without_weights(caffe):
    model = caffe(
        conv("conv"),
        layer("Interp", "zoom", "conv", "interp_param { zoom_factor: 3 }"),
        layer("Reshape", "flat", "zoom", "reshape_param { shape { dim: [1, 4, -1, 2] } }"),
        layer("Permute", "turn", "flat", "permute_param { order: [0, 1, 3, 2] }"),
    )
    verdicts = examine(model, find_target("hi3559a"))
    zoom, flat, turn = verdicts.problems
    assert (verdicts.simulates, verdicts.vendor_accepts) == (True, False)
    assert [(p.layer, p.line) for p in verdicts.problems] == [("zoom", 3), ("flat", 4), ("turn", 5)]
    assert isinstance(zoom, engine.Problem) and zoom.file == str(model.path)
    assert "Upsample" in zoom.fix and "first dim" in flat.message
    assert turn.message == "Permute: the order is 0,1,3,2, and on hi3559a it must be 0,2,3,1"
    assert found(model, "int8") == []


def test_checking_leaves_the_model_as_it_was(tmp_path):
    weights = {"w": random_array(4, 3, 1, 1)}
    graph = "(float[1,3,8,8] x) => (y) { y = Conv(x, w) }"
    model = engine.load(write_onnx(tmp_path / "m.onnx", graph, weights=weights))
    engine.check(model, "tda4vm")
    inputs = {"x": random_array(1, 3, 8, 8)}
    expected = np.einsum("oi,nihw->nohw", weights["w"][:, :, 0, 0], inputs["x"])
    np.testing.assert_allclose(model.run(inputs)["y"], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("target", "more", "severity", "words"),
    [
        ("nvdla-small", "kernel_size: 32", None, ""),
        (
            "nvdla-small",
            "kernel_size: 33",
            "error",
            "33x33, and on nvdla-small it must be at most 32",
        ),
        ("tda4vm", "kernel_size: 9", None, ""),
        ("tda4vm", "kernel_size: 9 stride: 2", "error", "at most 7 when the stride is 2"),
        ("tda4vm", "kernel_size: 3 stride_h: 2 stride_w: 1", "error", "same on both axes"),
        ("tda4vm", "kernel_size: 8 stride: 8", "warning", "an assumed limit"),
        ("am68a", "kernel_size: 3 stride: 3", None, ""),
        ("am62a", "kernel_size: 3 stride: 3", "error", "3x3, which am62a does not take when"),
    ],
)
def test_limits_of_a_convolution(caffe, target, more, severity, words):
    verdicts = examine(caffe(conv("c", more=more), shape=(1, 3, 40, 40)), find_target(target))
    assert [p.severity for p in verdicts.problems] == ([severity] if severity else [])
    assert all(words in problem.message for problem in verdicts.problems)
    assert (severity == "error") != verdicts.vendor_accepts
    assert not verdicts.cpu_reasons  # a rewrite cures each of these errors
    assert all(p.fix.startswith("Export") == (severity == "error") for p in verdicts.problems)


@pytest.mark.parametrize(
    ("node", "words"),
    [
        ("Softmax<axis=1>(x)", "the axis is C"),
        ("Softmax<axis=3>(x)", None),
        ("Concat<axis=0>(x, x)", "the axis is an outer one"),
        ("Slice(x, zero, eight, two, two)", "the step is 2"),
        ('Pad<mode="reflect">(x, pads)', "the filling is reflect"),
        ("Pad(x, pads)", None),
        ('Resize<mode="linear">(x, , thrice)', "the scale factor is 3x3"),
        ("ArgMax<axis=1, keepdims=0>(x)", "the keepdims is false"),
        ("ReduceMax<axes=[3]>(x)", "the axis is W"),
        ("Clip(x, one)", "the lower bound is 1"),
        ("MaxPool<kernel_shape=[2,1]>(x)", "the kernel is 2x1"),
    ],
)
def test_facts_are_read_from_onnx_nodes(tmp_path, node, words):
    weights = {"zero": [0], "two": [2], "eight": [8], "pads": [0, 0, 1, 1] * 2}
    weights |= {"one": np.float32(1), "thrice": np.float32([1, 1, 3, 3])}
    graph = f"(float[1,4,8,8] x) => (y) {{ y = {node} }}"
    model = engine.load(write_onnx(tmp_path / "m.onnx", graph, weights=weights))
    problems = engine.check(model, "tda4vm")
    assert [words in problem.message for problem in problems] == ([True] if words else [])


def test_format_and_opset_concern_the_whole_network(tmp_path):
    graph = "(float[1,3,8,8] x) => (y) { y = Relu(x) }"
    old, new = (engine.load(write_onnx(tmp_path / f"{n}.onnx", graph, opset=n)) for n in (21, 22))
    assert found(old, "tda4vm") == found(old, "nvdla-small", "tengine") == []
    assert found(new, "tda4vm") == found(old, "hi3559a") == [("", "error")]


def test_cpu_placement_is_an_error_only_where_the_vendor_has_no_fallback(tmp_path, caffe):
    graph = "(float[1,3,8,8] x) => (y) { y = LRN<size=3>(x) }"
    model = engine.load(write_onnx(tmp_path / "m.onnx", graph))
    assert found(model, "tda4vm") == [("y", "error")]
    assert found(model, "tda4vm", "osrt") == found(model, "int8") == [("y", "note")]
    assert found(caffe(conv("c"), layer("Softmax", "p", "c")), "nvdla-small") == [("p", "note")]


def test_only_a_mark_tells_the_mapper_to_use_the_cpu(caffe):
    order = "permute_param { order: [0, 1, 3, 2] }"
    assert found(caffe(layer("Permute", "p_cpu", "data", order)), "hi3559a") == [("p_cpu", "note")]
    unmarked = caffe(layer("Permute", "p", "data", order))
    assert not examine(unmarked, find_target("hi3559a"), on_cpu=["p"]).vendor_accepts


def test_the_two_verdicts_are_apart(caffe):
    shape = "custom_param { shape { dim: [1, 3, 16, 16] } }"
    model = caffe(layer("Custom", "own", "data", shape), conv("c", "own"))
    verdicts = examine(model, find_target("hi3559a"))
    assert (verdicts.simulates, verdicts.vendor_accepts) == (False, True)
    assert (verdicts.npu_segments, verdicts.cpu_segments) == (1, 1)
    assert found(model, "tda4vm") == [("own", "error")]


@pytest.mark.parametrize("target", builtin_targets())
def test_layers_after_an_unknown_shape_are_said_to_be_unchecked(caffe, target):
    model = caffe(layer("Mystery", "m"), conv("a", "m"), conv("b", "a"))
    assert found(model, target) == [("m", "error"), ("a", "warning")]
    assert list(examine(model, find_target(target)).cpu_reasons) == ["m"]


@pytest.mark.parametrize(("count", "accepted"), [(8, True), (9, False)])
def test_nnie_takes_eight_segments(caffe, count, accepted):
    layers = [
        conv(f"c{n}", f"r{n - 1}_cpu" if n else "data") + layer("ReLU", f"r{n}_cpu", f"c{n}")
        for n in range(count)
    ]
    verdicts = examine(caffe(*layers), find_target("hi3559a"))
    assert (verdicts.npu_segments, verdicts.vendor_accepts) == (count, accepted)
    assert len(verdicts.cpu_reasons) == count
    assert verdicts.problems[-1].message.endswith(f"(and {count - 1} more alike)")


@pytest.mark.parametrize(("count", "accepted"), [(16, True), (17, False)])
def test_tidl_takes_sixteen_subgraphs(tmp_path, count, accepted):
    body = " ".join(f"c{n} = Conv(x{n}, w) x{n + 1} = Softsign(c{n})" for n in range(count))
    graph = f"(float[1,2,4,4] x0) => (x{count}) {{ {body} }}"
    path = write_onnx(tmp_path / "m.onnx", graph, weights={"w": random_array(2, 2, 1, 1)})
    assert examine(engine.load(path), find_target("tda4vm", "osrt")).vendor_accepts == accepted


@pytest.mark.parametrize(("count", "expected"), [(16, []), (17, [("c16", "error")])])
def test_reported_tops_count_as_outputs_of_a_segment(caffe, count, expected):
    chain = [conv(f"c{n}", f"c{n - 1}" if n else "data", tops=f"c{n}_report") for n in range(count)]
    assert found(caffe(*chain), "hi3559a") == expected


def test_roi_layers_are_counted_in_the_vendors_segments(caffe):
    size = "roi_pooling_param { pooled_h: 2 pooled_w: 2 }"
    pools = [layer("ROIPooling", f"roi{n}", ["c", "boxes"], size) for n in range(5)]
    start = conv("c") + layer("Proposal", "boxes", "c")
    for count, errors in [(2, 0), (3, 1), (5, 2)]:
        problems = engine.check(caffe(start, *pools[:count]), "hi3559a")
        assert sum(problem.severity == "error" for problem in problems) == errors


def test_inputs_names_and_idle_marks_are_warnings(caffe):
    model = caffe(conv("c"), layer("ReLU", "r", "c", tops="r_report"), conv("n" * 32, "r"))
    assert found(model, "hi3559a") == [("r", "warning"), ("n" * 32, "warning")]
    for shape in [(1, 3, 4, 16), (1, 2, 16, 16), (2, 3, 16, 16)]:
        assert found(caffe(conv("c"), shape=shape), "hi3559a") == [("data", "warning")]


def test_tengine_is_flagged_where_its_board_is_silently_wrong(caffe):
    leaky = caffe(conv("c"), layer("ReLU", "r", "c", "relu_param { negative_slope: 0.1 }"))
    (problem,) = engine.check(leaky, "nvdla-small", toolchain="tengine")
    assert (problem.layer, problem.severity) == ("r", "error") and "plain ReLU" in problem.fix
    unchecked = caffe(conv("c", more="kernel_size: 1 stride: 9"))
    assert found(unchecked, "nvdla-small", "tengine") == [("c", "error")]


def test_a_users_own_rule_applies(tmp_path, caffe):
    (tmp_path / "board.toml").write_text(
        'extends = "int8"\ncpu_fallback = "none"\n[rules.small]\nfact = "kernel"\nmax = 3\n'
        'evidence = "published"\nfix = "Use 3x3."'
    )
    (problem,) = engine.check(caffe(conv("c", more="kernel_size: 5")), tmp_path / "board.toml")
    assert problem.severity == "error" and problem.fix.endswith("Use 3x3.")
    assert "5x5, and on board it must be at most 3" in problem.message


def test_a_layer_that_no_tile_fits_is_reported_at_the_jobs_width(caffe):
    model, target = caffe(conv("wide"), shape=(1, 100, 2, 200)), find_target("ethos-u55")
    assert not examine(model, target).problems
    verdicts = examine(model, target, bits=16)
    (problem,) = verdicts.problems
    assert (problem.layer, problem.severity) == ("wide", "warning")
    assert "needs 41,984 bytes of SHRAM, which has 24,576" in problem.message
    assert list(verdicts.cpu_reasons) == ["wide"] and verdicts.vendor_accepts
