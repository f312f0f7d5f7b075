"""The integer arithmetic of LiteRT's reference kernels.

In 8 bits, activations are int8 with a zero point. In 16 bits they are symmetric int16, which is
LiteRT's "16x8" scheme. Weights are int8 with a scale for each output channel in both.
"""

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import Linear, PerChannel, round_half_away
from engine.net.finish import DoubleRescale, FloatFinish, IntegerFinish, Rescale
from engine.net.layers import AnyLayer, Constant
from engine.quantize.arithmetics.base import in_coding
from engine.quantize.arithmetics.linear import (
    LinearArithmetic,
    Weighted,
    activation_of,
    bits_of,
    channel_magnitudes,
    clamp_of,
    coded_weights,
    linear,
)
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span

_SMALLEST_SCALE = 1e-30
_BIAS_LIMIT = {8: 2.0**30, 16: 2.0**40}  # leaves room in the sum for the products


def _float32(scale: float) -> float:
    return float(np.float32(max(scale, _SMALLEST_SCALE)))


def fixed_point(factors: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Multipliers of 31 bits and exponents: factor = multiplier * 2**(exponent - 31)."""
    fractions, exponents = np.frexp(np.clip(factors, -(2.0**29), 2.0**29))
    multipliers = round_half_away(fractions * 2.0**31).astype(np.int64)
    carried = np.abs(multipliers) == 2**31
    multipliers, exponents = multipliers >> carried, exponents + carried
    vanishes = exponents < -31
    return np.where(vanishes, 0, multipliers), np.where(vanishes, 0, exponents)


def two_roundings(multipliers: np.ndarray, exponents: np.ndarray) -> Rescale:
    return Rescale.of(multipliers, 31 - np.maximum(exponents, 0), np.maximum(-exponents, 0))


class LiteRt(LinearArithmetic):
    keeps_stated_layers = True

    def keeps(self, stated: Linear, bits: int) -> bool:
        if bits == 16:
            return stated.dtype == "int16" and not stated.zero_point
        return stated.dtype in ("int8", "uint8")

    def coding(self, span: Span, bits: int) -> Linear:
        if bits == 16:
            return Linear(_float32(span.magnitude / 32767), 0, "int16")
        scale = _float32((span.high - span.low) / 255)
        return Linear(scale, min(round(-span.low / scale), 255) - 128)

    def fuses(self, layer: layers.Finished, activation: layers.Recode) -> bool:
        clamps_only = activation_of(activation).slope is None
        return clamps_only and not isinstance(layer, layers.Mean | layers.Resize)

    def rescale(self, factors: np.ndarray, layer: layers.Finished) -> Rescale:
        multipliers, exponents = fixed_point(factors)
        has_wide_sums = isinstance(layer, layers.Convolution | layers.Dense | layers.Mean)
        if bits_of(layer.inputs[0]) == 8 or not has_wide_sums:
            return two_roundings(multipliers, exponents)
        # Sums of 48 bits leave 15 for the multiplier, and are rounded once.
        reduced = np.minimum((multipliers + 2**15) >> 16, 2**15 - 1)
        return Rescale.of(reduced, np.maximum(15 - exponents, 0))

    def lower(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        return self._ending_as_stated(super().lower(layer, demands), demands)

    def lower_move(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        return self._ending_as_stated(super().lower_move(layer, demands), demands)

    def _ending_as_stated(self, lowered: list[AnyLayer], demands: Demands) -> list[AnyLayer]:
        """Moves and pools pass their input's coding on, where a model may state another."""
        last = lowered[-1]
        stated = self.kept_coding(last.output, demands)
        if last.kind == "requantize" or stated in (None, last.output.coding):
            return lowered
        assert stated is not None
        recode = layers.Recode(
            name=last.output.name,
            kind="requantize",
            sources=last.sources[-1:],
            inputs=(last.output,),
            output=in_coding(last.output, stated),
            finish=FloatFinish(),
        )
        return [*lowered, *self.lower(recode, demands)]

    def lower_weighted(self, layer: Weighted, demands: Demands) -> Weighted:
        source, result = linear(layer.inputs[0]), linear(layer.output)
        weights = _stated_weights(layer, demands) or _chosen_weights(layer)
        assert isinstance(weights.coding, PerChannel)
        sum_scales = source.scale * weights.coding.scales
        finish = self.finish(layer, sum_scales)
        if isinstance(layer, layers.Dense) and bits_of(layer.inputs[0]) == 8:
            finish = replace(finish, rescale=DoubleRescale(sum_scales / result.scale))
        if (bias := demands.stated.bias(layer, sum_scales)) is None:
            bias = round_half_away(layer.bias / sum_scales).astype(np.int64)
        return replace(layer, weights=weights, bias=bias, finish=finish)

    def align(self, scales: list[float], layer: layers.Elementwise) -> tuple[list[Rescale], float]:
        """Operands gain some low bits, and are scaled to twice the larger of their scales."""
        gained = 20 if max(map(bits_of, layer.inputs)) == 8 else 15
        common = 2 * max(scales)
        steps = [two_roundings(*fixed_point(np.array([scale / common]))) for scale in scales]
        return [replace(s, shift_up=s.shift_up - gained) for s in steps], common / 2**gained

    def lower_mean(self, layer: layers.Mean) -> layers.Mean:
        """The multiplier is divided by the count, in integers."""
        if bits_of(layer.inputs[0]) != 8:
            return super().lower_mean(layer)
        height, width = layers.as_image(layer.inputs[0].shape)[2:]
        factor = linear(layer.inputs[0]).scale / linear(layer.output).scale
        multiplier, exponent = fixed_point(np.array([factor]))
        count = height * width
        gained = np.minimum(count.bit_length() - 1, 31 + exponent)
        rescale = two_roundings((multiplier << gained) // count, exponent - gained)
        return replace(layer, finish=IntegerFinish(rescale, *clamp_of(layer)))


def _scales_for_bias(layer: Weighted) -> np.ndarray:
    """The least weight scales at which the bias fits its width."""
    source = layer.inputs[0]
    return (
        np.abs(layer.bias.astype(np.float64)) / linear(source).scale / _BIAS_LIMIT[bits_of(source)]
    )


def _stated_weights(layer: Weighted, demands: Demands) -> Constant | None:
    if (weights := demands.stated.weights(layer)) is None:
        return None
    assert isinstance(weights.coding, PerChannel)
    # A stated bias may fill its int32, which is twice the limit for a chosen one.
    return weights if (_scales_for_bias(layer) <= 2.001 * weights.coding.scales).all() else None


def _chosen_weights(layer: Weighted) -> Constant:
    """A scale rises until the bias fits its width, and the rescaling factor its shift."""
    weights, ratio = (
        layer.weights.decode(),
        linear(layer.output).scale / linear(layer.inputs[0]).scale,
    )
    floors = (
        channel_magnitudes(weights) / 127,
        _scales_for_bias(layer),
        np.full(len(weights), max(ratio * 2.0**-31, _SMALLEST_SCALE)),
    )
    return coded_weights(weights, np.max(floors, axis=0).astype(np.float32).astype(np.float64))
