"""Ranges that quantization-aware training leaves as Clip nodes, in the form that TIDL reads."""

import math

import numpy as np
import onnx_ir as ir

from engine.graph.stated import Stated
from engine.graph.values import constant_input, name_of, sole_consumer

_WEIGHTED = ("Conv", "ConvTranspose", "Gemm")
_BEFORE_THE_CLIP = ("BatchNormalization", "Relu")


def trained_ranges(graph: ir.Graph) -> dict[str, Stated]:
    """Nothing unless every layer with weights ends in such a Clip: a few may be activations."""
    ranges = {node: stated for node in graph if (stated := _range_of(node))}
    weighted = [node for node in graph if node.op_type in _WEIGHTED]
    if not weighted or not all(_follower(node) in ranges for node in weighted):
        return {}
    return {name_of(node.outputs[0]): stated for node, stated in ranges.items()}


def _follower(node: ir.Node) -> ir.Node | None:
    reader = sole_consumer(node.outputs[0])
    while reader and reader.op_type in _BEFORE_THE_CLIP:
        reader = sole_consumer(reader.outputs[0])
    return reader


def _range_of(node: ir.Node) -> Stated | None:
    """The limit is a power of two, and lies one step past the largest code."""
    if (node.domain, node.op_type) != ("", "Clip") or node.outputs[0].dtype != ir.DataType.FLOAT:
        return None
    low, high = constant_input(node, 1), constant_input(node, 2)
    if low is None or high is None or math.frexp(high.item())[0] != 0.5:
        return None
    if low.item() not in (0, -high.item()):
        return None
    dtype, steps = ("int8", 128) if low.item() else ("uint8", 256)
    return Stated(np.array([high.item() / steps], np.float32), np.zeros(1, np.int64), dtype)
