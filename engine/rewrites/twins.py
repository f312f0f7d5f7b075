"""Computing once what a model computes twice."""

from collections.abc import Hashable

import onnx_ir as ir

from engine.graph.values import is_static_float, variable_inputs
from engine.rewrites.editor import Editor

_RANDOM = ("Random", "Bernoulli", "Dropout", "Multinomial")  # as their names begin
_PLAIN = ("INT", "INTS", "FLOAT", "FLOATS", "STRING", "STRINGS")
_MOST_INTEGERS = 64


def merge_twins(editor: Editor) -> None:
    """Of nodes that do the same to the same operands, the first serves the readers of all."""
    first: dict[Hashable, ir.Node] = {}
    for node in editor.graph:
        if _may_have_twin(node) and (twin := first.setdefault(_signature(node), node)) is not node:
            editor.merge(node, twin)


def _may_have_twin(node: ir.Node) -> bool:
    return (
        not node.domain
        and not node.op_type.startswith(_RANDOM)
        and len(node.outputs) == 1
        and is_static_float(node.outputs[0])
        and bool(variable_inputs(node))
        and all(_is_setting(v.const_value) for v in node.inputs if v and v.const_value is not None)
        and all(each.type.name in _PLAIN for each in node.attributes.values())
    )


def _is_setting(tensor: ir.TensorProtocol) -> bool:
    """Layers with weights are left: the checker lacks those, and must come to the same graph."""
    return tensor.size <= _MOST_INTEGERS if tensor.dtype.is_integer() else tensor.shape.rank() == 0


def _signature(node: ir.Node) -> Hashable:
    attributes = frozenset((name, repr(each.value)) for name, each in node.attributes.items())
    return node.op_type, attributes, *map(_operand, node.inputs)


def _operand(value: ir.Value | None) -> Hashable:
    tensor = None if value is None else value.const_value
    return value if tensor is None else (tensor.dtype, tensor.shape.numpy(), tensor.tobytes())
