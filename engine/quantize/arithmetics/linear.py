"""Lowering for chips whose codes are linear. They differ in how they rescale and code weights."""

from abc import abstractmethod
from typing import TypeVar

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import Linear, PerChannel, round_half_away
from engine.net.finish import FloatFinish, IntegerFinish, Rescale
from engine.net.layers import AnyLayer, Constant, Tensor
from engine.quantize.arithmetics.base import Arithmetic, tabulated
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span

Weighted = TypeVar("Weighted", layers.Convolution, layers.Dense)

BLEND_BITS = 10
BIAS_LIMIT = {8: 2.0**30, 16: 2.0**40}  # by width; it leaves room in the sum for the products
_BLOCK = 2**15  # weights that are rounded at once, within the CPU's cache


def linear(tensor: Tensor | Constant) -> Linear:
    assert isinstance(tensor.coding, Linear)
    return tensor.coding


def bits_of(tensor: Tensor) -> int:
    return 8 * np.dtype(tensor.coding.dtype).itemsize


def activation_of(layer: layers.Finished) -> FloatFinish:
    assert isinstance(layer.finish, FloatFinish)
    return layer.finish


def clamp_of(layer: layers.Finished) -> tuple[int, int]:
    """The codes of the activation's limits."""
    activation = activation_of(layer)
    low, high = linear(layer.output).encode(np.array([activation.low, activation.high])).tolist()
    return low, high


def channel_magnitudes(weights: np.ndarray) -> np.ndarray:
    return np.abs(weights).reshape(len(weights), -1).max(axis=1).astype(np.float64)


def coded_weights(weights: np.ndarray, scales: np.ndarray, dtype: str = "int8") -> Constant:
    divisors = np.broadcast_to(scales.astype(np.float32), len(weights))
    divisors = divisors.reshape(-1, *[1] * (weights.ndim - 1))
    codes, limits = np.empty(weights.shape, dtype), np.iinfo(dtype)
    stride = max(_BLOCK * len(weights) // weights.size, 1)
    for start in range(0, len(weights), stride):
        filters = slice(start, start + stride)
        steps = weights[filters] / divisors[filters]
        codes[filters] = np.clip(round_half_away(steps), limits.min, limits.max)
    return Constant(codes, PerChannel(scales, dtype))


class LinearArithmetic(Arithmetic):
    @abstractmethod
    def rescale(self, factors: np.ndarray, layer: layers.Finished) -> Rescale:
        """Integers that multiply this layer's sums by these factors, which may be negative."""

    @abstractmethod
    def lower_weighted(self, layer: Weighted, demands: Demands) -> Weighted:
        """A convolution or a dense layer, with codes for its weights and bias."""

    @abstractmethod
    def align(self, scales: list[float], layer: layers.Elementwise) -> tuple[list[Rescale], float]:
        """What brings operands of these scales to a common one, and that scale."""

    def lower(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        match layer:
            case layers.Convolution():
                return [self.lower_weighted(layer, demands)]
            case layers.Dense():
                return [self.lower_weighted(layer, demands)]
            case layers.Elementwise():
                return [self.lower_elementwise(layer, demands)]
            case layers.Mean():
                return [self.lower_mean(layer)]
            case layers.Resize():
                return [self.lower_resize(layer)]
            case layers.Pool() | layers.Recode():
                return [replace(layer, finish=self.finish(layer, linear(layer.inputs[0]).scale))]
        assert isinstance(layer, layers.Function)
        return [tabulated(layer)]

    def finish(self, layer: layers.Finished, sum_scale: np.ndarray | float) -> IntegerFinish:
        """What takes sums in units of `sum_scale` through the activation to the output's codes."""
        factors = np.array(sum_scale, np.float64, ndmin=1) / linear(layer.output).scale
        slope = activation_of(layer).slope
        rescale = Rescale.of() if (factors == 1).all() else self.rescale(factors, layer)
        negative = None if slope is None else self.rescale(factors * slope, layer)
        return IntegerFinish(rescale, *clamp_of(layer), negative)

    def lower_elementwise(self, layer: layers.Elementwise, demands: Demands) -> layers.Elementwise:
        scales = [linear(tensor).scale for tensor in layer.inputs]
        if layer.constant is not None:
            constant = self._operand(layer, layer.constant.decode(), demands)
            layer, scales = replace(layer, constant=constant), [*scales, linear(constant).scale]
        if layer.operation == "multiply":
            return replace(layer, finish=self.finish(layer, scales[0] * scales[1]))
        alignment, common = self.align(scales, layer)
        return replace(layer, alignment=tuple(alignment), finish=self.finish(layer, common))

    def _operand(self, layer: AnyLayer, values: np.ndarray, demands: Demands) -> Constant:
        source, stated = layer.inputs[0], demands.stated.operand(layer, values)
        if stated and self.keeps(linear(stated), bits_of(source)):
            return stated
        span = Span.of(values) if values.any() else Span(0.0, linear(source).scale)
        coding = self.coding(span, bits_of(source))
        return Constant(coding.encode(values), coding)

    def lower_mean(self, layer: layers.Mean) -> layers.Mean:
        height, width = layers.as_image(layer.inputs[0].shape)[2:]
        sum_scale = linear(layer.inputs[0]).scale / (height * width)
        return replace(layer, finish=self.finish(layer, sum_scale))

    def lower_resize(self, layer: layers.Resize) -> layers.Resize:
        return resized_in_fixed_point(layer, BLEND_BITS)


def resized_in_fixed_point(layer: layers.Resize, bits: int) -> layers.Resize:
    """The output keeps the input's coding."""

    def fixed_point(blend: layers.Blend) -> layers.Blend:
        far = np.rint(blend.weights[1] * 2**bits).astype(np.int64)
        return replace(blend, weights=np.stack([2**bits - far, far]))

    finish = IntegerFinish(Rescale.of(shift_away=2 * bits), *clamp_of(layer))
    rows, columns = fixed_point(layer.rows), fixed_point(layer.columns)
    return replace(layer, rows=rows, columns=columns, finish=finish)
