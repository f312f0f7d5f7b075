"""Multiplying tensors' channels by gains, which the weights around them undo."""

from collections.abc import Iterator, Mapping
from math import inf

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import Real
from engine.net.finish import FloatFinish
from engine.net.layers import AnyLayer, Constant, Tensor
from engine.net.network import Network
from engine.quantize.tuning.patches import groups_of
from engine.simulate.specification import compute

Gains = Mapping[str, np.ndarray]


def channel_count(tensor: Tensor) -> int:
    return tensor.shape[1] if len(tensor.shape) > 1 else 1


def by_channel(layer: layers.Weighted) -> np.ndarray:
    """The real weights as (groups, outputs of a group, inputs of a group, kernel cells)."""
    weights, groups = layer.weights.decode(), groups_of(layer)
    return weights.reshape(groups, len(weights) // groups, weights.shape[1], -1)


def with_gains(plan: Network, gains: Gains) -> Network:
    """A channel whose gain is zero is neither written nor read."""

    def changed(layer: AnyLayer) -> AnyLayer:
        if not isinstance(layer, layers.Weighted):
            return layer
        before, after = (gains.get(tensor.name) for tensor in (layer.inputs[0], layer.output))
        if before is None and after is None:
            return layer
        weights, bias = by_channel(layer), layer.bias
        if before is not None:
            undone = np.divide(1, before, out=np.zeros_like(before), where=before != 0)
            weights = weights * undone.reshape(len(weights), 1, -1, 1)
        if after is not None:
            weights, bias = weights * after.reshape(len(weights), -1, 1, 1), bias * after
        real = Constant(weights.reshape(layer.weights.codes.shape), Real())
        return replace(layer, weights=real, bias=bias)

    return replace(plan.with_layers(changed), gains=dict(gains))


def carried_channels(layer: AnyLayer) -> Iterator[tuple[Tensor, np.ndarray]]:
    """The inputs whose gains reach the output unchanged.

    With each comes, for every channel of the output, its channel in that input, or -1.
    """
    count, same = channel_count(layer.output), np.arange(channel_count(layer.output))
    alike = [t for t in layer.inputs if len(t.shape) > 1 and channel_count(t) == count]
    match layer:
        case layers.Pool() | layers.Mean() | layers.Resize() | layers.Recode():
            yield from ((tensor, same) for tensor in alike)
        case layers.Elementwise(operation="multiply"):
            if alike and len(set(layer.inputs)) == len(layer.inputs):
                yield max(alike, key=lambda tensor: np.prod(tensor.shape)), same
        case layers.Elementwise(constant=None) if len(alike) == len(layer.inputs):
            yield from ((tensor, same) for tensor in alike)
        case layers.Pad():
            yield from ((tensor, same) for tensor in alike if layer.value == 0)
        case layers.Move() if min(len(t.shape) for t in (*layer.inputs, layer.output)) > 1:
            yield from _moved_channels(layer)


def _moved_channels(layer: AnyLayer) -> Iterator[tuple[Tensor, np.ndarray]]:
    """Move the channels' numbers as the layer moves values, and see whether they stay apart."""
    counts = [channel_count(tensor) for tensor in layer.inputs]
    starts = np.cumsum([0, *counts[:-1]], dtype=np.int32)
    numbered = [
        np.broadcast_to(
            np.arange(start, start + count, dtype=np.int32).reshape(-1, *[1] * (len(t.shape) - 2)),
            t.shape,
        )
        for t, start, count in zip(layer.inputs, starts, counts, strict=True)
    ]
    moved = compute(layer, numbered).swapaxes(0, 1).reshape(channel_count(layer.output), -1)
    if (moved == moved[:, :1]).all():
        for tensor, start, count in zip(layer.inputs, starts, counts, strict=True):
            origin = moved[:, 0] - start
            yield tensor, np.where((origin >= 0) & (origin < count), origin, -1)


def clip_of(layer: AnyLayer) -> tuple[float, float]:
    """The limits of a planned layer's output that a gain would not move along: none at zero."""
    finish = getattr(layer, "finish", None)
    if not isinstance(finish, FloatFinish):
        return -inf, inf
    return finish.low or -inf, finish.high or inf
