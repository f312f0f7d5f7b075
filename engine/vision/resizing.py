"""Resizing as Pillow does it, or as OpenCV does.

Pillow widens its filters to shrink a picture and OpenCV does not, so a network can tell them apart.
"""

import numpy as np
from PIL import Image

_PILLOW_FILTERS = {
    "bilinear": Image.Resampling.BILINEAR,
    "nearest": Image.Resampling.NEAREST,
    "area": Image.Resampling.BOX,
    "cubic": Image.Resampling.BICUBIC,
}
_ONE = 2048  # OpenCV's weights have 11 fractional bits
_CUBIC_SLOPE = -0.75
_LARGEST_WHOLE = 2**24  # pixels

Taps = tuple[np.ndarray, np.ndarray]  # for each result, the indices of its pixels and their weights


def resize(
    picture: Image.Image,
    size: tuple[int, int],
    kept: tuple[range, range],
    interpolation: str,
    library: str,
) -> np.ndarray:
    """The `kept` rows and columns of the picture at this height and width, as HWC bytes."""
    if library == "pillow":
        return np.atleast_3d(np.asarray(_like_pillow(picture, size, kept, interpolation)))
    return _like_opencv(np.atleast_3d(np.asarray(picture)), size, kept, interpolation)


def _like_pillow(
    picture: Image.Image, size: tuple[int, int], kept: tuple[range, range], interpolation: str
) -> Image.Image:
    (height, width), (rows, columns) = size, kept
    box = columns.start, rows.start, columns.stop, rows.stop
    if height * width <= _LARGEST_WHOLE:
        return picture.resize((width, height), _PILLOW_FILTERS[interpolation]).crop(box)
    # Of a long thin picture only the part that is kept is resized, which may round otherwise.
    left, top, right, bottom = np.multiply(box, picture.size * 2) / ((width, height) * 2)
    part = left, top, right, bottom
    return picture.resize((len(columns), len(rows)), _PILLOW_FILTERS[interpolation], part)


def _like_opencv(
    pixels: np.ndarray, size: tuple[int, int], kept: tuple[range, range], interpolation: str
) -> np.ndarray:
    down, across = (
        _Axis(old, new, part) for old, new, part in zip(pixels.shape, size, kept, strict=False)
    )
    if interpolation == "nearest":
        return pixels[down.nearest()][:, across.nearest()]
    if interpolation == "cubic":
        sums = _filtered(_filtered(pixels, across.cubic(), 1), down.cubic(), 0)
        return np.clip(np.rint(sums / _ONE**2), 0, 255).astype(np.uint8)
    if interpolation == "area" and min(down.step, across.step) >= 1:
        means = _filtered(_filtered(pixels, across.area(), 1), down.area(), 0)
        halved = down.step == across.step == 2  # the one case in which ties round up
        return (np.floor(means + 0.5) if halved else np.rint(means)).astype(np.uint8)
    by_area = interpolation == "area"
    wide = _filtered(pixels, across.linear(by_area, pin_edges=True), 1) >> 4
    rows, weights = down.linear(by_area, pin_edges=False)
    upper, lower = (wide[rows[:, k]] * weights[:, k, None, None] >> 16 for k in (0, 1))
    return ((upper + lower + 2) >> 2).astype(np.uint8)


def _filtered(values: np.ndarray, taps: Taps, axis: int) -> np.ndarray:
    indices, weights = taps
    shape = (-1, 1, 1) if axis == 0 else (-1, 1)
    total = values.take(indices[:, 0], axis) * weights[:, 0].reshape(shape)
    for k in range(1, indices.shape[1]):
        total += values.take(indices[:, k], axis) * weights[:, k].reshape(shape)
    return np.asarray(total)


class _Axis:
    def __init__(self, old: int, new: int, kept: range) -> None:
        self._last, self._zoom = old - 1, new / old
        self.step = 1 / self._zoom  # not old / new, which can differ in the last bit
        self._places = np.array(kept)

    def nearest(self) -> np.ndarray:
        return np.minimum((self._places * self.step).astype(np.intp), self._last)

    def linear(self, by_area: bool, pin_edges: bool) -> Taps:
        if by_area:
            first = np.floor(self._places * self.step)
            share = (self._places + 1 - (first + 1) * self._zoom).astype(np.float32)
            share = np.where(share <= 0, 0, share - np.floor(share))
        else:
            first, share = self._centres()
        if pin_edges:
            share = np.where((first < 0) | (first >= self._last), 0, share)
        return self._fixed(first, [1 - share, share])

    def cubic(self) -> Taps:
        first, x = self._centres()
        a = _CUBIC_SLOPE
        before = ((a * (x + 1) - 5 * a) * (x + 1) + 8 * a) * (x + 1) - 4 * a
        left, right = (((a + 2) * d - (a + 3)) * d * d + 1 for d in (x, 1 - x))
        return self._fixed(first - 1, [before, left, right, 1 - before - left - right])

    def area(self) -> Taps:
        start = self._places[:, None] * self.step
        indices = np.floor(start) + np.arange(int(self.step) + 2)
        covered = np.minimum(indices + 1, start + self.step) - np.maximum(indices, start)
        return self._within(indices), np.maximum(covered, 0) / self.step

    def _centres(self) -> tuple[np.ndarray, np.ndarray]:
        centres = ((self._places + 0.5) * self.step - 0.5).astype(np.float32)
        return np.floor(centres), centres - np.floor(centres)

    def _fixed(self, first: np.ndarray, weights: list[np.ndarray]) -> Taps:
        indices = self._within(first[:, None] + np.arange(len(weights)))
        return indices, np.rint(np.stack(weights, axis=1) * _ONE).astype(np.int32)

    def _within(self, indices: np.ndarray) -> np.ndarray:
        return np.clip(indices, 0, self._last).astype(np.intp)
