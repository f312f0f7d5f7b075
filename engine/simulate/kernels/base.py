"""What compiled kernels share: a fresh output, filled in windows by one thread or several."""

import os
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from itertools import pairwise

import numpy as np

from engine.net.layers import Layer
from engine.simulate.kernels.memory import has_image, image_of, new_tensor, with_adjacent_channels
from engine.simulate.kernels.tables import NoKernel

# Waking a thread takes about as long as this many multiplications.
WORK_PER_THREAD = 4_000_000
WORK_PER_OUTPUT = 50


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One for each process, since a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(os.cpu_count(), thread_name_prefix="kernel")


def shares(size: int, count: int, unit: int = 1) -> list[slice]:
    """At most `count` nearly equal parts, which start at multiples of the unit."""
    units = -(-size // unit)
    edges = sorted({min(units * part // count * unit, size) for part in range(count + 1)})
    return [slice(start, stop) for start, stop in pairwise(edges)]


class CompiledKernel(ABC):
    terms = 0  # multiplications for each output

    def __init__(self, layer: Layer) -> None:
        if not all(has_image(tensor.shape) for tensor in (*layer.inputs, layer.output)):
            raise NoKernel
        self._name, self._output = layer.name, layer.output
        self._expected = [(tuple(t.shape), np.dtype(t.coding.dtype)) for t in layer.inputs]

    @abstractmethod
    def fill(
        self,
        sources: Sequence[np.ndarray],
        target: np.ndarray,
        row: int = 0,
        channel: int = 0,
        source_row: int = 0,
        source_channel: int = 0,
    ) -> None:
        """Compute one window of the output.

        All arrays are images of whole rows, with adjacent channels and any other strides.
        The target starts at `row` and `channel` of the output. The sources start at `source_row`
        and `source_channel` of the inputs, and hold at least what the window reads of them.
        """

    def image(self, tensor: np.ndarray) -> np.ndarray:
        return image_of(tensor)

    def windows(self, target: np.ndarray, count: int) -> list[tuple[slice, slice]]:
        """The rows and channels for each of at most `count` threads."""
        return [(rows, slice(0, None)) for rows in shares(target.shape[1], count)]

    def __call__(self, inputs: Sequence[np.ndarray], threads: int) -> np.ndarray:
        given = [(codes.shape, codes.dtype) for codes in inputs]
        if given != self._expected:
            raise ValueError(f"layer '{self._name}' takes {self._expected}, not {given}")
        sources = [with_adjacent_channels(self.image(codes)) for codes in inputs]
        result = new_tensor(self._output.shape, self._output.coding.dtype)
        target = self.image(result)
        count = min(threads, result.size * (self.terms + WORK_PER_OUTPUT) // WORK_PER_THREAD)
        if count < 2:
            self.fill(sources, target)
        else:
            self._fill_together(sources, target, count)
        return result

    def _fill_together(self, sources: list[np.ndarray], target: np.ndarray, count: int) -> None:
        def fill_window(rows: slice, channels: slice) -> None:
            self.fill(sources, target[:, rows, :, channels], rows.start, channels.start)

        own, *others = self.windows(target, count)
        running = [_pool(os.getpid()).submit(fill_window, *window) for window in others]
        try:
            fill_window(*own)
        finally:
            wait(running)
        for task in running:
            task.result()


def check_window(start: int, size: int, whole: int) -> None:
    """Compiled loops do not check their bounds."""
    if not 0 <= start <= whole - size:
        raise ValueError(f"{start} to {start + size} lies outside 0 to {whole}")
