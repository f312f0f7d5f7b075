"""The words of a target file: kinds of layer, and facts that a rule can limit."""

from typing import Literal, NamedTuple

KINDS = (
    *("convolution", "depthwise", "deconvolution", "dense", "matmul"),
    *("lstm", "gru", "rnn", "roi_pool", "psroi_pool"),
    *("max_pool", "average_pool", "global_average_pool"),
    *("add", "subtract", "multiply", "divide", "max", "min", "scale"),
    *("relu", "clip", "leaky_relu", "prelu"),
    *("concat", "slice", "reshape", "transpose", "pad", "gather", "resize"),
    *("depth_to_space", "space_to_depth"),
    *("softmax", "lrn", "normalize", "instance_norm", "layer_norm"),
    *("argmax", "reduce_max", "reduce_mean", "reduce_min", "reduce_sum"),
    *("sigmoid", "tanh", "hard_sigmoid", "hard_swish", "elu", "celu", "selu", "gelu", "mish"),
    *("softplus", "softsign", "threshold", "erf", "abs", "negate", "floor", "sin", "cos"),
    *("exp", "log", "sqrt", "reciprocal", "power", "curve"),
)

# An operation is a layer as the chip sees it, a layer is one as the user's file states it, and a
# port is an input or output of the network.
Scope = Literal["operation", "layer", "port", "segment", "network"]


class Fact(NamedTuple):
    scope: Scope
    type: type  # of each value; float stands for any number
    words: str  # as in "the {words} is 3"


FACTS = {
    "kind": Fact("operation", str, "kind of layer"),
    "kernel": Fact("operation", float, "kernel"),
    "kernel_shape": Fact("operation", str, "kernel"),
    "kernel_area": Fact("operation", float, "number of cells in the window"),
    "stride": Fact("operation", float, "stride"),
    "dilation": Fact("operation", float, "dilation"),
    "pad": Fact("operation", float, "padding"),
    "pad_before": Fact("operation", float, "padding at the top and left"),
    "pad_after": Fact("operation", float, "padding at the bottom and right"),
    "pad_beyond_width": Fact("operation", float, "excess of the padding over the input's width"),
    "uncounted_pad": Fact("operation", float, "padding left out of the average"),
    "group": Fact("operation", float, "number of groups"),
    "axis": Fact("operation", float, "axis"),
    "axis_name": Fact("operation", str, "axis"),
    "keeps_axes": Fact("operation", bool, "keepdims"),
    "order": Fact("operation", str, "order"),
    "step": Fact("operation", float, "step"),
    "rank": Fact("operation", float, "number of axes"),
    "size": Fact("operation", float, "longest axis"),
    "output_size": Fact("operation", float, "longest axis of the output"),
    "width": Fact("operation", float, "width"),
    "input_form": Fact("operation", str, "input"),
    "batch_effect": Fact("operation", str, "batch axis"),
    "reshaping": Fact("operation", str, "reshape"),
    "operands": Fact("operation", str, "second operand"),
    "zoom": Fact("operation", float, "scale factor"),
    "interpolation": Fact("operation", str, "interpolation"),
    "sampling": Fact("operation", str, "sampling"),
    "fill": Fact("operation", str, "filling"),
    "exponent": Fact("operation", float, "exponent"),
    "slope": Fact("operation", float, "negative slope"),
    "lower_bound": Fact("operation", float, "lower bound"),
    "upper_bound": Fact("operation", float, "upper bound"),
    "time_steps": Fact("operation", float, "number of time steps"),
    "first_dim": Fact("layer", float, "first dim as written"),
    "activation": Fact("layer", str, "activation inside the layer"),
    "top_mark": Fact("layer", str, "mark on the top"),
    "reader": Fact("layer", str, "next layer"),
    "name_bytes": Fact("port", float, "length of the name in bytes"),
    "batch": Fact("port", float, "input's batch size"),
    "picture_size": Fact("port", float, "picture's size"),
    "picture_channels": Fact("port", float, "input's number of channels"),
    "segment_inputs": Fact("segment", float, "number of inputs of an NPU segment"),
    "segment_outputs": Fact("segment", float, "number of outputs of an NPU segment"),
    "segment_layers": Fact("segment", float, "number of such layers in an NPU segment"),
    "segments": Fact("network", float, "number of NPU segments"),
    "layers": Fact("network", float, "number of such layers in the network"),
    "format": Fact("network", str, "model's format"),
    "opset": Fact("network", float, "ONNX opset"),
}
