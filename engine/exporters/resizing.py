"""Finding the usual names for resizes, which a network holds as lists of positions."""

import math
from typing import Literal, NamedTuple

import numpy as np

from engine.exporters.refusals import Unfit
from engine.net import layers

Mode = Literal["asymmetric", "half_pixel", "align_corners"]

_MODES: tuple[Mode, ...] = ("asymmetric", "half_pixel", "align_corners")
_UNIT = 1024  # LiteRT steps through its input in such parts of a pixel
_SAME_PLACE = 2 / _UNIT


class Sampling(NamedTuple):
    mode: Mode
    is_stepped: bool  # whether it has the very positions of LiteRT's kernel


def sampling_of(layer: layers.Resize) -> Sampling:
    blends, sizes = (layer.rows, layer.columns), layers.as_image(layer.inputs[0].shape)[2:]
    ours = np.concatenate([b.first + b.weights[1] / b.weights.sum(0) for b in blends])
    for is_stepped, tolerance in ((True, 0), (False, _SAME_PLACE)):
        for mode in _MODES:
            axes = zip(sizes, blends, strict=True)
            theirs = [_places(size, len(blend.first), mode, is_stepped) for size, blend in axes]
            if np.abs(np.concatenate(theirs) - ours).max() <= tolerance:
                return Sampling(mode, is_stepped)
    raise Unfit("it samples at other places than a plain bilinear resize to its size")


def _places(size: int, count: int, mode: Mode, is_stepped: bool) -> np.ndarray:
    step = (size - 1) / max(count - 1, 1) if mode == "align_corners" else size / count
    half = step / 2
    if is_stepped:
        whole = math.floor(step * _UNIT + 0.5)
        step, half = whole / _UNIT, whole // 2 / _UNIT
    return np.clip(np.arange(count) * step + (mode == "half_pixel") * (half - 0.5), 0, size - 1)


def repeats_pixels(layer: layers.Gather) -> bool:
    """Nearest-neighbour upsampling by powers of two, on which kernels in float32 all agree."""
    before, after = layer.inputs[0].shape, layer.output.shape
    if len(before) != 4 or len(after) != 4 or before[:2] != after[:2]:
        return False
    return all(
        any(np.array_equal(places, np.arange(size).repeat(zoom)) for zoom in (1, 2, 4, 8, 16))
        for places, size in zip(layer.indices, before, strict=True)
    )
