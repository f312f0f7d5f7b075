"""Small questions about the graph's values and nodes."""

from typing import Any

import numpy as np
import onnx_ir as ir

OPSET = 27
IR_VERSION = 13

Shape = tuple[int, ...]


def new_value(name: str, shape: Shape | None, dtype: ir.DataType = ir.DataType.FLOAT) -> ir.Value:
    dims = None if shape is None else ir.Shape(shape)
    return ir.Value(name=name, shape=dims, type=ir.TensorType(dtype))


def name_of(value: ir.Value | None) -> str:
    assert value is not None and value.name
    return value.name


def has_static_shape(value: ir.Value) -> bool:
    return value.shape is not None and value.shape.is_static()


def is_static_float(value: ir.Value) -> bool:
    return value.dtype == ir.DataType.FLOAT and has_static_shape(value)


def shape_of(value: ir.Value | None) -> Shape:
    assert value is not None and value.shape is not None
    return value.shape.numpy()


def is_constant(value: ir.Value | None) -> bool:
    return value is not None and value.const_value is not None


def constant_input(node: ir.Node, index: int) -> np.ndarray | None:
    """The array behind an input, or None if the input is absent or computed at run time."""
    value = node.inputs[index] if index < len(node.inputs) else None
    return None if value is None or value.const_value is None else value.const_value.numpy()


def variable_inputs(node: ir.Node) -> list[ir.Value]:
    return [value for value in node.inputs if value is not None and not is_constant(value)]


def attribute(node: ir.Node, name: str, default: Any = None) -> Any:
    found = node.attributes.get(name)
    return default if found is None else found.value


def sole_consumer(value: ir.Value) -> ir.Node | None:
    """The one node that needs this value, if nothing else does."""
    consumers = value.consumers()
    if len(consumers) != 1 or value.is_graph_output() or consumers[0].graph is not value.graph:
        return None
    return consumers[0]
