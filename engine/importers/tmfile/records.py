"""What a tmfile holds, and how its records are laid out. Reading and writing share this.

The file is little-endian. Records point at each other by offsets from its start, and 0 is none.
"""

from dataclasses import dataclass, field
from enum import IntEnum
from struct import Struct
from typing import Any, NamedTuple

import numpy as np

from engine.graph.values import Shape

VERSION = 2

HEADER = Struct("<HHHxxI")  # version in three parts, model
MODEL = Struct("<iiII")  # source format in two parts, graphs, name
# Id, two layouts, input nodes, output nodes, nodes, tensors, buffers, name. A tenth word is newer.
GRAPH = Struct("<IiiIIIIII")
NODE = Struct("<IIIIIIB3x")  # id, inputs, outputs, operator, name, attributes, dynamic shape
OPERATOR = Struct("<III")  # version, type, parameters
TENSOR = Struct("<IIIIIiii")  # id, buffer, dims, name, quantization, layout, kind, data type
QUANTIZATION = Struct("<ifi")  # zero point, scale, bits
BLOCK = Struct("<II")  # size, data: a buffer or a string

DTYPES = ("float32", "float16", "int8", "uint8", "int32", "int16")  # by their number


class Kind(IntEnum):
    VARIABLE = 1
    CONSTANT = 2
    INPUT = 3


@dataclass(eq=False)
class Tensor:
    name: str
    kind: Kind
    dtype: str
    shape: Shape  # empty where the file states none
    scales: np.ndarray = field(default_factory=lambda: np.zeros(0, np.float32))
    zero_points: np.ndarray = field(default_factory=lambda: np.zeros(0, np.int64))
    data: np.ndarray | None = None  # a constant's, unless the file has no weights


@dataclass(eq=False)
class Node:
    name: str
    type: str
    inputs: list[Tensor]
    outputs: list[Tensor]
    parameters: dict[str, Any] = field(default_factory=dict)


@dataclass
class Graph:
    nodes: list[Node]  # in running order, with one that gives each input and each constant
    inputs: list[Node]
    outputs: list[Node]


class Field(NamedTuple):
    name: str
    form: str  # i, f: a number of 4 bytes. B: one byte. I, F: the offset of a list of i or f
    offset: int

    @property
    def end(self) -> int:
        return self.offset + (1 if self.form == "B" else 4)


# By number. Parameters are integers unless a form follows their name.
_OPERATORS = {
    0: "Accuracy",
    1: "BatchNormalization rescale:f eps:f caffe",
    2: "BilinearResize",
    3: "Concat axis",
    4: "Const",
    5: "Convolution kernel_h kernel_w stride_h stride_w dilation_h dilation_w input_channels "
    "output_channels group activation pad_top pad_left pad_bottom pad_right",
    6: "Deconvolution output_channels kernel_h kernel_w stride_h stride_w pad_left pad_top "
    "pad_right pad_bottom dilation_h dilation_w group activation output_pad_h output_pad_w",
    7: "DetectionOutput classes keep_top_k nms_top_k confidence_threshold:f nms_threshold:f",
    8: "Dropout",
    9: "Eltwise type caffe shift:f power:f scale:f",
    10: "Flatten axis end_axis",
    11: "FullyConnected output_channels",
    12: "Input",
    13: "LRN size alpha:f beta:f region k:f",
    14: "Normalize across_spatial channel_shared",
    15: "Permute flag order0 order1 order2 order3",
    16: "Pooling method kernel_h kernel_w stride_h stride_w global flavor "
    "pad_top pad_left pad_bottom pad_right",
    17: "PReLU",
    18: "PriorBox min_sizes:F max_sizes:F variances:F aspect_ratios:F flip clip image_size "
    "image_h image_w step_w:f step_h:f offset:f",
    19: "Region",
    20: "ReLU negative_slope:f",
    21: "ReLU6",
    22: "Reorg stride",
    23: "Reshape mxnet reverse shape:I onnx",
    24: "ROIPooling pooled_h pooled_w spatial_scale:f",
    25: "RPN",
    26: "Scale axis axes has_bias",
    27: "Slice axis points:I begins:I sizes:I caffe mxnet onnx begin end step",
    28: "Softmax axis",
    29: "Split axis parts caffe:B onnx:B sizes:I",
    30: "DetectionPostProcess",
    31: "Gemm alpha:f beta:f transpose_a transpose_b",
    32: "Generic",
    33: "Logistic",
    34: "LSTM",
    35: "RNN",
    36: "Tanh",
    37: "Sigmoid",
    38: "Squeeze dim0 dim1 dim2 dim3",
    39: "FusedBNScaleReLU",
    40: "Pad before_n after_n before_c after_c before_h after_h before_w after_w mode value:f",
    41: "StridedSlice",
    42: "ArgMax axis keep_dims",
    43: "ArgMin axis keep_dims",
    44: "TopKV2 k sorted",
    45: "Reduction dim0 dim1 dim2 dim3 type keep_dims",
    46: "Maximum",
    47: "Minimum",
    48: "GRU",
    49: "AddN",
    50: "SwapAxis dim0 dim1",
    51: "Upsample scale:f",
    52: "SpaceToBatchND",
    53: "BatchToSpaceND",
    54: "Resize scale_w:f scale_h:f type",
    55: "ShuffleChannel group",
    56: "Crop arguments offset_c offset_h offset_w crop_h crop_w center:B axis mxnet",
    57: "ROIAlign pooled_w pooled_h spatial_scale:f",
    58: "PSROIPooling pooled_w pooled_h spatial_scale:f output_channels",
    59: "Unary type",
    60: "ExpandDims axis",
    61: "Bias",
    62: "Noop",
    63: "Threshold threshold:f",
    64: "HardSigmoid alpha:f beta:f",
    65: "Embedding",
    66: "InstanceNorm eps:f",
    67: "MVN across_channels normalize_variance eps:f",
    68: "Abs",
    69: "Cast",
    70: "HardSwish",
    71: "Interp mode scale_w:f scale_h:f output_w output_h",
    72: "SELU alpha:f lambda:f",
    73: "ELU alpha:f",
    74: "BroadMul",
    75: "Logical",
    76: "Gather",
    77: "Transpose axes:I",
    78: "Comparison",
    79: "SpaceToDepth block_size",
    80: "DepthToSpace block_size",
    81: "Reverse",
    82: "SparseToDense",
    83: "Ceil",
    84: "SquaredDifference",
    85: "Round",
    86: "ZerosLike",
    87: "Clip max:f min:f",
    88: "Unsqueeze axes:I",
    89: "ReduceL2",
    90: "Mean",
    91: "MatMul",
    92: "Expand",
    93: "Scatter",
    94: "Shape",
    95: "Where",
    96: "Tile",
    97: "Mish",
    98: "L2Pool",
    99: "LogSoftmax axis",
    100: "ReLU1",
    101: "L2Normalization",
    102: "Softplus",
    103: "Reciprocal",
    105: "SpatialTransformer",
    106: "GELU",
    107: "LayerNorm eps:f",
}


def _fields(words: list[str]) -> tuple[Field, ...]:
    fields: list[Field] = []
    for word in words:
        name, _, form = word.partition(":")
        start = fields[-1].end if fields else 0
        fields.append(Field(name, form or "i", start if form == "B" else start + -start % 4))
    return tuple(fields)


TYPES = {number: text.split()[0] for number, text in _OPERATORS.items()}
FIELDS = {text.split()[0]: _fields(text.split()[1:]) for text in _OPERATORS.values()}
# Later versions added these to their records, without any mark in the file.
LATER_FIELDS = {
    "Deconvolution": ("output_pad_h", "output_pad_w"),
    "Eltwise": ("shift", "power", "scale"),
    "Reshape": ("onnx",),
    "Slice": ("step",),
}

# Values of parameters.
NO_ACTIVATION = -1
MAX_POOL, AVERAGE_POOL = 0, 1
FLOOR, CAFFE, DARKNET, COUNTS_PADDING = 0, 1, 2, 16  # a pool's flavor
NEAREST, BILINEAR, BILINEAR_CORNERS = 1, 2, 4
PRODUCT, SUM, MAXIMUM = 0, 2, 6
