"""Nodes from opsets newer than ours, which are taken only where they mean the same in ours."""

import numpy as np
import onnx
import onnx_ir as ir

from engine.graph.values import OPSET, attribute, has_static_shape, shape_of
from engine.importers.onnx.editing import Editor, Unsupported, become

# Operators that were only extended, up to this opset. Using a new type or rank fails inference.
_LAST_REVIEWED_OPSET = 29
_EXTENDED = {
    *("BitShift", "Cast", "CausalConvWithState", "Celu", "Compress", "DepthToSpace"),
    *("DequantizeLinear", "Einsum", "GatherND", "Gemm", "LinearAttention", "Mod", "OneHot"),
    *("Optional", "OptionalGetElement", "OptionalHasElement", "QuantizeLinear", "ReduceLogSum"),
    *("ReduceLogSumExp", "ReverseSequence", "ScatterElements", "ScatterND", "SpaceToDepth"),
    "Unique",
}


def is_revised(node: ir.Node, opset: int) -> bool:
    """Whether the operator's definition in this opset is later than ours."""
    if node.domain != "" or not onnx.defs.has(node.op_type, opset):
        return False
    return onnx.defs.get_schema(node.op_type, opset).since_version > OPSET


def convert_down(node: ir.Node, opset: int, editor: Editor) -> None:
    if opset > onnx.defs.onnx_opset_version():
        raise Unsupported(f"opset {opset} is newer than the installed onnx package")
    if not is_revised(node, opset):
        return
    schema = onnx.defs.get_schema(node.op_type, opset)
    subject = f"{node.op_type} of opset {schema.since_version}"
    if node.op_type not in _EXTENDED or schema.since_version > _LAST_REVIEWED_OPSET:
        raise Unsupported(f"{subject} has no equal in opset {OPSET}")
    if _restate(node, editor):
        return
    if feature := _drop_new_defaults(node, schema) or _new_setting(node):
        raise Unsupported(f"{subject} with {feature} has no equal in opset {OPSET}")


def _drop_new_defaults(node: ir.Node, schema: onnx.defs.OpSchema) -> str | None:
    """Remove the attributes that we lack, or return the one that is not at its default."""
    ours = onnx.defs.get_schema(node.op_type, OPSET).attributes
    for name, declared in schema.attributes.items():
        if name in node.attributes and name not in ours:
            if ir.serde.serialize_attribute(node.attributes[name]) != declared.default_value:
                return f"{name}={attribute(node, name)}"
            del node.attributes[name]
    return None


def _new_setting(node: ir.Node) -> str | None:
    return "reduction=mean" if attribute(node, "reduction") == "mean" else None


def _restate(node: ir.Node, editor: Editor) -> bool:
    """Spell out a new setting in operators that we have."""
    x = next(iter(node.inputs), None)
    if x is None:
        return False
    if node.op_type == "Mod" and x.dtype == ir.DataType.FLOAT and not attribute(node, "fmod"):
        _floored_remainder(node, editor)
        return True
    if node.op_type == "SpaceToDepth" and attribute(node, "mode") == "CRD" and has_static_shape(x):
        size, channels = attribute(node, "blocksize"), shape_of(x)[1]
        by_cell = editor.before(node, "SpaceToDepth", [x], blocksize=size)
        order = np.arange(size * size * channels, dtype=np.int64).reshape(-1, channels).T.ravel()
        become(node, "Gather", [by_cell, editor.constant(node, "order", order)], axis=1)
        return True
    return False


def _floored_remainder(node: ir.Node, editor: Editor) -> None:
    """It has the sign of the divisor."""
    divisor, zero = node.inputs[1], editor.constant(node, "zero", np.zeros((), np.float32))
    rest = editor.before(node, "Mod", node.inputs, fmod=1)
    agreement = editor.before(node, "Mul", [rest, editor.before(node, "Sign", [divisor])])
    is_opposed = editor.before(node, "Less", [agreement, zero])
    become(node, "Where", [is_opposed, editor.before(node, "Add", [rest, divisor]), rest])
