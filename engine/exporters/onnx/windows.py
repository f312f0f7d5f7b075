"""The layers that have weights or slide a window."""

import math
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.exporters.onnx.assembly import Assembly, integers
from engine.exporters.onnx.endings import Ending, ending_of, linear
from engine.exporters.refusals import Unfit
from engine.exporters.resizing import sampling_of
from engine.net import layers
from engine.net.coding import PerChannel
from engine.net.layers import as_image
from engine.net.nvdla.windows import RECIPROCAL_BITS, Pdp

_DILATED_AVERAGE_OPSET = 19
_LARGEST_BIAS = 2**31 - 1
_SMALLEST_SCALE = 1e-37
_SAME_SCALE = 1e-7
_TIE_BREAK = 1 + 2.0**-21  # a plain shift leaves results halfway, which must not round to even


def convolution(net: Assembly, layer: layers.Convolution) -> None:
    if layer.conv is not None:
        raise Unfit("its arithmetic has no form in ONNX")
    image, ending, window = _image(net, layer), ending_of(layer), layer.window
    scales, bias = _scales_and_bias(net, layer, ending)
    shared = {"kernel_shape": window.kernel, "dilations": window.dilation, "group": layer.groups}
    if layer.spread == (1, 1):
        weights = net.decoded_constant(layer.weights.codes, scales)
        pads = np.maximum(window.pads, 0).tolist()
        image = _padded(net, image, np.minimum(window.pads, 0))
        sums = net.add("Conv", image, weights, bias, strides=window.stride, pads=pads, **shared)
    else:
        reach = np.tile(np.subtract(window.kernel, 1) * window.dilation, 2)
        crops = reach - window.pads
        if crops[:2].min() < 0:
            raise Unfit("its padding is negative")
        sums = net.add(
            "ConvTranspose",
            image,
            _transposed_weights(net, layer, scales),
            bias,
            strides=layer.spread,
            pads=np.maximum(crops, 0).tolist(),
            output_padding=np.maximum(-crops[2:], 0).tolist(),
            **shared,
        )
    _write_image(net, layer, net.activated(sums, ending, layer.output, 4))


def _transposed_weights(net: Assembly, layer: layers.Convolution, scales: np.ndarray) -> ir.Value:
    codes = layer.weights.codes[:, :, ::-1, ::-1]
    if layer.groups == 1:
        return net.decoded_constant(codes.swapaxes(0, 1), scales, axis=1)
    weights, (outputs, inputs, *kernel) = net.decoded_constant(codes, scales), codes.shape
    if inputs == outputs // layer.groups == 1:
        return weights
    grouped = net.reshaped(weights, (layer.groups, -1, inputs, *kernel))
    swapped = net.add("Transpose", grouped, perm=(0, 2, 1, 3, 4))
    return net.reshaped(swapped, (layer.groups * inputs, -1, *kernel))


def dense(net: Assembly, layer: layers.Dense) -> None:
    ending = ending_of(layer)
    scales, bias = _scales_and_bias(net, layer, ending)
    weights = net.decoded_constant(layer.weights.codes, scales)
    sums = net.add("Gemm", net.read(layer.inputs[0]), weights, bias, transB=1)
    net.write(layer.output, net.activated(sums, ending, layer.output, 2))


def _scales_and_bias(
    net: Assembly, layer: layers.Weighted, ending: Ending
) -> tuple[np.ndarray, ir.Value]:
    source, result = linear(layer.inputs[0].coding), linear(layer.output.coding)
    assert isinstance(layer.weights.coding, PerChannel)
    stated, taken = layer.weights.coding.scales, ending.gain * result.scale / source.scale
    scales = np.where(np.abs(taken - stated) <= _SAME_SCALE * stated, stated, taken)
    if (np.frexp(ending.gain)[0] == 0.5).all():
        scales = scales * _TIE_BREAK
    scales = np.maximum(scales, _SMALLEST_SCALE)
    bias = layer.bias + np.rint(ending.offset / np.where(ending.gain, ending.gain, 1))
    # A bias past 32 bits gets coarser steps. Left in float, ONNX Runtime would make it overflow.
    coarseness = np.maximum(np.ceil(np.abs(bias) / _LARGEST_BIAS), 1)
    codes = np.rint(bias / coarseness).astype(np.int32)
    return scales, net.decoded_constant(codes, scales * source.scale * coarseness)


def pool(net: Assembly, layer: layers.Pool) -> None:
    image, window, finish = _image(net, layer), layer.window, layer.finish
    options: dict[str, Any] = {"kernel_shape": window.kernel, "strides": window.stride}
    if window.dilation != (1, 1):
        options["dilations"] = window.dilation
        net.needs_opset(_DILATED_AVERAGE_OPSET)
    if layer.operation == "min":
        raise Unfit("ONNX has no pool for a minimum")
    if layer.operation == "max":
        pooled = net.add("MaxPool", image, pads=window.pads, **options)
    elif layer.counted_pads == window.pads and max(window.pads) < min(window.kernel):
        pooled = net.add("AveragePool", image, pads=window.pads, count_include_pad=1, **options)
    else:
        left_out = np.subtract(window.pads, layer.counted_pads).tolist()
        image = _padded(net, image, np.array(layer.counted_pads))
        pooled = net.add("AveragePool", image, pads=left_out, **options)
    if not isinstance(finish, Pdp):
        pooled = net.activated(pooled, ending_of(layer), layer.output, 4)
    elif layer.operation == "average":
        reciprocal = finish.reciprocal_width * finish.reciprocal_height / 4**RECIPROCAL_BITS
        pooled = net.scaled(pooled, np.array([reciprocal * math.prod(window.kernel)]))
    _write_image(net, layer, pooled)


def mean(net: Assembly, layer: layers.Mean) -> None:
    means = net.add("GlobalAveragePool", _image(net, layer))
    _write_image(net, layer, net.activated(means, ending_of(layer), layer.output, 4))


def resize(net: Assembly, layer: layers.Resize) -> None:
    inputs = _image(net, layer), None, None, integers(as_image(layer.output.shape))
    mode = sampling_of(layer).mode
    resized = net.add("Resize", *inputs, mode="linear", coordinate_transformation_mode=mode)
    _write_image(net, layer, net.activated(resized, ending_of(layer), layer.output, 4))


def _image(net: Assembly, layer: layers.Layer) -> ir.Value:
    return net.read(layer.inputs[0], as_image(layer.inputs[0].shape))


def _write_image(net: Assembly, layer: layers.Layer, image: ir.Value) -> None:
    net.write(layer.output, image, as_image(layer.output.shape))


def _padded(net: Assembly, image: ir.Value, pads: np.ndarray) -> ir.Value:
    if not pads.any():
        return image
    return net.add("Pad", image, integers([0, 0, *pads[:2], 0, 0, *pads[2:]]))


WRITERS = (convolution, dense, pool, mean, resize)
