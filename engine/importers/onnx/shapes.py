"""Working out the types and shapes of one node's outputs."""

import numpy as np
import onnx
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.limits import require_bounded_node
from engine.graph.values import (
    IR_VERSION,
    OPSET,
    attribute,
    constant_input,
    has_static_shape,
    name_of,
    shape_of,
    variable_inputs,
)
from engine.importers.onnx.agreement import require_agreement
from engine.importers.onnx.editing import Unsupported, subgraphs, values_read
from engine.importers.onnx.single_node import NodeRunner, is_plain_tensor, type_proto

# Inference reads constants such as axes, sizes and pads. Weights are not worth copying.
LARGEST_OPERAND = 1024


def is_standard(node: ir.Node) -> bool:
    return node.domain == "" and onnx.defs.has(node.op_type, OPSET)


def infer_outputs(node: ir.Node, runner: NodeRunner) -> None:
    """Raises InputError if the node is invalid, and Unsupported if it cannot be run."""
    if not is_standard(node):
        runner.require_kernel(node)
        _measure(node, runner)
        return
    try:
        _infer_standard(node)
    except InputError:
        # ONNX Runtime is more lenient, which is enough for a node that will be folded away.
        if variable_inputs(node) or subgraphs(node) or not _measure(node, runner):
            raise
    require_agreement(node)
    if node.op_type == "Resize":
        _round_sizes_as_run(node)
    require_bounded_node(node)
    runner.require_kernel(node)


def _infer_standard(node: ir.Node) -> None:
    read = values_read(node)
    constants = {
        name_of(value): ir.serde.serialize_tensor(value.const_value)
        for value in read
        if value.const_value is not None and value.const_value.size <= LARGEST_OPERAND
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


def _round_sizes_as_run(node: ir.Node) -> None:
    """Ten pixels scaled by 0.7 are 7 in ONNX Runtime's float32, and 6 in inference's float64."""
    x, scales = node.inputs[0], constant_input(node, 2)
    if x is not None and has_static_shape(x) and scales is not None:
        sizes = np.array(shape_of(x))
        axes = list(attribute(node, "axes", range(len(sizes))))
        sizes[axes] = sizes[axes].astype(np.float32) * scales
        node.outputs[0].shape = ir.Shape(sizes.tolist())


def _measure(node: ir.Node, runner: NodeRunner) -> bool:
    """For operators that ONNX cannot infer: run the node once, and see."""
    if not all(has_static_shape(v) and is_plain_tensor(v) for v in values_read(node)):
        return False
    try:
        results = runner.run(node)
    except (InputError, Unsupported):  # zeros need not be valid input
        return False
    for value, result in zip(node.outputs, results, strict=True):
        if hasattr(result, "dtype") and result.dtype != object:
            value.type = ir.TensorType(ir.DataType.from_numpy(result.dtype))
            value.shape = ir.Shape(result.shape)
    return True


def _with_inputs(node: ir.Node) -> str:
    shapes = ", ".join(str(value.shape) for value in node.inputs if value is not None)
    return f"{node.op_type} with inputs {shapes}"
