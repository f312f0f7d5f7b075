"""Each class of layer: its tensors against its geometry, and its arrays against both."""

import math
from functools import singledispatch

import numpy as np

from engine.graph.values import Shape
from engine.net import layers
from engine.net.coding import FixedPoint, Linear, Logarithmic, PerChannel, Real
from engine.net.finish import FloatFinish
from engine.net.layers import Tensor, Window, as_image
from engine.net.validation.embedded import check_onnx
from engine.net.validation.numbers import (
    check_coding,
    check_constant,
    check_finish,
    check_rescale,
    check_tables,
    require_plain_bytes,
)
from engine.net.validation.rules import (
    INTEGERS,
    Invalid,
    require,
    require_array,
    require_between,
    require_bounded,
    require_shape,
    spreads_over,
)

_LARGEST_BIAS = 2**62
_LARGEST_BLEND = 2**20  # so that two of them and a code fit 64 bits
_STATE_CODINGS = {Linear(2.0**-bits, 0, "int16") for bits in range(3, 16)}


def check_layer(layer: layers.Layer) -> None:
    require(layer.inputs, "it has no input")
    for tensor in (*layer.inputs, layer.output):
        _check_tensor(tensor)
    if isinstance(layer, layers.Move):
        codings = {tensor.coding for tensor in layer.inputs}
        require(codings == {layer.output.coding}, "it moves codes, and changes their coding")
    _check(layer)
    if isinstance(layer, layers.Finished):
        check_finish(layer)


def _check_tensor(tensor: Tensor) -> None:
    require(-1 not in tensor.shape, "the NPU takes no shape that depends on the data")
    require_bounded(f"'{tensor.name}'", tensor.shape)
    check_coding(tensor.coding)


@singledispatch
def _check(layer: layers.Layer) -> None:
    raise TypeError(f"{type(layer).__name__} has no rules")


def _source(layer: layers.Layer) -> Shape:
    require(len(layer.inputs) == 1, f"it takes one input, and has {len(layer.inputs)}")
    return layer.inputs[0].shape


def _gives(layer: layers.Layer, *shapes: Shape) -> None:
    require_shape("its output", layer.output.shape, *shapes)


def _images(layer: layers.Layer) -> tuple[Shape, Shape]:
    """The input and the output, each with four axes."""
    source, result = _source(layer), layer.output.shape
    # NVDLA averages a sequence in passes, between which it is a picture of one row.
    is_alike = len(source) == len(result) or isinstance(layer, layers.Pool)
    require(is_alike and min(len(source), len(result)) > 1, "its tensors have unfit axes")
    require(0 not in source + result, "it has an empty tensor")
    return as_image(source), as_image(result)


def _slid(image: Shape, window: Window, spread: tuple[int, int] = (1, 1)) -> Shape:
    """The rows and columns that a window gives."""
    counts, grown = [], []
    for axis, size in enumerate(image[2:]):
        length, pads = (size - 1) * spread[axis] + 1, window.pads[axis::2]
        counts.append((length + sum(pads) - window.reach[axis]) // window.stride[axis] + 1)
        grown.append(length + sum(map(abs, pads)))
    require_bounded("its padded input", (*image[:2], *grown))
    return tuple(counts)


def _check_weights(layer: layers.Weighted, shape: Shape) -> None:
    is_real, coding = isinstance(layer.finish, FloatFinish), layer.weights.coding
    require_shape("its weights", layer.weights.codes.shape, shape)
    check_constant("its weights", layer.weights, is_real)
    require(isinstance(coding, PerChannel | Logarithmic | Real), "its weights need their scales")
    require_array("its bias", layer.bias, ["float32" if is_real else "int64"], shape[:1])
    if not is_real:
        require_between("its bias", layer.bias, -_LARGEST_BIAS, _LARGEST_BIAS)


@_check.register
def _convolution(layer: layers.Convolution) -> None:
    source, result = _images(layer)
    inputs, outputs, groups = source[1], result[1], layer.groups
    require(inputs % groups == outputs % groups == 0, "its groups do not divide its channels")
    slid = _slid(source, layer.window, layer.spread)
    require_shape("its output", result, (source[0], outputs, *slid))
    _check_weights(layer, (outputs, inputs // groups, *layer.window.kernel))


@_check.register
def _dense(layer: layers.Dense) -> None:
    (rows, inputs, *_), (_, outputs, *_) = _images(layer)
    _gives(layer, (rows, outputs))
    _check_weights(layer, (outputs, inputs))


def _operands(layer: layers.WithOperand) -> list[Shape]:
    shapes = [tensor.shape for tensor in layer.inputs]
    if layer.constant is not None:
        require(not isinstance(layer.constant.coding, PerChannel), "its constant has many scales")
        check_constant("its constant", layer.constant, isinstance(layer.finish, FloatFinish))
        shapes.append(layer.constant.codes.shape)
    require(len(shapes) == 2, f"it takes two operands, and has {len(shapes)}")
    return shapes


def _broadcast(first: Shape, second: Shape) -> Shape:
    try:
        return np.broadcast_shapes(first, second)
    except ValueError:
        raise Invalid(f"its operands do not broadcast: {first} and {second}") from None


@_check.register
def _matmul(layer: layers.MatMul) -> None:
    left, right = _operands(layer)[:: -1 if layer.constant_first else 1]
    require(layer.constant is not None or not layer.constant_first, "it lacks its constant")
    require(left and right and left[-1] == right[-2:][0], f"it multiplies {left} by {right}")
    columns = right[-1:] if len(right) > 1 else ()
    _gives(layer, (*_broadcast(left[:-2], right[:-2]), *left[-2:-1], *columns))


@_check.register
def _pool(layer: layers.Pool) -> None:
    source, result = _images(layer)
    require_shape("its output", result, (*source[:2], *_slid(source, layer.window)))
    pads = zip(layer.counted_pads, layer.window.pads, strict=True)
    require(all(0 <= counted <= max(pad, 0) for counted, pad in pads), "it counts pads it lacks")


@_check.register
def _mean(layer: layers.Mean) -> None:
    source = _source(layer)
    require(len(source) > 1 and 0 not in source, "it needs an input with channels")
    _gives(layer, source[:2], source[:2] + (1,) * len(source[2:]))


@_check.register
def _elementwise(layer: layers.Elementwise) -> None:
    shapes = _operands(layer)
    require(len(shapes[0]) == len(shapes[1]), "its operands differ in their number of axes")
    _gives(layer, _broadcast(*shapes))
    if layer.alignment:
        require(len(layer.alignment) == 2, "it must align both operands")
        require(not isinstance(layer.finish, FloatFinish), "it aligns real numbers")
        for rescale in layer.alignment:
            check_rescale(rescale, layer.output.shape)


@_check.register
def _recode(layer: layers.Recode) -> None:
    _gives(layer, _source(layer))


@_check.register
def _recurrent(layer: layers.Recurrent) -> None:
    require(len(layer.output.shape) == 4 and 0 not in layer.output.shape, "it needs four axes")
    steps, states = layer.steps, layer.output.shape[1:]
    (directions, rows, size), gates = states, {"lstm": 4, "gru": 3, "rnn": 1}[layer.cell]
    require(steps > 0 and directions == len(layer.reversed), "its steps do not fit its output")
    require(layer.cell == "lstm" or not layer.gives_state, "it has no cell to give")
    given, *firsts = layer.inputs
    require_shape("its input", given.shape, (steps * rows, directions * gates * size))
    require(len(layer.starts) == 1 + (layer.cell == "lstm"), "its first states are miscounted")
    computed = sum(start is None for start in layer.starts)
    require([t.shape for t in firsts] == [states] * computed, "its first states do not fit")
    for start in (start for start in layer.starts if start is not None):
        require_array("a first state", start, ["float32"])
        require(spreads_over(start.shape, states), "its first states do not fit")
    _check_tensor(layer.state)
    widths = [[gates * size], *[[2 * size, size]] * (layer.cell == "gru")]
    found = [product.output.shape for product in layer.products]
    wanted = [[(rows, width) for width in each] * directions for each in widths]
    require(found in wanted, "its products do not fit its gates")
    for inner in (*layer.products, layer.feed, layer.emit):
        check_layer(inner)
    require_shape("what it feeds back", layer.feed.output.shape, (rows, size))
    require_shape("what it emits", layer.emit.output.shape, (steps, *states))
    require(all(p.inputs == (layer.feed.output,) for p in layer.products), "it feeds no product")
    require(layer.emit.output.coding == layer.output.coding, "it emits another coding")
    _check_cell(layer)


def _check_cell(layer: layers.Recurrent) -> None:
    """It works in fixed point, whatever the products around it do."""
    state, given = layer.state.coding, layer.inputs[0].coding
    require(state in _STATE_CODINGS, "its state is not in 16-bit fixed point")
    for coding in (given, *(product.output.coding for product in layer.products)):
        is_fixed = isinstance(coding, Linear | FixedPoint) and coding.scale <= 1
        require(is_fixed, "its gates are not in fixed point")
    for inner in (layer.feed, layer.emit):
        require(isinstance(inner.inputs[0].coding, Linear), "its cell gives no fixed point")


@_check.register
def _lookup(layer: layers.Lookup) -> None:
    _gives(layer, _source(layer))
    dtype = layer.inputs[0].coding.dtype
    require(dtype in INTEGERS[:4], f"no table can be indexed by {dtype}")
    entries = 256 ** np.dtype(dtype).itemsize
    require_array("its table", layer.table, [layer.output.coding.dtype], (entries,))


@_check.register
def _cross_channel(layer: layers.CrossChannel) -> None:
    _gives(layer, _source(layer))
    require_plain_bytes(layer)
    require(0 not in layer.output.shape, "it has an empty tensor")
    require((layer.cdp.local_size or 1) % 2, "its window has no centre")
    check_tables(layer.cdp.tables)


@_check.register
def _resize(layer: layers.Resize) -> None:
    source, result = _images(layer)
    require(source[:2] == result[:2], "it changes the batch or the channels")
    is_real = isinstance(layer.finish, FloatFinish)
    for blend, size, count in zip((layer.rows, layer.columns), source[2:], result[2:], strict=True):
        for places in (blend.first, blend.second):
            require_array("its positions", places, ["int64"], (count,))
            require_between("its positions", places, 0, size - 1)
        require_array("its weights", blend.weights, ["float32" if is_real else "int64"], (2, count))
        require_between("its weights", blend.weights, 0, _LARGEST_BLEND)
    require_bounded("its blend of rows", (*result[:3], source[3]))


@_check.register
def _function(layer: layers.Function) -> None:
    inputs, outputs, _ = check_onnx(layer.onnx)
    require((len(inputs), len(outputs)) == (len(layer.inputs), 1), "its ONNX has other operands")
    if (softmax := layer.softmax) is None:
        return
    _gives(layer, shape := _source(layer))
    require(-len(shape) <= softmax.axis < len(shape) and 0 not in shape, "it lacks its axis")
    for coding in (layer.inputs[0].coding, layer.output.coding):
        require(isinstance(coding, Linear) and coding.dtype in INTEGERS[:2], "it needs 8-bit codes")
    require_array("its exponentials", softmax.exponentials, ["int64"], (256,))
    require_between("its exponentials", softmax.exponentials, 0, 2**31)
    require(softmax.exponentials[0] >= 2**30, "its exponentials do not start at one")


@_check.register
def _reshape(layer: layers.Reshape) -> None:
    require(math.prod(_source(layer)) == math.prod(layer.output.shape), "it changes the size")


@_check.register
def _transpose(layer: layers.Transpose) -> None:
    source = _source(layer)
    require(sorted(layer.order) == list(range(len(source))), "its order is not one of its axes")
    _gives(layer, tuple(source[axis] for axis in layer.order))


def _one_for_each_axis(layer: layers.Layer, *lists: tuple[object, ...]) -> Shape:
    source = _source(layer)
    require(all(len(each) == len(source) for each in lists), "it needs one entry for each axis")
    return source


@_check.register
def _slice(layer: layers.Slice) -> None:
    result = layer.output.shape
    source = _one_for_each_axis(layer, layer.starts, layer.steps, result)
    for size, start, step, count in zip(source, layer.starts, layer.steps, result, strict=True):
        is_inside = 0 <= start < size and 0 <= start + (count - 1) * step < size
        require(step and (is_inside or not count), "it reaches outside its input")


@_check.register
def _gather(layer: layers.Gather) -> None:
    for size, places in zip(_one_for_each_axis(layer, layer.indices), layer.indices, strict=True):
        require_array("its positions", places, ["int64"], (places.size,))
        require_between("its positions", places, 0, size - 1)
    picked = tuple(places.size for places in layer.indices)
    require(math.prod(picked) == math.prod(layer.output.shape), "it picks too much or too little")


@_check.register
def _concat(layer: layers.Concat) -> None:
    axis, result = layer.axis, layer.output.shape
    require(0 <= axis < len(result), "it lacks its axis")
    for shape in (tensor.shape for tensor in layer.inputs):
        rest = shape[:axis] + shape[axis + 1 :] == result[:axis] + result[axis + 1 :]
        require(rest and len(shape) == len(result), f"it cannot join {shape} into {result}")
    total = sum(tensor.shape[axis] for tensor in layer.inputs)
    require(total == result[axis], "its inputs do not add up to its output")


@_check.register
def _pad(layer: layers.Pad) -> None:
    result = layer.output.shape
    source = _one_for_each_axis(layer, layer.before, result)
    for size, before, whole in zip(source, layer.before, result, strict=True):
        require(0 <= before <= whole - size, "its input does not lie inside its output")
