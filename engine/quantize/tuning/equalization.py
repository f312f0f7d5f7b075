"""Cross-layer equalization: the gains under which rounding costs the outputs least.

Nagel et al. (2019) balance the weights of two layers. Here the same freedom also balances the
activations, and reaches through sums, concatenations and pooling. The noise of each rounding is a
step, set by the largest channel, times how much the outputs feel it. The total is convex in the
logarithms of the gains, so a few multiplicative steps find its minimum.
"""

from collections.abc import Callable, Mapping

import networkx as nx
import numpy as np

from engine.net import layers
from engine.net.layers import AnyLayer
from engine.quantize.arithmetics.base import Arithmetic
from engine.quantize.channels import Channels
from engine.quantize.demands import Demands
from engine.quantize.tuning.gains import Gains, by_channel, carried_channels, channel_count, clip_of
from engine.quantize.tuning.importance import importance, power_of
from engine.quantize.tuning.rounding import LEFT_BY_FITTING

_NORM = 8  # of the smooth stand-in for a maximum
_STEPS = 120
_WIDEST_GAIN = 2.0**10
_ROOM_BELOW_A_CLIP = 1.1
_FAINTEST = 1 / 8  # of the usual channel's range: samples understate a rarely active one's
_BIAS = 3  # times the cost of other noise: its error is the same at every place, so none cancels

# Adds the slopes of one rounding's noise, by the log of each gain, to what pushes it up and down.
Term = Callable[[np.ndarray, np.ndarray, np.ndarray], None]


def equalizing_gains(
    demands: Demands, measured: Mapping[str, Channels], arithmetic: Arithmetic
) -> Gains:
    classes, lowest, highest = _classes(demands, measured)
    felt = importance(demands, measured)
    terms = [
        _activation_term(classes[name], measured[name], felt[name])
        for name, writer in demands.writers.items()
        if name in measured and not isinstance(writer, layers.Reshape | layers.Transpose)
    ]
    shares_scale = arithmetic.recipe.scheme != "per_channel"
    for layer in (each for each in demands.layers if isinstance(each, layers.Weighted)):
        name = layer.output.name
        terms.append(_weight_term(layer, classes, measured, felt[name], shares_scale))
        if arithmetic.has_byte_biases and layer.bias.any():
            terms.append(_rounding_term(classes[name], abs(layer.bias), 127, felt[name] * _BIAS))
    gains = np.ones(len(lowest))
    for _ in range(_STEPS):
        up, down = np.zeros((2, len(gains)))
        for term in terms:
            term(gains, up, down)
        ratio = np.divide(up, down, out=np.ones_like(up), where=(up > 0) & (down > 0))
        gains = np.clip(gains * np.clip(ratio ** (1 / (_NORM + 2)), 0.7, 1.4), lowest, highest)
    found = {name: gains[members].astype(np.float32) for name, members in classes.items()}
    return {name: gain for name, gain in found.items() if (gain != 1).any()}


def _classes(
    demands: Demands, measured: Mapping[str, Channels]
) -> tuple[dict[str, np.ndarray], np.ndarray, np.ndarray]:
    """For each tensor, which gain each channel takes; and the least and most that each may be."""
    tensors = {t.name: t for layer in demands.layers for t in (*layer.inputs, layer.output)}
    ends = np.cumsum([channel_count(tensor) for tensor in tensors.values()])
    numbers = dict(zip(tensors, np.split(np.arange(ends[-1]), ends[:-1]), strict=True))
    fixed = np.zeros(ends[-1], bool)
    most = np.full(ends[-1], _WIDEST_GAIN)
    for name in (tensors.keys() - demands.writers) | demands.exits | demands.recipe.ranges.keys():
        fixed[numbers.get(name, [])] = True
    links: nx.utils.UnionFind[int] = nx.utils.UnionFind()
    for layer in demands.layers:
        result = numbers[layer.output.name]
        if not isinstance(layer, layers.Weighted):
            carried = list(carried_channels(layer))
            for tensor, origin in carried:
                pairs = zip(
                    result[origin >= 0], numbers[tensor.name][origin[origin >= 0]], strict=True
                )
                for pair in pairs:
                    links.union(*pair)
            for tensor in set(layer.inputs) - {tensor for tensor, _ in carried}:
                fixed[numbers[tensor.name]] = True
            fixed[result] |= not carried
        elif layer.output.shape[2:] in ((), (1, 1)):
            fixed[result] = True  # one value a sample does not tell a channel's range
        most[result] = _room(layer, measured)
        fixed[result] |= most[result] < 1
    first = np.arange(ends[-1])
    for linked in links.to_sets():
        first[list(linked)] = min(linked)
    _, member = np.unique(first, return_inverse=True)
    highest = np.full(member.max() + 1, _WIDEST_GAIN)
    np.minimum.at(highest, member, most)
    is_fixed = np.bincount(member, fixed) > 0
    classes = {name: member[channels] for name, channels in numbers.items()}
    return classes, np.where(is_fixed, 1, 1 / _WIDEST_GAIN), np.where(is_fixed, 1, highest)


def _room(layer: AnyLayer, measured: Mapping[str, Channels]) -> np.ndarray | float:
    """The gain at which each channel would come near the layer's clip, as of a ReLU6."""
    low, high = clip_of(layer)
    if np.isinf([low, high]).all():
        return _WIDEST_GAIN
    if layer.output.name not in measured or not low < 0 < high:
        return 0.0
    channels = measured[layer.output.name]
    used = np.maximum(channels.high / high, channels.low / low) * _ROOM_BELOW_A_CLIP
    return 1 / np.maximum(used, 1 / _WIDEST_GAIN)


def _activation_term(members: np.ndarray, channels: Channels, felt: np.ndarray) -> Term:
    sizes, usual = channels.magnitude, np.sqrt(channels.power)
    if (active := usual > 0).any():
        # A channel whose peaks these samples missed is expected to have them like the others.
        sizes = np.maximum(sizes, usual * np.median(sizes[active] / usual[active]))
    sizes = np.maximum(sizes, np.median(sizes[active]) * _FAINTEST if active.any() else 1)
    return _rounding_term(members, sizes, 127 if channels.low.min() < 0 else 255, felt)


def _rounding_term(members: np.ndarray, sizes: np.ndarray, codes: int, felt: np.ndarray) -> Term:
    """Of one value for each channel, under a scale that the largest sets."""

    def term(gains: np.ndarray, up: np.ndarray, down: np.ndarray) -> None:
        gain = gains[members]
        largest = (sizes * gain).max()
        peaks = (sizes * gain / largest) ** _NORM
        noise = (largest / codes) ** 2 * felt / gain**2
        np.add.at(up, members, noise)
        np.add.at(down, members, noise.sum() * peaks / peaks.sum())

    return term


def _weight_term(
    layer: layers.Weighted,
    classes: Mapping[str, np.ndarray],
    measured: Mapping[str, Channels],
    felt: np.ndarray,
    shares_scale: bool,
) -> Term:
    weights, source = by_channel(layer), layer.inputs[0]
    groups, cells = len(weights), weights.shape[3]
    sizes = np.abs(weights).max(axis=3).astype(np.float64)
    largest = sizes.max() or 1.0
    peaks = (sizes / largest) ** _NORM + 1e-60
    rows, columns = (
        classes[layer.output.name].reshape(groups, -1),
        classes[source.name].reshape(groups, -1),
    )
    power = power_of(source, measured).reshape(groups, -1) * cells * LEFT_BY_FITTING
    power, felt = power * (largest / 127) ** 2, felt.reshape(groups, -1)

    def term(gains: np.ndarray, up: np.ndarray, down: np.ndarray) -> None:
        after, before = gains[rows], gains[columns]
        shrink, read = before**-_NORM, power * before**2
        row_peaks = (peaks @ shrink[:, :, None])[:, :, 0]
        if shares_scale:
            grown = row_peaks * after**_NORM
            noise = grown.sum() ** (2 / _NORM) * felt / after**2 * read.sum(axis=1, keepdims=True)
            blame = noise.sum() * grown / grown.sum()
            np.add.at(up, rows, noise)
            np.add.at(down, rows, blame)
        else:
            blame = noise = row_peaks ** (2 / _NORM) * felt * read.sum(axis=1, keepdims=True)
        np.add.at(up, columns, ((blame / row_peaks)[:, None, :] @ peaks)[:, 0] * shrink)
        shares = read / np.maximum(read.sum(axis=1, keepdims=True), 1e-300)
        np.add.at(down, columns, noise.sum(axis=1, keepdims=True) * shares)

    return term
