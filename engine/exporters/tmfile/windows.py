"""Convolutions, dense layers and pools, in the forms that both of Tengine's devices get right."""

from typing import Any, NamedTuple

import numpy as np

from engine.exporters.refusals import Unfit
from engine.exporters.tmfile.assembly import Assembly
from engine.graph.values import Shape
from engine.importers.tmfile import records
from engine.importers.tmfile.lowering.windows import pool_pads
from engine.importers.tmfile.records import Tensor
from engine.net.layers import Window

_SIDES = ("pad_top", "pad_left", "pad_bottom", "pad_right")


class Filters(NamedTuple):
    """Each array has an entry for each output channel."""

    codes: np.ndarray
    scales: np.ndarray
    bias: np.ndarray  # in units of the input's scale times the filter's


def convolution(
    net: Assembly,
    name: str,
    source: Tensor,
    output: str,
    filters: Filters,
    window: Window,
    groups: int,
    relu: bool = False,
) -> None:
    shape = net.shapes[output]
    if len(shape) != 4:
        raise Unfit("Tengine's convolution needs 4 axes")
    if groups not in (1, len(filters.codes)) or groups not in (1, source.shape[1]):
        filters, groups = filters._replace(codes=_without_groups(filters.codes, groups)), 1
    parameters = {
        **_pairs(kernel=window.kernel, stride=window.stride, dilation=window.dilation),
        **dict(zip(_SIDES, window.pads, strict=True)),
        "input_channels": source.shape[1],
        "group": groups,
        "activation": records.NO_ACTIVATION,
    }
    _weighted(net, name, "Convolution", source, output, shape, filters, parameters, relu)


def dense(
    net: Assembly, name: str, source: Tensor, output: str, filters: Filters, relu: bool
) -> None:
    shape = net.shapes[output] + (1,) * (len(source.shape) - 2)
    _weighted(net, name, "FullyConnected", source, output, shape, filters, {}, relu)


def _without_groups(codes: np.ndarray, groups: int) -> np.ndarray:
    """The back end takes depthwise convolutions, and no other groups."""
    outputs, inputs = len(codes) // groups, codes.shape[1]
    full = np.zeros((groups, outputs, groups, inputs, *codes.shape[2:]), codes.dtype)
    full[range(groups), :, range(groups)] = codes.reshape(groups, outputs, *codes.shape[1:])
    return full.reshape(len(codes), groups * inputs, *codes.shape[2:])


def _weighted(
    net: Assembly,
    name: str,
    type: str,
    source: Tensor,
    output: str,
    shape: Shape,
    filters: Filters,
    parameters: dict[str, Any],
    relu: bool,
) -> None:
    """Tengine crashes on a lone filter's scale, so such a filter is there twice."""
    scale, is_lone = net.scale(output), shape[1] == 1
    if is_lone:
        filters = Filters(*(np.repeat(array, 2, axis=0) for array in filters))
        result = net.variable(f"{output}/twice", (shape[0], 2, *shape[2:]), scale)
    else:
        result = net.result(output, shape)
    scales = filters.scales.astype(np.float32)
    operands = [
        source,
        net.constant(f"{name}/weights", filters.codes.astype(np.int8), scales),
        net.constant(f"{name}/bias", filters.bias.astype(np.int32), source.scales[0] * scales),
    ]
    rectified(net, name, type, operands, result, relu, output_channels=len(scales), **parameters)
    if is_lone:
        halves = [net.variable(f"{output}/{part}", shape, scale) for part in ("first", "spare")]
        net.add(f"{name}/split", "Split", [result], halves, axis=1, parts=2, onnx=1, sizes=[1, 1])
        net.hold(output, halves[0])


def rectified(
    net: Assembly,
    name: str,
    type: str,
    inputs: list[Tensor],
    result: Tensor,
    relu: bool,
    /,
    **parameters: Any,
) -> None:
    """The back end ignores a convolution's own activation, and merges a ReLU node into it."""
    sums = net.variable(f"{name}/linear", result.shape, result.scales[0]) if relu else result
    net.add(name, type, inputs, [sums], **parameters)
    if relu:
        net.add(f"{name}/relu", "ReLU", [sums], [result])


def pool(
    net: Assembly,
    name: str,
    source: Tensor,
    result: Tensor,
    method: int,
    window: Window,
    counts_padding: bool = False,
) -> None:
    if len(source.shape) != 4:
        raise Unfit("Tengine's pooling needs 4 axes")
    before = window.pads[:2]
    flavors = [records.FLOOR, records.CAFFE, records.DARKNET]
    if method == records.AVERAGE_POOL and any(before):
        flavors = [records.COUNTS_PADDING, records.CAFFE] if counts_padding else [records.FLOOR]
    for flavor in flavors:
        axes = zip(
            source.shape[2:], result.shape[2:], window.kernel, window.stride, before, strict=True
        )
        stated = [_stated_pad(*axis, flavor) for axis in axes]
        if None not in stated:
            is_global = window.kernel == source.shape[2:] and not any(window.pads)
            parameters = {
                **_pairs(kernel=window.kernel, stride=window.stride),
                **dict(zip(_SIDES, stated * 2, strict=True)),
                "global": int(is_global),
            }
            net.add(name, "Pooling", [source], [result], method=method, flavor=flavor, **parameters)
            return
    raise Unfit(f"Tengine's pooling cannot have the padding {list(window.pads)}")


def _stated_pad(
    size: int, out: int, kernel: int, stride: int, before: int, flavor: int
) -> int | None:
    """The one number for an axis from which this flavor gets the same windows, if there is one."""
    for pad in (2 * before, 2 * before + 1) if flavor == records.DARKNET else (before,):
        if (size + sum(pool_pads(size, kernel, stride, pad, flavor)) - kernel) // stride + 1 == out:
            return pad
    return None


def _pairs(**pairs: tuple[int, int]) -> dict[str, int]:
    return {
        f"{name}_{axis}": size
        for name, pair in pairs.items()
        for axis, size in zip("hw", pair, strict=True)
    }
