"""Stating `auto_pad`, `output_shape` and `ceil_mode` as plain pads."""

from typing import NamedTuple

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.events import log
from engine.graph.values import attribute
from engine.importers.onnx.editing import set_attributes, take_attribute

_WEIGHT_INDEX = {"Conv": 1, "ConvInteger": 1, "ConvTranspose": 1, "QLinearConv": 3}
_POOLS = ("MaxPool", "AveragePool", "LpPool")


class _Window(NamedTuple):
    """One entry for each spatial axis."""

    size: np.ndarray  # of the input
    kernel: np.ndarray
    span: np.ndarray  # of the dilated kernel
    stride: np.ndarray


def make_pads_explicit(node: ir.Node) -> None:
    """Nodes whose input size depends on the data stay as they are."""
    if node.domain != "" or node.op_type not in (*_WEIGHT_INDEX, *_POOLS):
        return
    if (window := _window(node)) is None:
        return
    auto_pad = take_attribute(node, "auto_pad") or "NOTSET"
    if auto_pad not in ("NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"):
        raise InputError(f"auto_pad is '{auto_pad}', which ONNX does not define")
    if auto_pad == "VALID":
        set_attributes(node, pads=[0] * 2 * len(window.size))
    if node.op_type == "ConvTranspose":
        _transposed_pads(node, window, auto_pad)
    elif auto_pad.startswith("SAME"):
        _same_pads(node, window, auto_pad)
    if take_attribute(node, "ceil_mode"):
        _ceil_pads(node, window)


def _window(node: ir.Node) -> _Window | None:
    size = _spatial_shape(node, 0)
    kernel = attribute(node, "kernel_shape")
    if kernel is None and node.op_type in _WEIGHT_INDEX:
        kernel = _spatial_shape(node, _WEIGHT_INDEX[node.op_type])
    if size is None or kernel is None:
        return None
    ones = [1] * len(size)
    stride, dilation = attribute(node, "strides") or ones, attribute(node, "dilations") or ones
    for name, sizes in (("kernel", kernel), ("strides", stride), ("dilations", dilation)):
        if len(sizes) != len(size) or min(sizes, default=0) < 1:
            raise InputError(f"{name} {list(sizes)} cannot apply to an input of size {size}")
    span = (np.array(kernel) - 1) * dilation + 1
    return _Window(np.array(size), np.array(kernel), span, np.array(stride))


def _spatial_shape(node: ir.Node, index: int) -> list[int] | None:
    value = node.inputs[index] if index < len(node.inputs) else None
    if value is None or value.shape is None:
        return None
    sizes = [dim for dim in value.shape[2:] if isinstance(dim, int)]
    return sizes if len(sizes) == len(value.shape[2:]) else None


def _share(node: ir.Node, total: np.ndarray, auto_pad: str) -> None:
    total = np.maximum(total, 0)
    begin = total // 2 if auto_pad == "SAME_UPPER" else total - total // 2
    set_attributes(node, pads=[*begin.tolist(), *(total - begin).tolist()])


def _same_pads(node: ir.Node, window: _Window, auto_pad: str) -> None:
    steps = -(-window.size // window.stride)
    total = (steps - 1) * window.stride + window.span - window.size
    _share(node, total, auto_pad)
    take_attribute(node, "ceil_mode")
    # ONNX Runtime overlooks a pool's dilation, and crops where the total is negative.
    dilated_pool = node.op_type in _POOLS and (window.span != window.kernel).any()
    if dilated_pool or (total < (-1 if auto_pad == "SAME_UPPER" else -2)).any():
        log.warning(
            "Layer '%s' is padded as ONNX defines %s; ONNX Runtime would pad it otherwise",
            node.name,
            auto_pad,
        )


def _transposed_pads(node: ir.Node, window: _Window, auto_pad: str) -> None:
    extra = np.array(attribute(node, "output_padding", 0))
    full = (window.size - 1) * window.stride + window.span + extra
    if wanted := take_attribute(node, "output_shape"):
        total = full - wanted[-len(full) :]
        _share(node, total, auto_pad)
        if (total < 0).any():
            set_attributes(node, output_padding=(extra + np.maximum(-total, 0)).tolist())
    elif auto_pad.startswith("SAME"):
        _share(node, full - window.size * window.stride, auto_pad)


def _ceil_pads(node: ir.Node, window: _Window) -> None:
    begin, end = np.reshape(attribute(node, "pads", [0] * 2 * len(window.size)), (2, -1))
    room = window.size + begin + end - window.span
    last = -(-room // window.stride)
    last -= last * window.stride >= window.size + begin  # no window starts in the padding
    overhang = np.maximum(last * window.stride - room, 0)
    if not overhang.any():
        return
    # An average that counts its padding does not count the overhang, so the two cannot merge.
    counts_padding = attribute(node, "count_include_pad") and (begin.any() or end.any())
    # ONNX Runtime refuses pads as large as the kernel, which a dilated pool could need.
    if counts_padding or (end + overhang >= window.kernel).any():
        set_attributes(node, ceil_mode=1)
        return
    take_attribute(node, "count_include_pad")
    set_attributes(node, pads=[*begin.tolist(), *(end + overhang).tolist()])
