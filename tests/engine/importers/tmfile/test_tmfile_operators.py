"""Each operator against NumPy, on a tensor whose axes all differ."""

import math

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from engine.errors import InputError
from engine.importers.tmfile import load_tmfile
from tests.tmfiles import Tmfile, convolution, window

RANDOM = np.random.default_rng(0)


def normal(*shape):
    return RANDOM.normal(size=shape).astype(np.float32)


X, OTHER = normal(1, 4, 6, 9), normal(1, 4, 6, 9)
W, GROUPED, BIAS, DENSE = normal(6, 4, 3, 2), normal(6, 2, 3, 2), normal(6), normal(6, X.size)
GAMMA, BETA, MEAN, VARIANCE = normal(4), normal(4), normal(4), np.abs(normal(4)) + 1
ROW, SPREADING = normal(9), normal(4, 6, 2, 2)


def each(values):
    return values[:, None, None]


def windows(x, kernel, stride, pads, fill=0.0):
    padded = np.pad(x, [(0, 0), (0, 0), pads[::2], pads[1::2]], constant_values=fill)
    return sliding_window_view(padded, kernel, (2, 3))[:, :, :: stride[0], :: stride[1]]


def convolved(weights, stride=(1, 1), pads=(0, 0, 0, 0), x=X):
    return np.einsum("nchwrs,kcrs->nkhw", windows(x, weights.shape[2:], stride, pads), weights)


def largest(*geometry):
    return windows(X, *geometry, fill=-np.inf).max((4, 5))


def mean(*geometry, x=X):
    return np.nanmean(windows(x, *geometry, fill=np.nan), (4, 5))


def standardized(axes):
    return (X - X.mean(axes, keepdims=True)) / np.sqrt(X.var(axes, keepdims=True) + 0.01)


def blended(rows, columns):
    tall = np.apply_along_axis(lambda line: np.interp(rows, range(6), line), 2, X)
    return np.apply_along_axis(lambda line: np.interp(columns, range(9), line), 3, tall)


SOFTMAX = np.exp(X) / np.exp(X).sum(1, keepdims=True)
NEIGHBOURS = sliding_window_view(np.pad(X**2, [(0, 0), (1, 1), (0, 0), (0, 0)]), 3, 1).sum(-1)
HALVES = [convolved(GROUPED[3 * g : 3 * g + 3], x=X[:, 2 * g : 2 * g + 2]) for g in (0, 1)]
PADDED = np.pad(X, [(0, 0), (0, 0), (1, 1), (1, 1)])
NO_AXES = dict.fromkeys(["dim0", "dim1", "dim2", "dim3"], -2)

# By name, whose first word is the type: further inputs, parameters, and the results.
# fmt: off
CASES = {
    "Convolution": ([W, BIAS], convolution(6, (3, 2), (2, 1), (1, 0, 2, 1)),
        convolved(W, (2, 1), (1, 0, 2, 1)) + each(BIAS)),
    "Convolution with ReLU": ([W], convolution(6, (3, 2), activation=0), convolved(W).clip(0)),
    "Convolution with ReLU6": ([W], convolution(6, (3, 2), activation=6), convolved(W).clip(0, 6)),
    "Convolution same upper": ([W], convolution(6, (3, 2), (2, 2), (-1,) * 4),
        convolved(W, (2, 2), (0, 0, 1, 1))),
    "Convolution same lower": ([W], convolution(6, (3, 2), (2, 2), (-2,) * 4),
        convolved(W, (2, 2), (1, 1, 0, 0))),
    "Convolution in groups": ([GROUPED], convolution(6, (3, 2), group=2), np.hstack(HALVES)),
    "Deconvolution": ([SPREADING, BIAS], convolution(6, (2, 2), (2, 2), (1, 0, 1, 0)),
        np.einsum("nchw,ckrs->nkhrws", X, SPREADING).reshape(1, 6, 12, 18)[:, :, 1:-1]
        + each(BIAS)),
    "FullyConnected": ([DENSE, BIAS], {"output_channels": 6},
        each(DENSE @ X.ravel() + BIAS)[None]),
    "Pooling floor": ([], window((3, 2), (2, 2)), largest((3, 2), (2, 2), (0, 0, 0, 0))),
    "Pooling Caffe": ([], window((3, 2), (2, 2), flavor=1), largest((3, 2), (2, 2), (0, 0, 1, 1))),
    "Pooling Darknet": ([], window((2, 2), (1, 1), (1,) * 4, flavor=2),
        largest((2, 2), (1, 1), (0, 0, 1, 1))),
    "Pooling average": ([], window((3, 3), (2, 2), (1,) * 4, method=1),
        mean((3, 3), (2, 2), (1, 1, 1, 1))),
    "Pooling counted": ([], window((3, 3), (2, 2), (1,) * 4, method=1, flavor=16),
        mean((3, 3), (2, 2), (0, 0, 0, 0), x=PADDED)),
    "Pooling Caffe average": ([], window((3, 3), (2, 2), (1,) * 4, method=1, flavor=1),
        mean((3, 3), (2, 2), (0, 0, 1, 0), x=PADDED)),
    "Pooling global": ([], window((2, 2), method=1) | {"global": 1}, X.mean((2, 3), keepdims=True)),
    "Interp nearest": ([], {"mode": 1, "scale_h": 2, "scale_w": 3}, X.repeat(2, 2).repeat(3, 3)),
    "Interp cut": ([], {"mode": 1, "scale_h": 1.5, "scale_w": 1.5},
        X[:, :, np.arange(9) * 2 // 3][..., np.arange(13) * 2 // 3]),
    "Interp bilinear": ([], {"mode": 2, "output_h": 12, "output_w": 18},
        blended(np.arange(12) / 2 - 0.25, np.arange(18) / 2 - 0.25)),
    "Interp corners": ([], {"mode": 4, "output_h": 7, "output_w": 20},
        blended(np.linspace(0, 5, 7), np.linspace(0, 8, 20))),
    "Upsample": ([], {"scale": 2}, X.repeat(2, 2).repeat(2, 3)),
    "Eltwise sum": ([OTHER], {"type": 2}, X + OTHER),
    "Eltwise by channel": ([GAMMA], {"type": 0}, X * each(GAMMA)),
    "Eltwise difference": ([OTHER], {"type": 4}, X - OTHER),
    "Eltwise max": ([OTHER], {"type": 6}, np.maximum(X, OTHER)),
    "Eltwise quotient": ([VARIANCE[:1]], {"type": 10}, X / VARIANCE[0]),
    "Eltwise exp": ([], {"type": 12}, np.exp(X)),
    "Eltwise power": ([], {"type": 17, "shift": 1, "scale": 3, "power": 2}, (1 + 3 * X) ** 2),
    "BroadMul": ([each(GAMMA)[None]], {}, X * each(GAMMA)),
    "SquaredDifference": ([OTHER], {}, (X - OTHER) ** 2),
    "Maximum": ([OTHER], {}, np.maximum(X, OTHER)),
    "Minimum": ([OTHER], {}, np.minimum(X, OTHER)),
    "AddN": ([OTHER, OTHER], {}, X + 2 * OTHER),
    "Mean": ([OTHER], {}, (X + OTHER) / 2),
    "Bias": ([BETA], {}, X + each(BETA)),
    "MatMul": ([OTHER.swapaxes(2, 3).copy()], {}, X @ OTHER.swapaxes(2, 3)),
    "ReLU": ([], {}, X.clip(0)),
    "ReLU leaky": ([], {"negative_slope": 0.25}, np.maximum(X, X / 4)),
    "ReLU1": ([], {}, X.clip(-1, 1)),
    "ReLU6": ([], {}, X.clip(0, 6)),
    "Clip": ([], {"min": -0.5, "max": 1}, X.clip(-0.5, 1)),
    "PReLU": ([GAMMA], {}, np.where(X < 0, X * each(GAMMA), X)),
    "Sigmoid": ([], {}, 1 / (1 + np.exp(-X))),
    "Tanh": ([], {}, np.tanh(X)),
    "Mish": ([], {}, X * np.tanh(np.log1p(np.exp(X)))),
    "GELU": ([], {}, X / 2 * (1 + np.vectorize(math.erf)(X / 2**0.5))),
    "HardSwish": ([], {}, X * (X + 3).clip(0, 6) / 6),
    "HardSigmoid": ([], {"alpha": 0.3, "beta": 0.4}, (0.3 * X + 0.4).clip(0, 1)),
    "ELU": ([], {"alpha": 0.5}, np.where(X < 0, np.expm1(X) / 2, X)),
    "SELU": ([], {"alpha": 0.5, "lambda": 3}, 3 * np.where(X < 0, np.expm1(X) / 2, X)),
    "Unary": ([], {"type": 9}, np.sin(X)),
    "Softmax": ([], {"axis": 1}, SOFTMAX),
    "LogSoftmax": ([], {"axis": 1}, np.log(SOFTMAX)),
    "BatchNormalization": ([GAMMA, BETA, MEAN, VARIANCE], {"rescale": 1, "eps": 0.01},
        (X - each(MEAN)) * each(GAMMA / np.sqrt(VARIANCE + 0.01)) + each(BETA)),
    "BatchNormalization Caffe": ([GAMMA, BETA, MEAN, VARIANCE], {"rescale": 2, "caffe": 1},
        (X - each(MEAN / 2)) / each(np.sqrt(VARIANCE / 2))),
    "Scale": ([GAMMA, BETA], {"axis": 1, "axes": 1, "has_bias": 1}, X * each(GAMMA) + each(BETA)),
    "InstanceNorm": ([GAMMA, BETA], {"eps": 0.01}, standardized((2, 3)) * each(GAMMA) + each(BETA)),
    "LayerNorm": ([ROW, -ROW], {"eps": 0.01}, standardized(3) * ROW - ROW),
    "LRN": ([], {"size": 3, "alpha": 0.3, "beta": 0.75, "k": 1},
        X / (1 + 0.1 * NEIGHBOURS) ** 0.75),
    "Reduction": ([], NO_AXES | {"dim0": 2, "dim1": 3, "type": 1, "keep_dims": 1},
        X.mean((2, 3), keepdims=True)),
    "Reduction max": ([], NO_AXES | {"dim0": 1, "type": 4}, X.max(1)),
    "Concat": ([OTHER], {"axis": 2}, np.concatenate([X, OTHER], 2)),
    "Dropout": ([], {}, X),
    "Flatten": ([], {"axis": 1, "end_axis": 3}, X.reshape(1, -1)),
    "Reshape": ([], {"shape": [0, 0, -1], "onnx": 1}, X.reshape(1, 4, -1)),
    "Reshape MXNet": ([], {"shape": [0, -4, 2, 2, -3], "mxnet": 1}, X.reshape(1, 2, 2, 54)),
    "Squeeze": ([], NO_AXES, X[0]),
    "Unsqueeze": ([], {"axes": [2]}, X[:, :, None]),
    "Permute": ([], {"order1": 2, "order2": 3, "order3": 1}, X.transpose(0, 2, 3, 1)),
    "Transpose": ([], {"axes": [0, 3, 1, 2]}, X.transpose(0, 3, 1, 2)),
    "SwapAxis": ([], {"dim0": 1, "dim1": 3}, X.swapaxes(1, 3)),
    "ShuffleChannel": ([], {"group": 2}, X[:, [0, 2, 1, 3]]),
    "Slice Caffe": ([], {"axis": 1, "points": [1], "caffe": 1}, [X[:, :1], X[:, 1:]]),
    "Slice ONNX": ([], {"axis": 3, "begin": 1, "end": 99, "step": 2, "onnx": 1}, X[..., 1::2]),
    "Slice window": ([], {"begins": [0, 1, 2, 3], "sizes": [1, 2, 3, 4]}, X[:, 1:3, 2:5, 3:7]),
    "Split": ([], {"axis": 3, "parts": 2, "onnx": 1, "sizes": [2, 7]}, [X[..., :2], X[..., 2:]]),
    "Crop": ([normal(1, 4, 3, 5)], {"axis": 2, "offset_h": 1, "offset_w": 2}, X[..., 1:4, 2:7]),
    "Pad": ([], {"before_h": 1, "after_w": 2, "value": 3},
        np.pad(X, [(0, 0), (0, 0), (1, 0), (0, 2)], constant_values=3)),
}
# fmt: on


def file_of(case):
    operands, parameters, expected = CASES[case]
    expected = expected if isinstance(expected, list) else [expected]
    file = Tmfile(X.shape)
    file.add(case.split()[0], [file.x, *operands], parameters, len(expected))
    return file, expected


@pytest.mark.parametrize("case", CASES)
def test_operator(case, tmp_path):
    file, expected = file_of(case)
    model = load_tmfile(file.save(tmp_path), {})
    assert list(model.outputs.values()) == [array.shape for array in expected]
    for result, wanted in zip(model.run({"x": X}).values(), expected, strict=True):
        np.testing.assert_allclose(result, wanted, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize(
    ("case", "changes", "words"),
    [
        ("Convolution", {"activation": 3}, "'activation' of 3"),
        ("Convolution", {"stride_w": 0}, "'stride_w' is 0"),
        ("Convolution", {"group": 3}, "do not make 3 groups"),
        ("Convolution", {"kernel_h": 2}, r"needs \[6, 4, 2, 2\]"),
        ("Interp nearest", {"mode": 3}, "'mode' of 3"),
        ("Pooling floor", {"kernel_h": 7}, "does not fit"),
        ("Reshape", {"shape": [5, -1]}, "cannot become"),
        ("Crop", {"offset_h": 4}, "does not lie in"),
        ("Transpose", {"axes": [0, 1, 1, 2]}, "no order"),
    ],
)
def test_a_parameter_that_does_not_fit_is_named(case, changes, words, tmp_path):
    file, _ = file_of(case)
    node = file.nodes[-1]
    node.parameters = node.parameters | changes
    with pytest.raises(InputError, match=words) as caught:
        load_tmfile(file.save(tmp_path), {})
    assert caught.value.layer == node.name


def detector():
    file = Tmfile((1, 1, 2, 2))
    sizes = {"min_sizes": [10], "variances": [0.1, 0.1, 0.2, 0.2], "offset": 0.5}
    priors = file.add("PriorBox", [file.x, file.x], sizes | {"image_h": 40, "image_w": 40})
    scores = file.add("Reshape", [file.add("Concat", [file.x] * 2, {"axis": 1})], {"shape": [1, 8]})
    limits = {"classes": 2, "keep_top_k": 2, "confidence_threshold": 0.5, "nms_threshold": 0.5}
    file.add("DetectionOutput", [np.zeros((1, 16), np.float32), scores, priors], limits)
    return file


def test_ssd_finds_the_one_prior_that_scores(tmp_path):
    x = np.float32([0, 0.9, 0, 0]).reshape(1, 1, 2, 2)
    (rows,) = load_tmfile(detector().save(tmp_path), {}).run({"x": x}).values()
    expected = [[0, 1, 0.9, 0.125, 0.125, 0.375, 0.375], [0, 1, 0.9, 0.125, 0.625, 0.375, 0.875]]
    np.testing.assert_allclose(rows[0, 0], expected, atol=1e-6)
