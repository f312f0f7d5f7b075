"""NVDLA in int8: symmetric codes, programmed by the rules of NVIDIA's compiler."""

import math
from collections.abc import Mapping
from itertools import zip_longest
from typing import Literal

import numpy as np
from msgspec.structs import replace

from engine.errors import InputError
from engine.events import counted, log
from engine.net import layers
from engine.net.coding import Coding, Linear, PerChannel
from engine.net.finish import Rescale
from engine.net.layers import AnyLayer, Constant, Tensor, Window
from engine.net.nvdla.integers import Converter
from engine.net.nvdla.sdp import Alu, Multiplier, Operand, Sdp, Unit
from engine.net.nvdla.windows import RECIPROCAL_BITS, Pdp
from engine.quantize.arithmetics import nvdla_registers as registers
from engine.quantize.arithmetics.base import Arithmetic
from engine.quantize.arithmetics.linear import Weighted, activation_of, clamp_of, linear
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span
from engine.quantize.recipe import Recipe

_TOLERATED_BIAS_ERROR = 4  # in steps of the output


class Nvdla(Arithmetic):
    def __init__(self, recipe: Recipe) -> None:
        super().__init__(recipe)
        asked = {
            "precision": recipe.bits != 8,
            "weight_bits": recipe.weight_bits not in (None, 8),
            "sparsity": recipe.sparsity,
            "wide_inputs": recipe.wide_inputs,
            "wide_outputs": recipe.wide_outputs,
            "wide_weights": recipe.wide_weights,
        }
        if refused := ", ".join(name for name, is_asked in asked.items() if is_asked):
            raise InputError(f"NVDLA has dense 8-bit weights and 8-bit tensors: remove {refused}")

    def coding(self, span: Span, bits: int) -> Linear:
        return Linear(float(np.float32(max(span.magnitude / 127, 1e-30))))

    def fuses(self, layer: layers.Finished, activation: layers.Recode) -> bool:
        """SDP's ReLU is free. An upper limit takes an ALU, which only a convolution has spare."""
        limits = activation_of(activation)
        if limits.slope is not None or limits.low not in (0, -math.inf):
            return False
        if isinstance(layer, layers.Convolution | layers.Dense) and layer.kind != "scale":
            return True
        return limits.high == math.inf and isinstance(
            layer, layers.Convolution | layers.Elementwise
        )

    def tied(self, layer: AnyLayer) -> tuple[Tensor, ...]:
        if isinstance(layer, layers.Mean):
            return (*layer.inputs, layer.output)
        return layer.inputs if _joins_codes(layer) else super().tied(layer)

    def share(self, spans: Mapping[str, Span], demands: Demands) -> dict[str, Span]:
        """Of given scales, an Add's later input imposes its own, however much that clips."""
        if self.recipe.scale_table is None and not _states_board_scales(demands):
            return super().share(spans, demands)
        order = {layer.output.name: place for place, layer in enumerate(demands.layers)}
        imposing = set()
        for layer in demands.layers:
            if _joins_codes(layer):
                imposing.add(max((t.name for t in layer.inputs), key=lambda n: order.get(n, -1)))
            elif isinstance(layer, layers.Concat):
                imposing.add(layer.output.name)
        shared: dict[str, Span] = {}
        for group in demands.groups:
            last = max(group & imposing or group, key=lambda name: (order.get(name, -1), name))
            shared |= dict.fromkeys(group, spans.get(_origin(last, demands), Span(0.0, 1.0)))
        return shared

    def output_coding(self, layer: AnyLayer, demands: Demands) -> Coding:
        if isinstance(layer, layers.Mean):
            return layer.inputs[0].coding
        return super().output_coding(layer, demands)

    def lower(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        per_filter = self.recipe.scheme == "per_channel"
        match layer:
            case layers.Convolution(kind="scale"):
                return [_scale(layer)]
            case layers.Convolution():
                return [_weighted(layer, per_filter, demands)]
            case layers.Dense():
                return [_weighted(layer, per_filter, demands)]
            case layers.Elementwise():
                return [_elementwise(layer)]
            case layers.Recode():
                return [_rectifier(layer)]
            case layers.Pool():
                return [_pool(layer)]
            case layers.Mean():
                return _global_average(layer)
        raise InputError(
            f"NVDLA's compilers have no int8 program for a layer of the kind '{layer.kind}': "
            "take that kind out of the target file, or put the layer on the CPU",
            layer=layer.name,
        )


def _states_board_scales(demands: Demands) -> bool:
    """Whether the model's own quantization is symmetric int8, which a toolchain takes as it is."""
    codings = demands.stated.codings.values()
    return {(coding.dtype, coding.zero_point) for coding in codings} == {("int8", 0)}


def _joins_codes(layer: AnyLayer) -> bool:
    """Whether an ALU meets two tensors, which it takes as they are."""
    is_alu = isinstance(layer, layers.Elementwise) and layer.operation != "multiply"
    return is_alu and len(layer.inputs) == 2


def _origin(name: str, demands: Demands) -> str:
    """The tensor whose codes this one passes on."""
    while isinstance(layer := demands.writers.get(name), layers.Move | layers.Pool | layers.Mean):
        if isinstance(layer, layers.Concat):
            break
        name = layer.inputs[0].name
    return name


def _scale_of(tensor: Tensor | Constant) -> np.float32:
    return np.float32(linear(tensor).scale)


def _has_relu(layer: layers.Finished) -> bool:
    return activation_of(layer).low == 0


def _limit(operation: Literal["max", "min"], code: int) -> Alu:
    return Alu(operation, Operand(np.array([code], np.int16)))


def _converter(factor: np.float32) -> Converter:
    scale, shift = registers.multipliers(np.array([factor]))
    return Converter(0, scale.item(), shift)


def _program(layer: layers.Finished, factors: np.ndarray, alu: Alu | None, in_bs: bool) -> Sdp:
    """BS does the ALU's work and the ReLU. It scales too, or else the output converter does."""
    high = clamp_of(layer)[1]
    if not in_bs and high == 127:
        return Sdp(Unit(alu, relu=_has_relu(layer)), output=_converter(factors[0]))
    scales, shift = registers.multipliers(factors)
    cap = Unit(_limit("min", high)) if high < 127 else None
    return Sdp(Unit(alu, Multiplier(Operand(scales), shift), _has_relu(layer)), cap)


def _without_faint_filters(layer: Weighted) -> Weighted:
    """Pruned and dead filters would cost the layer its biases, or be zeroed and divided by."""
    weights = layer.weights.decode()
    faintest = np.abs(weights).reshape(len(weights), -1).max(axis=1).min()
    _, bias, factors = _registers(layer, per_filter=True)
    is_sound = _bias_error(layer, bias, factors) <= _TOLERATED_BIAS_ERROR
    if is_sound and faintest >= registers.FAINTEST_WEIGHT:
        return layer
    firm = registers.with_firm_filters(weights, layer.bias / linear(layer.output).scale)
    if raised := np.count_nonzero(firm != weights):
        message = "%s: raised %s for NVDLA. A board gets this only from an exported tmfile"
        log.warning(message, layer.name, counted(int(raised), "faint filter"))
    return replace(layer, weights=replace(layer.weights, codes=firm))


def _registers(layer: Weighted, per_filter: bool) -> tuple[np.ndarray, Operand, np.ndarray]:
    """The weights' scales, the bias, and the factors from sums to output codes."""
    source, result = _scale_of(layer.inputs[0]), _scale_of(layer.output)
    scales = registers.weight_scales(layer.weights.decode(), layer.bias, source, result, per_filter)
    bias = registers.shifted_operand(registers.nearest(layer.bias / (source * scales)))
    return scales, bias, source / result * scales


def _weighted(layer: Weighted, per_filter: bool, demands: Demands) -> Weighted:
    if per_filter and not demands.stated.states_weights(layer):
        layer = _without_faint_filters(layer)
    weights = layer.weights.decode()
    scales, bias, factors = _registers(layer, per_filter)
    codes = registers.nearest(weights * (1 / scales).reshape(-1, *[1] * (weights.ndim - 1)))
    _warn_of_lost_bias(layer, bias, factors)
    coding = PerChannel(np.broadcast_to(scales, len(codes)).astype(np.float64))
    return replace(
        layer,
        weights=Constant(codes.astype(np.int8), coding),
        bias=np.zeros(len(codes), np.int64),
        finish=_program(layer, factors, Alu("sum", bias), per_filter),
    )


def _bias_error(layer: Weighted, bias: Operand, factors: np.ndarray) -> float:
    """Filters share both shifts, so one with tiny weights can cost itself or others the bias."""
    scales, shift = registers.multipliers(factors)
    wanted = layer.bias / linear(layer.output).scale
    kept = np.ldexp(bias.read(2) * scales, -shift)
    return float(np.abs(np.clip(kept, *clamp_of(layer)) - np.clip(wanted, *clamp_of(layer))).max())


def _warn_of_lost_bias(layer: Weighted, bias: Operand, factors: np.ndarray) -> None:
    if (error := _bias_error(layer, bias, factors)) > _TOLERATED_BIAS_ERROR:
        log.warning(
            "%s: NVDLA's 16-bit operands put a bias off by %d output steps%s",
            layer.name,
            error,
            ". The scheme per_tensor may do better" if len(factors) > 1 else "",
        )


def _scale(layer: layers.Convolution) -> layers.Recode:
    """A batch norm on its own: BS multiplies, BN adds, and the output converter shifts."""
    source, result = _scale_of(layer.inputs[0]), _scale_of(layer.output)
    offsets = layer.bias.astype(np.float64) / result
    room = 30 - math.frexp(np.abs(offsets).max())[1]
    scales, shift = registers.multipliers(source / result * layer.weights.decode().ravel(), room)
    bias = registers.shifted_operand(registers.nearest(np.ldexp(offsets, shift)))
    program = Sdp(
        Unit(multiplier=Multiplier(Operand(scales))),
        Unit(Alu("sum", bias), relu=_has_relu(layer)),
        output=Converter(shift=shift),
    )
    return layers.Recode(**layer.header(), finish=program)


def _elementwise(layer: layers.Elementwise) -> layers.Elementwise:
    """The layer's own operation is that of BS, with the second operand read from memory."""
    if layer.constant is not None:
        layer = _with_coded_constant(layer, layer.constant.decode().astype(np.float64))
    factor = _scale_of(layer.inputs[0]) / _scale_of(layer.output)
    if layer.operation == "multiply":
        factor *= _scale_of(layer.constant or layer.inputs[1])
    return replace(layer, finish=_program(layer, np.array([factor]), None, in_bs=False))


def _with_coded_constant(layer: layers.Elementwise, values: np.ndarray) -> layers.Elementwise:
    """A factor fills 16 bits. Anything else has the input's scale, under a left shift."""
    if layer.operation == "multiply":
        coding = Linear(float(np.abs(values).max()) / registers.LARGEST_OPERAND or 1.0, 0, "int16")
        return replace(layer, constant=Constant(coding.encode(values), coding))
    scale, limit = linear(layer.inputs[0]).scale, registers.LARGEST_BIAS
    operand = registers.shifted_operand(registers.nearest(np.clip(values / scale, -limit, limit)))
    gain = 1 << operand.left_shift
    return replace(
        layer,
        constant=Constant(operand.values, Linear(scale * gain, 0, "int16")),
        alignment=(Rescale.of(), Rescale.of(gain)) if gain > 1 else (),
    )


def _rectifier(layer: layers.Recode) -> layers.Recode:
    activation = activation_of(layer)
    factor = _scale_of(layer.inputs[0]) / _scale_of(layer.output)
    if activation.slope is not None:
        slopes, shift = registers.multipliers(activation.slope)
        leak = Unit(multiplier=Multiplier(Operand(slopes), shift, prelu=True))
        return replace(layer, finish=Sdp(leak, output=_converter(factor)))
    floor = None
    if activation.low not in (0, -math.inf):
        # This ALU comes before the scaling, so its limit is among the input's codes.
        floor = _limit("max", linear(layer.inputs[0]).encode(np.array([activation.low])).item())
    return replace(layer, finish=_program(layer, np.array([factor]), floor, in_bs=False))


def _pool(layer: layers.Pool) -> layers.Pool:
    if layer.operation != "average":
        return replace(layer, finish=Pdp())
    if layer.counted_pads != layer.window.pads:
        log.warning(
            "%s: NVDLA counts all padding in an average, and the model does not. Edges will differ",
            layer.name,
        )
    down, across = (2**RECIPROCAL_BITS // cells for cells in layer.window.kernel)
    return replace(layer, counted_pads=layer.window.pads, finish=Pdp(across, down))


def _global_average(layer: layers.Mean) -> list[AnyLayer]:
    source = layer.inputs[0]
    batch, channels, height, width = layers.as_image(source.shape)
    axes = map(registers.pooling_passes, (height, width))
    passes = list(zip_longest(*axes, fillvalue=(1, 2**RECIPROCAL_BITS)))
    chain: list[AnyLayer] = []
    for number, ((rows, down), (columns, across)) in enumerate(passes, 1):
        pads = (0, 0, -height % rows, -width % columns)
        height, width = -(-height // rows), -(-width // columns)
        shape = (batch, channels, height, width)
        partial = Tensor(f"{layer.output.name}~pass{number}", shape, source.coding)
        result = layer.output if number == len(passes) else partial
        chain.append(
            layers.Pool(
                **layer.header(inputs=(source,), output=result),
                operation="average",
                window=Window((rows, columns), (rows, columns), pads=pads),
                counted_pads=pads,
                finish=Pdp(across, down),
            )
        )
        source = result
    return chain
