"""Giving a kernel arrays of any layout, out of buffers that are used again and again."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import DTypeLike

from engine.graph.values import Shape
from engine.simulate.kernels.base import CompiledKernel
from engine.simulate.kernels.copying import copy
from engine.simulate.kernels.memory import aligned_bytes, has_adjacent_channels
from engine.simulate.kernels.tape import Task

Order = Sequence[int]  # of axes in memory, the outermost first


def order_of(array: np.ndarray) -> Order:
    return sorted(range(array.ndim), key=lambda a: (array.shape[a] > 1, -abs(array.strides[a])))


def channels_last(rank: int) -> Order:
    return [0, *range(2, rank), 1] if 2 <= rank <= 4 else range(rank)


class Buffers:
    """Memory for the arrays of a tape. The latest to fall free is likeliest to be in the cache."""

    def __init__(self) -> None:
        self._buffers: list[np.ndarray] = []

    def take(
        self, shape: Shape, dtype: DTypeLike, order: Order, busy: Iterable[np.ndarray]
    ) -> np.ndarray:
        """An array that shares no memory with the busy ones."""
        size, owners = math.prod(shape) * np.dtype(dtype).itemsize, {id(a.base) for a in busy}
        fitting = (
            i for i, b in enumerate(self._buffers) if size <= len(b) and id(b.base) not in owners
        )
        index = next(fitting, None)
        self._buffers.insert(0, aligned_bytes(size) if index is None else self._buffers.pop(index))
        array = self._buffers[0][:size].view(dtype).reshape([shape[axis] for axis in order])
        return array.transpose(np.argsort(order))


def images_for(kernel: CompiledKernel, tensors: Sequence[np.ndarray]) -> list[np.ndarray]:
    """Of the inputs and the output. Where places do not matter, they follow the output's memory."""
    images = [kernel.image(tensor) for tensor in tensors]
    if not kernel.is_flat:
        return images
    order = order_of(images[-1])
    return [image.transpose(order) for image in images]


def stand_ins(
    images: Sequence[np.ndarray], buffers: Buffers, busy: Iterable[np.ndarray]
) -> tuple[list[np.ndarray], Task, Task]:
    """Sources and a target with adjacent channels, and the copies to make before and after."""
    usable, busy = list(images), list(busy)
    before: Task = []
    after: Task = []
    for index, image in enumerate(images):
        if has_adjacent_channels(image):
            continue
        usable[index] = buffers.take(image.shape, image.dtype, range(4), busy + usable)
        if index < len(images) - 1:
            before += copy(usable[index], image)
        else:
            after += copy(image, usable[index])
    return usable, before, after
