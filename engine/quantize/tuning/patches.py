"""What a weighted layer reads at some of its output's positions: a sample of its im2col."""

import zlib

import numpy as np

from engine.net import layers
from engine.net.layers import as_image


def groups_of(layer: layers.Weighted) -> int:
    return layer.groups if isinstance(layer, layers.Convolution) else 1


def positions(layer: layers.Weighted, sample: int, count: int) -> tuple[np.ndarray, ...]:
    """At most `count` of the output's (batch, row, column), the same each time they are asked."""
    batch, _, height, width = as_image(layer.output.shape)
    total = batch * height * width
    random = np.random.default_rng([zlib.crc32(layer.name.encode()), sample])
    chosen = np.arange(total) if total <= count else np.sort(random.choice(total, count, False))
    return np.unravel_index(chosen, (batch, height, width))


def outputs_at(values: np.ndarray, where: tuple[np.ndarray, ...]) -> np.ndarray:
    """(positions, channels)"""
    return _channels_last(values)[where]


def patches_at(
    layer: layers.Weighted, codes: np.ndarray, where: tuple[np.ndarray, ...]
) -> np.ndarray:
    """Real values as (positions, channels, kernel cells), from the codes of the layer's input."""
    image, decode = _channels_last(codes), layer.inputs[0].coding.decode
    if isinstance(layer, layers.Dense):
        return decode(image[where])[:, :, None]
    batch, *centres = where
    places, inside = [], []
    for axis, centre in enumerate(centres):
        place, is_there = layer.places_read(axis, centre)
        inside.append(is_there)
        places.append(np.where(is_there, place, 0))
    seen = decode(image[batch[:, None, None], places[0][:, :, None], places[1][:, None, :]])
    seen[~(inside[0][:, :, None] & inside[1][:, None, :])] = 0
    return seen.reshape(len(batch), -1, image.shape[3]).swapaxes(1, 2)


def _channels_last(values: np.ndarray) -> np.ndarray:
    return values.reshape(as_image(values.shape)).transpose(0, 2, 3, 1)
