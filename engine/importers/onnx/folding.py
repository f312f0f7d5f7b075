"""Computing now what does not depend on the network's inputs."""

import math

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.limits import MAX_FOLDED_ELEMENTS
from engine.graph.values import attribute, has_static_shape, shape_of, variable_inputs
from engine.importers.onnx.editing import set_constant, subgraphs, values_read
from engine.importers.onnx.single_node import NodeRunner, is_plain_tensor

_RANDOM = ("Random", "Bernoulli", "Multinomial")
# Each element of their result may take a pass over the whole input.
_LABORIOUS = ("Attention", "Conv", "DFT", "Einsum", "GRU", "LRN", "LSTM", "Pool", "RNN", "STFT")
_MOST_LABOUR = 2**32
_READS_PER_WRITE = 16  # reading takes no memory, but it takes time


def fold_literal(node: ir.Node) -> bool:
    """Turn a Constant node into an initializer."""
    if (node.domain, node.op_type) != ("", "Constant"):
        return False
    tensor = ir.convenience.get_const_tensor(node.outputs[0])
    if tensor is None:
        raise InputError("Constant has no value")
    _replace(node, [tensor])
    return True


def fold(node: ir.Node, runner: NodeRunner) -> bool:
    """Replace the node with initializers, if its results are known."""
    arrays = _from_shape(node) or computed(node, runner)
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


def computed(node: ir.Node, runner: NodeRunner) -> list[np.ndarray] | None:
    """The results of a node that reads only constants, unless they are too costly to keep."""
    if variable_inputs(node) or subgraphs(node) or node.op_type.startswith(_RANDOM):
        return None
    if not all(map(is_plain_tensor, node.outputs)):
        return None
    read, written = _elements(values_read(node)), _elements(list(node.outputs))
    if written > max(MAX_FOLDED_ELEMENTS, read):
        return None
    if read * written > _MOST_LABOUR and any(word in node.op_type for word in _LABORIOUS):
        return None
    runner.allowance.spend(4 * (written + read // _READS_PER_WRITE))
    arrays = runner.run(node)
    # Integers are wider, and some results have no size until they are computed.
    runner.allowance.spend(max(sum(array.nbytes for array in arrays) - 4 * written, 0))
    return arrays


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
