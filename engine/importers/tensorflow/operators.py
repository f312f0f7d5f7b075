"""TensorFlow's operators."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from engine.errors import InputError
from engine.graph.layout import Order, channels_first, permuted, plain
from engine.importers.channels_last import pieces, pointwise, reductions, shaping, windows
from engine.importers.channels_last.builder import Tensor
from engine.importers.channels_last.pointwise import formula, like
from engine.importers.channels_last.source import Operator
from engine.importers.channels_last.step import Dialect, Lowering, Step
from engine.importers.channels_last.windows import Window
from engine.importers.onnx.editing import Unsupported


def _order(step: Step, rank: int = 4) -> Order:
    """The order that puts the channels first."""
    layout = step.option("data_format", "NHWC")
    if layout not in ("NHWC", "NDHWC", "NCHW", "NCDHW"):
        raise Unsupported(f"its data_format is {layout}")
    return plain(rank) if layout.startswith("NC") else channels_first(rank)


def _spatial(step: Step, option: str, order: Order) -> tuple[int, ...]:
    sizes = permuted(step.sizes(option, len(order), 1), order)
    if sizes[:2] != (1, 1):
        raise Unsupported(f"its {option} reach across the batch or the channels")
    return sizes[2:]


def _window(step: Step, rank: int = 4) -> Window:
    order, padding = _order(step, rank), step.option("padding")
    if padding == "EXPLICIT":
        edges = step.sizes("explicit_paddings", 2 * rank, 0)
        padding = [*permuted(edges[::2], order)[2:], *permuted(edges[1::2], order)[2:]]
    strides, dilations = (_spatial(step, option, order) for option in ("strides", "dilations"))
    return Window(strides, dilations, padding, order)


def dilate(operator: Operator, blocks: list[int], paddings: list[list[int]]) -> Operator | None:
    plain_window = {"strides": [1] * 4, "dilations": [1] * 4, "data_format": "NHWC"}
    if (
        operator.type not in ("Conv2D", "DepthwiseConv2dNative")
        or operator.options.get("padding") != "VALID"
        or any(operator.options.get(key, usual) != usual for key, usual in plain_window.items())
    ):
        return None
    edges = [0, 0, *paddings[0], *paddings[1], 0, 0]
    changes = {"dilations": [1, *blocks, 1], "padding": "EXPLICIT", "explicit_paddings": edges}
    return replace(operator, options={**operator.options, **changes})


def _convolution(step: Step) -> Tensor:
    b, rank = step.builder, step.input(1).rank
    weights = b.held(step.input(1), (rank - 1, rank - 2, *range(rank - 2)))
    return windows.convolution(b, step.x, weights, None, _window(step, rank))


def _depthwise(step: Step) -> Tensor:
    b, (height, width, channels, multiplier) = step.builder, step.input(1).shape
    merged = b.reshaped(b.held(step.input(1)), (height, width, 1, channels * multiplier))
    return windows.convolution(b, step.x, b.transposed(merged, (3, 2, 0, 1)), None, _window(step))


def _deconvolution(step: Step) -> Tensor:
    b, shape = step.builder, tuple(step.integers(0, 4))
    weights = b.held(step.input(1), (3, 2, 0, 1))
    return windows.deconvolution(b, step.input(2), weights, None, _window(step), shape)


def _pool(op_type: str) -> Lowering:
    def lower(step: Step) -> Tensor:
        window = _window(step, step.x.rank)
        kernel = _spatial(step, "ksize", window.order)
        return windows.pool(step.builder, op_type, step.x, kernel, window)

    return lower


def _bias_add(step: Step) -> Tensor:
    b, x, bias = step.builder, step.x, step.input(1)
    if _order(step, x.rank) == plain(x.rank):
        bias = Tensor(b.reshaped(bias.value, (bias.size,) + (1,) * (x.rank - 2)))
    values, order = pointwise.aligned(b, [x, bias])
    return Tensor(b.op("Add", *values), order)


def _batch_norm(step: Step) -> Tensor:
    b, order = step.builder, _order(step, step.x.rank)
    x, terms = b.held(step.x, order), [tensor.value for tensor in step.inputs[1:]]
    epsilon = float(step.option("epsilon", 1e-4))
    if not step.option("is_training", True):
        return Tensor(b.op("BatchNormalization", x, *terms, epsilon=epsilon), order)
    if step.x.shape[0] > 1:
        raise Unsupported("it is in training mode: freeze the graph with is_training false")
    return Tensor(b.op("InstanceNormalization", x, *terms[:2], epsilon=epsilon), order)


def _matmul(step: Step) -> Tensor:
    b, (x, weights) = step.builder, step.inputs
    rows = Tensor(b.held(x, (1, 0))) if step.option("transpose_a") else x
    weights = weights if step.option("transpose_b") else Tensor(b.held(weights, (1, 0)))
    if rows.shape[1:] != weights.shape[1:]:
        raise InputError(f"rows of {rows.shape[-1]} meet weights for {weights.shape[-1]}")
    return Tensor(windows.dense(b, rows, weights, None))


def _concat(step: Step, axis_at: int) -> Tensor:
    parts = step.inputs
    del parts[axis_at]
    return pieces.joined(step.builder, parts, step.integer(axis_at % len(step.operands)))


def _fake_quant(step: Step, limits: Sequence[float]) -> Tensor:
    levels = 2 ** min(step.option("num_bits", 8), 32) - 1 - step.option("narrow_range")
    low, high = limits
    return pointwise.fake_quantized(step.builder, step.x, low, high, levels)


def _type(step: Step, option: str, default: str) -> np.dtype:
    dtype = step.option(option, np.dtype(default))
    if not isinstance(dtype, np.dtype):
        raise Unsupported(f"it gives {dtype}")
    return dtype


def _index_of(op_type: str) -> Lowering:
    return lambda step: reductions.index_of(step, op_type, _type(step, "output_type", "int64"))


_SAME_NAME = (
    *("Abs", "Acos", "Add", "Asin", "Atan", "Ceil", "Cos", "Cosh", "Div", "Elu", "Equal", "Erf"),
    *("Exp", "Floor", "Greater", "Less", "Log", "Mul", "Neg", "Pow", "Reciprocal", "Relu", "Round"),
    *("Selu", "Sigmoid", "Sign", "Sin", "Sinh", "Softplus", "Softsign", "Sqrt", "Sub", "Tan"),
    "Tanh",
)
_SAME_IN_ONNX = {name: name for name in _SAME_NAME} | {
    "AddN": "Sum",
    "AddV2": "Add",
    "GreaterEqual": "GreaterOrEqual",
    "Inv": "Reciprocal",
    "LessEqual": "LessOrEqual",
    "LogicalAnd": "And",
    "LogicalNot": "Not",
    "LogicalOr": "Or",
    "Maximum": "Max",
    "Minimum": "Min",
    "RealDiv": "Div",
    "SelectV2": "Where",
}
_REDUCTIONS = {
    "All": "ReduceMin",
    "Any": "ReduceMax",
    "Max": "ReduceMax",
    "Mean": "ReduceMean",
    "Min": "ReduceMin",
    "Prod": "ReduceProd",
    "Sum": "ReduceSum",
}
_IDENTITIES = (
    *("CheckNumerics", "EnsureShape", "Identity", "PlaceholderWithDefault", "PreventGradient"),
    *("Snapshot", "StopGradient"),
)
_WINDOWS: dict[str, Lowering] = {
    **dict.fromkeys(["AvgPool", "AvgPool3D"], _pool("AveragePool")),
    **dict.fromkeys(["MaxPool", "MaxPool3D"], _pool("MaxPool")),
    **dict.fromkeys(["Conv2D", "Conv3D"], _convolution),
    **dict.fromkeys(["FusedBatchNorm", "FusedBatchNormV2", "FusedBatchNormV3"], _batch_norm),
    "Conv2DBackpropInput": _deconvolution,
    "DepthToSpace": lambda step: windows.blocks("DepthToSpace", _order(step))(step),
    "DepthwiseConv2dNative": _depthwise,
    "LRN": lambda step: reductions.local_response(step, step.option("depth_radius", 5)),
    "ResizeBilinear": windows.resize("linear"),
    "ResizeNearestNeighbor": windows.resize("nearest"),
    "SpaceToDepth": lambda step: windows.blocks("SpaceToDepth", _order(step))(step),
}
_REORDERING: dict[str, Lowering] = {
    **dict.fromkeys(
        ["BatchMatMul", "BatchMatMulV2", "BatchMatMulV3"], windows.matrix_product("adj_x", "adj_y")
    ),
    "Gather": lambda step: pieces.gather(step, step.x, step.input(1), 0),
    "GatherNd": pieces.gather_nd,
    "GatherV2": lambda step: pieces.gather(step, step.x, step.input(1), step.integer(2)),
    "MatMul": _matmul,
    "Pack": pieces.pack,
    "Reshape": shaping.reshape,
    "ScatterNd": pieces.scatter_nd,
    "Shape": lambda step: shaping.number(step, step.x.shape, _type(step, "out_type", "int32")),
    "Squeeze": shaping.squeeze,
    "Transpose": shaping.transpose,
    "Unpack": pieces.unpack,
}
LOWERINGS: dict[str, Lowering] = {
    **{name: like(op_type) for name, op_type in _SAME_IN_ONNX.items()},
    **{name: reductions.reduce(op_type) for name, op_type in _REDUCTIONS.items()},
    **dict.fromkeys(_IDENTITIES, pointwise.identity),
    **_WINDOWS,
    **_REORDERING,
    "ArgMax": _index_of("ArgMax"),
    "ArgMin": _index_of("ArgMin"),
    "BatchToSpaceND": shaping.batch_to_space,
    "BiasAdd": _bias_add,
    "BroadcastArgs": shaping.broadcast_shape,
    "BroadcastTo": shaping.broadcast_to,
    "Cast": lambda step: pointwise.cast(step, _type(step, "DstT", "float32")),
    "ClipByValue": formula(lambda b, x, low, high: b.op("Max", b.op("Min", x, high), low)),
    "Concat": lambda step: _concat(step, 0),
    "ConcatV2": lambda step: _concat(step, -1),
    "Cumsum": reductions.cumulative_sum,
    "Erfc": formula(lambda b, x: b.op("Sub", 1.0, b.op("Erf", x))),
    "ExpandDims": shaping.expand_dims,
    "FakeQuantWithMinMaxArgs": lambda s: _fake_quant(s, [s.option("min", -6), s.option("max", 6)]),
    "FakeQuantWithMinMaxVars": lambda s: _fake_quant(s, [s.array(1).item(), s.array(2).item()]),
    "Fill": shaping.fill,
    "FloorDiv": pointwise.floor_divide,
    "FloorMod": pointwise.floor_modulo,
    "IdentityN": lambda step: step.inputs,
    "LeakyRelu": lambda step: pointwise.leaky_relu(step, default=0.2),
    "Log1p": formula(lambda b, x: b.op("Log", b.op("Add", x, 1.0))),
    "LogSoftmax": reductions.log_softmax,
    "MirrorPad": pieces.mirror_pad,
    "NotEqual": pointwise.not_equal,
    "OneHot": shaping.one_hot,
    "OnesLike": pointwise.filled_like(1),
    "Pad": pieces.pad,
    "PadV2": pieces.pad,
    "Range": shaping.number_range,
    "Rank": lambda step: shaping.number(step, step.x.rank, np.dtype(np.int32)),
    "Relu6": pointwise.clip(0, 6),
    "ReverseSequence": pieces.reverse_sequence,
    "ReverseV2": pieces.reverse,
    "Rsqrt": pointwise.rsqrt,
    "Select": pointwise.select_rows,
    "Size": lambda step: shaping.number(step, step.x.size, _type(step, "out_type", "int32")),
    "Slice": pieces.slice_by_sizes,
    "Softmax": reductions.softmax,
    "SpaceToBatchND": shaping.space_to_batch,
    "Split": lambda step: pieces.split_evenly(step, step.option("num_split")),
    "SplitV": pieces.split_by_sizes,
    "Square": pointwise.square,
    "SquaredDifference": pointwise.squared_difference,
    "StridedSlice": pieces.strided_slice,
    "Tile": shaping.tile,
    "TopKV2": reductions.top_k,
    "ZerosLike": pointwise.filled_like(0),
}

# These serve training or a GPU, or repeat what the operator's tensors say.
_IDLE_OPTIONS = {
    *("dtype", "exponential_avg_factor", "grad_a", "grad_b", "grad_x", "grad_y"),
    *("incompatible_shape_error", "index_type", "message", "num_split", "shape", "sorted"),
    *("use_cudnn_on_gpu", "validate_indices"),
}

TENSORFLOW = Dialect(
    "tensorflow",
    LOWERINGS,
    is_window=lambda op: op.type in _WINDOWS and "NC" not in str(op.options.get("data_format")),
    reordering=_REORDERING,
    is_idle_option=lambda name: name in _IDLE_OPTIONS or name[:1].isupper(),  # T, N, Tidx
)
