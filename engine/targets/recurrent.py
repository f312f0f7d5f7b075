"""Reading ONNX's recurrent nodes, and saying which of them have no NPU form."""

import onnx_ir as ir

from engine.graph.values import attribute, constant_input, is_constant, shape_of

RECURRENT = {"LSTM": "lstm", "GRU": "gru", "RNN": "rnn"}

# The places of a node's inputs.
WEIGHTS, FEEDBACK, BIAS, LENGTHS, FIRST_HIDDEN, FIRST_CELL, PEEPHOLES = range(1, 8)

_ACTIVATIONS = {"LSTM": ["sigmoid", "tanh", "tanh"], "GRU": ["sigmoid", "tanh"], "RNN": ["tanh"]}


def optional_input(node: ir.Node, place: int) -> ir.Value | None:
    return node.inputs[place] if place < len(node.inputs) else None


def recurrent_obstacle(node: ir.Node) -> str | None:
    if node.domain or node.op_type not in RECURRENT:
        return None
    variant = _variant(node)
    return variant and f"no NPU layer does what this {node.op_type} does: it has {variant}"


def _variant(node: ir.Node) -> str | None:
    parameters = (optional_input(node, place) for place in (WEIGHTS, FEEDBACK, BIAS, PEEPHOLES))
    if not all(value is None or is_constant(value) for value in parameters):
        return "weights that are computed"
    if is_constant(node.inputs[0]):
        return "a constant sequence"
    for name in ("layout", "input_forget", "clip"):
        if attribute(node, name):
            return f"the attribute {name}"
    activations, usual = attribute(node, "activations", ()), _ACTIVATIONS[node.op_type]
    if any(name.lower() != usual[place % len(usual)] for place, name in enumerate(activations)):
        return f"the activations {', '.join(activations)}"
    if (peepholes := constant_input(node, PEEPHOLES)) is not None and peepholes.any():
        return "peepholes"
    lengths, steps = constant_input(node, LENGTHS), shape_of(node.inputs[0])[0]
    if optional_input(node, LENGTHS) is not None and (lengths is None or (lengths != steps).any()):
        return "sequences of their own lengths"
    return None
