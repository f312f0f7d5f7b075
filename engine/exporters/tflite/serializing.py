"""A TFLite graph as plain records, and its FlatBuffer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import flatbuffers
import numpy as np
import tflite

from engine.graph.values import Shape

_SCHEMA_VERSION = 3
_BUFFER_ALIGNMENT = 16
_LAST_SHORT_CODE = 127

# The table of each operator's options.
_TABLES = {
    "ADD": "Add",
    "ARG_MAX": "ArgMax",
    "AVERAGE_POOL_2D": "Pool2D",
    "BATCH_MATMUL": "BatchMatMul",
    "CONCATENATION": "Concatenation",
    "CONV_2D": "Conv2D",
    "DEPTHWISE_CONV_2D": "DepthwiseConv2D",
    "FULLY_CONNECTED": "FullyConnected",
    "GATHER": "Gather",
    "LEAKY_RELU": "LeakyRelu",
    "MAX_POOL_2D": "Pool2D",
    "MEAN": "Reducer",
    "MUL": "Mul",
    "RESIZE_BILINEAR": "ResizeBilinear",
    "RESIZE_NEAREST_NEIGHBOR": "ResizeNearestNeighbor",
    "SOFTMAX": "Softmax",
    "STRIDED_SLICE": "StridedSlice",
    "SUB": "Sub",
    "TRANSPOSE_CONV": "TransposeConv",
}


@dataclass(eq=False)
class Value:
    """A tensor of the file. With `data` it is a constant."""

    name: str
    shape: Shape
    dtype: str
    scales: Sequence[float] = ()
    zero_point: int = 0
    axis: int = 0  # of the scales, if they are many
    data: np.ndarray | None = None


@dataclass(eq=False)
class Operator:
    type: str
    inputs: Sequence[Value]
    output: Value
    options: Mapping[str, Any] = field(default_factory=dict)  # by the schema's names, in CamelCase


def serialize(
    operators: Sequence[Operator], inputs: Sequence[Value], outputs: Sequence[Value], name: str
) -> bytes:
    used = (value for each in operators for value in (*each.inputs, each.output))
    places = {value: place for place, value in enumerate(dict.fromkeys((*inputs, *used)))}
    constants = [value for value in places if value.data is not None]
    buffers = {value: place for place, value in enumerate(constants, 1)}
    types = list(dict.fromkeys(each.type for each in operators))
    out = _Builder()

    def indices(values: Sequence[Value]) -> int:
        return out.numbers([places[value] for value in values], "<i4")

    def operator(each: Operator) -> int:
        fields = {"Inputs": indices(each.inputs), "Outputs": indices([each.output])}
        if table := _TABLES.get(each.type):
            fields["BuiltinOptionsType"] = getattr(tflite.BuiltinOptions, f"{table}Options")
            fields["BuiltinOptions"] = out.table(f"{table}Options", **each.options)
        return out.table("Operator", OpcodeIndex=types.index(each.type), **fields)

    stored = [out.table("Buffer"), *(out.table("Buffer", Data=out.aligned(v)) for v in constants)]
    graph = out.table(
        "SubGraph",
        Tensors=out.tables([_tensor(out, value, buffers.get(value, 0)) for value in places]),
        Inputs=indices(inputs),
        Outputs=indices(outputs),
        Operators=out.tables(list(map(operator, operators))),
        Name=out.CreateString(name),
    )
    model = out.table(
        "Model",
        Version=_SCHEMA_VERSION,
        OperatorCodes=out.tables([_code(out, each) for each in types]),
        Subgraphs=out.tables([graph]),
        Description=out.CreateString("Written by NPU Studio"),
        Buffers=out.tables(stored),
    )
    out.Finish(model, b"TFL3")
    return bytes(out.Output())


class _Builder(flatbuffers.Builder):
    def table(self, kind: str, **fields: Any) -> int:
        getattr(tflite, f"{kind}Start")(self)
        for name, value in fields.items():
            getattr(tflite, f"{kind}Add{name}")(self, value)
        return int(getattr(tflite, f"{kind}End")(self))

    def tables(self, offsets: Sequence[int]) -> int:
        self.StartVector(4, len(offsets), 4)
        for offset in reversed(offsets):
            self.PrependUOffsetTRelative(offset)
        return int(self.EndVector())

    def numbers(self, values: Sequence[float], dtype: str) -> int:
        return int(self.CreateNumpyVector(np.array(values, dtype)))

    def aligned(self, constant: Value) -> int:
        """Microcontrollers read constants in place."""
        data = np.asarray(constant.data, np.dtype(constant.dtype).newbyteorder("<")).tobytes()
        self.Prep(_BUFFER_ALIGNMENT, len(data))
        return int(self.CreateByteVector(data))


def _tensor(out: _Builder, value: Value, buffer: int) -> int:
    fields = {"Shape": out.numbers(value.shape, "<i4"), "Name": out.CreateString(value.name)}
    if len(value.scales):
        fields["Quantization"] = out.table(
            "QuantizationParameters",
            Scale=out.numbers(value.scales, "<f4"),
            ZeroPoint=out.numbers([value.zero_point] * len(value.scales), "<i8"),
            QuantizedDimension=value.axis,
        )
    kind = getattr(tflite.TensorType, value.dtype.upper())
    return out.table("Tensor", Type=kind, Buffer=buffer, **fields)


def _code(out: _Builder, type: str) -> int:
    code = getattr(tflite.BuiltinOperator, type)
    short = min(code, _LAST_SHORT_CODE)
    return out.table("OperatorCode", DeprecatedBuiltinCode=short, BuiltinCode=code)
