"""Working out the types and shapes of one node's outputs."""

import onnx
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.values import IR_VERSION, OPSET, has_static_shape, name_of
from engine.importers.onnx.editing import values_read
from engine.importers.onnx.single_node import NodeRunner, is_plain_tensor, type_proto

# Inference reads constants such as axes, sizes and pads. Weights are not worth copying.
_LARGEST_OPERAND = 1024


def has_standard_inference(node: ir.Node) -> bool:
    return (
        node.domain == ""
        and onnx.defs.has(node.op_type, OPSET)
        and onnx.defs.get_schema(node.op_type, OPSET).has_type_and_shape_inference_function
    )


def infer_outputs(node: ir.Node) -> None:
    read = values_read(node)
    constants = {
        name_of(value): ir.serde.serialize_tensor(value.const_value)
        for value in read
        if value.const_value is not None and value.const_value.size <= _LARGEST_OPERAND
    }
    try:
        inferred = onnx.shape_inference.infer_node_outputs(
            onnx.defs.get_schema(node.op_type, OPSET),
            ir.serde.serialize_node(node),
            {name_of(value): type_proto(value) for value in read},
            constants,
            opset_imports=[onnx.helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
        )
    except (onnx.shape_inference.InferenceError, onnx.checker.ValidationError) as error:
        raise InputError(f"{_with_inputs(node)} is invalid: {error}") from None
    for value in node.outputs:
        if (found := inferred.get(name_of(value))) is None:
            continue
        value.type = ir.serde.deserialize_type_proto_for_type(found)
        value.shape = ir.serde.deserialize_type_proto_for_shape(found)
        if any(isinstance(dim, int) and dim < 0 for dim in value.shape or ()):
            raise InputError(f"{_with_inputs(node)} gives {value.shape}: its input is too small")


def measure_outputs(node: ir.Node, runner: NodeRunner) -> None:
    """For operators that ONNX cannot infer: run the node once, and see."""
    if not all(has_static_shape(v) and is_plain_tensor(v) for v in values_read(node)):
        return
    try:
        results = runner.run(node)
    except InputError:  # zeros need not be valid input
        return
    for value, result in zip(node.outputs, results, strict=True):
        if hasattr(result, "dtype") and result.dtype != object:
            value.type = ir.TensorType(ir.DataType.from_numpy(result.dtype))
            value.shape = ir.Shape(result.shape)


def _with_inputs(node: ir.Node) -> str:
    shapes = ", ".join(str(value.shape) for value in node.inputs if value is not None)
    return f"{node.op_type} with inputs {shapes}"
