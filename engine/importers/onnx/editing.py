"""Walking and editing a graph whose nodes may hold graphs of their own."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.graph.ancestry import inherit
from engine.graph.names import Names


class Unsupported(Exception):
    """A node cannot be run. The message says why."""


def subgraphs(node: ir.Node) -> list[ir.Graph]:
    return [a.value for a in node.attributes.values() if a.type == ir.AttributeType.GRAPH]


def all_graphs(graph: ir.Graph) -> Iterator[ir.Graph]:
    yield graph
    for node in graph:
        for inner in subgraphs(node):
            yield from all_graphs(inner)


def values_of(graph: ir.Graph) -> list[ir.Value]:
    """The values that this graph itself defines."""
    computed = (value for node in graph for value in node.outputs)
    return list(dict.fromkeys((*graph.inputs, *graph.initializers.values(), *computed)))


def values_read(node: ir.Node) -> list[ir.Value]:
    """A node's inputs, then whatever its subgraphs read from outside."""
    read = [value for value in node.inputs if value is not None]
    for graph in subgraphs(node):
        own = set(values_of(graph))
        outer = (value for inner in graph for value in values_read(inner) if value not in own)
        read += [value for value in dict.fromkeys(outer) if value not in read]
    return read


def map_tensors(graph: ir.Graph, change: Callable[[ir.TensorProtocol], ir.TensorProtocol]) -> None:
    for scope in all_graphs(graph):
        for value in scope.initializers.values():
            assert value.const_value is not None
            value.const_value = change(value.const_value)
        for node in scope:
            for found in list(node.attributes.values()):
                if found.type == ir.AttributeType.TENSOR:
                    node.attributes.add(ir.AttrTensor(found.name, change(found.value)))


def set_attributes(node: ir.Node, **attributes: Any) -> None:
    for converted in ir.convenience.convert_attributes(attributes):
        node.attributes.add(converted)


def take_attribute(node: ir.Node, name: str, default: Any = None) -> Any:
    """Remove an attribute, and return its value."""
    return node.attributes.pop(name).value if name in node.attributes else default


def set_input(node: ir.Node, index: int, value: ir.Value | None) -> None:
    node.resize_inputs(max(index + 1, len(node.inputs)))
    node.replace_input_with(index, value)


def set_constant(value: ir.Value, tensor: ir.TensorProtocol) -> None:
    value.const_value = tensor
    value.type, value.shape = ir.TensorType(tensor.dtype), ir.Shape(tensor.shape.numpy())


def remove_unused(graph: ir.Graph) -> None:
    """Drop the nodes and weights that no output needs."""
    needed = set(graph.outputs)
    for node in reversed(graph):
        if needed.isdisjoint(node.outputs):
            node.resize_inputs(0)
            graph.remove(node)
        else:
            needed.update(values_read(node))
    for name in [name for name, value in graph.initializers.items() if value not in needed]:
        del graph.initializers[name]


class Editor:
    """Adds constants and nodes on a node's behalf, with unique names and its ancestry."""

    def __init__(self, graph: ir.Graph) -> None:
        scopes = list(all_graphs(graph))
        self.node_names = Names({node.name or "" for scope in scopes for node in scope}, "_")
        self.value_names = Names({v.name or "" for scope in scopes for v in values_of(scope)}, "_")
        self._inserted: list[ir.Node] = []

    def take_inserted(self) -> list[ir.Node]:
        """The nodes that `before` has added since this was last asked, in the graph's order."""
        inserted, self._inserted = self._inserted, []
        return inserted

    def constant(self, node: ir.Node, role: str, array: np.ndarray) -> ir.Value:
        assert node.graph is not None
        value = ir.Value(name=self.value_names.fresh(f"{node.name}/{role}"))
        set_constant(value, ir.Tensor(array, name=value.name))
        node.graph.register_initializer(value)
        return value

    def before(
        self, node: ir.Node, op_type: str, inputs: Sequence[ir.Value | None], **attributes: Any
    ) -> ir.Value:
        """Insert a node with one output, and return that."""
        name = f"{node.name}/{op_type}"
        output = ir.Value(name=self.value_names.fresh(name))
        added = ir.node(
            op_type, inputs, attributes, outputs=[output], name=self.node_names.fresh(name)
        )
        inherit(added, node)
        node.prepend(added)
        is_new = node in self._inserted
        self._inserted.insert(self._inserted.index(node) if is_new else len(self._inserted), added)
        return output


def become(
    node: ir.Node, op_type: str, inputs: Sequence[ir.Value | None], **attributes: Any
) -> None:
    """Turn a node into another operator with the same outputs."""
    node.op_type = op_type
    node.resize_inputs(len(inputs))
    for index, value in enumerate(inputs):
        node.replace_input_with(index, value)
    node.attributes.clear()
    set_attributes(node, **attributes)
