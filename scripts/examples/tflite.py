"""Write fashion_tflite: the trained net of fashion_caffe, quantized to int8 and channels last.

python -m scripts.examples.tflite [FOLDER]

It needs LiteRT, from the `test` extra, for its writer of the schema.
"""

import argparse
from pathlib import Path

import flatbuffers
import numpy as np
import onnx_ir as ir
from ai_edge_litert import schema_py_generated as schema
from PIL import Image

import engine
from engine.graph.ancestry import sources_of
from engine.graph.model import Model
from engine.graph.values import attribute, constant_input, shape_of, sole_consumer
from engine.rewrites import rewrite
from scripts.examples.common import EXAMPLES, PIXEL_SCALE
from scripts.examples.vendors import CAFFE, TESTING, finish, start

Coding = tuple[np.ndarray | float, int]
FRACTION: Coding = (1 / 256, -128)  # of pixels, and of probabilities


class Writer:
    """A chain of operators, each reading the one before."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        self.graph = schema.SubGraphT([], [0], [], [])
        self.model = schema.ModelT(3, [], [self.graph], buffers=[schema.BufferT()])
        self.coding = FRACTION
        self.last = self.tensor("picture", channels_last(shape), self.coding)

    def tensor(self, name: str, shape: tuple[int, ...], coding: Coding | None) -> int:
        tensor = schema.TensorT(list(shape), schema.TensorType.INT8, name=name)
        if coding is not None:
            scales = np.atleast_1d(np.float32(coding[0]))
            zero_points = np.full(len(scales), coding[1], np.int64)
            tensor.quantization = schema.QuantizationParametersT(None, None, scales, zero_points)
        self.graph.tensors.append(tensor)
        return len(self.graph.tensors) - 1

    def constant(self, name: str, codes: np.ndarray, coding: Coding | None) -> int:
        index = self.tensor(name, codes.shape, coding)
        self.graph.tensors[index].type = getattr(schema.TensorType, codes.dtype.name.upper())
        self.graph.tensors[index].buffer = len(self.model.buffers)
        self.model.buffers.append(schema.BufferT(np.frombuffer(codes.tobytes(), np.uint8)))
        return index

    def weights(self, name: str, weights: np.ndarray, bias: np.ndarray) -> list[int]:
        scales = np.abs(weights).reshape(len(weights), -1).max(1) / 127
        codes = np.round(weights.T / scales).T.astype(np.int8)
        sum_scales = scales * np.float32(self.coding[0])
        sums = np.round(bias / sum_scales).astype(np.int32)
        return [
            self.constant(f"{name}/weights", codes, (scales, 0)),
            self.constant(f"{name}/bias", sums, (sum_scales, 0)),
        ]

    def add(
        self, kind: str, options: object, node: ir.Node, constants: list[int], coding: Coding
    ) -> None:
        number = getattr(schema.BuiltinOperator, kind)
        self.model.operatorCodes.append(schema.OperatorCodeT(number, builtinCode=number))
        result = self.tensor(sources_of(node)[0], channels_last(shape_of(node.outputs[0])), coding)
        table = getattr(schema.BuiltinOptions, type(options).__name__.removesuffix("T"))
        operands, code = [self.last, *constants], len(self.model.operatorCodes) - 1
        self.graph.operators.append(schema.OperatorT(code, operands, [result], table, options))
        self.last, self.coding = result, coding

    def packed(self) -> bytes:
        self.graph.outputs = [self.last]
        builder = flatbuffers.Builder(0)
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


def channels_last(shape: tuple[int, ...]) -> tuple[int, ...]:
    return (shape[0], *shape[2:], shape[1])


def measured_codings(model: Model) -> dict[str, Coding]:
    session = model.session(node.outputs[0].name for node in model.graph)
    runs = [
        session.run({session.inputs[0]: np.float32(Image.open(file))[None, None] * PIXEL_SCALE})
        for file in sorted((CAFFE / "calibration").iterdir())
    ]
    codings: dict[str, Coding] = {}
    for name in session.outputs:
        low = min(0, *(run[name].min() for run in runs))
        scale = (max(run[name].max() for run in runs) - low) / 255
        codings[name] = scale, round(-128 - low / scale)
    return codings


def add_linear(writer: Writer, node: ir.Node, codings: dict[str, Coding]) -> None:
    reader = sole_consumer(node.outputs[0])
    has_relu = reader is not None and reader.op_type == "Relu"
    coding = codings[(reader if has_relu else node).outputs[0].name]
    weights = constant_input(node, 1)
    if node.op_type == "Conv":
        kind, options = "CONV_2D", schema.Conv2DOptionsT(schema.Padding.SAME, 1, 1)
        weights = weights.transpose(0, 2, 3, 1)
    else:
        kind, options = "FULLY_CONNECTED", schema.FullyConnectedOptionsT()
        if len(shape := writer.graph.tensors[writer.last].shape) == 4:  # it flattens by itself
            by_channel = weights.reshape(len(weights), shape[3], -1)
            weights = by_channel.transpose(0, 2, 1).reshape(weights.shape)
    options.fusedActivationFunction = schema.ActivationFunctionType.RELU * has_relu
    constants = writer.weights(sources_of(node)[0], weights, constant_input(node, 2))
    writer.add(kind, options, node, constants, coding)


def converted(model: Model) -> bytes:
    writer, codings = Writer(*model.inputs.values()), measured_codings(model)
    for node in model.graph:
        if node.op_type in ("Conv", "Gemm"):
            add_linear(writer, node, codings)
        elif node.op_type == "MaxPool":
            window = *attribute(node, "strides")[::-1], *attribute(node, "kernel_shape")[::-1]
            options = schema.Pool2DOptionsT(schema.Padding.VALID, *window)
            writer.add("MAX_POOL_2D", options, node, [], writer.coding)
        elif node.op_type == "Softmax":
            writer.add("SOFTMAX", schema.SoftmaxOptionsT(1.0), node, [], FRACTION)
        elif node.op_type not in ("Relu", "Reshape", "Flatten"):
            raise NotImplementedError(node.op_type)
    return writer.packed()


def make_tflite(folder: Path) -> None:
    start(folder, CAFFE, with_calibration=False)
    network, weights = folder / "fashion.prototxt", folder / "fashion.caffemodel"
    (folder / "fashion.tflite").write_bytes(converted(rewrite(engine.load(network, weights))))
    network.unlink()
    weights.unlink()
    job = {"name": folder.name, "model": "fashion.tflite", **TESTING, "scale": [PIXEL_SCALE]}
    files = {"`fashion.tflite`": "The net in int8, with ranges from 32 training pictures"}
    description = "An int8 TFLite model, which keeps its own scales and needs no calibration."
    finish(folder, CAFFE, "Quantized TFLite model", description, [job], files, "tflite")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", nargs="?", type=Path, default=EXAMPLES)
    make_tflite(parser.parse_args().folder / "fashion_tflite")
