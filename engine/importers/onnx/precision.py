"""Half and double precision become float32."""

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.values import attribute
from engine.importers.onnx.editing import all_graphs, map_tensors, set_attributes, values_of

_OTHER_FLOATS = (ir.DataType.FLOAT16, ir.DataType.BFLOAT16, ir.DataType.DOUBLE)
_TYPE_ATTRIBUTES = ("to", "dtype", "output_dtype", "output_datatype", "precision", "stash_type")


def make_float32(graph: ir.Graph) -> None:
    changed = set()
    map_tensors(graph, _float32_tensor)
    for scope in all_graphs(graph):
        for value in values_of(scope):
            if value.dtype in _OTHER_FLOATS:
                value.dtype = ir.DataType.FLOAT
                changed.add(value)
        for node in scope:
            if node.domain == "":
                _retype(node, changed)


def _float32_tensor(tensor: ir.TensorProtocol) -> ir.TensorProtocol:
    if tensor.dtype not in _OTHER_FLOATS:
        return tensor
    with np.errstate(over="ignore"):
        return ir.Tensor(tensor.numpy().astype(np.float32), name=tensor.name)


def _retype(node: ir.Node, changed: set[ir.Value]) -> None:
    types = [name for name in _TYPE_ATTRIBUTES if attribute(node, name) in _OTHER_FLOATS]
    if node.op_type == "BitCast" and (types or not changed.isdisjoint(node.inputs)):
        message = "BitCast depends on the bits of a type that is turned into float32"
        raise InputError(message, layer=node.name or node.outputs[0].name)
    set_attributes(node, **dict.fromkeys(types, int(ir.DataType.FLOAT)))
