"""Restating a model at opset 11, the newest that the importer of TI's SDK 8.x reads."""

from collections.abc import Callable
from typing import Any

import numpy as np
import onnx
import onnx_ir as ir
from onnx import defs, helper, numpy_helper

from engine.exporters.names import UniqueNames
from engine.exporters.refusals import Refusals, Unfit
from engine.graph.ancestry import sources_of
from engine.graph.model import Model
from engine.graph.padding import padding_of
from engine.graph.values import OPSET, attribute, constant_input, name_of, shape_of

OLD_OPSET, _OLD_IR_VERSION = 11, 6


def at_old_opset(model: Model) -> onnx.ModelProto:
    """Values keep their names. A node is named as the tensor that it writes, as TI's lists are."""
    writer, refusals = _Writer(model.graph), Refusals("tidl")
    for node in model.graph:
        with refusals.at(next(iter(sources_of(node)), node.op_type)):
            if node.domain:
                raise Unfit(f"ONNX has no {node.op_type}")
            _RESTATERS.get(node.op_type, _same)(writer, node)
    refusals.raise_if_any(model.path)
    read = {name for node in writer.nodes for name in node.input} | set(model.outputs)
    ends = (
        [_described(value) for value in side] for side in (model.graph.inputs, model.graph.outputs)
    )
    constants = [tensor for tensor in writer.constants if tensor.name in read]
    graph = helper.make_graph(writer.nodes, "network", next(ends), next(ends), constants)
    opsets = [helper.make_opsetid("", OLD_OPSET)]
    result = helper.make_model(
        graph, opset_imports=opsets, ir_version=_OLD_IR_VERSION, producer_name="NPU Studio"
    )
    return onnx.shape_inference.infer_shapes(result)


def _described(value: ir.Value) -> onnx.ValueInfoProto:
    described = ir.serde.serialize_value(value)
    return onnx.ValueInfoProto(name=described.name, type=described.type)


class _Writer:
    def __init__(self, graph: ir.Graph) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants = [
            numpy_helper.from_array(value.const_value.numpy(), name)
            for name, value in graph.initializers.items()
            if value.const_value is not None
        ]
        made = (value.name or "" for node in graph for value in node.outputs)
        self._names = UniqueNames([*map(name_of, graph.inputs), *graph.initializers, *made], str)

    def add(self, operator: str, inputs: list[Any], outputs: list[str], **attributes: Any) -> None:
        """An input is a value, a name, None, or else a constant."""
        names = [self._name(operand, outputs[0]) for operand in inputs]
        name = next(filter(None, outputs))
        self.nodes.append(helper.make_node(operator, names, outputs, name, **attributes))

    def end(self, node: ir.Node, operator: str, *inputs: Any, **attributes: Any) -> None:
        self.add(operator, list(inputs), [value.name or "" for value in node.outputs], **attributes)

    def step(self, node: ir.Node, operator: str, *inputs: Any, **attributes: Any) -> str:
        name = self._names.new(f"{node.outputs[0].name}/{operator}")
        self.add(operator, list(inputs), [name], **attributes)
        return name

    def _name(self, operand: Any, stem: str) -> str:
        if operand is None or isinstance(operand, str):
            return operand or ""
        if isinstance(operand, ir.Value):
            return name_of(operand)
        array = np.asarray(operand, np.float32 if isinstance(operand, float) else None)
        self.constants.append(numpy_helper.from_array(array, self._names.new(f"{stem}/constant")))
        return self.constants[-1].name


def _same(w: _Writer, node: ir.Node, inputs: list[Any] | None = None, **changes: Any) -> None:
    """An attribute that opset 11 lacks may go if it has its default, or is None in `changes`."""
    try:
        old = defs.get_schema(node.op_type, OLD_OPSET)
    except defs.SchemaError:
        raise Unfit(f"opset {OLD_OPSET} has no {node.op_type}") from None
    new, kept = defs.get_schema(node.op_type, OPSET), []
    for name, stated in node.attributes.items():
        if stated.type == ir.AttributeType.GRAPH:
            raise Unfit(f"the branches of an {node.op_type} are not restated")
        proto = ir.serde.serialize_attribute(stated)
        if name in old.attributes and name not in changes:
            kept.append(proto)
        elif name not in changes and not _is_default(proto, new):
            raise Unfit(f"opset {OLD_OPSET} has no {name} in {node.op_type}")
    inputs = list(node.inputs) if inputs is None else inputs
    while inputs and inputs[-1] is None:
        inputs.pop()
    if len(inputs) > old.max_input:
        raise Unfit(f"at opset {OLD_OPSET} a {node.op_type} has fewer inputs")
    w.end(node, node.op_type, *inputs, **changes)
    w.nodes[-1].attribute.extend(kept)


def _is_default(stated: onnx.AttributeProto, schema: defs.OpSchema) -> bool:
    value, default = (
        helper.get_attribute_value(stated),
        schema.attributes[stated.name].default_value,
    )
    if stated.name == "dilations":
        return set(value) == {1}
    return bool(default.name) and value == helper.get_attribute_value(default)


def _reshape(w: _Writer, node: ir.Node) -> None:
    source, result = node.inputs[0], node.outputs[0]
    if result.shape is None or not result.shape.is_static():
        _with_axes(w, node) if node.op_type.endswith("queeze") else _same(w, node)
    elif node.op_type == "Flatten":
        _same(w, node)
    else:
        w.end(node, "Reshape", source, np.array(shape_of(result), np.int64))


def _with_axes(w: _Writer, node: ir.Node) -> None:
    axes = constant_input(node, 1)
    if axes is None and any(node.inputs[1:]):
        raise Unfit("its axes are computed")
    _same(w, node, [node.inputs[0]], axes=axes.tolist() if axes is not None and axes.size else None)


def _mean(w: _Writer, node: ir.Node) -> None:
    """TI's importer knows a mean over a map only as a pool."""
    axes, shape = constant_input(node, 1), shape_of(node.inputs[0])
    if axes is None or len(shape) != 4 or sorted(axes % 4) != [2, 3]:
        _with_axes(w, node)
    elif attribute(node, "keepdims", 1):
        w.end(node, "GlobalAveragePool", node.inputs[0])
    else:
        w.end(node, "Flatten", w.step(node, "GlobalAveragePool", node.inputs[0]))


def _split(w: _Writer, node: ir.Node) -> None:
    sizes = [shape_of(value)[attribute(node, "axis", 0)] for value in node.outputs]
    _same(w, node, [node.inputs[0]], split=sizes, num_outputs=None)


def _pad(w: _Writer, node: ir.Node) -> None:
    if (padding := padding_of(node)) is None:
        _same(w, node)
        return
    if padding.mode == "wrap":
        raise Unfit(f"opset {OLD_OPSET} cannot pad by wrapping")
    amounts = np.array([*padding.before, *padding.after], np.int64)
    _same(w, node, [node.inputs[0], amounts, *node.inputs[2:3]])


def _resize(w: _Writer, node: ir.Node) -> None:
    """By scales where those are exact, since TI's importer prefers them to sizes."""
    before, after = (np.array(shape_of(value)) for value in (node.inputs[0], node.outputs[0]))
    mode = attribute(node, "coordinate_transformation_mode")
    if mode in ("half_pixel_symmetric", "tf_crop_and_resize"):
        raise Unfit(f"its {mode} coordinates are not restated")
    nothing, scales = np.zeros(0, np.float32), np.ones(len(before), np.float32)
    if (stated := constant_input(node, 2)) is not None and stated.size:
        scales[list(attribute(node, "axes", range(len(before))))] = stated
        operands = [scales]
    elif (after % before).any():
        operands = [nothing, after.astype(np.int64)]
    else:
        operands = [(after // before).astype(np.float32)]
    _same(w, node, [node.inputs[0], nothing, *operands], axes=None)


def _softmax(w: _Writer, node: ir.Node) -> None:
    """At opset 11 it works on all axes from its own on."""
    shape = shape_of(node.inputs[0])
    axis = attribute(node, "axis", -1) % len(shape)
    if set(shape[axis + 1 :]) <= {1}:
        _same(w, node, axis=axis)
        return
    order = list(range(len(shape)))
    order[axis], order[-1] = order[-1], axis
    turned = w.step(node, "Transpose", node.inputs[0], perm=order)
    w.end(node, "Transpose", w.step(node, node.op_type, turned, axis=len(shape) - 1), perm=order)


def _gated(w: _Writer, node: ir.Node) -> None:
    x = node.inputs[0]
    match node.op_type:
        case "HardSwish":
            gate = w.step(node, "HardSigmoid", x, alpha=1 / 6, beta=0.5)
        case "Mish":
            gate = w.step(node, "Tanh", w.step(node, "Softplus", x))
        case "Swish":
            alpha = attribute(node, "alpha", 1.0)
            gate = w.step(node, "Sigmoid", x if alpha == 1 else w.step(node, "Mul", x, alpha))
        case _ if attribute(node, "approximate", "none") == "none":
            erf = w.step(node, "Erf", w.step(node, "Div", x, 2**0.5))
            gate = w.step(node, "Mul", w.step(node, "Add", erf, 1.0), 0.5)
        case _:
            cubic = w.step(node, "Mul", w.step(node, "Pow", x, 3.0), 0.044715)
            inner = w.step(node, "Mul", w.step(node, "Add", x, cubic), (2 / np.pi) ** 0.5)
            gate = w.step(node, "Mul", w.step(node, "Add", w.step(node, "Tanh", inner), 1.0), 0.5)
    w.end(node, "Mul", x, gate)


def _layer_norm(w: _Writer, node: ir.Node) -> None:
    x, gain, *bias = filter(None, node.inputs)
    rank = len(shape_of(x))
    axes = list(range(attribute(node, "axis", -1) % rank - rank, 0))
    if any(value.uses() for value in node.outputs[1:]):
        raise Unfit("its mean and deviation are read")
    centred = w.step(node, "Sub", x, w.step(node, "ReduceMean", x, axes=axes))
    variance = w.step(node, "ReduceMean", w.step(node, "Pow", centred, 2.0), axes=axes)
    steadied = w.step(node, "Add", variance, attribute(node, "epsilon", 1e-5))
    unit = w.step(node, "Div", centred, w.step(node, "Sqrt", steadied))
    operands = [w.step(node, "Mul", unit, gain), bias[0]] if bias else [unit, gain]
    w.add("Add" if bias else "Mul", operands, [name_of(node.outputs[0])])


_REDUCTIONS = ("Max", "Min", "Sum", "Prod", "L1", "L2", "SumSquare", "LogSum", "LogSumExp")
_RESTATERS: dict[str, Callable[[_Writer, ir.Node], None]] = {
    **dict.fromkeys(("Reshape", "Flatten", "Squeeze", "Unsqueeze"), _reshape),
    **{f"Reduce{name}": _with_axes for name in _REDUCTIONS},
    **dict.fromkeys(("Softmax", "LogSoftmax", "Hardmax"), _softmax),
    **dict.fromkeys(("HardSwish", "Mish", "Swish", "Gelu"), _gated),
    "LayerNormalization": _layer_norm,
    "Pad": _pad,
    "ReduceMean": _mean,
    "Resize": _resize,
    "Split": _split,
}
