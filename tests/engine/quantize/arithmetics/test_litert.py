"""Seeded layers, converted for `int8`, against LiteRT's reference kernels on the same codes."""

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from engine.net import layers
from engine.simulate import kernels, specification
from tests.quantized import load_graph, network_of, noise

SEEDS = range(12)
ACTIVATIONS = {0: "Identity(y)", 1: "Relu(y)", 3: "Clip(y, zero, six)"}  # by LiteRT's numbers
LIMITS = {"zero": np.float32(0), "six": np.float32(6)}
SAME, VALID = 0, 1


def channels_last(array):
    return np.ascontiguousarray(np.moveaxis(array, 1, -1))


class OneOperator:
    """A TFLite model of one operator, with the scales of one of our layers."""

    def __init__(self, layer):
        self.layer, self.tensors, self.buffers = layer, [], [schema.BufferT()]
        self.inputs = [self._activation(tensor) for tensor in layer.inputs]
        self.operands = list(self.inputs)

    def _tensor(self, shape, dtype, scales=None, zero_point=0, axis=0, data=None):
        tensor = schema.TensorT()
        tensor.shape, tensor.type = list(shape), getattr(schema.TensorType, str(dtype).upper())
        if scales is not None:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale = list(scales)
            tensor.quantization.zeroPoint = [zero_point] * len(scales)
            tensor.quantization.quantizedDimension = axis
        if data is not None:
            tensor.buffer = len(self.buffers)
            self.buffers.append(schema.BufferT())
            self.buffers[-1].data = np.frombuffer(data.tobytes(), np.uint8)
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def _activation(self, tensor):
        shape = channels_last(np.empty(tensor.shape)).shape
        coding = tensor.coding
        return self._tensor(shape, coding.dtype, [coding.scale], coding.zero_point)

    def constant(self, data, scales=None, axis=0):
        self.operands.append(self._tensor(data.shape, data.dtype, scales, 0, axis, data))

    def weights(self, codes, axis=0):
        scales, source = self.layer.weights.coding.scales, self.layer.inputs[0].coding
        self.constant(codes, scales, axis)
        wide = source.dtype == "int16"
        self.constant(self.layer.bias.astype(np.int64 if wide else np.int32), scales * source.scale)

    def run(self, name, options_name, codes, **options):
        operator, code, graph = schema.OperatorT(), schema.OperatorCodeT(), schema.SubGraphT()
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, name)
        operator.inputs, operator.outputs = self.operands, [self._activation(self.layer.output)]
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, options_name)
        operator.builtinOptions = getattr(schema, f"{options_name}T")()
        vars(operator.builtinOptions).update(options)
        graph.tensors, graph.operators = self.tensors, [operator]
        graph.inputs, graph.outputs = self.inputs, operator.outputs
        model, builder = schema.ModelT(), flatbuffers.Builder()
        model.version, model.operatorCodes = 3, [code]
        model.subgraphs, model.buffers = [graph], self.buffers
        builder.Finish(model.Pack(builder), b"TFL3")
        interpreter = Interpreter(
            model_content=bytes(builder.Output()),
            experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
        )
        interpreter.allocate_tensors()
        for index, array in zip(self.inputs, codes, strict=True):
            interpreter.set_tensor(index, channels_last(array))
        interpreter.invoke()
        return interpreter.get_tensor(graph.outputs[0])


def converted_layer(folder, rng, inputs, body, weights=None, activation=0, bits=8):
    """The one layer between quantize and dequantize, and random codes for its inputs."""
    graph = f"({inputs}) => (out) {{ {body} out = {ACTIVATIONS[activation]} }}"
    model = load_graph(folder, graph, LIMITS | (weights or {}))
    stretch = {name: (rng.uniform(0.5, 8), rng.uniform(-0.8, 0.8)) for name in model.inputs}
    samples = [
        {name: (x + stretch[name][1]) * stretch[name][0] for name, x in sample.items()}
        for sample in noise(model)
    ]
    network = network_of(model, samples, bits=bits)
    (layer,) = (item for item in network.layers() if "quantize" not in item.kind)
    return layer, [
        rng.integers(*t.coding.code_range, t.shape, t.coding.dtype, True) for t in layer.inputs
    ]


def assert_bit_true(layer, codes, expected):
    assert len(np.unique(expected)) > 2
    np.testing.assert_array_equal(channels_last(specification.compute(layer, codes)), expected)
    np.testing.assert_array_equal(channels_last(kernels.prepare(layer)(codes, 1)), expected)


def random_weights(rng, *shape):
    spread = 10 ** rng.uniform(-1.5, 0, (shape[0], *[1] * (len(shape) - 1)))
    weights = rng.standard_normal(shape) * spread
    return {"w": weights.astype(np.float32), "b": rng.standard_normal(shape[0]).astype(np.float32)}


def random_window(rng):
    kernel, stride = rng.integers(1, 5, 2).tolist(), rng.integers(1, 3, 2).tolist()
    padding = int(rng.choice([SAME, VALID]))
    rule = {SAME: "SAME_UPPER", VALID: "VALID"}[padding]
    text = f'kernel_shape = {kernel}, strides = {stride}, auto_pad = "{rule}"'
    return kernel, text, {"padding": padding, "strideH": stride[0], "strideW": stride[1]}


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("depthwise", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_convolution(tmp_path, seed, depthwise, bits):
    rng = np.random.default_rng(seed)
    channels, activation = int(rng.integers(2, 20)), int(rng.choice(list(ACTIVATIONS)))
    outputs = channels * int(rng.integers(1, 3)) if depthwise else int(rng.integers(1, 40))
    groups = channels if depthwise else 1
    kernel, window, options = random_window(rng)
    dilation = rng.integers(1, 3, 2).tolist() if options["padding"] == VALID else [1, 1]
    layer, codes = converted_layer(
        tmp_path,
        rng,
        f"float[1,{channels},11,14] x",
        f"y = Conv<{window}, dilations = {dilation}, group = {groups}>(x, w, b)",
        random_weights(rng, outputs, channels // groups, *kernel),
        activation,
        bits,
    )
    options |= {"dilationHFactor": dilation[0], "dilationWFactor": dilation[1]}
    options["fusedActivationFunction"] = activation
    oracle = OneOperator(layer)
    if depthwise:
        oracle.weights(layer.weights.codes.transpose(1, 2, 3, 0), axis=3)
        options["depthMultiplier"] = outputs // channels
        expected = oracle.run("DEPTHWISE_CONV_2D", "DepthwiseConv2DOptions", codes, **options)
    else:
        oracle.weights(layer.weights.codes.transpose(0, 2, 3, 1))
        expected = oracle.run("CONV_2D", "Conv2DOptions", codes, **options)
    assert_bit_true(layer, codes, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_dense(tmp_path, seed):
    rng = np.random.default_rng(seed)
    terms, activation = int(rng.integers(2, 200)), int(rng.choice(list(ACTIVATIONS)))
    weights = random_weights(rng, int(rng.integers(8, 90)), terms)
    body = "y = Gemm<transB = 1>(x, w, b)"
    layer, codes = converted_layer(tmp_path, rng, f"float[40,{terms}] x", body, weights, activation)
    oracle = OneOperator(layer)
    oracle.weights(layer.weights.codes)
    expected = oracle.run(
        "FULLY_CONNECTED", "FullyConnectedOptions", codes, fusedActivationFunction=activation
    )
    assert_bit_true(layer, codes, expected)


@pytest.mark.parametrize("operator", ["Add", "Sub", "Mul"])
@pytest.mark.parametrize("seed", SEEDS)
def test_elementwise(tmp_path, seed, operator):
    rng = np.random.default_rng(seed)
    activation = int(rng.choice(list(ACTIVATIONS)))
    inputs = f"float[1,19,9,13] x, float[1,19,{'9,13' if seed % 3 else '1,1'}] z"
    layer, codes = converted_layer(tmp_path, rng, inputs, f"y = {operator}(x, z)", None, activation)
    expected = OneOperator(layer).run(
        operator.upper(), f"{operator}Options", codes, fusedActivationFunction=activation
    )
    assert_bit_true(layer, codes, expected)


@pytest.mark.parametrize("kind", ["Max", "Average"])
@pytest.mark.parametrize("seed", SEEDS)
def test_pool(tmp_path, seed, kind):
    rng = np.random.default_rng(seed)
    kernel, window, options = random_window(rng)
    body = f"y = {kind}Pool<{window}>(x)"
    layer, codes = converted_layer(tmp_path, rng, "float[1,7,11,14] x", body)
    options |= {"filterHeight": kernel[0], "filterWidth": kernel[1]}
    expected = OneOperator(layer).run(f"{kind.upper()}_POOL_2D", "Pool2DOptions", codes, **options)
    assert_bit_true(layer, codes, expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_global_average_pool_is_the_mean_operator(tmp_path, seed):
    rng = np.random.default_rng(seed)
    inputs = f"float[1,300,{rng.integers(2, 9)},{rng.integers(2, 9)}] x"
    layer, codes = converted_layer(tmp_path, rng, inputs, "y = GlobalAveragePool(x)")
    assert isinstance(layer, layers.Mean)
    oracle = OneOperator(layer)
    oracle.constant(np.array([1, 2], np.int32))
    assert_bit_true(layer, codes, oracle.run("MEAN", "ReducerOptions", codes, keepDims=True))
