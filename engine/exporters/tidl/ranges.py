"""The network's ranges as TIDL's ranges file, and its weights on TIDL's grid."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
from google.protobuf import text_format

from engine.config.tidl_ranges import message_class
from engine.config.vendor.tidl_fields import ELEMENT_TYPES
from engine.exporters.vendor.tuned import Numbers, on_same_grid
from engine.net import layers
from engine.net.coding import Linear, PerChannel
from engine.net.layers import AnyLayer
from engine.net.network import CpuLayer, Network
from engine.quantize.bias import stored_bias

# A scale that is a shift away from its input's holds any range in its top octave. One a little
# inside gives the same shift, however the scales before it were rounded.
_INSIDE = 0.99
_JUST_BELOW = 1 - 2e-6  # more than float32 can be off
_TYPE_CODES = {name: code for code, name in ELEMENT_TYPES.items()}
_LAYER_TYPES = {
    "TIDL_DataLayer": ("quantize",),
    "TIDL_ConvolutionLayer": ("convolution", "depthwise"),
    "TIDL_Deconv2DLayer": ("deconvolution",),
    "TIDL_InnerProductLayer": ("dense", "matmul"),
    "TIDL_PoolingLayer": ("max_pool", "average_pool", "global_average_pool"),
    "TIDL_EltWiseLayer": ("add", "subtract", "multiply", "divide", "max", "min"),
    "TIDL_ConcatLayer": ("concat",),
    "TIDL_SliceLayer": ("slice",),
    "TIDL_ResizeLayer": ("resize",),
    "TIDL_ReshapeLayer": ("reshape",),
    "TIDL_TransposeLayer": ("transpose",),
    "TIDL_PadLayer": ("pad",),
    "TIDL_SoftMaxLayer": ("softmax",),
}
_BY_KIND = {kind: name for name, kinds in _LAYER_TYPES.items() for kind in kinds}
_ACTIVATION = "TIDL_BatchNormLayer"


def symmetric_numbers(layer: layers.Weighted) -> Numbers:
    """Biases are codes times one whole number, which TIDL takes from the largest of them. So that
    one is moved outward as far as it keeps its code."""
    bias, top = stored_bias(layer).decode(), np.iinfo(layer.weights.codes.dtype).max + 1
    codes = layer.bias // max(np.gcd.reduce(layer.bias), 1)
    place = np.abs(codes).argmax()
    if (size := abs(codes[place])) > top // 2:
        reach = top if codes[place] == top - 1 else min(size + 0.49, top)
        bias[place] *= reach / size * _JUST_BELOW
    return on_same_grid(layer.weights, saturates=True), bias


def coded_layers(network: Network, names: Collection[str]) -> Iterator[AnyLayer]:
    """The first writer of each of these tensors, where it gives codes."""
    waiting = set(names)
    for layer in network.layers():
        if isinstance(layer, CpuLayer) or not isinstance(layer.output.coding, Linear):
            continue
        if layer.output.name in waiting and layer.kind != layers.LAYOUT:
            waiting.remove(layer.output.name)
            yield layer


def ranges_text(network: Network, names: dict[str, str]) -> str:
    """`names` holds the exported name of each tensor that is exported."""
    message = message_class()(quant_type="SYMMETRIC", calib_type="PERTENSOR")
    for layer in coded_layers(network, names):
        coding = layer.output.coding
        assert isinstance(coding, Linear)
        entry = message.layers.add(
            layer_name=names[layer.output.name],
            layer_type=_BY_KIND.get(layer.kind, _ACTIVATION),
            bit_depth=np.dtype(coding.dtype).itemsize,
        )
        lowest, highest = coding.code_range
        is_measured = isinstance(layer, layers.Lookup | layers.Function) or (
            isinstance(layer, layers.Elementwise) and layer.constant is not None
        )
        top = (highest + 1) * coding.scale * (1 if is_measured else _INSIDE)
        _describe(entry.outputs.add(), -top if lowest else 0.0, top, coding.dtype, coding.scale)
        if isinstance(layer, layers.Weighted):
            _describe_numbers(entry, layer)
    message.num_layers = len(message.layers)
    return str(text_format.MessageToString(message, as_utf8=True))


def _describe_numbers(entry: Any, layer: layers.Weighted) -> None:
    (weights, bias), coding = symmetric_numbers(layer), layer.weights.coding
    assert isinstance(coding, PerChannel)
    _describe(entry.weights.add(), weights.min(), weights.max(), coding.dtype, coding.scales[0])
    step = float(np.abs(bias).max()) / (np.iinfo(coding.dtype).max + 1) or 1.0
    _describe(entry.bias.add(), bias.min(), bias.max(), coding.dtype, step)
    entry.bias[0].size = len(bias)
    entry.bias[0].value.extend(float(str(value)) for value in bias)


def _describe(tensor: Any, low: float, high: float, dtype: str, step: float) -> None:
    tensor.min, tensor.max, tensor.size = float(low), float(high), 1
    tensor.element_type = _TYPE_CODES[dtype]
    tensor.scale.append(1 / step)
    tensor.zero_point.append(0)
