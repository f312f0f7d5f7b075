"""Reading a Pad node."""

from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from engine.graph.values import attribute, constant_input, shape_of, variable_inputs


class Padding(NamedTuple):
    before: list[int]  # for every axis
    after: list[int]
    mode: str
    value: float


def padding_of(node: ir.Node) -> Padding | None:
    """None unless the node is a Pad by constant amounts, none of them negative."""
    amounts = constant_input(node, 1) if node.op_type == "Pad" else None
    if amounts is None or variable_inputs(node) != [node.inputs[0]] or (amounts < 0).any():
        return None
    value, axes = constant_input(node, 2), constant_input(node, 3)
    widths = np.zeros((2, len(shape_of(node.inputs[0]))), np.int64)
    widths[:, slice(None) if axes is None else axes] = amounts.reshape(2, -1)
    before, after = widths.tolist()
    fill = 0.0 if value is None or value.size == 0 else float(value.item())
    return Padding(before, after, attribute(node, "mode", "constant"), fill)
