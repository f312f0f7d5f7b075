"""Channels-last arrays, and the memory that compiled loops are given.

A *tensor* has its logical shape, channels first. An *image* is a view of the same memory as
(batch, height, width, channels).
"""

import math
import threading

import numpy as np
from numpy.typing import DTypeLike

from engine.graph.values import Shape
from engine.simulate.kernels.native.arguments import View

CACHE_LINE = 64
SLACK = 64  # items past the end of a table or scratch array, which whole vectors may reach

_TO_LAST = {2: (0, 1), 3: (0, 2, 1), 4: (0, 2, 3, 1)}
_TO_FIRST = {2: (0, 1), 3: (0, 2, 1), 4: (0, 3, 1, 2)}


def has_image(shape: Shape) -> bool:
    return len(shape) in _TO_LAST and 0 not in shape


def new_tensor(shape: Shape, dtype: DTypeLike) -> np.ndarray:
    return np.empty((shape[0], *shape[2:], shape[1]), dtype).transpose(_TO_FIRST[len(shape)])


def image_of(tensor: np.ndarray) -> np.ndarray:
    moved = tensor.transpose(_TO_LAST[tensor.ndim])
    return (
        moved if tensor.ndim == 4 else moved[:, None] if tensor.ndim == 3 else moved[:, None, None]
    )


def tensor_of(image: np.ndarray, rank: int) -> np.ndarray:
    return image.transpose(_TO_FIRST[4]).squeeze(tuple(range(2, 6 - rank)))


def _has_adjacent_channels(image: np.ndarray) -> bool:
    return image.strides[3] == image.itemsize or image.shape[3] == 1


def with_adjacent_channels(image: np.ndarray) -> np.ndarray:
    """The image, or a copy of it if its channels do not lie side by side."""
    if _has_adjacent_channels(image):
        return image
    if image.shape[3] > 4:
        return image.copy()
    # NumPy copies along the last axis, which is slow when that is short.
    copy = np.empty(image.shape, image.dtype)
    for channel in range(image.shape[3]):
        copy[..., channel] = image[..., channel]
    return copy


def view(image: np.ndarray, itemsize: int) -> View:
    """Describe an image to a compiled loop, which trusts it. The caller keeps it alive."""
    if image.itemsize != itemsize or not _has_adjacent_channels(image):
        raise ValueError(f"expected adjacent channels of {itemsize}-byte codes")
    return View(image.ctypes.data, *image.shape, *image.strides[:3])


def _aligned_bytes(size: int) -> np.ndarray:
    room = np.zeros(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size]


class Constants:
    """Keeps alive the tables whose addresses a kernel has handed out."""

    def __init__(self) -> None:
        self._tables: list[np.ndarray] = []

    def add(self, values: np.ndarray, dtype: DTypeLike) -> int:
        """The address of an aligned copy."""
        size = math.prod(values.shape)
        table = _aligned_bytes((size + SLACK) * np.dtype(dtype).itemsize).view(dtype)
        table[:size].reshape(values.shape)[...] = values
        self._tables.append(table)
        return table.ctypes.data


class _Scratch(threading.local):
    def __init__(self) -> None:
        self.arrays: dict[tuple[str, DTypeLike], np.ndarray] = {}


_scratch = _Scratch()


def scratch(purpose: str, size: int, dtype: DTypeLike) -> np.ndarray:
    """This thread's working array for a purpose. All layers share it, so it stays in the cache."""
    array = _scratch.arrays.get((purpose, dtype))
    if array is None or array.size < size + SLACK:
        array = _aligned_bytes((size + SLACK) * np.dtype(dtype).itemsize).view(dtype)
        _scratch.arrays[purpose, dtype] = array
    return array
