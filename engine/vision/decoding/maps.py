"""Outputs that have a value for each pixel."""

import numpy as np

from engine.net.decoding import Decoding
from engine.vision.answers import Mask, Picture
from engine.vision.placement import Placement


def mask(decoding: Decoding, values: np.ndarray, placement: Placement) -> Mask:
    """Each pixel of the picture takes the class of the cell that holds its centre."""
    classes = _classes(values.reshape(-1, *values.shape[-2:])) - decoding.label_offset
    height, width = decoding.size
    p = placement
    rows = _cells(p.height, p.resized_height, p.top, classes.shape[0] / height)
    columns = _cells(p.width, p.resized_width, p.left, classes.shape[1] / width)
    # The border stands for whatever a crop cut off.
    bordered = np.pad(np.maximum(classes, -1), 1, constant_values=-1).astype(np.int32)
    return Mask(bordered.take(rows + 1, 0, mode="clip").take(columns + 1, 1, mode="clip"))


def _classes(planes: np.ndarray) -> np.ndarray:
    if len(planes) > 1:
        return np.asarray(planes.argmax(axis=0))
    # One plane holds classes, or the probabilities of one class, or its logits.
    plane = planes[0]
    return (plane > 0 if plane.min() < 0 else np.rint(plane)).astype(np.int32)


def _cells(pixels: int, resized: int, start: int, cells_per_pixel: float) -> np.ndarray:
    centres = (np.arange(pixels) + 0.5) * resized / pixels + start
    return np.floor(centres * cells_per_pixel).astype(np.intp)


def picture(decoding: Decoding, values: np.ndarray) -> Picture:
    assert decoding.black is not None
    assert decoding.white is not None
    pixels = values.reshape(-1, *values.shape[-2:]).transpose(1, 2, 0)
    levels = (pixels - decoding.black) / (decoding.white - decoding.black) * 255
    ordered = levels[..., ::-1] if decoding.color == "BGR" else levels
    return Picture(np.clip(np.rint(ordered), 0, 255).astype(np.uint8))
