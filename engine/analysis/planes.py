"""A tensor of any rank as a stack of channels, each of which can be drawn as one picture."""

import math
from dataclasses import dataclass

import numpy as np

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Planes:
    """A channel's picture is a mosaic of tiles. An element is a place in a channel, in C order."""

    shape: Shape
    count: int
    tile: tuple[int, int]
    mosaic: tuple[int, int] = (1, 1)
    is_vector: bool = False

    @classmethod
    def of_activation(cls, shape: Shape) -> "Planes":
        """The last two axes longer than 1 make a picture. With fewer, the tensor is one row."""
        long = [size for size in shape if size != 1]
        if len(long) < 2 or 0 in long:
            return cls(shape, 1, (1, math.prod(long)), is_vector=True)
        return cls(shape, math.prod(long[:-2]), (long[-2], long[-1]))

    @classmethod
    def of_filters(cls, shape: Shape) -> "Planes":
        """A channel is one filter, with its kernels side by side in a nearly square mosaic."""
        if math.prod(shape[1:]) <= 1:
            return cls.of_activation(shape)
        filters, inputs, height, width = (*shape, 1, 1)[:4]
        rows = max(n for n in range(1, math.isqrt(inputs) + 1) if inputs % n == 0)
        return cls(shape, filters, (height, width), (rows, inputs // rows))

    @property
    def height(self) -> int:
        return self.mosaic[0] * self.tile[0]

    @property
    def width(self) -> int:
        return self.mosaic[1] * self.tile[1]

    @property
    def size(self) -> int:
        return self.height * self.width

    def rows(self, array: np.ndarray) -> np.ndarray:
        """One row of elements for each channel."""
        return array.reshape(self.count, self.size)

    def picture(self, array: np.ndarray, channel: int) -> np.ndarray:
        tiles = self.rows(array)[channel].reshape(*self.mosaic, *self.tile)
        return tiles.swapaxes(1, 2).reshape(self.height, self.width)

    def element_at(self, y: int, x: int) -> int:
        (row, y), (column, x) = divmod(y, self.tile[0]), divmod(x, self.tile[1])
        return int(np.ravel_multi_index((row, column, y, x), (*self.mosaic, *self.tile)))

    def place_of(self, element: int) -> tuple[int, int]:
        row, column, y, x = map(int, np.unravel_index(element, (*self.mosaic, *self.tile)))
        return row * self.tile[0] + y, column * self.tile[1] + x

    def index_of(self, channel: int, element: int) -> Shape:
        """In the whole tensor."""
        return tuple(map(int, np.unravel_index(channel * self.size + element, self.shape)))
