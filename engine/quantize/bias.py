"""A lowered layer's bias in real numbers, and its correction for the mean error of the weights."""

from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import Linear, PerChannel, Real
from engine.net.layers import Constant
from engine.net.nvdla.sdp import Sdp
from engine.quantize.histogram import Histogram
from engine.quantize.lowering import Lower, Refiner

_FEWEST_VALUES = 8  # of a channel: the mean of fewer would add more error than it removes


def stored_bias(layer: layers.Weighted) -> Constant:
    """An integer bias is in the units of the sums: the input's scale times the filter's."""
    if layer.bias.dtype.kind == "f":
        return Constant(layer.bias, Real())
    source, filters, codes = layer.inputs[0].coding, layer.weights.coding, layer.bias
    assert isinstance(source, Linear) and isinstance(filters, Linear | PerChannel)
    finish = layer.finish
    if isinstance(finish, Sdp) and finish.bs and finish.bs.alu and finish.bs.alu.operation == "sum":
        codes = codes + finish.bs.alu.operand.read(2)  # NVDLA adds it after the sums
    scales = filters.scales if isinstance(filters, PerChannel) else filters.scale
    return Constant(codes, PerChannel(np.full(len(codes), source.scale) * scales, "int64"))


class MeanCorrection(Refiner):
    """Rounded weights shift each output by their errors times the inputs' means (Nagel, 2019)."""

    def __init__(self, histograms: Mapping[str, Histogram]) -> None:
        self._histograms = histograms

    def lower(self, layer: layers.Weighted, lower: Lower) -> layers.Weighted:
        plain, source = lower(layer), self._histograms.get(layer.inputs[0].name)
        if source is None or source.channels is None or source.skipped:
            return plain
        if source.channels.count < _FEWEST_VALUES:
            return plain
        errors = plain.weights.decode() - layer.weights.decode()
        groups = len(source.channels.mean) // errors.shape[1]
        errors = errors.reshape(groups, len(errors) // groups, errors.shape[1], -1)
        if isinstance(layer, layers.Convolution):
            summed = np.einsum("goic,c->goi", errors, _reach(layer))
        else:
            summed = errors[..., 0]
        shift = np.einsum("goi,gi->go", summed, source.channels.mean.reshape(groups, -1))
        corrected = lower(replace(layer, bias=(layer.bias - shift.ravel()).astype(np.float32)))
        # Where the bias limits the weights' scale, a new one would bring other errors.
        return corrected if np.array_equal(corrected.weights.codes, plain.weights.codes) else plain


def _reach(layer: layers.Convolution) -> np.ndarray:
    """For each cell of the kernel, the share of outputs at which it sees the input, not a zero."""
    rows, columns = (
        layer.places_read(axis, np.arange(size))[1].mean(axis=0)
        for axis, size in enumerate(layers.as_image(layer.output.shape)[2:])
    )
    return np.outer(rows, columns).ravel().astype(np.float32)
