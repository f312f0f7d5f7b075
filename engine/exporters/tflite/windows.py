"""The layers that have weights or slide a window."""

import numpy as np
import tflite
from msgspec.structs import replace

from engine.exporters.refusals import Unfit
from engine.exporters.resizing import sampling_of
from engine.exporters.tflite.assembly import (
    Assembly,
    as_it_is,
    coding_of,
    image_shape,
    retyped,
)
from engine.exporters.tflite.serializing import Value
from engine.net import layers
from engine.net.coding import PerChannel
from engine.net.layers import Window

SAME, VALID = tflite.Padding.SAME, tflite.Padding.VALID


def convolution(net: Assembly, layer: layers.Convolution) -> None:
    image, window = net.image(layer.inputs[0], _type_for(layer)), layer.window
    if layer.spread != (1, 1):
        net.hold_image(layer.output, _deconvolution(net, layer, image))
        return
    shape, codes = image_shape(layer.output), layer.weights.codes
    if (padding := _padding(image, window, shape)) is None:
        image, padding = _padded(net, image, window.pads, image.zero_point), VALID
    options = _strides(window.stride) | {"Padding": padding}
    options |= {"DilationHFactor": window.dilation[0], "DilationWFactor": window.dilation[1]}
    if layer.groups == image.shape[3] > 1:
        type, constants = "DEPTHWISE_CONV_2D", _constants(layer, image, codes, (1, 2, 3, 0))
        options["DepthMultiplier"] = len(codes) // layer.groups
    else:
        type, constants = "CONV_2D", _constants(layer, image, codes, (0, 2, 3, 1))
    result = net.add_clamping(layer, type, [image, *constants], shape, **options)
    net.hold_image(layer.output, result)


def _deconvolution(net: Assembly, layer: layers.Convolution, image: Value) -> Value:
    """TFLite's has neither groups nor dilation, so the kernel gets zeros in their place."""
    codes, (down, across) = layer.weights.codes[:, :, ::-1, ::-1], layer.window.dilation
    kernel = (np.array(layer.window.kernel) - 1) * (down, across) + 1
    whole = np.zeros((len(codes), image.shape[3], *kernel), codes.dtype)
    outputs, inputs = len(codes) // layer.groups, codes.shape[1]
    for group in range(layer.groups):
        rows, columns = (slice(group * n, (group + 1) * n) for n in (outputs, inputs))
        whole[rows, columns, ::down, ::across] = codes[rows]
    shape, cropped = image_shape(layer.output), kernel - 1 - layer.window.pads[:2]
    if cropped.min() < 0:
        raise Unfit("its padding is negative")
    zoomed = np.multiply(image.shape[1:3], layer.spread)
    overlap = np.maximum(kernel - layer.spread, 0)
    is_same = (zoomed == shape[1:3]).all() and (cropped == overlap // 2).all()
    full = np.maximum(zoomed + overlap, cropped + shape[1:3]).tolist()
    made = shape if is_same else (shape[0], *full, shape[3])
    weights, bias = _constants(layer, image, whole, (0, 2, 3, 1))
    result = net.add(
        "TRANSPOSE_CONV",
        [net.integers(made), weights, image, bias],
        made,
        retyped(layer.output.coding, image.dtype),
        Padding=SAME if is_same else VALID,
        **_strides(layer.spread),
    )
    return net.clamped(layer, net.sliced(result, (0, *cropped, 0), shape))


def dense(net: Assembly, layer: layers.Dense) -> None:
    """After a flatten, the weights take the order in which the picture is held."""
    source, codes = layer.inputs[0], layer.weights.codes
    cube = net.flattened.get(source, source)
    order = net.held(cube).order if net.held(cube).order[0] == 0 else as_it_is(cube)
    rows = net.reshaped(net.read(cube, order, _type_for(layer)), source.shape)
    codes = codes.reshape(-1, *cube.shape[1:]).transpose(order).reshape(codes.shape)
    inputs = [rows, *_constants(layer, rows, codes, (0, 1))]
    result = net.add_clamping(layer, "FULLY_CONNECTED", inputs, layer.output.shape)
    net.hold(layer.output, result, (0, 1))


def _type_for(layer: layers.Weighted) -> str:
    """The kernels for uint8 have one weight scale, and they alone have a zero point for weights."""
    dtype, has_one_scale = layer.inputs[0].coding.dtype, not np.ptp(_scales(layer))
    if layer.weights.codes.dtype == np.int8:
        return "int8" if dtype == "uint8" and not has_one_scale else dtype
    codes = layer.weights.codes.astype(np.int64)
    if dtype == "int16" or not has_one_scale or max(codes.max(), 0) - min(codes.min(), 0) > 255:
        raise Unfit("its weights need more than TFLite's 8 bits without a zero point")
    return "uint8"


def _scales(layer: layers.Weighted) -> np.ndarray:
    if not isinstance(layer.weights.coding, PerChannel):
        raise Unfit("its arithmetic is not LiteRT's")
    return layer.weights.coding.scales


def _constants(
    layer: layers.Weighted, source: Value, codes: np.ndarray, order: tuple[int, ...]
) -> list[Value]:
    """The weights and the bias."""
    scales, zero_point, codes = _scales(layer), 0, codes.transpose(order)
    if isinstance(layer, layers.Dense) and not np.ptp(scales):
        scales = scales[:1]
    dtype = "uint8" if source.dtype == "uint8" else "int8"
    if dtype == "uint8":
        scales, zero_point = scales[:1], -min(int(codes.min()), 0)
        codes = codes.astype(np.int16) + zero_point
    name, sum_scales = layer.name, (scales * source.scales[0]).tolist()
    bias_type = "int64" if source.dtype == "int16" else "int32"
    axis = order.index(0)
    return [
        Value(f"{name}/weights", codes.shape, dtype, scales.tolist(), zero_point, axis, codes),
        Value(f"{name}/bias", layer.bias.shape, bias_type, sum_scales, data=layer.bias),
    ]


def pool(net: Assembly, layer: layers.Pool) -> None:
    image, window, shape = net.image(layer.inputs[0]), layer.window, image_shape(layer.output)
    if window.dilation != (1, 1):
        raise Unfit("TFLite's pools have no dilation")
    is_max = layer.operation == "max"
    if not is_max:
        image = _padded(net, image, layer.counted_pads, image.zero_point)
        left_out = np.subtract(window.pads, layer.counted_pads).tolist()
        window = replace(window, pads=tuple(left_out))
    if (padding := _padding(image, window, shape)) is None and is_max:
        image, padding = _padded(net, image, window.pads, coding_of(image).code_range[0]), VALID
    if padding is None:
        result = _average_everywhere(net, layer, image, window)
    else:
        type = "MAX_POOL_2D" if is_max else "AVERAGE_POOL_2D"
        options = _pool_options(window, padding)
        result = net.add_clamping(layer, type, [image], shape, **options)
    net.hold_image(layer.output, result)


def _average_everywhere(net: Assembly, layer: layers.Pool, image: Value, window: Window) -> Value:
    """Padding that is left out of an average, and is not TFLite's: pick from a stride of 1."""
    shape, kernel = image_shape(layer.output), np.array(window.kernel)
    starts = (kernel - 1) // 2 - window.pads[:2]
    lasts = starts + np.subtract(shape[1:3], 1) * window.stride
    if starts.min() < 0 or (lasts >= image.shape[1:3]).any():
        raise Unfit("TFLite cannot leave so much padding out of an average")
    options = _pool_options(Window(window.kernel), SAME)
    every = net.add_clamping(layer, "AVERAGE_POOL_2D", [image], image.shape, **options)
    return net.sliced(every, (0, *starts, 0), shape, (1, *window.stride, 1))


def mean(net: Assembly, layer: layers.Mean) -> None:
    inputs = [net.image(layer.inputs[0]), net.integers([1, 2])]
    coding = retyped(layer.output.coding, inputs[0].dtype)
    result = net.add("MEAN", inputs, image_shape(layer.output), coding, KeepDims=True)
    if coding.dtype == "int16":
        net.inexact[layer.name] = "a mean in 16 bits"
    net.hold_image(layer.output, net.clamped(layer, result))


def resize(net: Assembly, layer: layers.Resize) -> None:
    image, shape = net.image(layer.inputs[0]), image_shape(layer.output)
    mode, is_stepped = sampling_of(layer)
    if not is_stepped:
        net.inexact[layer.name] = "a bilinear resize whose ratio is no power of two"
    inputs = [image, net.integers(shape[1:3])]
    options = {"AlignCorners": mode == "align_corners", "HalfPixelCenters": mode == "half_pixel"}
    result = net.add("RESIZE_BILINEAR", inputs, shape, None, **options)
    net.hold_image(layer.output, net.clamped(layer, result))


def _padding(image: Value, window: Window, result: tuple[int, ...]) -> int | None:
    """TFLite's name for the window's padding, if it has one."""
    size, count, stride = np.array(image.shape[1:3]), np.array(result[1:3]), window.stride
    span, before = np.subtract(window.kernel, 1) * window.dilation + 1, window.pads[:2]
    if before == (0, 0) and (count == (size - span) // stride + 1).all():
        return int(VALID)
    total = np.maximum((count - 1) * stride + span - size, 0)
    is_same = (count == -(-size // stride)).all() and (total // 2 == before).all()
    return int(SAME) if is_same else None


def _padded(net: Assembly, image: Value, pads: tuple[int, ...], code: int) -> Value:
    return net.padded(image, [(0, 0), pads[0::2], pads[1::2], (0, 0)], code)


def _strides(stride: tuple[int, int]) -> dict[str, int]:
    return {"StrideH": stride[0], "StrideW": stride[1]}


def _pool_options(window: Window, padding: int) -> dict[str, int]:
    height, width = window.kernel
    sizes = {"FilterHeight": height, "FilterWidth": width}
    return _strides(window.stride) | sizes | {"Padding": padding}


WRITERS = (convolution, dense, pool, mean, resize)
