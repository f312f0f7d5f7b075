"""Operators on codes, restated as a float operator between DequantizeLinear and QuantizeLinear."""

from collections.abc import Callable, Sequence

import numpy as np
import onnx_ir as ir

from engine.graph.values import attribute, constant_input, is_constant
from engine.importers.onnx.editing import Editor, become, take_attribute
from engine.importers.onnx.opsets import convert_node

_Values = Sequence[ir.Value | None]

# Each takes a tensor, its scale and its zero point for every operand, then those of its result.
_PLAIN = {
    "QLinearAdd": ("Add", 2),
    "QLinearAveragePool": ("AveragePool", 1),
    "QLinearGlobalAveragePool": ("GlobalAveragePool", 1),
    "QLinearLeakyRelu": ("LeakyRelu", 1),
    "QLinearMatMul": ("MatMul", 2),
    "QLinearMul": ("Mul", 2),
    "QLinearSigmoid": ("Sigmoid", 1),
    "QLinearSoftmax": ("Softmax", 1),
}


def expand_quantized(node: ir.Node, editor: Editor) -> None:
    """Edit a node in place, if it is such an operator and its scales are constant."""
    if node.domain not in ("", "com.microsoft") or attribute(node, "channels_last", 0):
        return
    if node.op_type in ("QuantizeLinear", "DequantizeLinear"):
        node.domain = ""
    expand = _plain if node.op_type in _PLAIN else _OTHERS.get(node.op_type)
    floats = [value for value in node.inputs if value and value.dtype == ir.DataType.FLOAT]
    if expand and floats and all(map(is_constant, floats)):
        node.attributes.pop("channels_last", None)
        expand(node, editor, [*node.inputs, None, None, None])


def _plain(node: ir.Node, editor: Editor, given: _Values) -> None:
    op_type, count = _PLAIN[node.op_type]
    operands = [_decoded(node, editor, given[3 * n : 3 * n + 3], n - 2) for n in range(count)]
    opset = take_attribute(node, "opset")
    result = _applied(node, editor, op_type, operands)
    if opset is not None and (softmax := result.producer()):
        convert_node(softmax, opset, editor)
    _encode(node, editor, result, given[3 * count : 3 * count + 2], like=given[0])


def _convolution(node: ir.Node, editor: Editor, given: _Values) -> None:
    operands = [_decoded(node, editor, given[:3]), _decoded(node, editor, given[3:6])]
    result = _applied(node, editor, "Conv", operands + _bias(node, editor, given[8]))
    _encode(node, editor, result, given[6:8], like=given[0])


def _gemm(node: ir.Node, editor: Editor, given: _Values) -> None:
    """Its bias joins the sums before alpha multiplies them, and its result may stay float."""
    axis = 0 if attribute(node, "transB", 0) else 1
    operands = [_decoded(node, editor, given[:3]), _decoded(node, editor, given[3:6], axis)]
    node.attributes.add(ir.AttrFloat32("beta", attribute(node, "alpha", 1.0)))
    result = _applied(node, editor, "Gemm", operands + _bias(node, editor, given[6]))
    if given[7] is None:
        node.domain = ""
        become(node, "Identity", [result])
    else:
        _encode(node, editor, result, given[7:9], like=given[0])


def _concat(node: ir.Node, editor: Editor, given: _Values) -> None:
    operands = [_decoded(node, editor, given[n : n + 3]) for n in range(2, len(node.inputs), 3)]
    _encode(node, editor, _applied(node, editor, "Concat", operands), given[:2], like=given[2])


def _where(node: ir.Node, editor: Editor, given: _Values) -> None:
    operands = [given[0], _decoded(node, editor, given[1:4]), _decoded(node, editor, given[4:7])]
    _encode(node, editor, _applied(node, editor, "Where", operands), given[7:9], like=given[1])


_OTHERS: dict[str, Callable[[ir.Node, Editor, _Values], None]] = {
    "QGemm": _gemm,
    "QLinearConcat": _concat,
    "QLinearConv": _convolution,
    "QLinearWhere": _where,
}


def _decoded(node: ir.Node, editor: Editor, coded: _Values, axis: int = 0) -> ir.Value:
    return editor.before(node, "DequantizeLinear", coded, axis=axis)


def _bias(node: ir.Node, editor: Editor, codes: ir.Value | None) -> list[ir.Value]:
    """It is in the units of the sums."""
    if codes is None:
        return []
    source, weights = constant_input(node, 1), constant_input(node, 4)
    assert source is not None and weights is not None
    scales = editor.constant(node, "bias_scale", np.asarray(np.squeeze(source * weights)))
    return [_decoded(node, editor, [codes, scales], -1)]


def _applied(node: ir.Node, editor: Editor, op_type: str, operands: _Values) -> ir.Value:
    attributes = {name: found.value for name, found in node.attributes.items()}
    return editor.before(node, op_type, operands, **attributes)


def _encode(
    node: ir.Node, editor: Editor, result: ir.Value, coding: _Values, like: ir.Value | None
) -> None:
    scale, zero_point = coding
    if zero_point is None and like is not None and like.dtype is not None:
        zero_point = editor.constant(node, "zero_point", np.zeros((), like.dtype.numpy()))
    node.domain = ""
    become(node, "QuantizeLinear", [result, scale, zero_point])
