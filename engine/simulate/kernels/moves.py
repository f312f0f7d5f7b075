"""Layers that only move codes: as copies for a tape, or by NumPy into channels-last memory."""

from collections.abc import Sequence

import numpy as np

from engine.net.layers import Concat, Gather, Layer, Pad, Reshape, Slice, Transpose
from engine.simulate import specification
from engine.simulate.kernels.memory import has_image, image_of, new_tensor, tensor_of

Inputs = Sequence[np.ndarray]
Piece = tuple[np.ndarray, np.ndarray]  # a part of the target, and what goes there


def view_of(layer: Reshape | Transpose | Slice, source: np.ndarray) -> np.ndarray | None:
    """The output in the source's own memory, if its strides allow that."""
    codes = specification.compute(layer, [source])
    return codes if np.may_share_memory(codes, source) else None


def repeats_of(layer: Gather) -> list[int] | None:
    """How many times each axis repeats its places, if that is all it does, as in an enlargement."""
    sizes = layer.inputs[0].shape
    repeats = [len(indices) // size for indices, size in zip(layer.indices, sizes, strict=True)]
    repeated = (np.arange(size).repeat(n) for size, n in zip(sizes, repeats, strict=True))
    is_regular = all(map(np.array_equal, layer.indices, repeated))
    return repeats if is_regular and tuple(map(len, layer.indices)) == layer.output.shape else None


def pieces_of(layer: Layer, sources: Inputs, target: np.ndarray) -> list[Piece] | None:
    """Copies that fill the target, where strides can state them."""
    if isinstance(layer, Concat):
        edges = np.cumsum([source.shape[layer.axis] for source in sources])[:-1]
        return list(zip(np.split(target, edges, layer.axis), sources, strict=True))
    if isinstance(layer, Gather) and (repeats := repeats_of(layer)):
        (source,) = sources
        split = np.column_stack([source.shape, repeats]).ravel()
        spread = np.expand_dims(source, tuple(range(1, len(split), 2)))
        return [(target.reshape(split), np.broadcast_to(spread, split))]
    if isinstance(layer, Reshape | Transpose | Slice):
        view = view_of(layer, sources[0])
        return None if view is None else [(target, view)]
    return None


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
