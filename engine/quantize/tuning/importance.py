"""An estimate of how much the outputs feel noise in each tensor."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from engine.net import layers
from engine.net.layers import AnyLayer, Tensor
from engine.quantize.channels import Channels
from engine.quantize.demands import Demands
from engine.quantize.histogram import Histogram
from engine.quantize.tuning.gains import by_channel, carried_channels, channel_count


def importance(demands: Demands, measured: Mapping[str, Channels]) -> dict[str, np.ndarray]:
    """The outputs' relative noise, for white noise of power 1 in one channel of a tensor."""
    felt: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(1))
    for layer in reversed(demands.layers):
        name, count = layer.output.name, channel_count(layer.output)
        felt[name] = felt[name] + np.zeros(count)
        if name in demands.exits:
            felt[name] += 1 / (power_of(layer.output, measured).sum() or 1)
        # A rectifier passes about half of what reaches it.
        rectifies = getattr(getattr(layer, "finish", None), "low", None) == 0
        after = felt[name] / (2 if rectifies else 1)
        if isinstance(layer, layers.Weighted):
            squares = np.square(by_channel(layer), dtype=np.float64).sum(axis=3)
            shares = (after.reshape(len(squares), 1, -1) @ squares).ravel()
            # Squared weights miss that trained filters are aligned with the signal, and the lack
            # would compound with depth. So a layer is taken to keep the ratio of noise to signal.
            signal = shares @ _variance(layer.inputs[0], measured)
            wanted = felt[name] @ _variance(layer.output, measured)
            before = {layer.inputs[0]: shares * (wanted / signal if signal and wanted else 1)}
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
            before = power_of(source, measured)
            return power_of(layer.output, measured) / np.maximum(before, before.mean() * 1e-6 or 1)
    return 1.0


def power_of(tensor: Tensor, measured: Mapping[str, Channels]) -> np.ndarray:
    channels = measured.get(tensor.name)
    return np.ones(channel_count(tensor)) if channels is None else channels.power


def _variance(tensor: Tensor, measured: Mapping[str, Channels]) -> np.ndarray:
    channels = measured.get(tensor.name)
    return np.ones(channel_count(tensor)) if channels is None else channels.variance


def channels_of(histograms: Mapping[str, Histogram]) -> dict[str, Channels]:
    return {name: h.channels for name, h in histograms.items() if h.channels and not h.skipped}
