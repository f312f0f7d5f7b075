"""What compiled kernels share: a fresh output, filled in windows by one thread or several."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from engine.net.layers import Layer
from engine.simulate.kernels.copying import copy
from engine.simulate.kernels.memory import has_adjacent_channels, has_image, image_of, new_tensor
from engine.simulate.kernels.tables import NoKernel
from engine.simulate.kernels.tape import Tape, Task

# A share of a layer is worth a thread from this many multiplications: to wake one for it, or to
# hand it to one that is already playing the tape.
WORK_TO_WAKE = 4_000_000
WORK_TO_SHARE = 400_000
WORK_PER_OUTPUT = 20


class Corner(NamedTuple):
    """Where a target starts in the layer's output, and its sources in the inputs."""

    row: int = 0
    channel: int = 0
    source_row: int = 0
    source_channel: int = 0


def shares(size: int, count: int, unit: int = 1) -> list[slice]:
    """At most `count` nearly equal parts, which start at multiples of the unit."""
    units = -(-size // unit)
    edges = sorted({min(units * part // count * unit, size) for part in range(count + 1)})
    return [slice(start, stop) for start, stop in pairwise(edges)]


class CompiledKernel(ABC):
    terms = 0  # multiplications for each output
    band = 1  # the rows that are best computed together
    is_flat = False  # whether each output is the same function of the codes at its own place

    def __init__(self, layer: Layer) -> None:
        if not all(has_image(tensor.shape) for tensor in (*layer.inputs, layer.output)):
            raise NoKernel
        self._name, self._output = layer.name, layer.output
        self._expected = [(tuple(t.shape), np.dtype(t.coding.dtype)) for t in layer.inputs]

    @abstractmethod
    def calls(self, sources: Sequence[np.ndarray], target: np.ndarray, corner: Corner) -> Task:
        """What computes one window of the output, from whatever the sources then hold.

        All arrays are images of whole rows, with adjacent channels and any other strides.
        The sources hold at least what the window reads of the inputs.
        """

    def image(self, tensor: np.ndarray) -> np.ndarray:
        return image_of(tensor)

    def windows(self, target: np.ndarray, count: int) -> list[tuple[slice, slice]]:
        """The rows and channels for each of at most `count` threads."""
        return [(rows, slice(0, None)) for rows in shares(target.shape[1], count)]

    def threads_for(self, target: np.ndarray, threads: int, least_work: int) -> int:
        return max(min(threads, target.size * (self.terms + WORK_PER_OUTPUT) // least_work), 1)

    def __call__(self, inputs: Sequence[np.ndarray], threads: int) -> np.ndarray:
        given = [(codes.shape, codes.dtype) for codes in inputs]
        if given != self._expected:
            raise ValueError(f"layer '{self._name}' takes {self._expected}, not {given}")
        result = new_tensor(self._output.shape, self._output.coding.dtype)
        self.fill([self.image(codes) for codes in inputs], self.image(result), threads)
        return result

    def fill(self, images: Sequence[np.ndarray], target: np.ndarray, threads: int) -> None:
        """Compute the whole output now."""
        sources = [with_adjacent_channels(image) for image in images]
        count = self.threads_for(target, threads, WORK_TO_WAKE)
        tasks = [
            self.calls(sources, target[:, rows, :, channels], Corner(rows.start, channels.start))
            for rows, channels in self.windows(target, count)
        ]
        Tape([tasks], count)()


def with_adjacent_channels(image: np.ndarray) -> np.ndarray:
    """The image, or a copy of it if its channels do not lie side by side."""
    if has_adjacent_channels(image):
        return image
    result = np.empty(image.shape, image.dtype)
    Tape([[copy(result, image)]])()
    return result


def check_window(start: int, size: int, whole: int) -> None:
    """Compiled loops do not check their bounds."""
    if not 0 <= start <= whole - size:
        raise ValueError(f"{start} to {start + size} lies outside 0 to {whole}")
