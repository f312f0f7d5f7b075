"""Quantized TFLite models on the `int8` target, beside LiteRT's reference kernels."""

from typing import NamedTuple

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

from engine.simulate import specification


class Coded(NamedTuple):
    """A tensor of a model: a constant if it has codes."""

    shape: tuple
    dtype: str
    scales: object = None
    zero_point: int = 0
    codes: np.ndarray | None = None
    axis: int = 0


def write_operator(path, name, inputs, output, options_name=None, **options):
    model, graph, operator = schema.ModelT(), schema.SubGraphT(), schema.OperatorT()
    model.version, model.buffers, model.subgraphs = 3, [schema.BufferT()], [graph]
    graph.tensors = [_tensor(t, n, model.buffers) for n, t in enumerate([*inputs, output])]
    graph.inputs = [n for n, tensor in enumerate(inputs) if tensor.codes is None]
    graph.operators, operator.inputs = [operator], list(range(len(inputs)))
    graph.outputs = operator.outputs = [len(inputs)]
    code = schema.OperatorCodeT()
    code.builtinCode = getattr(schema.BuiltinOperator, name)
    code.deprecatedBuiltinCode, model.operatorCodes = min(code.builtinCode, 127), [code]
    if options_name:
        operator.builtinOptionsType = getattr(schema.BuiltinOptions, options_name)
        operator.builtinOptions = getattr(schema, f"{options_name}T")()
        vars(operator.builtinOptions).update(options)
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    path.write_bytes(builder.Output())
    return path


def _tensor(coded, number, buffers):
    tensor = schema.TensorT()
    tensor.name, tensor.shape = f"t{number}", list(coded.shape)
    tensor.type = getattr(schema.TensorType, coded.dtype.upper())
    if coded.scales is not None:
        tensor.quantization = quantization = schema.QuantizationParametersT()
        quantization.scale = np.ravel(coded.scales).tolist()
        quantization.zeroPoint = [coded.zero_point] * len(quantization.scale)
        quantization.quantizedDimension = coded.axis
    if coded.codes is not None:
        tensor.buffer = len(buffers)
        buffers.append(schema.BufferT())
        buffers[-1].data = np.frombuffer(coded.codes.astype(coded.dtype).tobytes(), np.uint8)
    return tensor


class Reference:
    """One run on random codes. Tensors go by name, and come as real values."""

    def __init__(self, path, seed=0):
        self._interpreter = interpreter = Interpreter(
            model_content=path.read_bytes(),
            experimental_op_resolver_type=OpResolverType.BUILTIN_REF,
            experimental_preserve_all_tensors=True,
        )
        interpreter.allocate_tensors()
        rng = np.random.default_rng(seed)
        for given in interpreter.get_input_details():
            limits = np.iinfo(given["dtype"])
            codes = rng.integers(limits.min, limits.max, given["shape"], given["dtype"], True)
            interpreter.set_tensor(given["index"], codes)
        interpreter.invoke()
        self.tensors = {tensor["name"]: tensor for tensor in interpreter.get_tensor_details()}

    def __getitem__(self, name):
        """Decoding is one to one, so equal values are equal codes."""
        tensor = self.tensors[name]
        codes, (scale, zero_point) = (
            self._interpreter.get_tensor(tensor["index"]),
            tensor["quantization"],
        )
        return (codes.astype(np.float32) - zero_point) * np.float32(scale) if scale else codes


def by_specification(network, inputs):
    """The outputs of a network that is all on the NPU, with no kernel to compile."""
    values = {tensor: inputs[tensor.name] for tensor in network.inputs}
    for layer in network.layers():
        values[layer.output] = specification.compute(layer, [values[t] for t in layer.inputs])
    return {tensor.name: values[tensor] for tensor in network.outputs}
