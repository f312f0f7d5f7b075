"""TFLite models: trained ones, and those of the operators' tests."""

import contextlib
import struct
from functools import cache

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema

from tests.engine.importers.tflite import test_operators, test_recurrent
from tests.fuzzing.model_mutators import mutate_objects, other_array
from tests.fuzzing.mutators import mutate_bytes
from tests.fuzzing.subjects._models import trained, use
from tests.tflite_files import RELU6, Graph

_models = []


def case(rng, folder):
    path = folder / "net.tflite"
    if not _models:
        _models.extend(_small_models(path))
    data = rng.choice(_trained() if rng.random() < 0.04 else _models)
    path.write_bytes(mutate_bytes(rng, data) if rng.random() < 0.2 else _by_fields(rng, data))
    use(rng, path)


def _by_fields(rng, data):
    while True:
        model = schema.ModelT.InitFromPackedBuf(data)
        graph = rng.choice(model.subgraphs)
        lists = [
            model.buffers[t.buffer] for t in graph.tensors if t.type == schema.TensorType.INT32
        ]
        lists = [buffer for buffer in lists if buffer.data is not None]
        options = [op.builtinOptions for op in graph.operators if vars(op.builtinOptions or op)]
        if (chance := rng.random()) < 0.25 and lists:
            buffer = rng.choice(lists)
            buffer.data = other_array(rng, buffer.data.view(np.int32)).view(np.uint8)
        elif chance < 0.5 and any(options):
            mutate_objects(rng, [each for each in options if each])
        else:
            mutate_objects(rng, model)
        builder = flatbuffers.Builder(0)
        with contextlib.suppress(TypeError, struct.error):  # a field cannot hold the new value
            builder.Finish(model.Pack(builder), b"TFL3")
            return bytes(builder.Output())


@cache
def _trained():
    return [path.read_bytes() for path in trained("*.tflite", largest=60_000)]


def _small_models(path):
    for group in test_operators.GROUPS:
        g = Graph()
        shape = (1, test_operators.H, test_operators.W, test_operators.C)
        for output in group(g, g.input(shape)):
            yield _only(g, output).save(path, 0).read_bytes()
    sequence = (2, test_recurrent.TIME, test_recurrent.FEATURES)
    others = [
        test_recurrent.lstm_file(path, sequence, 2).read_bytes(),
        test_recurrent.lstm_file(path, sequence, 2, ["peepholes", "projection"]).read_bytes(),
        test_recurrent.two_way_file(path, "LSTM", True, False).read_bytes(),
        test_recurrent.two_way_file(path, "RNN", False, True).read_bytes(),
        test_recurrent.streaming_file(path).read_bytes(),
        test_recurrent.gru_loop(path).read_bytes(),
        *[_quantized(path).read_bytes()] * 6,
    ]
    yield from others * 4


def _only(whole, output):
    """The operators that one tensor needs, in a graph where that is tensor 0."""
    needed, operators = {output: 0}, []
    for operator in reversed(whole.stored.operators):
        if needed.keys() & operator.outputs:
            operators.insert(0, operator)
            for index in (*operator.inputs, *operator.outputs):
                if index >= 0:
                    needed.setdefault(index, len(needed))
    g = Graph()
    for index in needed:
        tensor = schema.TensorT(**vars(whole.stored.tensors[index]))
        if tensor.buffer:
            g.model.buffers.append(whole.model.buffers[tensor.buffer])
            tensor.buffer = len(g.model.buffers) - 1
        g.stored.tensors.append(tensor)
    for place, operator in enumerate(operators):
        g.model.operatorCodes.append(whole.model.operatorCodes[operator.opcodeIndex])
        ends = {
            key: [needed.get(i, -1) for i in vars(operator)[key]] for key in ("inputs", "outputs")
        }
        g.stored.operators.append(
            schema.OperatorT(**vars(operator) | ends | {"opcodeIndex": place})
        )
    g.stored.inputs = [needed[index] for index in whole.stored.inputs if index in needed]
    return g


def _quantized(path):
    g, coded = Graph(), ((), "int8", (0.1, -3))

    def weights(*shape):
        codes = g.rng.integers(-127, 127, shape, np.int8)
        bias = g.rng.integers(-99, 99, shape[0], np.int32)
        scales = np.full(shape[0], 0.01)
        return [g.constant(codes, (scales, 0, 0)), g.constant(bias, (scales / 10, 0, 0))]

    x, steps = g.input((1, 4, 6, 2), *coded[1:]), {"stride_h": 1, "stride_w": 1}
    operands = [x, *weights(2, 3, 3, 2)]
    y = g.op("CONV_2D", operands, "Conv2D", like=coded, fused_activation_function=RELU6, **steps)
    y = g.op("ADD", [x, y], "Add", like=coded)
    y = g.op("AVERAGE_POOL_2D", [y], "Pool2D", like=coded, filter_height=2, filter_width=2, **steps)
    y = g.op("FULLY_CONNECTED", [y, *weights(3, 48)], "FullyConnected", like=coded)
    return g.save(path, g.op("SOFTMAX", [y], "Softmax", like=((), "int8", (1 / 256, -128)), beta=1))
