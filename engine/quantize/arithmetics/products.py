"""Matrix products of two tensors, and recurrent layers, for chips whose codes are linear.

LiteRT works an LSTM's factors out in float32, which decides a code now and then.
"""

from functools import partial

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import Linear, PerChannel, round_half_away
from engine.net.finish import IntegerFinish
from engine.net.layers import AnyLayer, Constant
from engine.quantize.arithmetics import recurrent
from engine.quantize.arithmetics.base import in_coding
from engine.quantize.arithmetics.linear import (
    BIAS_LIMIT,
    LinearArithmetic,
    bits_of,
    channel_magnitudes,
    coded_weights,
    linear,
)
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span
from engine.simulate.gates import GATE_SCALE
from engine.targets.recurrent import RECURRENT

# LiteRT cuts the inputs' part of a gate off at 8, though the recalled part may bring it back.
# A model that states no scales of its own gets this many times that range.
_HEADROOM = 8
_SMALLEST_FACTOR = 2.0**-31


def lower_product(
    arithmetic: LinearArithmetic, layer: AnyLayer, demands: Demands
) -> list[AnyLayer]:
    """No layers if this one is of another kind."""
    match layer:
        case layers.MatMul():
            return [_matmul(arithmetic, layer, demands)]
        case layers.Dense() if layer.kind in RECURRENT.values():
            is_stated = demands.stated.weights(layer) is not None
            gates = Linear(GATE_SCALE * (1 if is_stated else _HEADROOM), 0, "int16")
            return [_into_gates(arithmetic, demands, gates, layer)]
        case layers.Recurrent():
            return [_recurrent(arithmetic, layer, demands)]
    return []


def _matmul(arithmetic: LinearArithmetic, layer: layers.MatMul, demands: Demands) -> layers.MatMul:
    scales = [linear(tensor).scale for tensor in layer.inputs]
    if layer.constant is not None:
        values, bits = layer.constant.decode(), bits_of(layer.inputs[0])
        constant = demands.stated.operand(layer, values)
        if constant is None or not arithmetic.keeps(linear(constant), bits):
            coding = arithmetic.coding(Span.of(values) if values.any() else Span(0, 1), bits)
            constant = Constant(coding.encode(values), coding)
        layer, scales = replace(layer, constant=constant), [*scales, linear(constant).scale]
    sum_scale = scales[0] * scales[1]
    return replace(layer, finish=arithmetic.finish(layer, sum_scale))


def _recurrent(
    arithmetic: LinearArithmetic, layer: layers.Recurrent, demands: Demands
) -> layers.Recurrent:
    state, hidden = recurrent.state_coding(layer, demands), layer.feed.output
    fed = arithmetic.kept_coding(hidden, demands) or arithmetic.coding(
        recurrent.fed_span(layer, demands), demands.bits(hidden.name)
    )
    if layer.gives_state:
        layer = replace(layer, output=in_coding(layer.output, state))
    product = partial(_into_gates, arithmetic, demands, Linear(GATE_SCALE, 0, "int32"))
    return recurrent.lowered_steps(layer, state, fed, product, partial(_recode, arithmetic))


def _into_gates(
    arithmetic: LinearArithmetic, demands: Demands, gates: Linear, layer: layers.Dense
) -> layers.Dense:
    """The inputs' part of a gate saturates by itself, and the recalled part only in the sum."""
    source = linear(layer.inputs[0])
    weights = demands.stated.weights(layer) or _chosen_weights(layer)
    assert isinstance(weights.coding, PerChannel)
    scales = weights.coding.scales
    factors = scales.astype(np.float32) * np.float32(source.scale) / np.float32(gates.scale)
    rescale = arithmetic.rescale(factors.astype(np.float64), layer)
    return replace(
        layer,
        output=in_coding(layer.output, gates),
        weights=weights,
        bias=round_half_away(layer.bias / (source.scale * scales)).astype(np.int64),
        finish=IntegerFinish(rescale, *gates.code_range),
    )


def _chosen_weights(layer: layers.Dense) -> Constant:
    weights, source = layer.weights.decode(), layer.inputs[0]
    for_bias = np.abs(layer.bias.astype(np.float64)) / BIAS_LIMIT[bits_of(source)]
    least = np.maximum(for_bias, GATE_SCALE * _HEADROOM * _SMALLEST_FACTOR) / linear(source).scale
    scales = np.maximum(channel_magnitudes(weights) / 127, least)
    return coded_weights(weights, scales.astype(np.float32).astype(np.float64))


def _recode(arithmetic: LinearArithmetic, layer: layers.Recode) -> layers.Recode:
    result = linear(layer.output)
    factor = float(np.float32(linear(layer.inputs[0]).scale / result.scale))
    rescale = arithmetic.rescale(np.array([factor]), layer)
    return replace(layer, finish=IntegerFinish(rescale, *result.code_range))
