"""Layers that NumPy runs, with their results put in channels-last memory."""

from collections.abc import Sequence

import numpy as np

from engine.net.layers import Concat, Gather, Layer, Pad
from engine.simulate import specification
from engine.simulate.kernels.memory import has_image, image_of, new_tensor, tensor_of

Inputs = Sequence[np.ndarray]


def by_specification(layer: Layer, inputs: Inputs) -> np.ndarray:
    codes = specification.compute(layer, inputs)
    if not has_image(codes.shape):
        return np.array(codes)
    result = new_tensor(codes.shape, codes.dtype)
    result[...] = codes
    return result


def concat(layer: Concat, inputs: Inputs) -> np.ndarray:
    return np.concatenate(inputs, layer.axis, out=new_tensor(layer.output.shape, inputs[0].dtype))


def gather(layer: Gather, inputs: Inputs) -> np.ndarray:
    """One axis at a time, so that whole pixels and rows are copied at once."""
    batch, channels, *space = layer.indices
    image = source = image_of(inputs[0])
    for axis, indices in [(3, channels), *zip((2, 1), space[::-1], strict=False), (0, batch)]:
        if not np.array_equal(indices, np.arange(image.shape[axis])):
            image = image.take(indices, axis)
    codes = tensor_of(image.copy() if image is source else image, inputs[0].ndim)
    return codes.reshape(layer.output.shape)


def pad(layer: Pad, inputs: Inputs) -> np.ndarray:
    result = new_tensor(layer.output.shape, inputs[0].dtype)
    result.fill(layer.output.coding.encode(np.array([layer.value], np.float32))[0])
    inside = [slice(at, at + size) for at, size in zip(layer.before, inputs[0].shape, strict=True)]
    result[tuple(inside)] = inputs[0]
    return result
