"""Single layers against OpenCV, or against Caffe's formulas where OpenCV lacks or differs."""

import itertools

import cv2
import numpy as np
import onnx
import onnx_ir as ir
import pytest

from engine.errors import InputError
from engine.importers.caffe import load_caffe
from tests.caffe_files import input_layer, layer, write_caffe

SHAPE = (2, 6, 9, 11)
EACH = (6,)


def random(shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(np.float32)


def run(folder, text, weights=None, x=None):
    """The outputs in order, once ONNX's own inference has confirmed every stated shape."""
    x = random(SHAPE) if x is None else x
    model = load_caffe(*write_caffe(folder, input_layer(x.shape) + text, weights), {})
    onnx.checker.check_model(ir.to_proto(model.onnx_model), full_check=True)
    outputs = model.run({"data": x})
    assert {name: array.shape for name, array in outputs.items()} == model.outputs
    return list(outputs.values())


def run_opencv(folder, x=None):
    net = cv2.dnn.readNetFromCaffe(str(folder / "net.prototxt"), str(folder / "net.caffemodel"))
    net.setInput(random(SHAPE) if x is None else x)
    return net.forward()


def assert_close(actual, expected):
    assert actual.shape == expected.shape
    assert np.abs(actual - expected).max() <= 1e-5 * max(np.ptp(expected), 1)


def one(type, message="", fields="", bottoms="data"):
    return layer(type, "y", bottoms, f"{message}_param {{ {fields} }}" if message else "")


def conv(fields, type="Convolution"):
    return one(type, "convolution", fields)


OTHER = layer("TanH", "other")
BOTH = ["data", "other"]
POOLED = layer("Pooling", "other", "data", "pooling_param { kernel_size: 3 stride: 2 }")
AGAINST_OPENCV = [
    (conv("num_output: 4 kernel_size: 3 stride: 2 pad: 1"), [(4, 6, 3, 3), (4,)]),
    (conv("num_output: 4 kernel_size: 3 dilation: 2 group: 2 bias_term: false"), [(4, 3, 3, 3)]),
    (
        conv("num_output: 4 kernel_h: 1 kernel_w: 5 pad_h: 0 pad_w: 2 stride_h: 2 stride_w: 1"),
        [(4, 6, 1, 5), (4,)],
    ),
    (conv("num_output: 4 kernel_size: 2 kernel_size: 3"), [(4, 6, 2, 3), (4,)]),
    (conv("num_output: 4 kernel_size: 4 stride: 2 pad: 1", "Deconvolution"), [(6, 4, 4, 4), (4,)]),
    (conv("num_output: 4 kernel_size: 3 group: 2", "Deconvolution"), [(6, 2, 3, 3), (4,)]),
    (one("InnerProduct", "inner_product", "num_output: 5"), [(5, 594), (5,)]),
    (one("InnerProduct", "inner_product", "num_output: 5 axis: 2"), [(5, 99), (5,)]),
    (one("Pooling", "pooling", "pool: AVE global_pooling: true"), []),
    (one("Pooling", "pooling", "pool: MAX global_pooling: true"), []),
    (one("Pooling", "pooling", "kernel_h: 2 kernel_w: 4 stride_h: 2 stride_w: 3"), []),
    (one("Pooling", "pooling", "pool: AVE kernel_size: 4 stride: 3 pad: 1"), []),
    (one("Pooling", "pooling", "kernel_size: 2 stride: 2 ceil_mode: false"), []),
    (one("Scale", "scale", "bias_term: true"), [EACH, EACH]),
    (one("Scale", "scale", "axis: 2"), [(9,)]),
    (one("Scale", "scale", "num_axes: 2"), [(6, 9)]),
    (one("PReLU"), [EACH]),
    (one("PReLU", "prelu", "channel_shared: true"), [(1,)]),
    (one("ReLU", "relu", "negative_slope: 0.1"), []),
    *[(one(type), []) for type in ("ReLU", "Sigmoid", "TanH", "AbsVal", "BNLL", "ELU", "Dropout")],
    *[(one(type), []) for type in ("Swish", "Softmax", "Flatten", "MVN", "HardSwish", "Mish")],
    (layer("Power", "big", "data", "power_param { scale: 5 }") + one("ReLU6", bottoms="big"), []),
    (one("Power", "power", "power: 2 scale: 0.5 shift: 1"), []),
    (one("Exp", "exp", "base: 2 scale: 0.5 shift: 1"), []),
    (one("MVN", "mvn", "across_channels: true normalize_variance: false"), []),
    (one("LRN", "lrn", "local_size: 3 alpha: 0.5"), []),
    (one("LRN", "lrn", "local_size: 3 alpha: 0.5 norm_region: WITHIN_CHANNEL"), []),
    (one("Normalize", "norm", "across_spatial: false channel_shared: false"), [EACH]),
    (one("Normalize", "norm", "across_spatial: false eps: 0"), [(1,)]),
    (one("Normalize", "norm", "eps: 100"), [(1,)]),
    (one("Softmax", "softmax", "axis: 2"), []),
    (one("Flatten", "flatten", "axis: 1 end_axis: 2"), []),
    (one("Reshape", "reshape", "shape { dim: 0 dim: -1 dim: 3 }"), []),
    (one("Reshape", "reshape", "shape { dim: 2 dim: 3 } axis: 1 num_axes: 1"), []),
    (one("Permute", "permute", "order: 0 order: 2 order: 3 order: 1"), []),
    (one("ShuffleChannel", "shuffle_channel", "group: 2"), []),
    (one("Interp", "interp", "height: 14 width: 17"), []),
    (OTHER + one("Eltwise", "eltwise", "coeff: 2 coeff: -1", BOTH), []),
    (OTHER + one("Eltwise", "eltwise", "operation: PROD", [*BOTH, "data"]), []),
    (OTHER + one("Eltwise", "eltwise", "operation: MAX", BOTH), []),
    (OTHER + one("Concat", "concat", "axis: 3", BOTH), []),
    (POOLED + one("Crop", "crop", "axis: 2 offset: 1 offset: 3", BOTH), []),
]


@pytest.mark.parametrize(("text", "blobs"), AGAINST_OPENCV)
def test_layer_matches_opencv(tmp_path, text, blobs):
    weights = {"y": [random(shape, seed) for seed, shape in enumerate(blobs, 1)]}
    (actual,) = run(tmp_path, text, weights)
    assert_close(actual, run_opencv(tmp_path))


def test_batch_norm_divides_by_its_factor(tmp_path):
    (actual,) = run(tmp_path, one("BatchNorm"), {"y": [random(EACH), random(EACH, 1) ** 2, [7]]})
    assert_close(actual, run_opencv(tmp_path))


@pytest.mark.parametrize("type", ["ConvolutionDepthwise", "DepthwiseConvolution", "DepthwiseConv"])
def test_depthwise_needs_no_group(tmp_path, type):
    weights = {"y": [random((12, 1, 3, 3)), random((12,))]}
    (actual,) = run(tmp_path, conv("num_output: 12 kernel_size: 3", type), weights)
    write_caffe(tmp_path, input_layer(SHAPE) + conv("num_output:12 kernel_size:3 group:6"), weights)
    assert_close(actual, run_opencv(tmp_path))


def batch_normalized(x, mean, variance):
    return (x - mean[:, None, None]) / np.sqrt(variance[:, None, None] + 1e-5)


X = random(SHAPE)
A, B, C, D = (random(EACH, seed) ** 2 for seed in range(4))
W = random((594, 5))
ROWS = X.reshape(2, 1, -1, 1)
WITH_GAMMA = batch_normalized(X, A, B) * C[:, None, None] + D[:, None, None]
MEANS = layer("Reduction", "other", "data", "reduction_param { operation: MEAN axis: 2 }")
AGAINST_FORMULAS = [
    (one("BN", "bn", "bn_mode: INFERENCE"), [C, D], X * C[:, None, None] + D[:, None, None]),
    (one("BN", "bn", "frozen: true"), [C, D, A, B], WITH_GAMMA),
    (
        layer("ReLU", "y", "data", "forward_type: FLOAT16 quantization_param { quantize: true }"),
        [],
        X.clip(0),
    ),
    (one("BatchNorm"), [A, B, [0]], batch_normalized(X, 0 * A, 0 * B)),
    (one("BatchNorm"), [A, B, [9], C, D], WITH_GAMMA),
    (one("BatchNorm", "batch_norm", "scale_bias: true"), [C, D, A, B, [9]], WITH_GAMMA),
    (
        one("BatchNorm", "batch_norm", "use_global_stats: false"),
        [A, B, [1]],
        batch_normalized(X, X.mean((0, 2, 3)), X.var((0, 2, 3))),
    ),
    (
        one("InnerProduct", "inner_product", "num_output: 5 transpose: true bias_term: false"),
        [W],
        X.reshape(2, -1) @ W,
    ),
    (one("Bias"), [A], X + A[:, None, None]),
    (one("Bias", "bias", "num_axes: 0"), [3], X + 3),
    (MEANS + one("Scale", "scale", "axis: 0", BOTH), [], X * X.mean((2, 3), keepdims=True)),
    (
        MEANS + one("Axpy", bottoms=["other", "data", "data"]),
        [],
        X * X.mean((2, 3), keepdims=True) + X,
    ),
    (one("Reduction", "reduction", "operation: ASUM coeff: 2"), [], 2 * np.abs(X).sum()),
    (one("Log", "log", "base: 10 shift: 9"), [], np.log10(X + 9)),
    (one("Threshold", "threshold", "threshold: 0.5"), [], (X > 0.5) * 1.0),
    (one("Clip", "clip", "min: -1 max: 0.5"), [], X.clip(-1, 0.5)),
    (one("Dropout", "dropout", "dropout_ratio: 0.25 scale_train: false"), [], X * 0.75),
    (one("Tile", "tile", "axis: 2 tiles: 3"), [], np.tile(X, (1, 1, 3, 1))),
    (one("Permute", "permute", "order: 0 order: 2"), [], X.transpose(0, 2, 1, 3)),
    (one("Upsample", "upsample", "scale: 3"), [], X.repeat(3, 2).repeat(3, 3)),
    (one("Interp", "interp", "shrink_factor: 2"), [], X[..., ::2, ::2]),
    (one("Interp", "interp", "zoom_factor: 1 pad_beg: -1 pad_end: -2"), [], X[..., 1:-2, 1:-2]),
    (one("ArgMax", "argmax", "axis: 1"), [], X.argmax(1, keepdims=True)),
    (one("ArgMax", "argmax", "axis: 1 out_max_val: true"), [], X.max(1, keepdims=True)),
    (one("ArgMax", "argmax", "top_k: 3"), [], np.argsort(-ROWS, 2)[:, :, :3]),
    (
        one("ArgMax", "argmax", "out_max_val: true"),
        [],
        np.concatenate([ROWS.argmax(2, keepdims=True), ROWS.max(2, keepdims=True)], 1),
    ),
]


@pytest.mark.parametrize(("text", "blobs", "expected"), AGAINST_FORMULAS)
def test_layer_matches_its_formula(tmp_path, text, blobs, expected):
    assert_close(*run(tmp_path, text, {"y": blobs}), expected)


def test_interp_zooms_between_the_corners(tmp_path):
    (actual,) = run(tmp_path, one("Interp", "interp", "zoom_factor: 2"))
    assert actual.shape == (2, 6, 17, 21)
    assert_close(actual[..., 1::2, ::2], (X[:, :, 1:] + X[:, :, :-1]) / 2)


@pytest.mark.parametrize(("fields", "edges"), [("", 3), ("slice_point: 1 slice_point: 4", [1, 4])])
def test_slice(tmp_path, fields, edges):
    parts = run(tmp_path, layer("Slice", "y", "data", f"slice_param {{ {fields} }}", list("abc")))
    for actual, expected in zip(parts, np.split(X, edges, 1), strict=True):
        assert_close(actual, expected)


def test_upsample_by_mask_puts_each_maximum_back(tmp_path):
    x = random((2, 3, 4, 6))
    pool = "pooling_param { kernel_size: 2 stride: 2 }"
    text = layer("Pooling", "pool", "data", pool, ["pool", "mask"])
    (actual,) = run(tmp_path, text + layer("Upsample", "y", ["pool", "mask"]), x=x)
    maxima = x.reshape(2, 3, 2, 2, 3, 2).max((3, 5)).repeat(2, 2).repeat(2, 3)
    assert_close(actual, np.where(x == maxima, x, 0))


def test_spatial_pyramid(tmp_path):
    x = random((2, 3, 4, 6))
    (actual,) = run(tmp_path, one("SPP", "spp", "pyramid_height: 2"), x=x)
    quarters = x.reshape(2, 3, 2, 2, 2, 3).max((3, 5)).reshape(2, -1)
    assert_close(actual, np.concatenate([x.max((2, 3)), quarters], 1))


@pytest.mark.parametrize(
    ("rounding", "size"), [("", 4), ("round_mode: FLOOR", 3), ("ceil_mode: false", 3)]
)
def test_pooling_rounds_up_unless_told_otherwise(tmp_path, rounding, size):
    text = one("Pooling", "pooling", f"kernel_size: 3 stride: 2 {rounding}")
    assert run(tmp_path, text, x=random((1, 2, 8, 8)))[0].shape == (1, 2, size, size)


def caffe_pool(x, method, kernel, stride, pad):
    def windows(size):
        count = -(-(size + 2 * pad - kernel) // stride) + 1
        starts = [i * stride - pad for i in range(count)]
        starts = starts[:-1] if pad and starts[-1] >= size else starts
        return [(start, min(start + kernel, size + pad)) for start in starts]

    def pooled(top, bottom, left, right):
        window = x[max(top, 0) : bottom, max(left, 0) : right]
        if method == "MAX":
            return window.max(initial=np.finfo(np.float32).min)
        return window.sum() / ((bottom - top) * (right - left)) if window.size else np.nan

    return np.array([[pooled(*r, *c) for c in windows(x.shape[1])] for r in windows(x.shape[0])])


@pytest.mark.parametrize("method", ["MAX", "AVE"])
@pytest.mark.parametrize("size", [(5, 6), (7, 4)])
def test_pooling_follows_caffe_for_every_small_window(tmp_path, method, size):
    x = random((1, 1, *size))
    for kernel, stride, pad in itertools.product(range(1, 6), range(1, 5), range(3)):
        if pad >= kernel or min(size) + 2 * pad + stride <= kernel:
            continue
        fields = f"pool: {method} kernel_size: {kernel} stride: {stride} pad: {pad}"
        expected = caffe_pool(x[0, 0], method, kernel, stride, pad)
        if np.isnan(expected).any():
            with pytest.raises(InputError, match="last window outside"):
                run(tmp_path, one("Pooling", "pooling", fields), x=x)
        else:
            (actual,) = run(tmp_path, one("Pooling", "pooling", fields), x=x)
            np.testing.assert_allclose(actual[0, 0], expected, atol=1e-6, err_msg=fields)
