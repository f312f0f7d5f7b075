"""Small changes to a graph."""

import numpy as np
import onnx_ir as ir

from engine.graph.values import new_value


def add_constant(graph: ir.Graph, name: str, array: np.ndarray) -> ir.Value:
    tensor = ir.tensor(array, name=name)
    value = new_value(name, array.shape, tensor.dtype)
    value.const_value = tensor
    graph.register_initializer(value)
    return value


def drop_unused(graph: ir.Graph) -> None:
    for node in reversed(graph):
        if not any(value.uses() or value.is_graph_output() for value in node.outputs):
            graph.remove(node, safe=True)
    for name, value in list(graph.initializers.items()):
        if not value.uses() and not value.is_graph_output():
            del graph.initializers[name]
