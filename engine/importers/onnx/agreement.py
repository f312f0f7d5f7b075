"""Operands that contradict each other in ways that ONNX's shape inference lets pass.

The mistake would otherwise show only at the first run, after the checker has trusted the shapes.
"""

import math
from collections.abc import Callable
from typing import cast

import onnx
import onnx_ir as ir

from engine.errors import InputError
from engine.events import counted
from engine.graph.values import Shape, attribute, constant_input, has_static_shape, shape_of

_GATES = {"LSTM": 4, "GRU": 3, "RNN": 1}


def require_declared_attributes(node: ir.Node, opset: int) -> None:
    """Before they are read to restate the node, which is before inference would look at them."""
    if node.domain or not onnx.defs.has(node.op_type, opset):
        return
    declared = onnx.defs.get_schema(node.op_type, opset).attributes
    for name, found in node.attributes.items():
        if name not in declared:
            continue
        needed = ir.AttributeType(cast(int, declared[name].type))
        if found.type != needed:
            raise InputError(f"its attribute '{name}' must be {needed.name}, not {found.type.name}")


def require_agreement(node: ir.Node) -> None:
    check = _CHECKS.get(node.op_type)
    if check and all(v is None or has_static_shape(v) for v in (*node.inputs, *node.outputs[:1])):
        check(node)


def _operand(node: ir.Node, index: int) -> Shape | None:
    value = node.inputs[index] if index < len(node.inputs) else None
    return None if value is None else shape_of(value)


def _require_shape(node: ir.Node, index: int, role: str, needed: Shape) -> None:
    if (found := _operand(node, index)) not in (None, needed):
        raise InputError(f"its {role} must have the shape {list(needed)}, not {list(found or ())}")


def _require_broadcast(node: ir.Node, index: int, role: str, whole: Shape) -> None:
    part = _operand(node, index) or ()
    pairs = zip(part[::-1], whole[::-1], strict=False)
    if len(part) > len(whole) or any(size not in (1, full) for size, full in pairs):
        raise InputError(f"its {role} of shape {list(part)} cannot apply to {list(whole)}")


def _convolution(node: ir.Node) -> None:
    given, (first, second, *kernel) = shape_of(node.inputs[0])[1], shape_of(node.inputs[1])
    groups = attribute(node, "group", 1)
    needed = second * groups if node.op_type == "Conv" else first
    if given != needed:
        raise InputError(f"its input has {given} channels, but its weights are for {needed}")
    if groups < 1 or first % groups or 0 in (first, second):
        raise InputError(f"weights for {first} by {second} channels do not make {groups} groups")
    if (stated := list(attribute(node, "kernel_shape", kernel))) != kernel:
        raise InputError(f"its kernel_shape is {stated}, but its weights are for {kernel}")
    _require_shape(node, 2, "bias", shape_of(node.outputs[0])[1:2])
    _window(node)


def _window(node: ir.Node) -> None:
    if min(pads := attribute(node, "pads") or [0]) < 0:
        raise InputError(f"its pads are {list(pads)}, and none may be below 0")
    if 0 in shape_of(node.outputs[0])[2:]:
        raise InputError(f"its input, {list(shape_of(node.inputs[0]))}, is smaller than its window")


def _reshape(node: ir.Node) -> None:
    old, new = shape_of(node.inputs[0]), shape_of(node.outputs[0])
    if math.prod(old) != math.prod(new):
        raise InputError(
            f"a tensor of shape {list(old)} cannot take the shape {list(new)}. If an input's "
            "shape was pinned, the file may be made for another: export it at this size"
        )


def _transpose(node: ir.Node) -> None:
    shape = shape_of(node.inputs[0])
    if len(order := attribute(node, "perm", shape)) != len(shape):
        raise InputError(f"{list(order)} is no order of the axes of {list(shape)}")


def _blocks(node: ir.Node) -> None:
    if math.prod(shape := shape_of(node.inputs[0])) != math.prod(shape_of(node.outputs[0])):
        raise InputError(f"blocks of {attribute(node, 'blocksize')} do not divide {list(shape)}")


def _gemm(node: ir.Node) -> None:
    left = shape_of(node.inputs[0])[0 if attribute(node, "transA") else 1]
    right = shape_of(node.inputs[1])[1 if attribute(node, "transB") else 0]
    if left != right:
        raise InputError(f"its input has rows of {left}, but its weights are for {right}")
    _require_broadcast(node, 2, "bias", shape_of(node.outputs[0]))


def _channel_norm(node: ir.Node) -> None:
    if attribute(node, "training_mode", 0) not in (0, 1):
        raise InputError("its training_mode must be 0 or 1")
    for index, role in enumerate(("scale", "bias", "mean", "variance"), 1):
        _require_shape(node, index, role, shape_of(node.inputs[0])[1:2] or (1,))


def _layer_norm(node: ir.Node) -> None:
    for index, role in enumerate(("scale", "bias"), 1):
        _require_broadcast(node, index, role, shape_of(node.inputs[0]))


def _gather(node: ir.Node) -> None:
    size, picks = shape_of(node.inputs[0])[attribute(node, "axis", 0)], constant_input(node, 1)
    if picks is not None and (wrong := picks[(picks < -size) | (picks >= size)]).size:
        raise InputError(f"an axis of size {size} has no element {wrong[0]}")


def _single_numbers(node: ir.Node, first: int, last: int) -> None:
    for index in range(first, last + 1):
        if math.prod(shape := _operand(node, index) or ()) != 1:
            raise InputError(f"its input {index} must be one number, not of shape {list(shape)}")


def _coding(node: ir.Node) -> None:
    scales, zero_points = (math.prod(_operand(node, index) or ()) for index in (1, 2))
    if zero_points not in (1, scales):
        raise InputError(
            f"it has {counted(zero_points, 'zero point')} for {counted(scales, 'scale')}"
        )


def _recurrent(node: ir.Node) -> None:
    *steps_and_batch, features = shape_of(node.inputs[0])
    ways = 2 if attribute(node, "direction") == "bidirectional" else 1
    units = attribute(node, "hidden_size", shape_of(node.inputs[2])[-1])
    rows = _GATES[node.op_type] * units
    _require_shape(node, 1, "weights", (ways, rows, features))
    _require_shape(node, 2, "recurrent weights", (ways, rows, units))
    _require_shape(node, 3, "bias", (ways, 2 * rows))
    if not attribute(node, "layout"):
        for index in (5, 6):
            _require_shape(node, index, "first state", (ways, steps_and_batch[1], units))


_CHECKS: dict[str, Callable[[ir.Node], None]] = {
    **dict.fromkeys(("Conv", "ConvTranspose"), _convolution),
    **dict.fromkeys(("AveragePool", "LpPool", "MaxPool"), _window),
    **dict.fromkeys(("BatchNormalization", "InstanceNormalization"), _channel_norm),
    **dict.fromkeys(("DepthToSpace", "SpaceToDepth"), _blocks),
    **dict.fromkeys(("DequantizeLinear", "QuantizeLinear"), _coding),
    **dict.fromkeys(_GATES, _recurrent),
    "Clip": lambda node: _single_numbers(node, 1, 2),
    "Gather": _gather,
    "Gemm": _gemm,
    "LayerNormalization": _layer_norm,
    "PRelu": lambda node: _require_broadcast(node, 1, "slope", shape_of(node.inputs[0])),
    "Reshape": _reshape,
    "Transpose": _transpose,
}
