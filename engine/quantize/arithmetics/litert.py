"""The integer arithmetic of LiteRT's reference kernels.

In 8 bits, activations are int8 with a zero point. In 16 bits they are symmetric int16, which is
LiteRT's "16x8" scheme. Weights are int8 with a scale for each output channel in both.
A model that states uint8 keeps it, with the kernels that LiteRT has for that type.
"""

from collections.abc import Callable, Mapping

import numpy as np
import onnx
import onnx_ir as ir
from msgspec.structs import replace

from engine.graph.values import attribute
from engine.net import layers
from engine.net.coding import Coding, Linear, PerChannel, round_half_away
from engine.net.finish import DoubleRescale, FloatFinish, IntegerFinish, Rescale, shift_half_away
from engine.net.layers import AnyLayer, Constant
from engine.net.softmax import IntegerSoftmax
from engine.quantize.arithmetics.base import in_coding, united
from engine.quantize.arithmetics.linear import (
    BIAS_LIMIT,
    BLEND_BITS,
    LinearArithmetic,
    Weighted,
    activation_of,
    bits_of,
    channel_magnitudes,
    clamp_of,
    coded_weights,
    linear,
    resized_in_fixed_point,
)
from engine.quantize.arithmetics.litert_curves import (
    FIXED_CODINGS,
    TABLES,
    concatenation_table,
    softmax_exponentials,
)
from engine.quantize.arithmetics.litert_fixed_point import fixed_point, shortened, two_roundings
from engine.quantize.arithmetics.litert_operators import as_in_the_file
from engine.quantize.arithmetics.litert_ranges import sharing_groups
from engine.quantize.arithmetics.products import lower_product
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span

_SMALLEST_SCALE = 1e-30
_PROBABILITIES = (FIXED_CODINGS["softmax"], Linear(1 / 256, 0, "uint8"))


def _float32(scale: float) -> float:
    return float(np.float32(max(scale, _SMALLEST_SCALE)))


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

    def share(self, spans: Mapping[str, Span], demands: Demands) -> dict[str, Span]:
        return united(spans, sharing_groups(spans, demands, self.tied))

    def rescale(self, factors: np.ndarray, layer: layers.Finished) -> Rescale:
        multipliers, exponents = fixed_point(factors)
        has_wide_sums = isinstance(layer, layers.Weighted | layers.MatMul | layers.Mean)
        if bits_of(layer.inputs[0]) == 8 or not has_wide_sums:
            return two_roundings(multipliers, exponents)
        # Sums of 48 bits leave 15 for the multiplier, and are rounded once.
        return Rescale.of(shortened(multipliers), np.maximum(15 - exponents, 0))

    def output_coding(self, layer: AnyLayer, demands: Demands) -> Coding:
        is_narrow = bits_of(layer.inputs[0]) == demands.bits(layer.output.name) == 8
        if layer.kind in FIXED_CODINGS and is_narrow:
            return self.kept_coding(layer.output, demands) or FIXED_CODINGS[layer.kind]
        return super().output_coding(layer, demands)

    def lower(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        if layer.kind == "requantize":
            is_legacy = layer.inputs[0].coding.dtype == layer.output.coding.dtype == "uint8"
            if is_legacy:
                return [_lookup(layer, concatenation_table)]
            return super().lower(layer, demands)
        if self.kept_coding(layer.output, demands):
            layer = as_in_the_file(layer, demands.stated)
        return self._ending_as_stated(self._in_codes(layer, demands), demands)

    def _in_codes(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        is_narrow = bits_of(layer.inputs[0]) == bits_of(layer.output) == 8
        match layer:
            case layers.Move():
                return [layer]
            case layers.Function() if is_narrow and layer.kind in TABLES:
                return [_lookup(layer, TABLES[layer.kind])]
            case layers.Function(kind="softmax") if is_narrow:
                return [_softmax(layer)]
            case layers.Recode(kind="prelu") if is_narrow:
                return [self._prelu(layer, demands)]
        return lower_product(self, layer, demands) or super().lower(layer, demands)

    def _prelu(self, layer: layers.Recode, demands: Demands) -> layers.Recode:
        """Slopes that are codes multiply first, so their scale alone sets where it rounds."""
        scale, slopes = linear(layer.inputs[0]).scale, activation_of(layer).slope
        assert slopes is not None
        finish = self.finish(layer, scale)
        if (coded := demands.stated.operand(layer, slopes)) and coded.codes.itemsize == 1:
            factor = scale * linear(coded).scale / linear(layer.output).scale
            step = two_roundings(*fixed_point(np.array([min(factor, 2.0**16)])))
            codes = coded.codes.astype(np.int64) - linear(coded).zero_point
            multipliers = shift_half_away(step.multiplier * codes, 8)
            finish = replace(
                finish, negative=Rescale.of(multipliers, step.shift_up - 8, step.shift_away)
            )
        return replace(layer, finish=finish)

    def lower_move(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        return self._ending_as_stated(super().lower_move(layer, demands), demands)

    def _ending_as_stated(self, lowered: list[AnyLayer], demands: Demands) -> list[AnyLayer]:
        """Moves and pools pass their input's coding on, where a model may state another."""
        last = lowered[-1]
        stated = self.kept_coding(last.output, demands)
        if stated is None or stated == last.output.coding:
            return lowered
        recode = layers.Recode(
            name=last.output.name,
            kind="requantize",
            sources=last.sources[-1:],
            inputs=(last.output,),
            output=in_coding(last.output, stated),
            finish=FloatFinish(),
        )
        return [*lowered, *super().lower(recode, demands)]

    def lower_weighted(self, layer: Weighted, demands: Demands) -> Weighted:
        source, result = linear(layer.inputs[0]), linear(layer.output)
        weights = _stated_weights(layer, demands) or _chosen_weights(layer)
        assert isinstance(weights.coding, PerChannel)
        sum_scales = source.scale * weights.coding.scales
        finish = self.finish(layer, sum_scales)
        if isinstance(layer, layers.Dense):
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

    def lower_resize(self, layer: layers.Resize) -> layers.Resize:
        """The kernel for uint8 blends in float, which twice the usual bits come close to."""
        if layer.output.coding.dtype != "uint8":
            return super().lower_resize(layer)
        return resized_in_fixed_point(layer, 2 * BLEND_BITS)


def _lookup(layer: AnyLayer, table: Callable[[Linear, Linear], np.ndarray]) -> layers.Lookup:
    codes = table(linear(layer.inputs[0]), linear(layer.output))
    return layers.Lookup(**layer.header(), table=codes)


def _softmax(layer: layers.Function) -> layers.Function:
    """It stays float if it is written out in several nodes, or if its output has another step."""
    first, *others = ir.from_proto(onnx.load_from_string(layer.onnx)).graph
    if others or layer.output.coding not in _PROBABILITIES:
        return layer
    exponentials = softmax_exponentials(linear(layer.inputs[0]).scale)
    return replace(layer, softmax=IntegerSoftmax(attribute(first, "axis", -1), exponentials))


def _scales_for_bias(layer: Weighted) -> np.ndarray:
    """The least weight scales at which the bias fits its width."""
    source = layer.inputs[0]
    magnitudes = np.abs(layer.bias.astype(np.float64))
    return magnitudes / linear(source).scale / BIAS_LIMIT[bits_of(source)]


def _stated_weights(layer: Weighted, demands: Demands) -> Constant | None:
    if (weights := demands.stated.weights(layer)) is None:
        return None
    assert isinstance(weights.coding, PerChannel)
    # A stated bias may fill its int32, which is twice the limit for a chosen one.
    return weights if (_scales_for_bias(layer) <= 2.001 * weights.coding.scales).all() else None


def _chosen_weights(layer: Weighted) -> Constant:
    """A scale rises until the bias fits its width, and the rescaling factor its shift."""
    weights = layer.weights.decode()
    ratio = linear(layer.output).scale / linear(layer.inputs[0]).scale
    floors = (
        channel_magnitudes(weights) / 127,
        _scales_for_bias(layer),
        np.full(len(weights), max(ratio * 2.0**-31, _SMALLEST_SCALE)),
    )
    return coded_weights(weights, np.max(floors, axis=0).astype(np.float32).astype(np.float64))
