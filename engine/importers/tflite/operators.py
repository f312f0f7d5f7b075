"""TFLite's operators. Most are TensorFlow's, under another name."""

from dataclasses import replace

import numpy as np

from engine.errors import InputError
from engine.graph.layout import channels_first
from engine.importers.channels_last import pieces, pointwise, reductions, shaping, windows
from engine.importers.channels_last.builder import Tensor
from engine.importers.channels_last.pointwise import like
from engine.importers.channels_last.source import Operator
from engine.importers.channels_last.step import Dialect, Lowering, Step
from engine.importers.channels_last.windows import PICTURE, Window
from engine.importers.onnx.editing import Unsupported
from engine.importers.tflite import control, recurrent, variables
from engine.importers.tflite.saturation import LIMITS, finish


def _window(step: Step, axes: str = "hw") -> Window:
    strides = [step.option(f"stride_{axis}") for axis in axes]
    dilations = [step.option(f"dilation_{axis}_factor", 1) for axis in axes]
    return Window(strides, dilations, step.option("padding"), channels_first(len(axes) + 2))


def dilate(operator: Operator, blocks: list[int], paddings: list[list[int]]) -> Operator | None:
    steps = ("stride_h", "stride_w", "dilation_h_factor", "dilation_w_factor")
    if (
        operator.type not in ("CONV_2D", "DEPTHWISE_CONV_2D")
        or operator.options.get("padding") != "VALID"
        or any(operator.options.get(key) != 1 for key in steps)
    ):
        return None
    edges = [pair[end] for end in (0, 1) for pair in paddings]
    changes = {"dilation_h_factor": blocks[0], "dilation_w_factor": blocks[1], "padding": edges}
    return replace(operator, options={**operator.options, **changes})


def _convolution(step: Step, layout: tuple[int, ...], axes: str = "hw") -> Tensor:
    weights = step.builder.held(step.input(1), layout)
    return windows.convolution(step.builder, step.x, weights, step.optional(2), _window(step, axes))


def _deconvolution(step: Step) -> Tensor:
    b, shape = step.builder, tuple(step.integers(0, 4))
    weights = b.held(step.input(1), (3, 0, 1, 2))
    return windows.deconvolution(b, step.input(2), weights, step.optional(3), _window(step), shape)


def _mediapipe_deconvolution(step: Step) -> Tensor:
    """Its options are a C struct: the padding, and the strides across and down."""
    b, shape = step.builder, step.results[0].shape
    options = bytes.fromhex(step.option("custom_options", ""))
    padding, across, down = np.frombuffer(options, "<i4").tolist()
    window = Window([down, across], [1, 1], {1: "SAME", 2: "VALID"}[padding])
    _, *kernel, _ = step.input(1).shape
    if shape is None or len(shape) != 4 or min(shape) < 1:
        raise Unsupported("the file does not state its output's shape")
    pads = window.pads(shape[1:3], kernel)
    for axis, stride in enumerate(window.strides):
        padded = shape[1 + axis] + pads[axis] + pads[axis + 2]
        if (padded - kernel[axis]) // stride + 1 != step.x.shape[1 + axis]:
            raise InputError(f"an input of shape {list(step.x.shape)} cannot give {list(shape)}")
    weights = b.held(step.input(1), (3, 0, 1, 2))
    return windows.deconvolution(b, step.x, weights, step.input(2), window, shape)


def _pool(step: Step, op_type: str, x: Tensor | None = None) -> Tensor:
    kernel = step.option("filter_height"), step.option("filter_width")
    return windows.pool(step.builder, op_type, x or step.x, kernel, _window(step))


def _l2_pool(step: Step) -> Tensor:
    x = step.x
    mean = _pool(step, "AveragePool", Tensor(step.builder.op("Mul", x.value, x.value), x.order))
    return Tensor(step.builder.op("Sqrt", mean.value), PICTURE)


def _fully_connected(step: Step) -> Tensor:
    rows = windows.dense(step.builder, step.x, step.input(1), step.optional(2))
    if not step.option("keep_num_dims"):
        return Tensor(rows)
    shape = (*step.x.shape[:-1], step.input(1).shape[0])
    if len(shape) == 2:
        return Tensor(rows)
    # The activation and the coding belong to the product, before it takes its shape.
    product = finish(step, Tensor(rows), step.results[0]).value
    if (coding := step.results[0].coding) is not None:
        step.builder.codings[product] = coding
    step.is_finished = True
    return Tensor(step.builder.reshaped(product, shape))


def _reshape(step: Step) -> Tensor:
    stated, operand = step.option("new_shape", []), step.optional(1)
    if operand is not None and operand.rank == 1:
        return shaping.reshape(step)
    return shaping.with_shape(step.builder, step.x, [] if stated == [0] else stated)


def _fake_quant(step: Step) -> Tensor:
    levels = 2 ** min(step.option("num_bits"), 32) - 1 - step.option("narrow_range")
    low, high = step.option("min"), step.option("max")
    return pointwise.fake_quantized(step.builder, step.x, low, high, levels)


def _result_type(step: Step) -> np.dtype:
    return step.results[0].dtype


_SAME_IN_ONNX = {
    "ABS": "Abs",
    "ADD": "Add",
    "ADD_N": "Sum",
    "CEIL": "Ceil",
    "COS": "Cos",
    "DIV": "Div",
    "ELU": "Elu",
    "EQUAL": "Equal",
    "EXP": "Exp",
    "FLOOR": "Floor",
    "GREATER": "Greater",
    "GREATER_EQUAL": "GreaterOrEqual",
    "HARD_SWISH": "HardSwish",
    "LESS": "Less",
    "LESS_EQUAL": "LessOrEqual",
    "LOG": "Log",
    "LOGICAL_AND": "And",
    "LOGICAL_NOT": "Not",
    "LOGICAL_OR": "Or",
    "LOGISTIC": "Sigmoid",
    "MAXIMUM": "Max",
    "MINIMUM": "Min",
    "MUL": "Mul",
    "NEG": "Neg",
    "POW": "Pow",
    "PRELU": "PRelu",
    "ROUND": "Round",
    "SELECT_V2": "Where",
    "SIGN": "Sign",
    "SIN": "Sin",
    "SQRT": "Sqrt",
    "SUB": "Sub",
    "TANH": "Tanh",
}
_REDUCTIONS = {
    "MEAN": "ReduceMean",
    "REDUCE_ALL": "ReduceMin",
    "REDUCE_ANY": "ReduceMax",
    "REDUCE_MAX": "ReduceMax",
    "REDUCE_MIN": "ReduceMin",
    "REDUCE_PROD": "ReduceProd",
    "SUM": "ReduceSum",
}
_WINDOWS: dict[str, Lowering] = {
    "AVERAGE_POOL_2D": lambda step: _pool(step, "AveragePool"),
    "CONV_2D": lambda step: _convolution(step, (0, 3, 1, 2)),
    "CONV_3D": lambda step: _convolution(step, (4, 3, 0, 1, 2), "dhw"),
    "Convolution2DTransposeBias": _mediapipe_deconvolution,
    "DEPTH_TO_SPACE": windows.blocks("DepthToSpace"),
    "DEPTHWISE_CONV_2D": lambda step: _convolution(step, (3, 0, 1, 2)),
    "L2_POOL_2D": _l2_pool,
    "LOCAL_RESPONSE_NORMALIZATION": lambda s: reductions.local_response(s, s.option("radius")),
    "MAX_POOL_2D": lambda step: _pool(step, "MaxPool"),
    "RESIZE_BILINEAR": windows.resize("linear"),
    "RESIZE_NEAREST_NEIGHBOR": windows.resize("nearest"),
    "SPACE_TO_DEPTH": windows.blocks("SpaceToDepth"),
    "TRANSPOSE_CONV": _deconvolution,
}
_REORDERING: dict[str, Lowering] = {
    "BATCH_MATMUL": windows.matrix_product("adj_x", "adj_y"),
    "BIDIRECTIONAL_SEQUENCE_LSTM": recurrent.lstm_both_ways,
    "BIDIRECTIONAL_SEQUENCE_RNN": recurrent.rnn_both_ways,
    "FULLY_CONNECTED": _fully_connected,
    "GATHER": lambda step: pieces.gather(step, step.x, step.input(1), step.option("axis")),
    "GATHER_ND": pieces.gather_nd,
    "IF": control.branch,
    "LSTM": recurrent.lstm,
    "PACK": pieces.pack,
    "RESHAPE": _reshape,
    "RNN": recurrent.rnn,
    "SCATTER_ND": pieces.scatter_nd,
    "SHAPE": lambda step: shaping.number(step, step.x.shape, _result_type(step)),
    "SQUEEZE": shaping.squeeze,
    "STABLEHLO_COMPOSITE": control.composite,
    "TRANSPOSE": shaping.transpose,
    "UNIDIRECTIONAL_SEQUENCE_LSTM": recurrent.lstm,
    "UNIDIRECTIONAL_SEQUENCE_RNN": recurrent.rnn,
    "UNPACK": pieces.unpack,
    "WHILE": control.loop,
}
LOWERINGS: dict[str, Lowering] = {
    **{name: like(op_type) for name, op_type in _SAME_IN_ONNX.items()},
    **{name: reductions.reduce(op_type) for name, op_type in _REDUCTIONS.items()},
    **{name: pointwise.clip(*limits) for name, limits in LIMITS.items() if name != "NONE"},
    **dict.fromkeys(variables.ACCESSES, pointwise.identity),
    **_WINDOWS,
    **_REORDERING,
    "ARG_MAX": lambda step: reductions.index_of(step, "ArgMax", _result_type(step)),
    "ARG_MIN": lambda step: reductions.index_of(step, "ArgMin", _result_type(step)),
    "BATCH_TO_SPACE_ND": shaping.batch_to_space,
    "BROADCAST_ARGS": shaping.broadcast_shape,
    "BROADCAST_TO": shaping.broadcast_to,
    "CAST": lambda step: pointwise.cast(step, _result_type(step)),
    "CONCATENATION": lambda step: pieces.joined(step.builder, step.inputs, step.option("axis")),
    "CUMSUM": reductions.cumulative_sum,
    "DENSIFY": pointwise.identity,
    "DEQUANTIZE": pointwise.identity,
    "DYNAMIC_UPDATE_SLICE": pieces.update_slice,
    "EMBEDDING_LOOKUP": lambda step: pieces.gather(step, step.input(1), step.x, 0),
    "EXPAND_DIMS": shaping.expand_dims,
    "FAKE_QUANT": _fake_quant,
    "FILL": shaping.fill,
    "FLOOR_DIV": pointwise.floor_divide,
    "FLOOR_MOD": pointwise.floor_modulo,
    "GELU": pointwise.gelu,
    "L2_NORMALIZATION": reductions.l2_normalize,
    "LEAKY_RELU": pointwise.leaky_relu,
    "LOG_SOFTMAX": reductions.log_softmax,
    "MIRROR_PAD": pieces.mirror_pad,
    "NOT_EQUAL": pointwise.not_equal,
    "ONE_HOT": shaping.one_hot,
    "PAD": pieces.pad,
    "PADV2": pieces.pad,
    "QUANTIZE": pointwise.identity,
    "RANGE": shaping.number_range,
    "RANK": lambda step: shaping.number(step, step.x.rank, _result_type(step)),
    "RELU_0_TO_1": pointwise.clip(0, 1),
    "REVERSE_SEQUENCE": pieces.reverse_sequence,
    "REVERSE_V2": pieces.reverse,
    "RSQRT": pointwise.rsqrt,
    "SELECT": pointwise.select_rows,
    "SLICE": pieces.slice_by_sizes,
    "SOFTMAX": reductions.softmax,
    "SPACE_TO_BATCH_ND": shaping.space_to_batch,
    "SPLIT": lambda step: pieces.split_evenly(step, step.option("num_splits")),
    "SPLIT_V": pieces.split_by_sizes,
    "SQUARE": pointwise.square,
    "SQUARED_DIFFERENCE": pointwise.squared_difference,
    "STRIDED_SLICE": pieces.strided_slice,
    "TILE": shaping.tile,
    "TOPK_V2": reductions.top_k,
    "ZEROS_LIKE": pointwise.filled_like(0),
}

# These choose a kernel, or repeat what the operator's tensors say.
_IDLE_OPTIONS = {
    "asymmetric_quantize_inputs",
    "depth_multiplier",
    "in_data_type",
    "new_height",
    "new_width",
    "num_splits",
    "out_data_type",
    "out_type",
    "output_type",
    "pot_scale_int16",
    "quantized_bias_type",
    "values_count",
}

TFLITE = Dialect(
    "tflite",
    LOWERINGS,
    is_window=lambda operator: operator.type in _WINDOWS,
    reordering=_REORDERING,
    is_idle_option=_IDLE_OPTIONS.__contains__,
    finish=finish,
    host_layers=["TFLite_Detection_PostProcess"],
)
