"""Removing channels that never vary. Their weights are often huge, and take a shared scale."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.layers import AnyLayer
from engine.net.network import Network
from engine.quantize.channels import Channels
from engine.quantize.demands import Demands
from engine.quantize.tuning.gains import by_channel, clip_of

_STILL = 1e-5  # of the tensor's range


class Constants(NamedTuple):
    removed: np.ndarray  # bool, for each channel
    values: np.ndarray  # zero in the others


def constant_channels(demands: Demands, measured: Mapping[str, Channels]) -> dict[str, Constants]:
    """By tensor, where a weighted layer writes it and only such layers read it."""
    found = {}
    for name, writer in demands.writers.items():
        readers = [r for r in demands.readers.get(name, ()) if isinstance(r, layers.Weighted)]
        is_inner = readers and len(readers) == len(demands.readers[name])
        if not is_inner or name in demands.exits or name not in measured:
            continue
        low, high = clip_of(writer)
        if isinstance(writer, layers.Weighted) and low < 0 < high:
            channels = measured[name]
            removed = _worth_removing(channels, writer, readers)
            if removed.any() and not removed.all():
                found[name] = Constants(removed, np.where(removed, channels.mean, 0))
    return found


def _worth_removing(
    channels: Channels, writer: layers.Weighted, readers: list[layers.Weighted]
) -> np.ndarray:
    still = channels.high - channels.low <= _STILL * channels.magnitude.max()
    if any(map(_pads, readers)):  # the edges would see zeros in place of the constant
        still &= channels.magnitude <= _STILL * channels.magnitude.max()
    # A channel that merely slept through these samples is kept, unless it costs the others.
    sizes = [np.abs(by_channel(writer)).max((2, 3)), np.abs(writer.bias), channels.magnitude]
    sizes += [np.abs(by_channel(reader)).max((1, 3)) for reader in readers]
    flat = [size.ravel() for size in sizes]
    costly = np.any([size > size[~still].max(initial=0) for size in flat], axis=0)
    unfed = flat[0] <= _STILL * flat[0].max()
    return still & (costly | unfed | (channels.mean != 0))


def _pads(layer: layers.Weighted) -> bool:
    return isinstance(layer, layers.Convolution) and (
        max(layer.window.pads) > 0 or layer.spread != (1, 1)
    )


def with_constants_folded(plan: Network, constants: Mapping[str, Constants]) -> Network:
    """Add what the channels give to their readers' biases. A gain of zero then removes them."""

    def changed(layer: AnyLayer) -> AnyLayer:
        if not isinstance(layer, layers.Weighted) or layer.inputs[0].name not in constants:
            return layer
        weights = by_channel(layer).sum(axis=3, dtype=np.float64)
        given = weights @ constants[layer.inputs[0].name].values.reshape(len(weights), -1, 1)
        return replace(layer, bias=(layer.bias + given.ravel()).astype(np.float32))

    return plan.with_layers(changed)
