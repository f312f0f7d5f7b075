"""Each Caffe layer type that can run, as ONNX operators or a built-in custom layer."""

from collections.abc import Callable
from typing import NamedTuple

import onnx_ir as ir

from engine.importers.caffe.builder import Builder
from engine.importers.caffe.lowering import (
    detection,
    elementwise,
    linear,
    movement,
    pooling,
    priors,
    recurrent,
    resizing,
    statistics,
)
from engine.importers.caffe.network import Layer

ANY = None


class Lowering(NamedTuple):
    function: Callable[[Builder], ir.Value | list[ir.Value]]
    bottoms: tuple[int, ...] | None = (1,)  # the allowed counts
    tops: tuple[int, ...] | None = (1,)


LOWERINGS = {
    "AbsVal": Lowering(elementwise.plain("Abs")),
    "ArgMax": Lowering(statistics.arg_max),
    "Axpy": Lowering(elementwise.axpy, (3,)),
    "BatchNorm": Lowering(statistics.batch_norm),
    "Bias": Lowering(elementwise.bias, (1, 2)),
    "BN": Lowering(statistics.bn),
    "BNLL": Lowering(elementwise.plain("Softplus")),
    "Clip": Lowering(elementwise.clip),
    "Concat": Lowering(movement.concat, ANY),
    "ContinuationIndicator": Lowering(recurrent.continuation_indicator, (0,)),
    "Convolution": Lowering(linear.convolution),
    "ConvolutionDepthwise": Lowering(linear.depthwise_convolution),
    "Crop": Lowering(movement.crop, (2,)),
    "Deconvolution": Lowering(linear.deconvolution),
    "DepthwiseConv": Lowering(linear.depthwise_convolution),
    "DepthwiseConvolution": Lowering(linear.depthwise_convolution),
    "DetectionOutput": Lowering(detection.detection_output, (3, 4)),
    "Dropout": Lowering(elementwise.dropout),
    "Eltwise": Lowering(elementwise.eltwise, ANY),
    "ELU": Lowering(elementwise.elu),
    "Exp": Lowering(elementwise.exp),
    "Flatten": Lowering(movement.flatten),
    "HardSwish": Lowering(elementwise.plain("HardSwish")),
    "InnerProduct": Lowering(linear.inner_product),
    "Interp": Lowering(resizing.interp, (1, 2)),
    "Log": Lowering(elementwise.log),
    "LRN": Lowering(statistics.lrn),
    "LSTM": Lowering(recurrent.lstm, ANY, ANY),
    "Mish": Lowering(elementwise.plain("Mish")),
    "MVN": Lowering(statistics.mvn),
    "Normalize": Lowering(statistics.normalize),
    "PassThrough": Lowering(movement.pass_through),
    "Permute": Lowering(movement.permute),
    "Pooling": Lowering(pooling.pooling, tops=(1, 2)),
    "Power": Lowering(elementwise.power),
    "PReLU": Lowering(elementwise.prelu),
    "PriorBox": Lowering(priors.prior_box, (2,)),
    "Proposal": Lowering(detection.proposal, (3,), (1, 2)),
    "ProposalLayer": Lowering(detection.proposal, (3,), (1, 2)),  # the class of a Python layer
    "PSROIPooling": Lowering(detection.psroi_pooling, (2,)),
    "Reduction": Lowering(statistics.reduction),
    "ReLU": Lowering(elementwise.relu),
    "ReLU6": Lowering(elementwise.relu6),
    "Reorg": Lowering(movement.reorg),
    "Reshape": Lowering(movement.reshape),
    "RNN": Lowering(recurrent.rnn, ANY, ANY),
    "ROIPooling": Lowering(detection.roi_pooling, (2,)),
    "Scale": Lowering(elementwise.scale, (1, 2)),
    "ShuffleChannel": Lowering(movement.shuffle_channel),
    "Sigmoid": Lowering(elementwise.plain("Sigmoid")),
    "Slice": Lowering(movement.slice_, tops=ANY),
    "Softmax": Lowering(statistics.softmax),
    "Split": Lowering(movement.split, tops=ANY),
    "SPP": Lowering(pooling.spatial_pyramid),
    "Swish": Lowering(elementwise.swish),
    "TanH": Lowering(elementwise.plain("Tanh")),
    "Threshold": Lowering(elementwise.threshold),
    "Tile": Lowering(movement.tile),
    "Upsample": Lowering(resizing.upsample, (1, 2)),
}


def has_lowering(layer: Layer) -> bool:
    if layer.type == "Python":
        return layer.operator == "ProposalLayer"
    if layer.type == "Proposal":  # for NNIE, the type of any layer of the user's that gives boxes
        return len(layer.bottoms) == 3
    return layer.type in LOWERINGS


def lower(b: Builder) -> list[ir.Value]:
    """Add the layer's nodes, and give one new value per top."""
    lowering = LOWERINGS[b.layer.operator]
    _check_count(b, "bottom", len(b.layer.bottoms), lowering.bottoms)
    _check_count(b, "top", len(b.layer.tops), lowering.tops)
    for index, value in enumerate(b.inputs):
        if value.dtype != ir.DataType.FLOAT and (b.layer.type, index) != ("Upsample", 1):
            raise b.error("a pooling mask can only be the second bottom of an Upsample")
    made = lowering.function(b)
    results = made if isinstance(made, list) else [made]
    return [b.op("Identity", value) if value in b.inputs else value for value in results]


def _check_count(b: Builder, what: str, count: int, allowed: tuple[int, ...] | None) -> None:
    if count not in allowed if allowed else count == 0:
        wanted = " or ".join(map(str, allowed)) if allowed else "at least 1"
        raise b.error(f"it has {count} '{what}' fields, and {b.layer.type} takes {wanted}")
