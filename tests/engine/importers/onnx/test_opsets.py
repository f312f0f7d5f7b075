"""Operators whose form or meaning changed between opsets, against ONNX Runtime on the file."""

import numpy as np
import onnx
import pytest

from engine.errors import InputError
from engine.graph.ancestry import sources_of
from engine.graph.values import IR_VERSION, OPSET
from engine.importers import load
from tests.onnx_files import assert_matches_original, random_array, write_onnx

WEIGHTS = {
    "up": np.float32([1, 1, 2, 1.5]),
    "down": np.float32([1, 1, 0.7, 0.6]),
    "mixed": np.float32([1, 1, 0.7, 2.5]),
    "empty": np.float32([]),
    "sizes": np.int64([1, 4, 7, 9]),
    "c": np.abs(random_array(4)),
    "pair": np.float32([2, -3]),
    "indices": np.int64([[[[3, 1]]]]),
    "updates": np.float32([[[[7, 8]]]]),
    "grid": random_array(1, 3, 3, 2),
}


def one_node(tmp_path, opset, body):
    return write_onnx(tmp_path / "m.onnx", f"(float[1,4,10,6] x) => (y) {{{body}}}", opset, WEIGHTS)


@pytest.mark.parametrize(
    ("opset", "body"),
    [
        (7, "y = Upsample<scales=[1.0,1.0,2.0,1.5]>(x)"),
        (7, "y = BatchNormalization<spatial=1>(x, c, c, c, c)"),
        (7, "y, mask = Dropout<ratio=0.3>(x)"),
        (8, "y = ImageScaler<scale=0.5, bias=[1.0,2.0,3.0,4.0]>(x)"),
        (8, "y = Affine<alpha=2.0, beta=-1.0>(x)"),
        (9, 'y = Upsample<mode="linear">(x, up)'),
        (9, "y = Slice<starts=[1,-4], ends=[9223372036854775807,-1], axes=[1,3]>(x)"),
        (9, "y = Slice<starts=[0,1], ends=[1,3]>(x)"),
        (9, "y, where = TopK<k=2, axis=2>(x)"),
        (9, "y = Scatter<axis=3>(x, indices, updates)"),
        (10, "y = Resize(x, up)"),
        (10, "y = Resize(x, down)"),
        (10, "y = Resize(x, mixed)"),
        (10, 'y = Resize<mode="linear">(x, mixed)'),
        (10, "y = Clip<max=0.5>(x)"),
        (10, "y = Clip<min=-0.1, max=0.5>(x)"),
        (10, "y = Pad<pads=[0,0,1,2,0,0,3,0], value=1.5>(x)"),
        (11, "y = Resize(x, empty, empty, sizes)"),
        (11, 'y = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn">(x, empty, up)'),
        (11, "y = Softmax(x)"),
        (11, "y = Softmax<axis=-2>(x)"),
        (11, "y = LogSoftmax<axis=2>(x)"),
        (11, "y = Hardmax<axis=2>(x)"),
        (11, "a = Unsqueeze<axes=[2]>(x) y = Squeeze<axes=[0]>(a)"),
        (11, "a, y = Split<axis=1, split=[1,3]>(x)"),
        (12, "y = ReduceSum<axes=[1], keepdims=0>(x)"),
        (13, "y = Softmax<axis=1>(x)"),
        (13, "a, y = Split<axis=2>(x)"),
        (13, "y = Resize(x, , down)"),
        (13, "y = GlobalLpPool<p=3>(x)"),
        (16, 'y = GridSample<mode="bicubic">(x, grid)'),
        (17, "y = ReduceMean<axes=[2,3]>(x)"),
        (17, "y = ReduceMax(x)"),
        (17, "a = ReduceMax<axes=[3]>(x) y = DFT(a)"),
        (18, "y = GroupNormalization<num_groups=2>(x, pair, pair)"),
        (24, "y = Swish<alpha=0.7>(x)"),
        (28, 'y = SpaceToDepth<blocksize=2, mode="DCR">(x)'),
    ],
)
def test_meaning_is_kept(tmp_path, opset, body):
    model = load(one_node(tmp_path, opset, body))
    assert_matches_original(model)
    assert model.onnx_model.opset_imports == {"": OPSET}
    assert model.onnx_model.ir_version == IR_VERSION
    assert -1 not in model.outputs["y"]
    assert {name for node in model.graph for name in sources_of(node)} == set(model.layers)
    assert all(sources_of(node) for node in model.graph)


@pytest.mark.parametrize("shape", ["1,10", "1,10,1,1", "2,1,10"])
def test_old_softmax_over_one_real_axis_stays_one_node(tmp_path, shape):
    graph = f"(float[{shape}] x) => (y) {{ y = Softmax(x) }}"
    model = load(write_onnx(tmp_path / "m.onnx", graph, opset=9))
    assert [node.op_type for node in model.graph] == ["Softmax"]
    assert_matches_original(model)


def test_old_operators_inside_a_branch_are_converted(tmp_path):
    body = """
        top = ReduceMax<keepdims=0>(x)
        mean = ReduceMean<keepdims=0>(x)
        which = Greater(top, mean)
        y = If(which) <then_branch = a () => (float[1,4,10,6] p) { p = Softmax<axis=2>(x) },
                       else_branch = b () => (float[1,4,10,6] q) { q = Clip<min=0.0>(x) }>
    """
    model = load(one_node(tmp_path, 10, body))
    assert_matches_original(model)
    assert model.layers["y"].inputs == ("which", "x")


def test_the_newest_opset_is_read(tmp_path):
    model = load(one_node(tmp_path, onnx.defs.onnx_opset_version(), "y = Relu(x)"))
    x = random_array(1, 4, 10, 6)
    np.testing.assert_array_equal(model.run({"x": x})["y"], np.maximum(x, 0))


@pytest.mark.parametrize(
    ("opset", "body", "operator"),
    [
        (29, 'y = ScatterElements<axis=3, reduction="mean">(x, indices, updates)', "Scatter"),
        (29, "y = MeanVarianceNormalization(x)", "MeanVarianceNormalization"),
        (29, "y = Log1p(x)", "Log1p"),
    ],
)
def test_what_only_a_newer_opset_can_say_is_refused_by_name(tmp_path, opset, body, operator):
    model = load(one_node(tmp_path, opset, body))
    with pytest.raises(InputError, match=operator):
        model.require_runnable()


@pytest.mark.parametrize(
    "body", ['y = SpaceToDepth<blocksize=2, mode="CRD">(x)', "wave = Cos(x) y = Mod(x, wave)"]
)
def test_newer_settings_that_are_spelled_out(tmp_path, body):
    assert_matches_original(load(one_node(tmp_path, 28, body)))


def test_an_opset_that_is_too_old(tmp_path):
    with pytest.raises(InputError, match="opset 6 is too old"):
        load(one_node(tmp_path, 6, "y = Relu(x)"))
