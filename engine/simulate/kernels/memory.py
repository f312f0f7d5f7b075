"""Channels-last arrays, and the memory that compiled loops are given.

A *tensor* has its logical shape, channels first. An *image* is a view of the same memory as
(batch, height, width, channels).
"""

import threading

import numpy as np
from numpy.typing import DTypeLike

from engine.graph.values import Shape
from engine.simulate.kernels.native.arguments import CACHE_LINE, View

SLACK = 64  # items past the end of a table or of scratch memory, which whole vectors may reach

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


def has_adjacent_channels(image: np.ndarray) -> bool:
    return image.strides[3] == image.itemsize or image.shape[3] == 1


def view(image: np.ndarray, itemsize: int) -> View:
    """Describe an image to a compiled loop, which trusts it. The caller keeps it alive."""
    if image.itemsize != itemsize or not has_adjacent_channels(image):
        raise ValueError(f"expected adjacent channels of {itemsize}-byte codes")
    return View(image.ctypes.data, *image.shape, *image.strides[:3])


def aligned_bytes(size: int) -> np.ndarray:
    room = np.zeros(size + CACHE_LINE, np.uint8)
    return room[-room.ctypes.data % CACHE_LINE :][:size]


class Constants:
    """Keeps alive the tables whose addresses a kernel has handed out."""

    def __init__(self) -> None:
        self._tables: list[np.ndarray] = []

    def zeros(self, size: int, dtype: DTypeLike) -> np.ndarray:
        """An aligned table, to be filled in."""
        self._tables.append(aligned_bytes((size + SLACK) * np.dtype(dtype).itemsize).view(dtype))
        return self._tables[-1][:size]

    def add(self, values: np.ndarray, dtype: DTypeLike) -> int:
        """The address of an aligned copy."""
        table = self.zeros(values.size, dtype)
        table.reshape(values.shape)[...] = values
        return table.ctypes.data


class _Scratch(threading.local):
    memory = np.empty(0, np.uint8)
    address = 0


_scratch = _Scratch()


def scratch(size: int) -> int:
    """The address of this thread's working memory. All layers share it, so it stays cached."""
    if len(_scratch.memory) < size + 8 * SLACK:
        _scratch.memory = aligned_bytes(size + 8 * SLACK)
        _scratch.address = _scratch.memory.ctypes.data
    return _scratch.address
