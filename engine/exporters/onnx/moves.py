"""The layers in which codes only change places."""

import numpy as np
import onnx_ir as ir

from engine.exporters.onnx.assembly import Assembly, integers
from engine.exporters.resizing import repeats_pixels
from engine.net import layers


def move(net: Assembly, layer: layers.Moved) -> None:
    net.write(layer.output, _moved(net, layer))


def _moved(net: Assembly, layer: layers.Moved) -> ir.Value:
    value, before, after = net.read(layer.inputs[0]), layer.inputs[0].shape, layer.output.shape
    match layer:
        case layers.Reshape():
            return net.reshaped(value, after)
        case layers.Transpose():
            return net.add("Transpose", value, perm=layer.order)
        case layers.Concat():
            return net.add("Concat", *map(net.read, layer.inputs), axis=layer.axis)
        case layers.Slice():
            ends = np.add(layer.starts, np.multiply(after, layer.steps))
            ends = np.where(ends < 0, -np.add(before, 1), ends)  # -1 would count from the end
            parameters = layer.starts, ends, range(len(before)), layer.steps
            return net.add("Slice", value, *map(integers, parameters))
        case layers.Pad():
            pads = [*layer.before, *(np.subtract(after, before) - layer.before)]
            return net.add("Pad", value, integers(pads), np.array(float(layer.value)))
        case layers.Gather() if repeats_pixels(layer):
            rule = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
            return net.add("Resize", value, None, np.divide(after, before), **rule)
    for axis, places in enumerate(layer.indices):
        if not np.array_equal(places, np.arange(before[axis])):
            value = net.add("Gather", value, integers(places), axis=axis)
    return value if tuple(map(len, layer.indices)) == after else net.reshaped(value, after)
