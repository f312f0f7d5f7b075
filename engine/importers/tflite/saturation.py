"""What ends an operator: its fused activation, and the range of its output's codes."""

import numpy as np

from engine.graph.stated import Stated
from engine.importers.channels_last.builder import Tensor
from engine.importers.channels_last.pointwise import clipped
from engine.importers.channels_last.source import Declared
from engine.importers.channels_last.step import Step
from engine.importers.onnx.editing import Unsupported

LIMITS = {
    "NONE": (-np.inf, np.inf),
    "RELU": (0.0, np.inf),
    "RELU6": (0.0, 6.0),
    "RELU_N1_TO_1": (-1.0, 1.0),
}

# These saturate, and a converter drops an activation after one if the range does its work.
_UNBOUNDED = {
    "ADD",
    "BATCH_MATMUL",
    "CONV_2D",
    "DEPTHWISE_CONV_2D",
    "FULLY_CONNECTED",
    "MUL",
    "QUANTIZE",
    "SUB",
    "TRANSPOSE_CONV",
}


def finish(step: Step, result: Tensor, declared: Declared) -> Tensor:
    if step.is_finished:
        return result
    activation = step.option("fused_activation_function", "NONE")
    if activation not in LIMITS:
        raise Unsupported(f"its fused activation is {activation}")
    low, high = LIMITS[activation]
    if declared.coding is not None and step.operator.type in _UNBOUNDED:
        low, high = _narrowed(low, high, declared.coding)
    return result if (low, high) == LIMITS["NONE"] else clipped(step.builder, result, low, high)


def _narrowed(low: float, high: float, coding: Stated) -> tuple[float, float]:
    """An activation's limits, drawn in to the range where that is tighter by over a step."""
    codes, scale, zero = np.iinfo(coding.dtype), float(coding.scales[0]), int(coding.zero_points[0])
    lowest, highest = (codes.min - zero) * scale, (codes.max - zero) * scale
    return (
        lowest if lowest > low + scale else low,
        highest if highest < high - scale else high,
    )
