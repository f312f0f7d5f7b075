"""Computing now what does not depend on the network's inputs."""

import math

import numpy as np
import onnx_ir as ir

from engine.graph.values import attribute, has_static_shape, shape_of, variable_inputs
from engine.importers.onnx.editing import set_constant, subgraphs, values_read
from engine.importers.onnx.single_node import NodeRunner, is_plain_tensor

# A result may have this many elements, or as many as the constants that it is made from.
MAX_FOLDED_ELEMENTS = 2**24

_RANDOM = ("Random", "Bernoulli", "Multinomial")


def fold_literal(node: ir.Node) -> bool:
    """Turn a Constant node into an initializer."""
    if (node.domain, node.op_type) != ("", "Constant"):
        return False
    tensor = ir.convenience.get_const_tensor(node.outputs[0])
    assert tensor is not None
    _replace(node, [tensor])
    return True


def fold(node: ir.Node, runner: NodeRunner) -> bool:
    """Replace the node with initializers, if its results are known."""
    arrays = _from_shape(node)
    if arrays is None and _is_foldable(node):
        arrays = runner.run(node)
    if arrays is not None:
        _replace(node, [ir.Tensor(array) for array in arrays])
    return arrays is not None


def _from_shape(node: ir.Node) -> list[np.ndarray] | None:
    if node.domain != "" or node.op_type not in ("Shape", "Size"):
        return None
    x = node.inputs[0]
    if x is None or not has_static_shape(x):
        return None
    dims = shape_of(x)[attribute(node, "start") : attribute(node, "end")]
    return [np.array(dims if node.op_type == "Shape" else math.prod(dims), np.int64)]


def _is_foldable(node: ir.Node) -> bool:
    if variable_inputs(node) or subgraphs(node) or node.op_type.startswith(_RANDOM):
        return False
    if not all(map(is_plain_tensor, node.outputs)):
        return False
    return _elements(list(node.outputs)) <= max(MAX_FOLDED_ELEMENTS, _elements(values_read(node)))


def _elements(values: list[ir.Value]) -> int:
    return sum(math.prod(shape_of(value)) for value in values if has_static_shape(value))


def _replace(node: ir.Node, tensors: list[ir.TensorProtocol]) -> None:
    graph = node.graph
    assert graph is not None
    for old, tensor in zip(node.outputs, tensors, strict=True):
        tensor.name = old.name
        new = ir.Value(name=old.name)
        set_constant(new, tensor)
        old.replace_all_uses_with(new, replace_graph_outputs=True)
        graph.register_initializer(new)
    graph.remove(node, safe=True)
