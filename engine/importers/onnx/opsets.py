"""Restating one node of another opset in ours.

onnx.version_converter works on whole models, so one odd operator fails them all, and it needs
shapes that are known only once the nodes before are folded.
"""

import sys
from collections.abc import Callable

import numpy as np
import onnx_ir as ir

from engine.graph.values import OPSET, attribute, constant_input, has_static_shape, shape_of
from engine.importers.onnx.editing import (
    Editor,
    Unsupported,
    become,
    set_attributes,
    set_input,
    take_attribute,
)
from engine.importers.onnx.newer_opsets import convert_down

_REDUCTIONS = ("L1", "L2", "LogSum", "LogSumExp", "Max", "Mean", "Min", "Prod", "SumSquare")

# The opset in which attributes became inputs, and the position that each one took.
_NOW_INPUTS: dict[str, tuple[int, dict[str, int]]] = {
    "Slice": (10, {"starts": 1, "ends": 2, "axes": 3}),
    "TopK": (10, {"k": 1}),
    "Upsample": (9, {"scales": 1}),
    "Clip": (11, {"min": 1, "max": 2}),
    "Pad": (11, {"pads": 1, "value": 2}),
    "Dropout": (12, {"ratio": 1}),
    "Squeeze": (13, {"axes": 1}),
    "Unsqueeze": (13, {"axes": 1}),
    "Split": (13, {"split": 1}),
    "ReduceSum": (13, {"axes": 1}),
    **{f"Reduce{kind}": (18, {"axes": 1}) for kind in _REDUCTIONS},
}


def convert_node(node: ir.Node, opset: int, editor: Editor) -> None:
    """Edit a node in place. Any nodes that it now needs are inserted before it."""
    if node.domain != "":
        return
    if opset > OPSET:
        convert_down(node, opset, editor)
    since, positions = _NOW_INPUTS.get(node.op_type, (0, {}))
    for name, index in positions.items():
        if opset < since and name in node.attributes:
            _attribute_to_input(node, name, index, editor)
    for op_type, changed_in, restate in _CHANGES:
        if node.op_type == op_type and opset < changed_in and any(node.inputs):
            restate(node, editor)
            return


def _attribute_to_input(node: ir.Node, name: str, index: int, editor: Editor) -> None:
    is_float = node.attributes[name].type in (ir.AttributeType.FLOAT, ir.AttributeType.FLOATS)
    array = np.array(take_attribute(node, name), np.float32 if is_float else np.int64)
    if array.size:
        array = array.reshape(1) if node.op_type == "TopK" else array
        set_input(node, index, editor.constant(node, name, array))


def _flattening_softmax(node: ir.Node, editor: Editor) -> None:
    """These once acted on all the axes from `axis` on, taken as one."""
    x, axis = node.inputs[0], attribute(node, "axis", 1)
    assert x is not None
    if axis == -1:
        return
    if x.shape is not None and -len(x.shape) <= axis < len(x.shape):
        axis %= len(x.shape)
        wide = [index for index in range(axis, len(x.shape)) if x.shape[index] != 1]
        if len(wide) <= 1:
            set_attributes(node, axis=wide[0] if wide else axis)
            return
    rows = editor.before(node, "Flatten", [x], axis=axis)
    result = editor.before(node, node.op_type, [rows], axis=1)
    become(node, "Reshape", [result, editor.before(node, "Shape", [x])])


def _asymmetric_resize(node: ir.Node, editor: Editor) -> None:
    """Upsample and the first Resize: nearest rounds down where it enlarges, and up elsewhere."""
    x, scales = node.inputs[0], node.inputs[-1]
    mode = attribute(node, "mode", "nearest").lower().replace("bilinear", "linear")
    settings = {"mode": mode, "coordinate_transformation_mode": "asymmetric"}
    known, rounding = constant_input(node, 1), "floor"
    if mode == "nearest" and node.op_type == "Resize" and (known is None or (known < 1).any()):
        if known is not None and (known <= 1).all():
            rounding = "ceil"
        else:
            one = editor.constant(node, "one", np.ones(1, np.float32))
            shrinking = editor.before(node, "Min", [scales, one])
            x = editor.before(node, "Resize", [x, None, shrinking], nearest_mode="ceil", **settings)
            scales = editor.before(node, "Max", [scales, one])
    become(node, "Resize", [x, None, scales], nearest_mode=rounding, **settings)


def _omit_empty_operands(node: ir.Node, editor: Editor) -> None:
    """An older Resize, and ONNX Runtime's Squeeze, take an empty tensor for an omitted one."""
    for index in range(1, len(node.inputs)):
        if (array := constant_input(node, index)) is not None and array.size == 0:
            node.replace_input_with(index, None)


def _start_inside(node: ir.Node, editor: Editor) -> None:
    """Going backwards from before the first element, ONNX takes that one, and NumPy takes none."""
    x, (starts, axes, steps) = node.inputs[0], (constant_input(node, n) for n in (1, 3, 4))
    if x is None or not has_static_shape(x) or starts is None or steps is None:
        return
    if (steps > 0).all() or (axes is None and node.inputs[3] is not None):
        return
    sizes = np.array(shape_of(x))[slice(len(starts)) if axes is None else axes]
    if (early := (starts < -sizes) & (steps < 0)).any():
        set_input(node, 1, editor.constant(node, "starts", np.where(early, 0, starts)))


def _spatial_batch_norm(node: ir.Node, editor: Editor) -> None:
    scale = constant_input(node, 1)
    if not take_attribute(node, "spatial", 1) and (scale is None or scale.ndim != 1):
        raise Unsupported("spatial=0, with statistics for each pixel, is not handled")


def _equal_split(node: ir.Node, editor: Editor) -> None:
    if not any(node.inputs[1:]):
        set_attributes(node, num_outputs=len(node.outputs))


def _scatter(node: ir.Node, editor: Editor) -> None:
    node.op_type = "ScatterElements"


def _unshifted_roi_align(node: ir.Node, editor: Editor) -> None:
    set_attributes(node, coordinate_transformation_mode="output_half_pixel")


def _grid_sample_mode(node: ir.Node, editor: Editor) -> None:
    set_attributes(node, mode=attribute(node, "mode", "bilinear").removeprefix("bi"))


def _dft_axis(node: ir.Node, editor: Editor) -> None:
    axis = np.array(take_attribute(node, "axis", 1), np.int64)
    set_input(node, 2, editor.constant(node, "axis", axis))


def _per_group_norm(node: ir.Node, editor: Editor) -> None:
    """Scale and bias were given for each group, and now are for each channel."""
    x = node.inputs[0]
    if x is None or not has_static_shape(x):
        raise Unsupported("the number of channels is unknown")
    channels = shape_of(x)[1]
    groups = np.arange(channels, dtype=np.int64) * attribute(node, "num_groups", 1) // channels
    indices = editor.constant(node, "groups", groups)
    for index in range(1, len(node.inputs)):
        node.replace_input_with(index, editor.before(node, "Gather", [node.inputs[index], indices]))


def _image_scaler(node: ir.Node, editor: Editor) -> None:
    bias = np.array(attribute(node, "bias", [0]), np.float32).reshape(-1, 1, 1)
    _multiply_add(node, editor, attribute(node, "scale", 1), bias)


def _affine(node: ir.Node, editor: Editor) -> None:
    bias = np.array(attribute(node, "beta", 0), np.float32)
    _multiply_add(node, editor, attribute(node, "alpha", 1), bias)


def _multiply_add(node: ir.Node, editor: Editor, scale: float, bias: np.ndarray) -> None:
    factor = editor.constant(node, "scale", np.array(scale, np.float32))
    scaled = editor.before(node, "Mul", [node.inputs[0], factor])
    become(node, "Add", [scaled, editor.constant(node, "bias", bias)])


def _swish(node: ir.Node, editor: Editor) -> None:
    """ONNX Runtime runs Swish only in the opset that brought it."""
    x = scaled = node.inputs[0]
    if (alpha := attribute(node, "alpha", 1)) != 1:
        factor = editor.constant(node, "alpha", np.array(alpha, np.float32))
        scaled = editor.before(node, "Mul", [x, factor])
    become(node, "Mul", [x, editor.before(node, "Sigmoid", [scaled])])


def _global_lp_pool(node: ir.Node, editor: Editor) -> None:
    """ONNX Runtime has no kernel for it in our opset."""
    x = node.inputs[0]
    if x is not None and has_static_shape(x):
        become(node, "LpPool", [x], kernel_shape=shape_of(x)[2:], p=attribute(node, "p", 2))


def _cast_like(node: ir.Node, editor: Editor) -> None:
    """Only the second input's type is read, and a constant should fold in spite of it."""
    like = node.inputs[1]
    if like is not None and like.dtype is not None:
        node.op_type = "Cast"
        node.resize_inputs(1)
        set_attributes(node, to=int(like.dtype))


def _batched_scan(node: ir.Node, editor: Editor) -> None:
    raise Unsupported("Scan with a batch axis (opset 8) is not handled")


_ANY_OPSET = sys.maxsize

# Operator, the opset below which it is restated, and how. The first match counts.
_CHANGES: list[tuple[str, int, Callable[[ir.Node, Editor], None]]] = [
    ("Affine", 10, _affine),
    ("BatchNormalization", 9, _spatial_batch_norm),
    ("CastLike", _ANY_OPSET, _cast_like),
    ("DFT", 20, _dft_axis),
    ("GlobalLpPool", _ANY_OPSET, _global_lp_pool),
    ("GridSample", 20, _grid_sample_mode),
    ("GroupNormalization", 21, _per_group_norm),
    ("Hardmax", 13, _flattening_softmax),
    ("ImageScaler", 10, _image_scaler),
    ("LogSoftmax", 13, _flattening_softmax),
    ("Resize", 11, _asymmetric_resize),
    ("Resize", _ANY_OPSET, _omit_empty_operands),
    ("RoiAlign", 16, _unshifted_roi_align),
    ("Scan", 9, _batched_scan),
    ("Scatter", _ANY_OPSET, _scatter),
    ("Slice", _ANY_OPSET, _start_inside),
    ("Softmax", 13, _flattening_softmax),
    ("Split", 18, _equal_split),
    ("Squeeze", _ANY_OPSET, _omit_empty_operands),
    ("Swish", _ANY_OPSET, _swish),
    ("Upsample", _ANY_OPSET, _asymmetric_resize),
]
