"""Writing small TFLite models for tests, and running them in LiteRT for comparison."""

import re

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter, OpResolverType

SAME, VALID = 0, 1
NONE, RELU, RELU_N1_TO_1, RELU6, TANH = range(5)


class Graph:
    """Tensors are their indices. LiteRT works out the shapes that are not given."""

    def __init__(self, seed=0, caller=None):
        self.rng = np.random.default_rng(seed)
        self.model = (
            caller.model if caller else schema.ModelT(3, [], [], buffers=[schema.BufferT()])
        )
        self.stored = schema.SubGraphT([], [], [], [])
        self.index = len(self.model.subgraphs)
        self.model.subgraphs.append(self.stored)

    def tensor(self, shape=(), dtype="float32", coding=None, name=None, variable=False):
        """A coding is (scales, zero point), with an axis after them if the scales are many."""
        tensor = schema.TensorT(list(shape), getattr(schema.TensorType, str(dtype).upper()))
        tensor.name = f"t{len(self.stored.tensors)}" if name is None else name
        tensor.isVariable = variable
        if coding:
            scales = np.atleast_1d(np.float32(coding[0]))
            tensor.quantization = schema.QuantizationParametersT(
                scale=scales, zeroPoint=np.full(len(scales), coding[1], np.int64)
            )
            tensor.quantization.quantizedDimension = coding[2] if len(coding) > 2 else 0
        self.stored.tensors.append(tensor)
        return len(self.stored.tensors) - 1

    def input(self, shape, dtype="float32", coding=None, name=None):
        self.stored.inputs.append(self.tensor(shape, dtype, coding, name))
        return self.stored.inputs[-1]

    def constant(self, array, coding=None):
        array = array if isinstance(array, np.ndarray | np.generic) else np.int32(array)
        index = self.tensor(array.shape, array.dtype, coding)
        self.stored.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT(np.frombuffer(array.tobytes(), np.uint8)))
        return index

    def weights(self, *shape, spread=0.4):
        return self.constant(np.float32(self.rng.normal(0, spread, shape)))

    def op(self, kind, inputs, table=None, count=1, custom=None, like=(), **options):
        """`inputs` may hold lists and arrays as constants; `like` is `tensor`'s arguments."""
        number = getattr(schema.BuiltinOperator, kind, schema.BuiltinOperator.CUSTOM)
        code = schema.OperatorCodeT(min(number, 127), builtinCode=number)
        code.version = 2 if kind == "BROADCAST_TO" else 1
        code.customCode = kind if number == schema.BuiltinOperator.CUSTOM else None
        self.model.operatorCodes.append(code)
        operands = [item if type(item) is int else self.constant(item) for item in inputs]
        likes = like if isinstance(like, list) else [like] * count
        results = [self.tensor(*arguments) for arguments in likes]
        operator = schema.OperatorT(len(self.model.operatorCodes) - 1, operands, results)
        operator.customOptions = custom and list(custom)
        if table:
            union = "Options" if hasattr(schema.BuiltinOptions, f"{table}Options") else "Options2"
            number = getattr(getattr(schema, f"Builtin{union}"), f"{table}Options")
            setattr(operator, f"builtin{union}Type", number)
            camel = {re.sub("_(.)", lambda m: m[1].upper(), k): v for k, v in options.items()}
            setattr(operator, f"builtin{union}", getattr(schema, f"{table}OptionsT")(**camel))
        self.stored.operators.append(operator)
        return results[0] if len(results) == 1 else results

    def conv(self, x, inputs, outputs, kernel=(3, 3), stride=(1, 1), **options):
        operands = [x, self.weights(outputs, *kernel, inputs), self.weights(outputs)]
        return self.op(
            "CONV_2D", operands, "Conv2D", stride_h=stride[0], stride_w=stride[1], **options
        )

    def returns(self, *outputs):
        self.stored.outputs = list(outputs)
        return self.index

    def save(self, path, *outputs):
        self.returns(*outputs)
        builder = flatbuffers.Builder(0)
        builder.Finish(self.model.Pack(builder), b"TFL3")
        path.write_bytes(builder.Output())
        return path


def interpreter_for(path, **options):
    # Not the reference kernels: their LRN leaves out the last channel of its window.
    interpreter = Interpreter(
        model_content=path.read_bytes(),
        experimental_op_resolver_type=OpResolverType.BUILTIN_WITHOUT_DEFAULT_DELEGATES,
        num_threads=1,
        **options,
    )
    interpreter.allocate_tensors()
    return interpreter


def real_values(interpreter, details):
    scale, zero_point = details["quantization"]
    codes = interpreter.get_tensor(details["index"])
    return np.float32(scale * (codes.astype(np.float64) - zero_point)) if scale else codes


def run_litert(interpreter, seed=0):
    """Random inputs and LiteRT's outputs for them, both by name and as real values."""
    rng = np.random.default_rng(seed)
    for details in interpreter.get_input_details():
        dtype, shape = details["dtype"], details["shape"]
        if dtype == np.float32:
            array = rng.standard_normal(shape)
        else:
            array = rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape)
        interpreter.set_tensor(details["index"], array.astype(dtype))
    inputs = {d["name"]: real_values(interpreter, d) for d in interpreter.get_input_details()}
    interpreter.invoke()
    return inputs, {
        d["name"]: real_values(interpreter, d) for d in interpreter.get_output_details()
    }


def assert_matches_litert(model, tolerance=2e-5):
    """The imported model gives the file's outputs, to a share of each one's largest value."""
    inputs, expected = run_litert(interpreter_for(model.path))
    assert model.inputs == {name: array.shape for name, array in inputs.items()}
    assert list(model.outputs.items()) == [(name, y.shape) for name, y in expected.items()]
    for name, array in model.run(inputs).items():
        assert array.dtype == expected[name].dtype
        wanted = expected[name].astype(np.float64)
        np.testing.assert_allclose(array, wanted, rtol=0, atol=tolerance * np.abs(wanted).max())
