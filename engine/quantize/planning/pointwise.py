"""Planning activations, element-wise arithmetic, and layers that are simulated in float."""

import math
from typing import Any

import numpy as np
import onnx

from engine.graph.extract import extract
from engine.graph.values import attribute, constant_input, name_of, shape_of, variable_inputs
from engine.net import layers
from engine.net.finish import FloatFinish
from engine.net.layers import AnyLayer
from engine.quantize.planning.common import Planner, float_constant, float_tensor, header
from engine.targets.kinds import ELEMENTWISE, RECTIFIERS
from engine.targets.operations import Operation


def rectifier(operation: Operation) -> list[AnyLayer]:
    (node,) = operation.nodes
    match operation.kind:
        case "relu":
            finish = FloatFinish(low=0.0)
        case "clip":
            low, high = constant_input(node, 1), constant_input(node, 2)
            finish = FloatFinish(
                -math.inf if low is None else float(low.item()),
                math.inf if high is None else float(high.item()),
            )
        case "leaky_relu":
            finish = FloatFinish(slope=np.array([attribute(node, "alpha", 0.01)], np.float32))
        case _:
            slope = float_constant(constant_input(node, 1), operation).codes
            finish = FloatFinish(slope=slope.reshape(-1))
    return [layers.Recode(**header(operation), finish=finish)]


def elementwise(operation: Operation) -> list[AnyLayer]:
    (node,) = operation.nodes
    rank = len(shape_of(node.outputs[0]))
    planned: list[AnyLayer] = []
    inputs = []
    for source in map(float_tensor, variable_inputs(node)):
        shape = (1,) * (rank - len(source.shape)) + source.shape
        inputs.append(source)
        if shape != source.shape:
            inputs[-1] = layers.Tensor(f"{source.name}~rank{rank}", shape, source.coding)
            fields = header(operation, kind="reshape", inputs=(source,), output=inputs[-1])
            planned.append(layers.Reshape(**fields))
    constant = None
    for index in (0, 1):
        if (values := constant_input(node, index)) is not None:
            constant = float_constant(
                values.reshape((1,) * (rank - values.ndim) + values.shape), operation
            )
    kind: Any = operation.kind
    fields = header(operation, inputs=tuple(inputs))
    return [
        *planned,
        layers.Elementwise(**fields, operation=kind, constant=constant, finish=FloatFinish()),
    ]


def function(operation: Operation) -> list[AnyLayer]:
    pointwise = operation.is_pointwise
    model = extract(operation.nodes, any_shape=pointwise)
    return [layers.Function(**header(operation), onnx=model, pointwise=pointwise)]


def argmax(operation: Operation) -> list[AnyLayer]:
    """One node, even where a reshape drops the axis that the argmax kept."""
    model = onnx.load_from_string(extract(operation.nodes))
    if len(operation.nodes) > 1:
        first, last = operation.nodes
        kept = {name: attribute(first, name) for name in first.attributes}
        kept["keepdims"] = 0
        source, result = name_of(first.inputs[0]), name_of(last.outputs[0])
        del model.graph.node[:], model.graph.initializer[:]
        model.graph.node.append(onnx.helper.make_node("ArgMax", [source], [result], **kept))
    return [layers.Function(**header(operation), onnx=model.SerializeToString())]


PLANNERS: dict[str, Planner] = {
    "argmax": argmax,
    **dict.fromkeys(RECTIFIERS.values(), rectifier),
    **dict.fromkeys(ELEMENTWISE.values(), elementwise),
}
