"""The arithmetic of TI's TIDL, as far as it is published. It is not bit-true.

"per_tensor" and "power_of_two" are symmetric, and a convolution rescales by a shift alone, so each
scale follows from those before it. "per_channel" is the asymmetric scheme of the newer chips.
docs/tidl-arithmetic.md says which rules are published and which are assumed.
"""

import dataclasses
import math
from collections.abc import Mapping

import numpy as np
from msgspec.structs import replace

from engine.config.quantization import Calibrator
from engine.errors import InputError
from engine.net import layers
from engine.net.coding import Coding, Linear, Real, round_half_away
from engine.net.finish import IntegerFinish, Rescale
from engine.net.layers import AnyLayer, Constant, Tensor
from engine.quantize.arithmetics import tidl_scales as rules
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
from engine.quantize.arithmetics.products import lower_product
from engine.quantize.arithmetics.tidl_ranges import shared_spans
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span
from engine.quantize.recipe import Recipe

_SMALLEST_STEP = 1e-36
_LONGEST_SHIFT = 40  # weights too small to reach the output through this are coded more coarsely
_MULTIPLIER_BITS = 16
_CHANNEL_MULTIPLIER_BITS = 8
_CHANNEL_BIAS_LIMIT = {8: 2.0**30, 16: 2.0**46}
_MOST_TERMS = 2**23  # so many products of 31 bits, times a channel's multiplier, fit int64


def _scale(coding: Coding) -> float:
    assert isinstance(coding, Linear)
    return 1 / coding.scale


def _top(coding: Coding) -> int:
    return int(np.iinfo(coding.dtype).max) + 1


def _at_scale(coding: Coding, scale: float) -> Linear:
    return Linear(1 / scale, 0, coding.dtype)


def _fixed_point(factors: np.ndarray, bits: int) -> Rescale:
    """Multipliers of this many bits, or fewer where that is exact."""
    factors = np.clip(factors, -(2.0**17), 2.0**17)  # past this, any sum but zero saturates
    shifts = np.clip(bits - np.frexp(factors)[1], 0, 62)
    multipliers = round_half_away(np.ldexp(factors, shifts)).astype(np.int64)
    low_zeros = np.frexp(multipliers & -multipliers)[1] - 1
    spare = np.where(multipliers == 0, shifts, np.minimum(low_zeros, shifts))
    return Rescale.of(multipliers >> spare, shifts - spare)


class Tidl(LinearArithmetic):
    default_calibrator: Calibrator = "mse"

    def __init__(self, recipe: Recipe) -> None:
        # In TI's importer, weights of more than 8 bits make the features 16 bits wide too.
        is_wide = (recipe.weight_bits or 8) > 8
        super().__init__(dataclasses.replace(recipe, bits=16) if is_wide else recipe)
        self._symmetric = recipe.scheme != "per_channel"
        self.has_byte_biases = self._symmetric and self.recipe.bits == 8

    def coding(self, span: Span, bits: int) -> Linear:
        signed = span.low < 0
        if signed and bits == 8 and not self._symmetric:
            step = max((span.high - span.low) / 255, _SMALLEST_STEP)
            return Linear(step, min(round(-span.low / step), 255) - 128)
        # Only the symmetric schemes let the largest value saturate.
        top = rules.top_of(bits, signed) - (not self._symmetric)
        scale = self._allowed(rules.full_scale(max(span.magnitude, top * _SMALLEST_STEP), top))
        return Linear(1 / scale, 0, f"int{bits}" if signed else f"uint{bits}")

    def fuses(self, layer: layers.Finished, activation: layers.Recode) -> bool:
        clamps_only = activation_of(activation).slope is None
        return clamps_only and not isinstance(layer, layers.Pool | layers.Mean | layers.Resize)

    def tied(self, layer: AnyLayer) -> tuple[Tensor, ...]:
        """Here these are the tensors that must have one width. `share` ties their ranges."""
        keeps_width = (
            isinstance(layer, layers.Move | layers.Resize | layers.MatMul)
            or (isinstance(layer, layers.Pool) and layer.operation == "max")
            or (isinstance(layer, layers.Function) and not layer.pointwise)
        )
        return (*layer.inputs, layer.output) if keeps_width else ()

    def share(self, spans: Mapping[str, Span], demands: Demands) -> dict[str, Span]:
        return shared_spans(spans, demands, self._symmetric)

    def input_codings(self, layer: AnyLayer, demands: Demands) -> list[Coding]:
        if not self._symmetric:
            return super().input_codings(layer, demands)
        codings = [self._stored(tensor, demands) for tensor in layer.inputs]
        if isinstance(layer, layers.Concat):
            return [self._joined(codings, layer.output, demands)] * len(codings)
        return codings

    def output_coding(self, layer: AnyLayer, demands: Demands) -> Coding:
        if layer.kind == "softmax" and not demands.readers.get(layer.output.name):
            return Real()
        source, measured = layer.inputs[0], self.measured_coding(layer.output, demands)
        same_width = bits_of(source) == demands.bits(layer.output.name)
        if isinstance(layer, layers.Pool | layers.Resize) and same_width:
            return source.coding
        if not self._symmetric:
            return measured
        codings = [tensor.coding for tensor in layer.inputs]
        match layer:
            case layers.Elementwise(operation="add" | "subtract"):
                return self._joined(codings, layer.output, demands)
            case (
                layers.Elementwise(operation="multiply", constant=None)
                | layers.MatMul(constant=None)
                | layers.Pool()
                | layers.Mean()
                | layers.Recode()
            ):
                magnitude = demands.spans[layer.output.name].magnitude
                scale = math.prod(map(_scale, codings))
                return _at_scale(measured, rules.fitting_scale(scale, magnitude, _top(measured)))
        return measured

    def lower(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        return lower_product(self, layer, demands) or super().lower(layer, demands)

    def rescale(self, factors: np.ndarray, layer: layers.Finished) -> Rescale:
        return _fixed_point(factors, _MULTIPLIER_BITS)

    def align(self, scales: list[float], layer: layers.Elementwise) -> tuple[list[Rescale], float]:
        """Each operand gets a whole multiplier, and that of the coarsest is a power of two."""
        width = max(map(bits_of, (*layer.inputs, layer.output)))
        gained = width - 2 if self._symmetric else 14
        if layer.operation in ("max", "min"):  # the result may be as fine as the finest operand
            gained = 24
        common = max(scales) / 2**gained
        return [Rescale.of(round(scale / common)) for scale in scales], common

    def lower_weighted(self, layer: Weighted, demands: Demands) -> Weighted:
        if (terms := layer.weights.codes[0].size) >= _MOST_TERMS:
            message = f"each output sums {terms:,} products, and the limit is {_MOST_TERMS - 1:,}"
            raise InputError(message, layer=layer.name)
        features = max(bits_of(layer.inputs[0]), bits_of(layer.output))
        # A layer that the 16-bit lists widen has 16-bit weights too.
        bits = 16 if features > self.recipe.bits else demands.weight_bits(layer)
        width = 16 if max(bits, features) > 8 else 8
        if self._symmetric:
            return self._per_tensor(layer, demands.spans[layer.output.name].magnitude, bits, width)
        return _per_channel(layer, bits, width)

    def _per_tensor(self, layer: Weighted, magnitude: float, bits: int, width: int) -> Weighted:
        source, result = linear(layer.inputs[0]), linear(layer.output)
        input_scale, weights = _scale(source), layer.weights.decode()
        bias_top = rules.top_of(width, signed=True)
        bias_scale = self._allowed(rules.full_scale(Span.of(layer.bias).magnitude, bias_top))
        wanted = min(
            rules.full_scale(Span.of(weights).magnitude, rules.top_of(bits, signed=True)),
            rules.full_scale(magnitude, _top(result)) * 2**_LONGEST_SHIFT / input_scale,
            1 / _SMALLEST_STEP,
        )
        input_top = rules.top_of(width, signed=source.code_range[0] < 0)
        scale = self._allowed(rules.weight_scale(wanted, input_scale, bias_scale, input_top))
        shift = rules.round_bits(input_scale * scale, magnitude, _top(result))
        result = _at_scale(result, rules.shifted_scale(input_scale, scale, shift))
        layer = replace(layer, output=replace(layer.output, coding=result))
        return replace(
            layer,
            weights=_coded(weights, np.full(len(weights), 1 / scale), bits, width),
            bias=rules.bias_in_sums(layer.bias, bias_scale, input_scale * scale, bias_top),
            finish=IntegerFinish(Rescale.of(shift_up=shift), *clamp_of(layer)),
        )

    def _allowed(self, scale: float) -> float:
        return rules.power_of_two_below(scale) if self.recipe.scheme == "power_of_two" else scale

    def _stored(self, tensor: Tensor, demands: Demands) -> Coding:
        if not isinstance(tensor.coding, Real):
            return tensor.coding
        coding = self.measured_coding(tensor, demands)
        magnitude = demands.spans[tensor.name].magnitude
        return _at_scale(coding, rules.entry_scale(magnitude, _top(coding)))

    def _joined(self, codings: list[Coding], output: Tensor, demands: Demands) -> Coding:
        measured = self.measured_coding(output, demands)
        narrowest = min(np.iinfo(coding.dtype).bits for coding in codings)
        widening = max(demands.bits(output.name) - narrowest, 0)
        scales, magnitude = list(map(_scale, codings)), demands.spans[output.name].magnitude
        scale = rules.joined_scale(scales, magnitude, _top(measured), widening)
        # An input that has this coding but for rounding needs no rescaling.
        same = (c for c in codings if c.dtype == measured.dtype and _scale(c) == scale)
        return next(same, _at_scale(measured, scale))


def _per_channel(layer: Weighted, bits: int, width: int) -> Weighted:
    """Each channel's step rises to the next that a short multiplier and a shift give exactly."""
    source, result, weights = linear(layer.inputs[0]), linear(layer.output), layer.weights.decode()
    to_factor = source.scale / result.scale
    steps = np.maximum(
        channel_magnitudes(weights) / (rules.top_of(bits, signed=True) - 1),
        np.abs(layer.bias.astype(np.float64)) / source.scale / _CHANNEL_BIAS_LIMIT[width],
    )
    least = max(2.0**-_LONGEST_SHIFT, _SMALLEST_STEP * to_factor)
    fractions, exponents = np.frexp(np.maximum(steps * to_factor, least))
    multipliers = np.ceil(np.ldexp(fractions, _CHANNEL_MULTIPLIER_BITS))
    factors = np.ldexp(multipliers, exponents - _CHANNEL_MULTIPLIER_BITS)
    steps = factors / to_factor
    return replace(
        layer,
        weights=_coded(weights, steps, bits, width),
        bias=round_half_away(layer.bias / (source.scale * steps)).astype(np.int64),
        finish=IntegerFinish(_fixed_point(factors, _CHANNEL_MULTIPLIER_BITS), *clamp_of(layer)),
    )


def _coded(weights: np.ndarray, steps: np.ndarray, bits: int, width: int) -> Constant:
    """Codes of `bits` bits, stored in `width`."""
    coded, top = coded_weights(weights, steps, f"int{width}"), rules.top_of(bits, signed=True)
    return replace(coded, codes=np.clip(coded.codes, -top, top - 1))
