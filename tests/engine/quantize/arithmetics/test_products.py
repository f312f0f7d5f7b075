"""Seeded int8 LSTMs and matrix products, as TFLite files, against LiteRT's reference kernels."""

import flatbuffers
import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

import engine
from engine.net import layers
from engine.simulate.functional import Simulator
from tests.quantized import network_of

ABSENT = -1


class TfliteFile:
    """A model of one operator."""

    def __init__(self, rng):
        self.rng, self.tensors, self.buffers, self.inputs = rng, [], [schema.BufferT()], []

    def tensor(self, shape, dtype, scale=None, zero_point=0, data=None, is_variable=False):
        tensor = schema.TensorT()
        tensor.name, tensor.shape = f"t{len(self.tensors)}", list(shape)
        tensor.type, tensor.isVariable = getattr(schema.TensorType, dtype.upper()), is_variable
        if scale is not None:
            tensor.quantization = schema.QuantizationParametersT()
            tensor.quantization.scale, tensor.quantization.zeroPoint = [scale], [zero_point]
        if data is not None:
            tensor.buffer = len(self.buffers)
            self.buffers.append(schema.BufferT())
            self.buffers[-1].data = np.frombuffer(data.astype(dtype).tobytes(), np.uint8)
        self.tensors.append(tensor)
        return len(self.tensors) - 1

    def input(self, shape, dtype, scale):
        zero_point = int(self.rng.integers(-40, 40)) if dtype == "int8" else 0
        self.inputs.append(self.tensor(shape, dtype, scale, zero_point))
        return self.inputs[-1]

    def weights(self, shape, scale):
        return self.tensor(shape, "int8", scale, data=self.rng.integers(-127, 128, shape))

    def write(self, path, name, options, operands, output, intermediates=()):
        operator, code, graph = schema.OperatorT(), schema.OperatorCodeT(), schema.SubGraphT()
        code.builtinCode = code.deprecatedBuiltinCode = getattr(schema.BuiltinOperator, name)
        operator.inputs, operator.outputs = operands, [output]
        operator.intermediates, operator.builtinOptions = list(intermediates), options
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, type(options).__name__[:-1])
        graph.tensors, graph.operators = self.tensors, [operator]
        graph.inputs, graph.outputs = self.inputs, [output]
        model, builder = schema.ModelT(), flatbuffers.Builder()
        model.version, model.operatorCodes = 3, [code]
        model.subgraphs, model.buffers = [graph], self.buffers
        builder.Finish(model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


def both_results(path, rng, layer_class, bits=8):
    """Our codes and LiteRT's, for random codes."""
    interpreter = Interpreter(str(path), experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
    interpreter.allocate_tensors()
    interpreter.reset_all_variables()
    inputs = {}
    for port in interpreter.get_input_details():
        limits, (scale, zero_point) = np.iinfo(port["dtype"]), port["quantization"]
        codes = rng.integers(limits.min, limits.max, port["shape"], port["dtype"], True)
        interpreter.set_tensor(port["index"], codes)
        inputs[port["name"]] = (codes.astype(np.float32) - zero_point) * np.float32(scale)
    interpreter.invoke()
    (port,) = interpreter.get_output_details()
    network = network_of(engine.load(path), [inputs], bits=bits)
    assert any(isinstance(layer, layer_class) for layer in network.layers())
    (values,), (scale, zero_point) = Simulator(network).run(inputs).values(), port["quantization"]
    expected = interpreter.get_tensor(port["index"])
    assert len(np.unique(expected)) > 10
    return np.rint(values / scale + zero_point), expected


def lstm_file(path, rng, steps, rows, terms, size):
    file, options = TfliteFile(rng), schema.UnidirectionalSequenceLSTMOptionsT()
    options.fusedActivationFunction = schema.ActivationFunctionType.TANH
    options.timeMajor, options.cellClip = bool(rng.integers(2)), float(rng.choice([0, 10]))
    sequence = (steps, rows) if options.timeMajor else (rows, steps)
    scale, hidden = rng.uniform(0.005, 0.03), (rng.uniform(0.005, 0.009), int(rng.integers(-9, 9)))
    scales = rng.uniform(0.002, 0.03, (2, 4))
    operands = [file.input((*sequence, terms), "int8", scale)]
    operands += [file.weights((size, terms), each) for each in scales[0]]
    operands += [file.weights((size, size), each) for each in scales[1]]
    operands += [ABSENT] * 3
    for unit in np.float32(scale) * scales[0].astype(np.float32):
        operands.append(file.tensor([size], "int32", unit, data=rng.uniform(-1, 4, size) / unit))
    operands += [ABSENT] * 2
    operands.append(file.tensor((rows, size), "int8", *hidden, is_variable=True))
    operands.append(
        file.tensor((rows, size), "int16", 2.0 ** -rng.integers(9, 16), is_variable=True)
    )
    operands += [ABSENT] * 4
    inner = [file.tensor([0], "float32") for _ in range(4)] + [file.tensor([0], "int8", *hidden)]
    output = file.tensor((*sequence, size), "int8", *hidden)
    return file.write(path, "UNIDIRECTIONAL_SEQUENCE_LSTM", options, operands, output, inner)


@pytest.mark.parametrize("seed", range(10))
def test_lstm(tmp_path, seed):
    rng = np.random.default_rng(seed)
    path = lstm_file(tmp_path / "lstm.tflite", rng, 30, 1 + seed % 3, *rng.integers(4, 24, 2))
    np.testing.assert_array_equal(*both_results(path, rng, layers.Recurrent))


def matmul_file(path, rng, bits, rows, terms, columns):
    file, options, dtype = TfliteFile(rng), schema.BatchMatMulOptionsT(), f"int{bits}"
    scales = rng.uniform(1, 5, 2) / 2 ** (bits - 1)
    left = file.input((2, 3, rows, terms), dtype, scales[0])
    right = file.input((rng.choice([1, 3]), terms, columns), dtype, scales[1])
    scale = scales.prod() * 2 ** (bits - 1) * np.sqrt(terms)
    output = file.tensor((2, 3, rows, columns), dtype, scale, -5 * (bits == 8))
    return file.write(path, "BATCH_MATMUL", options, [left, right], output)


@pytest.mark.parametrize("bits", [8, 16])
@pytest.mark.parametrize("seed", range(5))
def test_matmul(tmp_path, seed, bits):
    rng = np.random.default_rng(seed)
    path = matmul_file(tmp_path / "product.tflite", rng, bits, *rng.integers(4, 30, 3))
    np.testing.assert_array_equal(*both_results(path, rng, layers.MatMul, bits))
