"""Where a picture lies in a network's input."""

from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from engine.net.preprocessing import Preprocessing


class Placement(NamedTuple):
    """The picture is resized, and its corner put at (left, top): before the input's in a crop."""

    height: int
    width: int
    resized_height: int
    resized_width: int
    top: int = 0
    left: int = 0
    transposed: bool = False  # the network then sees all this with its axes swapped

    @classmethod
    def whole(cls, height: int, width: int, transposed: bool = False) -> "Placement":
        """Of a picture that is the input itself."""
        return cls(height, width, height, width, transposed=transposed)

    def in_picture(self, boxes: np.ndarray, clip: bool = True) -> np.ndarray:
        """Corners in input pixels as corners in the picture's."""
        size = np.array([self.width, self.height] * 2)
        zoom = size / ([self.resized_width, self.resized_height] * 2)
        corners = (boxes - [self.left, self.top] * 2) * zoom
        return np.asarray(np.clip(corners, 0, size) if clip else corners)


def place(picture: tuple[int, int], size: tuple[int, int], steps: Preprocessing) -> Placement:
    """Both sizes are a height and a width."""
    height, width = size
    rows, columns = _resized(picture, steps.resize_to or size, steps.resize)
    if steps.resize == "letterbox_top_left":
        top = left = 0
    elif steps.resize == "letterbox":
        top, left = (height - rows) // 2, (width - columns) // 2
    elif rows < height or columns < width:
        raise InputError(
            f"the picture is {columns} wide and {rows} high, and the input is {width} wide and "
            f"{height} high: set resize to stretch, shorter_side or letterbox"
        )
    else:
        top, left = -((rows - height) // 2), -((columns - width) // 2)
    return Placement(*picture, rows, columns, top, left, steps.transpose)


def _resized(picture: tuple[int, int], size: tuple[int, int], resize: str) -> tuple[int, int]:
    (height, width), (rows, columns) = picture, size
    if resize == "none":
        return picture
    if resize == "stretch":
        return size
    if resize == "shorter_side":
        return max(rows, height * columns // width), max(columns, width * rows // height)
    # The YOLOs that centre the picture round its size, and those that do not truncate it.
    whole = round if resize == "letterbox" else int
    zoom = min(rows / height, columns / width)
    return max(1, whole(height * zoom)), max(1, whole(width * zoom))
