"""Convolutions and pools, within Caffe's rules: padding is even, and pooled sizes round up."""

import math
from typing import Any

import numpy as np

from engine.exporters.caffe.net import Blob, Net
from engine.exporters.refusals import Unfit
from engine.graph.windows import Pair
from engine.net import layers
from engine.net.layers import Window, as_image


def convolution(net: Net, layer: layers.Convolution) -> Blob:
    weights, source = layer.weights.decode(), layer.inputs[0]
    if layer.kind == "scale":
        parameters = {"bias_term": True}
        blobs = [weights.ravel(), layer.bias]
        return net.add("Scale", [net.read(source)], None, blobs, scale_param=parameters)
    if layer.kind == "deconvolution":
        return _deconvolution(net, layer)
    return convolved(net, net.read_image(source), weights, layer.bias, layer.window, layer.groups)


def dense(net: Net, layer: layers.Dense) -> Blob:
    source = layer.inputs[0]
    blob = net.stored(source.name)
    if len(blob.shape) < 2 or blob.shape[0] != source.shape[0]:
        blob = net.read(source)
    blobs, parameters = [layer.weights.decode(), layer.bias], {"num_output": len(layer.bias)}
    return net.add(
        "InnerProduct", [blob], layer.output.shape, blobs, inner_product_param=parameters
    )


def convolved(
    net: Net,
    blob: Blob,
    weights: np.ndarray,
    bias: np.ndarray | None,
    window: Window,
    groups: int = 1,
) -> Blob:
    """Where one side is padded more, the other is too, and the kernel gets zeros over that."""
    pads, dilation, sizes = [], list(window.dilation), []
    for axis in (0, 1):
        before, after, stride = window.pads[axis], window.pads[axis + 2], window.stride[axis]
        free = blob.shape[2 + axis] - (weights.shape[2 + axis] - 1) * dilation[axis] - 1
        sizes.append((free + before + after) // stride + 1)
        if before >= 0 and (free + 2 * before) // stride + 1 == sizes[-1]:
            after = before
        pads.append(max(before, after, 0))
        extra = np.array([pads[-1] - before, pads[-1] - after])
        if (extra % dilation[axis]).any():
            weights, dilation[axis] = _spread(weights, 2 + axis, dilation[axis]), 1
        widths = np.zeros((4, 2), np.int64)
        widths[2 + axis] = extra // dilation[axis]
        weights = np.pad(weights, widths)
    shape = (blob.shape[0], len(weights), *sizes)
    geometry = _geometry(weights.shape[2:], window.stride, pads, dilation)
    return _filtered(net, "Convolution", blob, shape, weights, bias, groups, geometry)


def _spread(weights: np.ndarray, axis: int, step: int) -> np.ndarray:
    gaps = np.repeat(np.arange(1, weights.shape[axis]), step - 1)
    return np.insert(weights, gaps, 0, axis)


def _deconvolution(net: Net, layer: layers.Convolution) -> Blob:
    """Planned as a plain convolution over a spread input, which is undone here."""
    window, groups, blob = layer.window, layer.groups, net.read_image(layer.inputs[0])
    mirrored = layer.weights.decode()[:, :, ::-1, ::-1]
    grouped = mirrored.reshape(groups, -1, *mirrored.shape[1:]).swapaxes(1, 2)
    weights, pads = grouped.reshape(-1, *grouped.shape[2:]), []
    for axis in (0, 1):
        weights = _spread(weights, 2 + axis, window.dilation[axis])
        cut = weights.shape[2 + axis] - 1 - np.array(window.pads[axis::2])
        pads.append(max(int(cut.max()), 0))
        widths = np.zeros((4, 2), np.int64)
        widths[2 + axis] = pads[-1] - cut
        weights = np.pad(weights, widths)
    geometry = _geometry(weights.shape[2:], layer.spread, pads, (1, 1))
    shape = as_image(layer.output.shape)
    return _filtered(net, "Deconvolution", blob, shape, weights, layer.bias, groups, geometry)


def upsampled(net: Net, blob: Blob, zoom: Pair) -> Blob:
    """Every Caffe has Deconvolution, and only some forks have Upsample."""
    batch, channels, height, width = blob.shape
    shape, ones = (
        (batch, channels, height * zoom[0], width * zoom[1]),
        np.ones((channels, 1, *zoom)),
    )
    geometry = _geometry(zoom, zoom, (0, 0), (1, 1))
    return _filtered(net, "Deconvolution", blob, shape, ones, None, channels, geometry)


def _filtered(
    net: Net,
    type: str,
    blob: Blob,
    shape: tuple[int, ...],
    weights: np.ndarray,
    bias: np.ndarray | None,
    groups: int,
    geometry: dict[str, Any],
) -> Blob:
    if groups > 1 and not net.flavour.has_groups:
        weights, groups = _without_groups(weights, groups), 1
    parameters = {"num_output": shape[1], "bias_term": bias is not None, **geometry}
    parameters |= {"group": groups} if groups > 1 else {}
    blobs = [weights] if bias is None else [weights, bias]
    return net.add(type, [blob], shape, blobs, convolution_param=parameters)


def _without_groups(weights: np.ndarray, groups: int) -> np.ndarray:
    blocks = weights.reshape(groups, -1, *weights.shape[1:])
    whole = np.einsum("gh,goiyx->gohiyx", np.eye(groups, dtype=np.float32), blocks)
    return whole.reshape(len(weights), -1, *weights.shape[2:])


def _geometry(kernel: Any, stride: Any, pads: Any, dilation: Any) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, (down, across) in (("kernel", kernel), ("stride", stride), ("pad", pads)):
        if down == across:
            fields["kernel_size" if name == "kernel" else name] = int(down)
        else:
            fields |= {f"{name}_h": int(down), f"{name}_w": int(across)}
    if tuple(dilation) != (1, 1):
        fields["dilation"] = list(dilation[:1] if dilation[0] == dilation[1] else dilation)
    return fields


def picked(net: Net, blob: Blob, starts: Pair, steps: Pair, sizes: Pair) -> Blob:
    """Some rows and columns, through a convolution with a single one in each kernel."""
    if tuple(sizes) == blob.shape[2:]:
        return blob
    last = np.add(starts, np.subtract(sizes, 1) * steps)
    bottom, right = (last + 1 - blob.shape[2:]).tolist()
    return framed(net, blob, Window(stride=steps, pads=(-starts[0], -starts[1], bottom, right)))


def framed(net: Net, blob: Blob, window: Window) -> Blob:
    channels = blob.shape[1]
    return convolved(net, blob, np.ones((channels, 1, 1, 1), np.float32), None, window, channels)


def mean(net: Net, layer: layers.Mean) -> Blob:
    blob, parameters = net.read_image(layer.inputs[0]), {"pool": "AVE", "global_pooling": True}
    return net.add("Pooling", [blob], (*blob.shape[:2], 1, 1), pooling_param=parameters)


def pool(net: Net, layer: layers.Pool) -> Blob:
    """Caffe's pool may give rows and columns too many, and those are then dropped."""
    blob, window = net.read_image(layer.inputs[0]), layer.window
    wanted = as_image(layer.output.shape)[2:]
    if window.dilation != (1, 1):
        raise Unfit("Caffe's pools have no dilation")
    pads, skipped, sizes = zip(
        *(_pool_axis(blob.shape[2 + axis], wanted[axis], window, axis) for axis in (0, 1)),
        strict=True,
    )
    parameters = {"pool": "MAX" if layer.operation == "max" else "AVE"}
    parameters |= _geometry(window.kernel, window.stride, pads, (1, 1))
    whole = net.add("Pooling", [blob], (*blob.shape[:2], *sizes), pooling_param=parameters)
    if layer.operation == "average":
        whole = _with_own_divisors(net, whole, layer, pads)
    return picked(net, whole, skipped, (1, 1), wanted)


def _pool_axis(size: int, wanted: int, window: Window, axis: int) -> tuple[int, int, int]:
    """Caffe's padding, how many windows it adds in front, and how many there are in all."""
    kernel, stride = window.kernel[axis], window.stride[axis]
    for skipped, pad in enumerate(range(window.pads[axis], kernel, stride)):
        count = math.ceil((size + 2 * pad - kernel) / stride) + 1
        is_beyond = (count - 1) * stride >= size + pad
        if is_beyond and not pad:
            raise Unfit("Caffe's last window would lie outside the tensor")
        if count - is_beyond >= skipped + wanted:
            return pad, skipped, count - is_beyond
    raise Unfit("Caffe's pools cannot be padded so")


def _with_own_divisors(net: Net, blob: Blob, layer: layers.Pool, pads: Pair) -> Blob:
    """Caffe counts all of its padding in an average. A factor for each place corrects that."""
    window, factors = layer.window, []
    for axis, size in enumerate(as_image(layer.inputs[0].shape)[2:]):
        first = np.arange(blob.shape[2 + axis]) * window.stride[axis] - pads[axis]
        place = (first + window.pads[axis]) // window.stride[axis]
        is_kept = (place >= 0) & (place < as_image(layer.output.shape)[2 + axis])
        ends = np.stack([first, first + window.kernel[axis]])
        before, after = layer.counted_pads[axis::2]
        caffes = np.ptp(ends.clip(-pads[axis], size + pads[axis]), axis=0)
        own = np.ptp(ends.clip(-before, size + after), axis=0)
        factors.append(np.where(is_kept, caffes / np.maximum(own, 1), 1))
    correction = np.outer(*factors)
    if (correction == 1).all():
        return blob
    return net.add("Scale", [blob], None, [correction], scale_param={"axis": 2, "num_axes": 2})
