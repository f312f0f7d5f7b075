import math

import numpy as np
import pytest

from engine.errors import InputError
from engine.importers import input_names, load
from engine.rewrites import rewrite
from tests.onnx_files import random_array
from tests.tensorflow_files import Graph, run_opencv

X = random_array(1, 9, 14, 3)


def run(model, x=X):
    (result,) = model.run({"x": x}).values()
    return result


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-5 * np.abs(expected).max())


def random_step(g, x, shape):
    def pick(*options):
        return options[g.rng.integers(len(options))]

    *size, channels = shape
    kernel, stride = (pick(1, 2, 3), pick(1, 2, 3)), (pick(1, 1, 2), pick(1, 1, 2))
    window = {"stride": stride, "padding": pick("SAME", "VALID") if min(size) > 3 else "SAME"}
    after = [
        math.ceil((n - (k - 1) * (window["padding"] == "VALID")) / s)
        for n, k, s in zip(size, kernel, stride, strict=True)
    ]
    match pick("conv", "depthwise", "pool", "norm", "residual", "concat", "resize"):
        case "conv":
            y = g.window("Conv2D", x, g.weights(*kernel, channels, 5), **window)
            y = g.op("BiasAdd", y, g.weights(5))
            return g.op(pick("Relu", "Relu6", "Tanh", "Elu"), y), (*after, 5)
        case "depthwise":
            y = g.window("DepthwiseConv2dNative", x, g.weights(*kernel, channels, 2), **window)
            return y, (*after, 2 * channels)
        case "pool":
            y = g.window(pick("MaxPool", "AvgPool"), x, ksize=[1, *kernel, 1], **window)
            return y, (*after, channels)
        case "norm":
            terms = [*(g.weights(channels) for _ in range(3)), g.rng.uniform(0.5, 2, channels)]
            return g.op("FusedBatchNorm", x, *terms, epsilon=1e-3, is_training=False), shape
        case "residual":
            return g.op("Add", x, g.window("Conv2D", x, g.weights(3, 3, channels, channels))), shape
        case "concat":
            branch = g.window("Conv2D", x, g.weights(1, 1, channels, 2))
            return g.op("ConcatV2", branch, x, 3, N=2), (*size, channels + 2)
    size = [size[0] + 2, size[1] + 5]
    return g.op("ResizeBilinear", x, size, align_corners=pick(False, True)), (*size, channels)


@pytest.mark.parametrize(
    "seed", [*range(6), *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(6, 60))]
)
def test_random_networks_match_opencv_with_one_transposition(seed, tmp_path):
    g = Graph(seed)
    x, shape = g.window("Conv2D", g.input(X.shape), g.weights(3, 3, 3, 4)), (9, 14, 4)
    for _ in range(5):
        x, shape = random_step(g, x, shape)
    flat = g.op("Reshape", x, [-1, math.prod(shape)])
    g.op("MatMul", flat, g.weights(math.prod(shape), 6), transpose_a=False, transpose_b=False)
    model = load(g.save(tmp_path / "net.pb"))
    expected, rewritten = run_opencv(model.path, X), rewrite(model)
    assert_close(run(model), expected)
    assert_close(run(rewritten), expected)
    assert [node.op_type for node in rewritten.graph].count("Transpose") == 1


def test_a_deconvolution_matches_opencv(tmp_path):
    g = Graph()
    x = g.input(X.shape)
    g.window("Conv2DBackpropInput", [1, 18, 28, 5], g.weights(4, 4, 5, 3), x, stride=(2, 2))
    model = load(g.save(tmp_path / "net.pb"))
    assert_close(run(model), run_opencv(model.path, X))


def test_three_spellings_of_one_dilated_convolution(tmp_path):
    weights = random_array(3, 3, 3, 4, seed=1)
    direct, spread, first = Graph(), Graph(), Graph()
    direct.window("Conv2D", direct.input(X.shape), weights, dilations=[1, 2, 2, 1])
    y = spread.op("SpaceToBatchND", spread.input(X.shape), [2, 2], [[2, 3], [2, 2]])
    y = spread.window("Conv2D", y, weights, padding="VALID")
    spread.op("BatchToSpaceND", y, [2, 2], [[0, 1], [0, 0]])
    options = {"dilations": [1, 1, 2, 2], "explicit_paddings": [0] * 4 + [2] * 4}
    x = first.input((1, 3, 9, 14))
    first.window("Conv2D", x, weights, padding="EXPLICIT", data_format="NCHW", **options)
    padded = np.pad(X, [(0, 0), (2, 2), (2, 2), (0, 0)])
    expected = sum(
        padded[:, 2 * i : 2 * i + 9, 2 * j : 2 * j + 14] @ weights[i, j]
        for i, j in np.ndindex(3, 3)
    )
    for g in (direct, spread):
        model = load(g.save(tmp_path / "net.pb"))
        assert [layer.type for layer in model.layers.values()] == ["Conv2D"]
        assert_close(run(model), expected)
    model = load(first.save(tmp_path / "net.pb"))
    assert [node.op_type for node in model.graph] == ["Conv"]
    assert_close(run(model, X.transpose(0, 3, 1, 2)), expected.transpose(0, 3, 1, 2))


@pytest.mark.parametrize("suffix", ["pb", "pbtxt"])
def test_order_ports_control_edges_and_short_constants(suffix, tmp_path):
    g = Graph()
    parts = g.op("Split", 2, g.input((-1, 9, 14, 3)), num_split=2)
    short = g.constant(np.zeros(3))
    tensor = g.stored.node[-1].attr["value"].tensor
    tensor.tensor_content, tensor.float_val[:] = b"", [1, 2]
    size = g.op("StridedSlice", g.op("Shape", parts), [0], [1], [1], shrink_axis_mask=1)
    scaled = g.op("Mul", f"{parts}:1", short, f"^{g.op('NoOp')}")
    g.op("Reshape", g.op("Sub", scaled, f"{parts}:0"), g.op("Pack", size, -1), name="y")
    g.stored.node.reverse()
    model = load(g.save(tmp_path / f"net.{suffix}"))
    assert (model.inputs, model.outputs) == ({"x": X.shape}, {"y": (1, 189)})
    assert_close(run(model), (X[:, :, 7:] * [1, 2, 2] - X[:, :, :7]).reshape(1, -1))


@pytest.mark.parametrize(("training", "function"), [(False, np.tanh), (True, np.abs)])
def test_a_branch_on_a_constant_is_decided(training, function, tmp_path):
    g = Graph()
    flag = g.op("PlaceholderWithDefault", training)
    fork = g.op("Switch", g.input(X.shape), flag)
    g.op("Merge", g.op("Abs", f"{fork}:1"), g.op("Tanh", fork), N=2)
    assert_close(run(load(g.save(tmp_path / "net.pb"))), function(X))


def test_an_input_without_a_shape_is_asked_for_one(tmp_path):
    g = Graph()
    g.op("Relu", g.input(()))
    path = g.save(tmp_path / "net.pb")
    assert input_names(path) == ["x"]
    with pytest.raises(InputError, match="shape of input 'x'"):
        load(path)
    assert load(path, shapes={"x": (2, 5)}).inputs == {"x": (2, 5)}


def test_one_error_lists_unknown_operators_and_options(tmp_path):
    g = Graph()
    x = g.input(X.shape)
    g.op("Relu", g.op("Warp", x, name="warp"))
    g.op("Tanh", x, name="odd", gain=2)
    with pytest.raises(InputError, match=r"Warp.*warp.*Tanh.*odd"):
        load(g.save(tmp_path / "net.pb")).require_runnable()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda g: g.op("Add", "x", g.op("VariableV2")), "freeze the graph"),
        (lambda g: g.op("Add", "x", "lost"), "reads 'lost', which the file lacks"),
        (lambda g: g.op("Add", "x", "y", name="y"), "part of a loop"),
        (lambda g: g.op("Relu", "x", name="x"), "two nodes are named 'x'"),
        (lambda g: g.op("Add", "x", np.zeros(5), name="y"), "layer 'y'"),
        (lambda g: None, "no outputs"),
    ],
)
def test_the_fault_is_named(spoil, message, tmp_path):
    g = Graph()
    g.input(X.shape)
    spoil(g)
    with pytest.raises(InputError, match=message):
        load(g.save(tmp_path / "net.pb"))
