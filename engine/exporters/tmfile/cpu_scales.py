"""Scales for the tensors between CPU layers, which are float here and int8 in Tengine.

Calibration has not seen them. Each gets the tighter of two bounds: on what its writer can give,
and on what its readers can tell apart.
"""

import math
from collections.abc import Collection, Mapping, Sequence

import numpy as np
import onnx_ir as ir

from engine.graph.values import attribute, constant_input, name_of, variable_inputs

STEPS = 127
RESHAPES = ("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Identity")

# What is clipped before these would have been clipped after them.
_SELECTING = (*RESHAPES, "Transpose", "Concat", "Relu", "MaxPool", "GlobalMaxPool", "Max")
_NOT_GROWING = (*_SELECTING, "Split", "Resize", "AveragePool", "GlobalAveragePool")
_SIGMOID_SATURATES = math.log(4 * STEPS)  # from there on it is within a quarter step of its end


def with_cpu_scales(
    known: Mapping[str, float], nodes: Sequence[ir.Node], outputs: Collection[str]
) -> dict[str, float]:
    """Tensors without any bound are left out."""
    needed: dict[str, float] = dict.fromkeys(outputs, math.inf)
    for node in reversed(nodes):
        result = name_of(node.outputs[0])
        matters = _reads(node, known.get(result) or needed.get(result, math.inf))
        for name in map(name_of, variable_inputs(node)):
            needed[name] = max(needed.get(name, 0.0), matters)
    scales = needed | dict(known)
    for node in nodes:
        given = _writes(node, [scales[name_of(value)] for value in variable_inputs(node)])
        for name in map(name_of, node.outputs):
            scales[name] = known.get(name) or min(given, needed.get(name, math.inf))
    return {name: scale for name, scale in scales.items() if 0 < scale < math.inf}


def limits_of(clip: ir.Node) -> tuple[float, float]:
    low, high = constant_input(clip, 1), constant_input(clip, 2)
    return -math.inf if low is None else low.item(), math.inf if high is None else high.item()


def slopes_of(rectifier: ir.Node) -> np.ndarray | None:
    if rectifier.op_type == "LeakyRelu":
        return np.array([attribute(rectifier, "alpha", 0.01)])
    return constant_input(rectifier, 1)


def _reads(node: ir.Node, result: float) -> float:
    match node.op_type:
        case "Clip":
            return min(result, max(map(abs, limits_of(node))) / STEPS)
        case "Sigmoid":
            return _SIGMOID_SATURATES / STEPS
        case "Resize" if attribute(node, "mode", "nearest") == "nearest":
            return result
    return result if node.op_type in _SELECTING else math.inf


def _writes(node: ir.Node, operands: list[float]) -> float:
    largest = max(operands, default=math.inf)
    match node.op_type:
        case "Sigmoid" | "Softmax":
            return 1 / STEPS
        case "Clip":
            return min(largest, max(map(abs, limits_of(node))) / STEPS)
        case "LeakyRelu" | "PRelu" if (slopes := slopes_of(node)) is not None:
            return largest * max(1.0, float(np.abs(slopes).max()))
        case "Add":
            return sum(operands)
        case "Mul":
            return math.prod(operands) * STEPS
        case "Concat":
            # The NPU can write -128, and Tengine's Concat turns a result of -128 into +127.
            return largest * (STEPS + 1) / STEPS
    return largest if node.op_type in _NOT_GROWING else math.inf
