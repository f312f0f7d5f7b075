"""Cross-layer equalization: the gains under which rounding costs the outputs least.

Nagel et al. (2019) balance the weights of two layers. Here the same freedom also balances the
activations, and reaches through sums, concatenations and pooling. The noise of each rounding is a
step, set by the largest channel, times how much the outputs feel it. The total is convex in the
logarithms of the gains, so a few multiplicative steps find its minimum.
"""

from collections import defaultdict
from collections.abc import Callable, Mapping

import networkx as nx
import numpy as np

from engine.net import layers
from engine.net.layers import AnyLayer, Tensor
from engine.quantize.channels import Channels
from engine.quantize.demands import Demands
from engine.quantize.tuning.gains import Gains, by_channel, carried_channels, channel_count, clip_of

_NORM = 8  # of the smooth stand-in for a maximum
_STEPS = 120
_WIDEST_GAIN = 2.0**10
_ROOM_BELOW_A_CLIP = 1.1
_LEFT_BY_FITTING = 0.3  # of the weights' rounding noise
_FAINTEST = 1 / 32  # of the usual channel's range: samples understate a rarely active one's

# Adds the slopes of one rounding's noise, by the log of each gain, to what pushes it up and down.
Term = Callable[[np.ndarray, np.ndarray, np.ndarray], None]


def equalizing_gains(
    demands: Demands, measured: Mapping[str, Channels], shares_weight_scale: bool
) -> Gains:
    classes, lowest, highest = _classes(demands, measured)
    felt = _importance(demands, measured)
    terms = [
        _activation_term(classes[name], measured[name], felt[name])
        for name, writer in demands.writers.items()
        if name in measured and not isinstance(writer, layers.Reshape | layers.Transpose)
    ]
    terms += [
        _weight_term(layer, classes, measured, felt[layer.output.name], shares_weight_scale)
        for layer in demands.layers
        if isinstance(layer, layers.Weighted)
    ]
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
    links = nx.utils.UnionFind()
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


def _importance(demands: Demands, measured: Mapping[str, Channels]) -> dict[str, np.ndarray]:
    """The outputs' relative noise, for white noise of power 1 in one channel of a tensor."""
    felt: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1))
    for layer in reversed(demands.layers):
        name, count = layer.output.name, channel_count(layer.output)
        felt[name] = felt[name] + np.zeros(count)
        if name in demands.exits:
            felt[name] += 1 / (_power(layer.output, measured).sum() or 1)
        # A rectifier passes about half of what reaches it.
        rectifies = getattr(getattr(layer, "finish", None), "low", None) == 0
        after = felt[name] / (2 if rectifies else 1)
        if isinstance(layer, layers.Weighted):
            squares = np.square(by_channel(layer), dtype=np.float64).sum(axis=3)
            before = {layer.inputs[0]: (after.reshape(len(squares), 1, -1) @ squares).ravel()}
        else:
            before = {
                t: np.full(channel_count(t), after.sum() / channel_count(t)) for t in layer.inputs
            }
            for tensor, origin in carried_channels(layer):
                passed = after * _attenuation(layer, tensor, measured)
                kept = origin >= 0
                before[tensor] = np.bincount(origin[kept], passed[kept], channel_count(tensor))
        for tensor, share in before.items():
            felt[tensor.name] = felt[tensor.name] + share
    return felt


def _attenuation(
    layer: AnyLayer, source: Tensor, measured: Mapping[str, Channels]
) -> np.ndarray | float:
    match layer:
        case layers.Mean():
            return 1 / float(np.prod(source.shape[2:]))
        case layers.Pool(operation="average"):
            return 1 / float(np.prod(layer.window.kernel))
        case layers.Elementwise(operation="multiply"):
            before = _power(source, measured)
            return _power(layer.output, measured) / np.maximum(before, before.mean() * 1e-6 or 1)
    return 1.0


def _power(tensor: Tensor, measured: Mapping[str, Channels]) -> np.ndarray:
    channels = measured.get(tensor.name)
    return np.ones(channel_count(tensor)) if channels is None else channels.power


def _activation_term(members: np.ndarray, channels: Channels, felt: np.ndarray) -> Term:
    sizes = channels.magnitude
    sizes = np.maximum(sizes, np.median(sizes[sizes > 0]) * _FAINTEST if sizes.any() else 1)
    codes = 127 if channels.low.min() < 0 else 255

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
    power = _power(source, measured).reshape(groups, -1) * cells * _LEFT_BY_FITTING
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
