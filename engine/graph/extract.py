"""Cutting some nodes out of a graph, as an ONNX model of their own."""

from collections.abc import Iterator, Sequence

import onnx
import onnx_ir as ir

from engine.graph.values import IR_VERSION, is_constant, name_of


def _read_by(node: ir.Node) -> Iterator[ir.Value]:
    """A node's inputs, and what the branches of an If or a Loop take from around them."""
    yield from (value for value in node.inputs if value is not None)
    for attribute in node.attributes.values():
        if attribute.type == ir.AttributeType.GRAPH:
            branch = attribute.value
            for inner in branch:
                yield from (value for value in _read_by(inner) if value.graph is not branch)


def outside_values(nodes: Sequence[ir.Node]) -> list[ir.Value]:
    """What these nodes read and do not make themselves, constants included."""
    made = {value for node in nodes for value in node.outputs}
    return list(dict.fromkeys(v for node in nodes for v in _read_by(node) if v not in made))


def inputs_of(nodes: Sequence[ir.Node]) -> list[ir.Value]:
    return [value for value in outside_values(nodes) if not is_constant(value)]


def outputs_of(nodes: Sequence[ir.Node]) -> list[ir.Value]:
    """What these nodes make that the rest of the graph needs."""
    inside = set(nodes)
    return [
        value
        for node in nodes
        for value in node.outputs
        if value.is_graph_output() or any(user not in inside for user in value.consumers())
    ]


def extract(nodes: Sequence[ir.Node], any_shape: bool = False) -> bytes:
    """The model's inputs and outputs are `inputs_of(nodes)` and `outputs_of(nodes)`."""
    graph = onnx.GraphProto(name="segment")
    graph.node.extend(ir.serde.serialize_node(node) for node in nodes)
    for value in outside_values(nodes):
        if value.const_value is not None:
            ir.serde.serialize_tensor_into(graph.initializer.add(), value.const_value)
            graph.initializer[-1].name = name_of(value)
        else:
            graph.input.append(ir.serde.serialize_value(value))
            if any_shape:
                graph.input[-1].type.tensor_type.ClearField("shape")
    graph.output.extend(onnx.ValueInfoProto(name=name_of(value)) for value in outputs_of(nodes))
    assert nodes[0].graph is not None
    opsets = [onnx.helper.make_opsetid(*pair) for pair in nodes[0].graph.opset_imports.items()]
    model = onnx.helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
    return model.SerializeToString()
