"""Quantized TFLite files on `int8`, against LiteRT's reference kernels."""

import numpy as np
import pytest

import engine
from engine.net import layers
from engine.net.coding import Linear
from engine.net.network import CpuLayer
from engine.simulate.functional import Simulator
from tests.quantized import network_of
from tests.shared_data import needs_shared, zoo
from tests.tflite_codes import Coded, Reference, by_specification, write_operator

PICTURE = (1, 11, 9, 12)


class Draw:
    """Random tensors of one type."""

    def __init__(self, dtype, seed):
        self.dtype, self.rng = dtype, np.random.default_rng(seed)
        self.lowest = int(np.iinfo(dtype).min)

    def tensor(self, shape=PICTURE, step=0.04):
        scale = np.float32(step * 2 ** self.rng.uniform(-1, 1))
        return Coded(shape, self.dtype, scale, self.lowest + int(self.rng.integers(60, 190)))

    def constant(self, shape, step=0.04):
        codes = self.rng.integers(0, 256, shape) + self.lowest
        return self.tensor(shape, step)._replace(codes=codes)

    def scalar(self):
        return self.tensor((), 0.02)._replace(codes=np.array(self.lowest + 230))

    def weighted(self, x, shape, axis=0):
        """Weights and a bias: legacy ones have a zero point, and the others a scale per channel."""
        weights = self.constant(shape, 0.002)
        if self.dtype == "int8":
            scales = np.float32(0.002 * 2 ** self.rng.uniform(-1, 1, shape[axis]))
            weights = Coded(shape, "int8", scales, 0, np.maximum(weights.codes, -127), axis)
        codes = self.rng.integers(-9000, 9000, shape[axis])
        return weights, Coded((shape[axis],), "int32", x.scales * weights.scales, 0, codes)


def integers(*values):
    return Coded(np.shape(values), "int32", codes=np.array(values))


def operator(name, inputs, output, options_name=None, **options):
    return name, inputs, output, options_name, options


def convolution(d):
    x = d.tensor()
    inputs = [x, *d.weighted(x, (7, 3, 2, 12))]
    options = {"strideH": 2, "strideW": 1, "fusedActivationFunction": 3}
    return operator("CONV_2D", inputs, d.tensor((1, 6, 9, 7)), "Conv2DOptions", **options)


def depthwise(d):
    x = d.tensor()
    inputs = [x, *d.weighted(x, (1, 3, 3, 24), 3)]
    options = {"strideH": 1, "strideW": 1, "depthMultiplier": 2}
    output = d.tensor((1, 11, 9, 24))
    return operator("DEPTHWISE_CONV_2D", inputs, output, "DepthwiseConv2DOptions", **options)


def deconvolution(d):
    x, shape = d.tensor(), (1, 22, 18, 5)
    weights, bias = d.weighted(x, (5, 3, 3, 12))
    inputs, options = [integers(*shape), weights, x, bias], {"strideH": 2, "strideW": 2}
    return operator("TRANSPOSE_CONV", inputs, d.tensor(shape), "TransposeConvOptions", **options)


def dense(d):
    x = d.tensor((40, 30))
    inputs = [x, *d.weighted(x, (50, 30))]
    return operator("FULLY_CONNECTED", inputs, d.tensor((40, 50)), "FullyConnectedOptions")


def binary(name, second=lambda d: d.tensor(), activation=0):
    options = f"{name.capitalize()}Options"
    return lambda d: operator(
        name,
        [d.tensor(), second(d)],
        d.tensor(step=0.1),
        options,
        fusedActivationFunction=activation,
    )


def unary(name, options_name=None, **options):
    return lambda d: operator(name, [d.tensor()], d.tensor(), options_name, **options)


def bounded(name, scale, offset, options_name=None, **options):
    def case(d):
        output = Coded(PICTURE, d.dtype, scale, d.lowest + offset)
        x = d.tensor(step=2 ** d.rng.uniform(-7, -1))
        return operator(name, [x], output, options_name, **options)

    return case


def keeping(name, shape, operands=(), options_name=None, **options):
    def case(d):
        x = d.tensor()
        return operator(name, [x, *operands], x._replace(shape=shape), options_name, **options)

    return case


def pool(name, height, width):
    options = {"filterHeight": height, "filterWidth": width, "strideH": 1, "strideW": 1}
    shape = (1, 12 - height, 10 - width, 12)
    return keeping(name, shape, (), "Pool2DOptions", padding=1, **options)


def whole_average(d):
    x, options = d.tensor((1, 2, 3, 200)), {"filterHeight": 2, "filterWidth": 3, "padding": 1}
    output = x._replace(shape=(1, 1, 1, 200))
    return operator(
        "AVERAGE_POOL_2D", [x], output, "Pool2DOptions", strideH=1, strideW=1, **options
    )


def resize(name, height, width, **options):
    options_name = f"{name.title().replace('_', '')}Options"
    return keeping(name, (1, height, width, 12), [integers(height, width)], options_name, **options)


def mean(d):
    inputs = [d.tensor((1, 200, 3, 5)), integers(2, 3)]
    return operator("MEAN", inputs, d.tensor((1, 200), 0.02), "ReducerOptions")


def concatenation(d):
    output = d.tensor((1, 11, 9, 24))
    alike = output._replace(shape=PICTURE)
    inputs = [alike, d.tensor() if d.dtype == "uint8" else alike]
    return operator("CONCATENATION", inputs, output, "ConcatenationOptions", axis=3)


def other_type(d):
    output = Draw("uint8" if d.dtype == "int8" else "int8", 0).tensor()
    return operator("QUANTIZE", [d.tensor()], output)


def largest(d):
    axis = Coded((), "int32", codes=np.array(3))
    output = Coded(PICTURE[:3], "int64")
    return operator("ARG_MAX", [d.tensor(), axis], output, "ArgMaxOptions", outputType=4)


CASES = {
    "convolution": convolution,
    "depthwise": depthwise,
    "deconvolution": deconvolution,
    "dense": dense,
    "add": binary("ADD"),
    "add scalar": binary("ADD", Draw.scalar, activation=3),
    "add by channel": binary("ADD", lambda d: d.constant((12,))),
    "subtract": binary("SUB"),
    "subtract by channel": binary("SUB", lambda d: d.constant((12,))),
    "multiply": binary("MUL"),
    "multiply scalar": binary("MUL", Draw.scalar),
    "multiply by channel": binary("MUL", lambda d: d.constant((12,))),
    "relu": unary("RELU"),
    "relu6": unary("RELU6"),
    "leaky relu": unary("LEAKY_RELU", "LeakyReluOptions", alpha=0.1),
    "prelu": lambda d: operator("PRELU", [d.tensor(), d.constant((11, 1, 1), 0.004)], d.tensor()),
    "hard swish": unary("HARD_SWISH"),
    "quantize": unary("QUANTIZE"),
    "quantize to the other type": other_type,
    "logistic": bounded("LOGISTIC", 1 / 256, 0),
    "tanh": bounded("TANH", 1 / 128, 128),
    "softmax": bounded("SOFTMAX", 1 / 256, 0, "SoftmaxOptions", beta=1.0),
    "max pool": pool("MAX_POOL_2D", 3, 2),
    "average pool": pool("AVERAGE_POOL_2D", 3, 2),
    "whole average": whole_average,
    "mean": mean,
    "pad": keeping("PAD", (1, 14, 10, 12), [integers([0, 0], [1, 2], [0, 1], [0, 0])]),
    "concatenation": concatenation,
    "bilinear": resize("RESIZE_BILINEAR", 22, 36),
    "bilinear centred": resize("RESIZE_BILINEAR", 22, 18, halfPixelCenters=True),
    "bilinear aligned": resize("RESIZE_BILINEAR", 41, 17, alignCorners=True),
    "bilinear uneven": resize("RESIZE_BILINEAR", 17, 7, halfPixelCenters=True),
    "nearest": resize("RESIZE_NEAREST_NEIGHBOR", 17, 18),
    "argmax": largest,
}


def both_results(path, seed=0):
    model, reference = engine.load(path), Reference(path, seed)
    inputs, (output,) = {name: reference[name] for name in model.inputs}, model.outputs
    return by_specification(network_of(model, []), inputs)[output], reference[output]


UNLIKE_IN_UINT8 = ("convolution", "concatenation", "average pool", "softmax", "bilinear centred")


@pytest.mark.parametrize(
    ("case", "dtype", "seeds"),
    [
        *((case, "int8", [0]) for case in CASES),
        *((case, "uint8", [0]) for case in UNLIKE_IN_UINT8),
        *(
            pytest.param(case, dtype, range(20), marks=pytest.mark.slow)
            for case in CASES
            for dtype in ("int8", "uint8")
        ),
    ],
)
def test_an_operator_gives_the_same_codes(tmp_path, case, dtype, seeds):
    for seed in seeds:
        *described, options = CASES[case](Draw(dtype, seed))
        ours, theirs = both_results(
            write_operator(tmp_path / "m.tflite", *described, **options), seed
        )
        assert seed or len(np.unique(theirs)) > 5
        np.testing.assert_array_equal(ours, theirs)


def test_factors_are_worked_out_in_double_precision(tmp_path):
    """With these scales, a factor in float32 changes a code."""
    x, factor, output = (
        Coded(shape, "int8", np.float32(scale))
        for shape, scale in [((64, 64), 0.052990016), ((), 0.07388702), ((64, 64), 0.09613552)]
    )
    inputs = [x, factor._replace(codes=np.array(23))]
    ours, theirs = both_results(
        write_operator(tmp_path / "m.tflite", "MUL", inputs, output, "MulOptions")
    )
    np.testing.assert_array_equal(ours, theirs)


def is_quantized(card):
    return "quantization" in card["inputs"][0]


@pytest.mark.slow
@needs_shared
@pytest.mark.parametrize("card", list(filter(is_quantized, zoo("tflite"))), ids=lambda c: c["name"])
def test_a_trained_model_gives_the_same_codes(card):
    path = card["folder"] / card["files"]["model"]
    model, reference = engine.load(path), Reference(path)
    inputs = {name: reference[name] for name in model.inputs}
    network = network_of(model, [])
    on_npu = [layer for layer in network.layers() if not isinstance(layer, CpuLayer)]
    assert any(isinstance(layer, layers.Weighted) for layer in on_npu)
    compared = set()
    for tensor, codes in Simulator(network).trace(inputs).items():
        if isinstance(tensor.coding, Linear) and tensor.name in reference.tensors:
            coding = tensor.coding.scale, tensor.coding.zero_point
            if coding == reference.tensors[tensor.name]["quantization"]:
                ours, theirs = tensor.coding.decode(codes), reference[tensor.name]
                layouts = ours, np.moveaxis(ours, 1, -1)
                assert any(np.array_equal(layout, theirs) for layout in layouts), tensor.name
                compared.add(tensor.name)
    assert len(compared) >= len(model.layers) - 2

    net = engine.convert(model, "int8", [])
    for mode in ("functional", "chip"):
        for name, values in net.run(inputs, mode=mode).items():
            if values.dtype.kind == "i" or reference.tensors[name]["quantization"][0]:
                np.testing.assert_array_equal(values, reference[name])
            else:
                np.testing.assert_allclose(values, reference[name], atol=1e-5)
