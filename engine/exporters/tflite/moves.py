"""The layers in which codes only change places."""

from collections.abc import Sequence

import numpy as np

from engine.exporters.refusals import Unfit
from engine.exporters.resizing import repeats_pixels
from engine.exporters.tflite.assembly import (
    Assembly,
    as_it_is,
    coding_of,
    image_shape,
    ordered,
)
from engine.exporters.tflite.serializing import Value
from engine.net import layers

_MOST_AXES = 5  # that the kernels for slices and pads take


def reshape(net: Assembly, layer: layers.Reshape) -> None:
    source, result = layer.inputs[0], layer.output
    if source.shape == result.shape:
        net.hold(result, *net.held(source))
        return
    if len(result.shape) == 2 and result.shape[:1] == source.shape[:1]:
        net.flattened[result] = source
    value = net.reshaped(net.read(source, as_it_is(source)), result.shape)
    net.hold(result, value, as_it_is(result))


def transpose(net: Assembly, layer: layers.Transpose) -> None:
    value, order = net.held(layer.inputs[0])
    net.hold(layer.output, value, tuple(layer.order.index(axis) for axis in order))


def concat(net: Assembly, layer: layers.Concat) -> None:
    order = net.held(layer.inputs[0]).order
    parts = [net.read(tensor, order) for tensor in layer.inputs]
    shape, axis = ordered(layer.output.shape, order), order.index(layer.axis)
    net.hold(layer.output, net.add("CONCATENATION", parts, shape, Axis=axis), order)


def pad(net: Assembly, layer: layers.Pad) -> None:
    (source,), (value, order) = layer.inputs, net.held(layer.inputs[0])
    if len(order) > _MOST_AXES:
        raise Unfit(f"TFLite pads up to {_MOST_AXES} axes")
    after = np.subtract(layer.output.shape, source.shape) - layer.before
    widths = [(layer.before[axis], int(after[axis])) for axis in order]
    code = coding_of(value).encode(np.array([layer.value])).item()
    net.hold(layer.output, net.padded(value, widths, code), order)


def slice_(net: Assembly, layer: layers.Slice) -> None:
    value, order = net.held(layer.inputs[0])
    starts, steps, shape = (
        ordered(each, order) for each in (layer.starts, layer.steps, layer.output.shape)
    )
    if min(steps) > 0 and len(order) <= _MOST_AXES:
        result = net.sliced(value, starts, shape, steps)
    else:
        places = zip(starts, steps, shape, strict=True)
        result = _gathered(net, value, [a + step * np.arange(count) for a, step, count in places])
    net.hold(layer.output, result, order)


def gather(net: Assembly, layer: layers.Gather) -> None:
    source, result = layer.inputs[0], layer.output
    if repeats_pixels(layer):
        shape = image_shape(result)
        inputs = [net.image(source), net.integers(shape[1:3])]
        net.hold_image(result, net.add("RESIZE_NEAREST_NEIGHBOR", inputs, shape))
    elif tuple(map(len, layer.indices)) == result.shape:
        value, order = net.held(source)
        net.hold(result, _gathered(net, value, [layer.indices[axis] for axis in order]), order)
    else:
        picked = _gathered(net, net.read(source, as_it_is(source)), layer.indices)
        net.hold(result, net.reshaped(picked, result.shape), as_it_is(result))


def _gathered(net: Assembly, value: Value, indices: Sequence[np.ndarray]) -> Value:
    for axis, places in enumerate(indices):
        shape = (*value.shape[:axis], len(places), *value.shape[axis + 1 :])
        if np.array_equal(places, places[0] + np.arange(len(places))) and len(shape) <= _MOST_AXES:
            starts = [int(places[0]) * (each == axis) for each in range(len(shape))]
            value = net.sliced(value, starts, shape)
        else:
            value = net.add("GATHER", [value, net.integers(places)], shape, Axis=axis)
    return value


WRITERS = (reshape, transpose, concat, pad, slice_, gather)
