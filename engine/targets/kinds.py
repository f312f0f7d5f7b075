"""The kinds of layer that a target file can list, and which kind a node is."""

import json
import math

import onnx_ir as ir

from engine.graph.affine import affine_of, per_channel
from engine.graph.custom import CUSTOM_DOMAIN
from engine.graph.padding import padding_of
from engine.graph.values import attribute, constant_input, shape_of, variable_inputs
from engine.rewrites.canonical import is_dense
from engine.targets.recurrent import RECURRENT

CURVES = {
    "Abs": "abs",
    "Celu": "celu",
    "Cos": "cos",
    "Elu": "elu",
    "Erf": "erf",
    "Exp": "exp",
    "Floor": "floor",
    "Gelu": "gelu",
    "HardSigmoid": "hard_sigmoid",
    "HardSwish": "hard_swish",
    "Log": "log",
    "Mish": "mish",
    "Neg": "negate",
    "Reciprocal": "reciprocal",
    "Selu": "selu",
    "Sigmoid": "sigmoid",
    "Sin": "sin",
    "Softplus": "softplus",
    "Softsign": "softsign",
    "Sqrt": "sqrt",
    "Tanh": "tanh",
    "ThresholdedRelu": "threshold",
}
ELEMENTWISE = {"Add": "add", "Sub": "subtract", "Mul": "multiply", "Max": "max", "Min": "min"}
RECTIFIERS = {"Relu": "relu", "Clip": "clip", "LeakyRelu": "leaky_relu", "PRelu": "prelu"}
ROI_POOLS = {"ROIPooling": "roi_pool", "PSROIPooling": "psroi_pool"}

# These kinds hold as long as every input but the first is constant.
_BY_TYPE = {
    **CURVES,
    **RECTIFIERS,
    **dict.fromkeys(["Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity"], "reshape"),
    **dict.fromkeys(["Slice", "Split"], "slice"),
    **dict.fromkeys(["LpNormalization", "MeanVarianceNormalization"], "normalize"),
    "ArgMax": "argmax",
    "DepthToSpace": "depth_to_space",
    "InstanceNormalization": "instance_norm",
    "LayerNormalization": "layer_norm",
    "LRN": "lrn",
    "ReduceMax": "reduce_max",
    "ReduceMean": "reduce_mean",
    "ReduceMin": "reduce_min",
    "ReduceSum": "reduce_sum",
    "Softmax": "softmax",
    "SpaceToDepth": "space_to_depth",
    "Transpose": "transpose",
}
_WINDOWED = ("Conv", "ConvTranspose", "MaxPool", "AveragePool")


def kind_of(node: ir.Node) -> str | None:
    """None if the node is of no kind that an NPU could take. Its shapes must be static."""
    operator, variables = node.op_type, variable_inputs(node)
    if node.domain == CUSTOM_DOMAIN and json.loads(attribute(node, "call"))["built_in"]:
        return ROI_POOLS.get(operator) if len(variables) == 2 else None
    if node.domain or not variables:
        return None
    if operator in RECURRENT:
        return RECURRENT[operator]
    if affine_of(node):
        return "scale"
    if operator in ELEMENTWISE:
        constant_first = node.inputs[0] is not variables[0]
        usable = len(node.inputs) == 2 and not (operator == "Sub" and constant_first)
        return ELEMENTWISE[operator] if usable else None
    if operator == "Div":
        return "divide"
    if operator == "MatMul":
        return "matmul"
    if operator == "Concat":
        return "concat" if len(variables) == len(node.inputs) else None
    return _single_input_kind(node) if variables == [node.inputs[0]] else None


def _single_input_kind(node: ir.Node) -> str | None:
    shape, operand = shape_of(node.inputs[0]), constant_input(node, 1)
    spatial = len(shape) in (3, 4)
    match node.op_type:
        case operator if operator in _WINDOWED:
            return _windowed_kind(node) if spatial else None
        case "GlobalAveragePool" if spatial:
            return "global_average_pool"
        case "GlobalMaxPool" if spatial:
            return "max_pool"
        case "ReduceMean" if spatial and operand is not None:
            over_space = sorted(operand % len(shape)) == list(range(2, len(shape)))
            return "global_average_pool" if over_space else "reduce_mean"
        case "Gemm":
            return "dense" if is_dense(node) else None
        case "PRelu" if operand is not None:
            return "prelu" if operand.size == 1 or per_channel(operand, shape) is not None else None
        case "Pow" if operand is not None:
            return "power" if operand.size == 1 else None
        case "Pad":
            return "pad" if padding_of(node) else None
        case "Gather" if operand is not None:
            return "gather"
        case "Resize":
            return "resize" if spatial and _is_plain_resize(node) else None
    return _BY_TYPE.get(node.op_type)


def _windowed_kind(node: ir.Node) -> str:
    shape, result = shape_of(node.inputs[0]), shape_of(node.outputs[0])
    match node.op_type:
        case "Conv":
            return "depthwise" if 1 < attribute(node, "group", 1) == shape[1] else "convolution"
        case "ConvTranspose":
            return "deconvolution"
        case "MaxPool":
            return "max_pool"
    whole = tuple(attribute(node, "kernel_shape")) == shape[2:] and math.prod(result[2:]) == 1
    return (
        "global_average_pool" if whole and not any(attribute(node, "pads", ())) else "average_pool"
    )


def _is_plain_resize(node: ir.Node) -> bool:
    return (
        attribute(node, "mode", "nearest") in ("nearest", "linear")
        and attribute(node, "coordinate_transformation_mode") != "tf_crop_and_resize"
        and not attribute(node, "antialias", 0)
        and shape_of(node.inputs[0])[:2] == shape_of(node.outputs[0])[:2]
    )
