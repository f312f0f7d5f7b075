"""The integer arithmetic of LiteRT's reference kernels.

In 8 bits, activations are int8 with a zero point. In 16 bits they are symmetric int16, which is
LiteRT's "16x8" scheme. Weights are int8 with a scale for each output channel in both.
"""

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import Linear, round_half_away
from engine.net.finish import DoubleRescale, IntegerFinish, Rescale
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

    def lower_weighted(self, layer: Weighted, demands: Demands) -> Weighted:
        source, result, bits = (
            linear(layer.inputs[0]),
            linear(layer.output),
            bits_of(layer.inputs[0]),
        )
        weights = layer.weights.decode()
        # A scale rises until the bias fits its width, and the rescaling factor its shift.
        floors = (
            channel_magnitudes(weights) / 127,
            np.abs(layer.bias.astype(np.float64)) / source.scale / _BIAS_LIMIT[bits],
            np.full(len(weights), max(result.scale / source.scale * 2.0**-31, _SMALLEST_SCALE)),
        )
        scales = np.max(floors, axis=0).astype(np.float32).astype(np.float64)
        sum_scales = source.scale * scales
        finish = self.finish(layer, sum_scales)
        if isinstance(layer, layers.Dense) and bits == 8:
            finish = replace(finish, rescale=DoubleRescale(sum_scales / result.scale))
        bias = round_half_away(layer.bias / sum_scales).astype(np.int64)
        return replace(layer, weights=coded_weights(weights, scales), bias=bias, finish=finish)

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
