"""The CPU's layers, as operators whose int8 kernels in Tengine are right."""

from collections.abc import Callable

import numpy as np
import onnx_ir as ir
from msgspec.structs import replace

from engine.exporters.refusals import Unfit
from engine.exporters.tmfile import windows
from engine.exporters.tmfile.assembly import Assembly
from engine.exporters.tmfile.cpu_scales import RESHAPES, STEPS, limits_of, slopes_of
from engine.exporters.tmfile.npu_layers import ELTWISE_TYPES
from engine.graph.affine import per_channel
from engine.graph.extract import extract
from engine.graph.runtime import FloatSession
from engine.graph.values import attribute, constant_input, name_of, shape_of, variable_inputs
from engine.graph.windows import geometry_of
from engine.importers.tmfile import records
from engine.importers.tmfile.records import Tensor
from engine.net.coding import round_half_away
from engine.net.layers import Window
from engine.net.network import CpuLayer
from engine.quantize.arithmetics.nvdla_registers import LARGEST_POOL, weight_scales
from engine.quantize.planning.windows import window_of

_LARGEST_KERNEL, _LARGEST_STRIDE = 32, 8  # of the NPU's convolution
_LINK = 7  # the kernel of a pool in a chain
_NO_LIMIT = float(np.finfo(np.float32).max)
_OFFLOADED = "Tengine would hand it to the NPU, which cannot run it"


def add_cpu_layer(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    if layer.kind == "dense":
        raise Unfit("Tengine hands every dense layer to the NPU")
    if layer.kind not in _WRITERS or node.op_type not in _WRITERS[layer.kind][0]:
        raise Unfit(_lack(layer.kind, node.op_type))
    _WRITERS[layer.kind][1](net, layer, node)


def _lack(kind: str, op_type: str) -> str:
    if kind in ("subtract", "divide", "min"):
        return _OFFLOADED
    what = "lone batch norm or scale" if kind == "scale" else op_type
    return f"Tengine has no sound int8 kernel for a {what}"


def _source(net: Assembly, node: ir.Node) -> Tensor:
    return net.shaped(name_of(node.inputs[0]))


def _result(net: Assembly, node: ir.Node) -> Tensor:
    return net.result(name_of(node.outputs[0]))


def _plain(
    net: Assembly, layer: CpuLayer, node: ir.Node, type: str, /, **parameters: object
) -> None:
    net.add(layer.name, type, [_source(net, node)], [_result(net, node)], **parameters)


def _copied(net: Assembly, name: str, output: str, codes: Tensor) -> None:
    """Some operators copy codes, whatever the scales. A Clip without limits changes the scale."""
    if np.float32(net.scale(output)) == codes.scales[0]:
        net.hold(output, codes)
    else:
        result = net.result(output, codes.shape)
        net.add(f"{name}/rescale", "Clip", [codes], [result], max=_NO_LIMIT, min=-_NO_LIMIT)


def _reshape(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    _copied(net, layer.name, name_of(node.outputs[0]), net.held(name_of(node.inputs[0])))


def _split(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    source = _source(net, node)
    axis = attribute(node, "axis", 0) % len(source.shape)
    names = [name_of(value) for value in node.outputs]
    if len(source.shape) > 4 or not all(name in net.shapes for name in names):
        raise Unfit("Tengine splits tensors of 4 axes at most, and here every part must be used")
    parts = [net.variable(f"{name}/part", net.shapes[name], source.scales[0]) for name in names]
    sizes = [part.shape[axis] for part in parts]
    net.add(layer.name, "Split", [source], parts, axis=axis, parts=len(parts), onnx=1, sizes=sizes)
    for name, part in zip(names, parts, strict=True):
        _copied(net, layer.name, name, part)


def _transpose(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    rank = len(shape_of(node.inputs[0]))
    if not 2 <= rank <= 6:
        raise Unfit("Tengine transposes tensors of 2 to 6 axes")
    _plain(net, layer, node, "Transpose", axes=[*attribute(node, "perm", range(rank)[::-1])])


def _concat(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    operands = [net.shaped(name_of(value)) for value in node.inputs]
    rank = len(operands[0].shape)
    if len(operands) == 1:
        _copied(net, layer.name, name_of(node.outputs[0]), operands[0])
    elif rank > 4:
        raise Unfit("Tengine joins tensors of 4 axes at most")
    else:
        axis = attribute(node, "axis") % rank
        net.add(layer.name, "Concat", operands, [_result(net, node)], axis=axis)


def _clip(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    low, high = np.clip(limits_of(node), -_NO_LIMIT, _NO_LIMIT).tolist()
    _plain(net, layer, node, "Clip", max=high, min=low)


def _leaky(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    """Always a PReLU: the back end would take a leaky ReLU, and drop its slope."""
    source, given = _source(net, node), slopes_of(node)
    slopes = None if given is None else per_channel(given, source.shape)
    if slopes is None or len(source.shape) != 4:
        raise Unfit("Tengine's PReLU needs 4 axes")
    operand = net.constant(f"{layer.name}/slopes", _as_halves(slopes))
    net.add(layer.name, "PReLU", [source, operand], [_result(net, node)])


def _as_halves(values: np.ndarray) -> np.ndarray:
    """Tengine's float16 reader gives junk for a power of two, and misreads a subnormal number."""
    halves = np.where(np.abs(values) < np.finfo(np.float16).tiny, 0, values).astype(np.float16)
    is_power = np.abs(np.frexp(halves)[0]) == 0.5
    return np.where(is_power, np.nextafter(halves, 2 * halves), halves)


def _softmax(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    axis = attribute(node, "axis", -1) % len(shape_of(node.inputs[0]))
    _plain(net, layer, node, "Softmax", axis=axis)


def _elementwise(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    shapes = [shape_of(value) for value in variable_inputs(node)]
    if shapes != [shape_of(node.outputs[0])] * 2 or len(shapes[0]) < 3:
        raise Unfit("Tengine joins only two computed tensors of one shape, with 3 axes or more")
    operands = [net.shaped(name_of(value)) for value in node.inputs]
    type = ELTWISE_TYPES[layer.kind]
    net.add(layer.name, "Eltwise", operands, [_result(net, node)], type=type, caffe=1)


def _resize(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    shape, sizes = shape_of(node.inputs[0]), shape_of(node.outputs[0])[2:]
    positions = attribute(node, "coordinate_transformation_mode", "half_pixel")
    mode = None
    if len(shape) == 4 and attribute(node, "mode", "nearest") == "nearest":
        mode = records.NEAREST if _repeats_cells(node) else None
    elif len(shape) == 4 and min(*shape[2:], *sizes) > 1 and _scales_by_sizes(node):
        halves = dict.fromkeys(("half_pixel", "pytorch_half_pixel"), records.BILINEAR)
        mode = {**halves, "align_corners": records.BILINEAR_CORNERS}.get(positions)
    if mode is None:
        raise Unfit("Tengine's Interp repeats cells, or blends by half pixels or aligned corners")
    _plain(net, layer, node, "Interp", mode=mode, output_h=sizes[0], output_w=sizes[1])


def _scales_by_sizes(resize: ir.Node) -> bool:
    factors = constant_input(resize, 2)
    ratios = np.divide(shape_of(resize.outputs[0]), shape_of(resize.inputs[0]))
    return factors is None or np.allclose(factors, ratios[len(ratios) - factors.size :])


def _repeats_cells(resize: ir.Node) -> bool:
    """Many modes come to this, so a trial tells."""
    shape, sizes = shape_of(resize.inputs[0]), shape_of(resize.outputs[0])
    cells = np.arange(shape[2] * shape[3], dtype=np.float32).reshape(shape[2:])
    feed = {name_of(resize.inputs[0]): np.broadcast_to(cells, shape).copy()}
    (resized,) = FloatSession(extract([resize]), threads=1).run(feed).values()
    repeated = cells.repeat(sizes[2] // shape[2], 0).repeat(sizes[3] // shape[3], 1)
    return np.array_equal(resized[0, 0], repeated)


def _convolution(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    source, output = _source(net, node), name_of(node.outputs[0])
    window = window_of(geometry_of(node))
    if max(window.kernel) > _LARGEST_KERNEL or max(window.stride) > _LARGEST_STRIDE:
        raise Unfit(_OFFLOADED)
    weights, bias = constant_input(node, 1), constant_input(node, 2)
    assert weights is not None
    bias = np.zeros(len(weights)) if bias is None else bias
    scales = weight_scales(weights, bias, source.scales[0], np.float32(net.scale(output)), True)
    codes = round_half_away(weights / scales.reshape(-1, *[1] * (weights.ndim - 1)))
    sums = round_half_away(bias.astype(np.float64) / source.scales[0] / scales)
    filters = windows.Filters(codes.clip(-STEPS, STEPS), scales, sums)
    groups = attribute(node, "group", 1)
    windows.convolution(net, layer.name, source, output, filters, window, groups)


def _pool(net: Assembly, layer: CpuLayer, node: ir.Node) -> None:
    source, window = _source(net, node), window_of(geometry_of(node))
    is_max = layer.kind == "max_pool"
    while is_max and max(window.kernel) > LARGEST_POOL and len(source.shape) == 4:
        source, window = _first_link(net, layer.name, source, window)
    if max(*window.kernel) > LARGEST_POOL or max(window.dilation) > 1:
        raise Unfit(_OFFLOADED)
    counts = bool(attribute(node, "count_include_pad", 0))
    if counts and geometry_of(node).pads_after != window.pads[:2]:
        raise Unfit("Tengine's average counts padding only if both sides have as much")
    output = name_of(node.outputs[0])
    pooled = net.variable(f"{output}/pooled", net.shapes[output], source.scales[0])
    method = records.MAX_POOL if is_max else records.AVERAGE_POOL
    windows.pool(net, layer.name, source, pooled, method, window, counts)
    _copied(net, layer.name, output, pooled)


def _first_link(net: Assembly, name: str, source: Tensor, window: Window) -> tuple[Tensor, Window]:
    """Tengine hands the NPU a pool of any size, so a large maximum becomes a chain of small ones.

    Gives this link's result, and the window that is left.
    """
    rows, columns = (_LINK if size > LARGEST_POOL else 1 for size in window.kernel)
    top, left = min(window.pads[0], rows // 2), min(window.pads[1], columns // 2)
    link = Window((rows, columns), pads=(top, left, top, left))
    batch, channels, height, width = source.shape
    shape = (batch, channels, height + 2 * top - rows + 1, width + 2 * left - columns + 1)
    if min(shape) < 1:
        raise Unfit(_OFFLOADED)
    result = net.variable(f"{name}/link", shape, source.scales[0])
    windows.pool(net, f"{name}/link", source, result, records.MAX_POOL, link)
    kernel = window.kernel[0] - rows + 1, window.kernel[1] - columns + 1
    pads = np.maximum(np.subtract(window.pads, link.pads), 0).tolist()
    return result, replace(window, kernel=kernel, pads=tuple(pads))


_Writer = Callable[[Assembly, CpuLayer, ir.Node], None]

# By kind: the ONNX operators of that kind that can be written, and how.
_WRITERS: dict[str, tuple[tuple[str, ...], _Writer]] = {
    "add": (("Add",), _elementwise),
    "average_pool": (("AveragePool",), _pool),
    "clip": (("Clip",), _clip),
    "concat": (("Concat",), _concat),
    "convolution": (("Conv",), _convolution),
    "depthwise": (("Conv",), _convolution),
    "global_average_pool": (("GlobalAveragePool", "AveragePool"), _pool),
    "leaky_relu": (("LeakyRelu",), _leaky),
    "max": (("Max",), _elementwise),
    "max_pool": (("MaxPool", "GlobalMaxPool"), _pool),
    "multiply": (("Mul",), _elementwise),
    "prelu": (("PRelu",), _leaky),
    "relu": (("Relu",), lambda net, layer, node: _plain(net, layer, node, "ReLU")),
    "reshape": (RESHAPES, _reshape),
    "resize": (("Resize",), _resize),
    "sigmoid": (("Sigmoid",), lambda net, layer, node: _plain(net, layer, node, "Sigmoid")),
    "slice": (("Split",), _split),
    "softmax": (("Softmax",), _softmax),
    "transpose": (("Transpose",), _transpose),
}
