"""What each layer computes, in plain NumPy. Every kernel must give these very codes.

Integers are summed in int64. Floats are summed in float32, one term at a time, in the order
written here.
"""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce, singledispatch

import numpy as np
from msgspec.structs import replace

from engine.errors import InputError
from engine.graph.runtime import FloatSession
from engine.net import layers
from engine.net.coding import Coding, Linear, PerChannel
from engine.net.finish import Finish, FloatFinish, IntegerFinish, along_channels
from engine.net.layers import Window, as_image
from engine.net.nvdla.windows import Conv, Pdp
from engine.simulate.recurrence import Inner, recur

Inputs = Sequence[np.ndarray]

_EXACT_TERMS = 2**21  # float64 adds up so many products of 16-bit codes without rounding

OPERATIONS = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "max": np.maximum,
    "min": np.minimum,
}


@singledispatch
def compute(layer: layers.Layer, inputs: Inputs) -> np.ndarray:
    """The codes of the layer's output, from the codes of its inputs."""
    raise TypeError(f"{type(layer).__name__} has no specification")


def operand(codes: np.ndarray, coding: Coding | PerChannel, finish: Finish) -> np.ndarray:
    """The numbers that a layer sums: real values, or codes less their zero point."""
    if isinstance(finish, FloatFinish):
        return coding.decode(codes)
    return codes.astype(np.int64) - (coding.zero_point if isinstance(coding, Linear) else 0)


def _image(layer: layers.Finished, inputs: Inputs) -> np.ndarray:
    source = layer.inputs[0]
    return operand(inputs[0], source.coding, layer.finish).reshape(as_image(source.shape))


def _finished(layer: layers.Finished, sums: np.ndarray) -> np.ndarray:
    return layer.finish.apply(sums.reshape(layer.output.shape), layer.output.coding)


def padded(image: np.ndarray, pads: Sequence[int], value: float = 0) -> np.ndarray:
    top, left, bottom, right = pads
    widths = [(0, 0), (0, 0), (max(top, 0), max(bottom, 0)), (max(left, 0), max(right, 0))]
    image = np.pad(image, widths, constant_values=value)
    rows = slice(max(-top, 0), image.shape[2] - max(-bottom, 0))
    columns = slice(max(-left, 0), image.shape[3] - max(-right, 0))
    return image[:, :, rows, columns]


def taps(image: np.ndarray, window: Window, output: layers.Tensor) -> Iterator[np.ndarray]:
    """For each cell of the kernel, row by row: what it sees of a padded image at every output."""
    height, width = as_image(output.shape)[2:]
    for row, column in np.ndindex(window.kernel):
        top, left = row * window.dilation[0], column * window.dilation[1]
        seen = image[:, :, top :: window.stride[0], left :: window.stride[1]]
        yield seen[:, :, :height, :width]


def _accumulate(sums: np.ndarray, weights: np.ndarray, values: np.ndarray) -> None:
    """sums (..., outputs, places) += weights (..., outputs, terms) @ values (..., terms, places)"""
    if sums.dtype.kind == "i":
        sums += np.einsum("...ot,...tp->...op", weights, values)
        return
    for term in range(weights.shape[-1]):
        sums += weights[..., term, None] * values[..., None, term, :]


def convolution_sums(layer: layers.Convolution, image: np.ndarray) -> np.ndarray:
    """Sums with the bias, from an image of operands that already has its padding."""
    weights = operand(layer.weights.codes, layer.weights.coding, layer.finish)
    batch, channels, height, width = as_image(layer.output.shape)
    grouped = weights.reshape(layer.groups, channels // layer.groups, weights.shape[1], -1)
    sums = np.zeros((batch, *grouped.shape[:2], height * width), weights.dtype)
    for cell, seen in enumerate(taps(image, layer.window, layer.output)):
        _accumulate(sums, grouped[..., cell], seen.reshape(batch, layer.groups, -1, height * width))
    return sums.reshape(batch, channels, height, width) + along_channels(layer.bias, 4)


@compute.register
def _convolution(layer: layers.Convolution, inputs: Inputs) -> np.ndarray:
    conv = layer.conv or Conv()
    image = conv.converted(_image(layer, inputs))
    (batch, channels, height, width), (down, across) = image.shape, layer.spread
    shape = (batch, channels, (height - 1) * down + 1, (width - 1) * across + 1)
    spread = np.zeros(shape, image.dtype)
    spread[:, :, ::down, ::across] = image
    sums = convolution_sums(layer, padded(spread, layer.window.pads, conv.pad_value))
    return _finished(layer, conv.truncated(sums) if layer.conv else sums)


@compute.register
def _dense(layer: layers.Dense, inputs: Inputs) -> np.ndarray:
    rows = operand(inputs[0], layer.inputs[0].coding, layer.finish)
    weights = operand(layer.weights.codes, layer.weights.coding, layer.finish)
    sums = np.zeros(layer.output.shape[::-1], weights.dtype)
    _accumulate(sums, weights, rows.T)
    return _finished(layer, sums.T + layer.bias)


@compute.register
def _matmul(layer: layers.MatMul, inputs: Inputs) -> np.ndarray:
    left, right = _operands(layer, inputs)[:: -1 if layer.constant_first else 1]
    left, right = np.atleast_2d(left), right[:, None] if right.ndim == 1 else right
    if left.dtype.kind == "i" and left.shape[-1] <= _EXACT_TERMS:
        return _finished(layer, np.matmul(left, right, dtype=np.float64).astype(np.int64))
    stacks = np.broadcast_shapes(left.shape[:-2], right.shape[:-2])
    sums = np.zeros((*stacks, left.shape[-2], right.shape[-1]), left.dtype)
    _accumulate(sums, left, right)
    return _finished(layer, sums)


def inner(layer: layers.Dense | layers.Recode) -> Inner:
    return lambda codes: compute(layer, [codes])


@compute.register
def _recurrent(layer: layers.Recurrent, inputs: Inputs) -> np.ndarray:
    return recur(layer, inputs, inner)


def average_divisors(layer: layers.Pool) -> np.ndarray:
    """How many cells each output averages, as (1, 1, height, width)."""
    cells = np.ones((1, 1, *as_image(layer.inputs[0].shape)[2:]), np.int64)
    left_out = np.subtract(layer.window.pads, layer.counted_pads).tolist()
    cells = padded(padded(cells, layer.counted_pads, 1), left_out)
    return np.maximum(reduce(np.add, taps(cells, layer.window, layer.output)), 1)


@compute.register
def _pool(layer: layers.Pool, inputs: Inputs) -> np.ndarray:
    image, window, coding = _image(layer, inputs), layer.window, layer.inputs[0].coding
    if layer.operation == "max":
        lowest = -np.inf if image.dtype.kind == "f" else -(2**17)
        seen = taps(padded(image, window.pads, lowest), window, layer.output)
        return _finished(layer, reduce(np.maximum, seen))
    if layer.operation == "min":
        seen = taps(padded(image, window.pads, 2**17), window, layer.output)
        return _finished(layer, reduce(np.minimum, seen))
    if isinstance(layer.finish, Pdp):
        seen = taps(padded(image, window.pads, layer.finish.pad_value), window, layer.output)
        return _finished(layer, reduce(np.add, seen))
    sums = reduce(np.add, taps(padded(image, window.pads), window, layer.output))
    count = average_divisors(layer)
    if isinstance(layer.finish, FloatFinish):
        return _finished(layer, sums / count.astype(np.float32))
    # LiteRT averages the stored codes, so it is their sign that settles a tie.
    assert isinstance(coding, Linear)
    stored = sums + coding.zero_point * count
    average = np.sign(stored) * ((np.abs(stored) + count // 2) // count)
    return _finished(layer, average - coding.zero_point)


@compute.register
def _mean(layer: layers.Mean, inputs: Inputs) -> np.ndarray:
    image = _image(layer, inputs)
    places = image.reshape(*image.shape[:2], -1)
    sums = np.add.accumulate(places, axis=2)[:, :, -1]
    if isinstance(layer.finish, FloatFinish):
        sums = sums / np.float32(places.shape[2])
    return _finished(layer, sums)


def _operands(layer: layers.WithOperand, inputs: Inputs) -> list[np.ndarray]:
    operands = [
        operand(codes, tensor.coding, layer.finish)
        for codes, tensor in zip(inputs, layer.inputs, strict=True)
    ]
    if layer.constant is not None:
        operands.append(operand(layer.constant.codes, layer.constant.coding, layer.finish))
    return operands


@compute.register
def _elementwise(layer: layers.Elementwise, inputs: Inputs) -> np.ndarray:
    operands = _operands(layer, inputs)
    if layer.alignment:
        operands = [step.apply(x) for step, x in zip(layer.alignment, operands, strict=True)]
    return _finished(layer, OPERATIONS[layer.operation](*operands))


@compute.register
def _recode(layer: layers.Recode, inputs: Inputs) -> np.ndarray:
    return _finished(layer, operand(inputs[0], layer.inputs[0].coding, layer.finish))


@compute.register
def _lookup(layer: layers.Lookup, inputs: Inputs) -> np.ndarray:
    return layer.table[inputs[0].astype(np.int64) - np.iinfo(inputs[0].dtype).min]


@compute.register
def _cross_channel(layer: layers.CrossChannel, inputs: Inputs) -> np.ndarray:
    return layer.cdp.apply(inputs[0])


def on_stored_codes(layer: layers.Resize) -> layers.Resize:
    """LiteRT blends codes as they are stored, so it is their sign that settles a tie."""
    (source,), coding = layer.inputs, layer.output.coding
    if not isinstance(layer.finish, IntegerFinish) or not isinstance(coding, Linear):
        return layer
    if source.coding != coding:
        return layer
    plain = replace(coding, zero_point=0)
    return replace(
        layer, inputs=(replace(source, coding=plain),), output=replace(layer.output, coding=plain)
    )


@compute.register
def _resize(layer: layers.Resize, inputs: Inputs) -> np.ndarray:
    layer = on_stored_codes(layer)
    image = _image(layer, inputs)
    for blend in (layer.rows, layer.columns):
        image = image.swapaxes(2, 3)
        near, far = blend.weights
        image = image[..., blend.first] * near + image[..., blend.second] * far
    return _finished(layer, image)


@lru_cache(maxsize=256)
def _session(onnx: bytes) -> FloatSession:
    return FloatSession(onnx, threads=1)


def evaluate(layer: layers.Function, values: Inputs) -> np.ndarray:
    """A Function's real result, from real inputs."""
    session = _session(layer.onnx)
    (result,) = session.run(dict(zip(session.inputs, values, strict=True))).values()
    return result


@compute.register
def _function(layer: layers.Function, inputs: Inputs) -> np.ndarray:
    if layer.softmax is not None:
        return layer.softmax.apply(inputs[0], layer.output.coding.dtype)
    values = [t.coding.decode(codes) for t, codes in zip(layer.inputs, inputs, strict=True)]
    result, size = evaluate(layer, values), math.prod(layer.output.shape)
    if not isinstance(result, np.ndarray) or result.dtype.kind not in "biuf" or result.size != size:
        raise InputError(f"its function does not give {size:,} numbers", layer=layer.name)
    return layer.output.coding.encode(result).reshape(layer.output.shape)


@compute.register
def _reshape(layer: layers.Reshape, inputs: Inputs) -> np.ndarray:
    return inputs[0].reshape(layer.output.shape)


@compute.register
def _transpose(layer: layers.Transpose, inputs: Inputs) -> np.ndarray:
    return inputs[0].transpose(layer.order)


@compute.register
def _slice(layer: layers.Slice, inputs: Inputs) -> np.ndarray:
    onward = [slice(a, None, step) for a, step in zip(layer.starts, layer.steps, strict=True)]
    return inputs[0][tuple(onward)][tuple(slice(size) for size in layer.output.shape)]


@compute.register
def _gather(layer: layers.Gather, inputs: Inputs) -> np.ndarray:
    return inputs[0][np.ix_(*layer.indices)].reshape(layer.output.shape)


@compute.register
def _concat(layer: layers.Concat, inputs: Inputs) -> np.ndarray:
    return np.concatenate(inputs, layer.axis)


@compute.register
def _pad(layer: layers.Pad, inputs: Inputs) -> np.ndarray:
    after = np.subtract(layer.output.shape, inputs[0].shape) - layer.before
    fill = layer.output.coding.encode(np.array([layer.value], np.float32))[0]
    return np.pad(inputs[0], list(zip(layer.before, after, strict=True)), constant_values=fill)
