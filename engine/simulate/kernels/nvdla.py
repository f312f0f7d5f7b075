"""NVDLA's programs, restated as layers that the compiled kernels know and that give equal codes."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import Linear, PerChannel
from engine.net.finish import IntegerFinish, Rescale
from engine.net.nvdla.sdp import Multiplier, Operand, Sdp, Unit
from engine.net.nvdla.windows import Conv, Pdp
from engine.simulate.kernels.base import CompiledKernel, Corner
from engine.simulate.kernels.convolution import ConvolutionKernel
from engine.simulate.kernels.pointwise import LookupKernel
from engine.simulate.kernels.tables import INT32_LIMIT, NoKernel
from engine.simulate.kernels.tape import Task

_ONE, _ZERO = np.ones(1, np.int64), np.zeros(1, np.int64)
_Step = tuple[str, np.ndarray, int]  # "sum", "max", "min" or "scale"; its operand; its shift


def restated(layer: layers.Layer) -> layers.Layer:
    """The layer without its NVDLA program, if it has one. NoKernel if it cannot do without."""
    if not isinstance(layer, layers.Finished) or not isinstance(layer.finish, Sdp | Pdp):
        return layer
    _require_plain_codes(layer)
    match layer, layer.finish:
        case layers.Pool(operation="max"), Pdp() as pdp if pdp == Pdp():
            return replace(layer, finish=IntegerFinish(Rescale.of(), -128, 127))
        case layers.Convolution() | layers.Dense() as weighted, Sdp() as sdp:
            return _weighted(weighted, sdp)
        case layers.Elementwise() as elementwise, Sdp() as sdp:
            gain = max((int(step.multiplier.max()) for step in elementwise.alignment), default=1)
            bias, finish = reduced(sdp, 2**7 * 2**15 * gain)
            if not bias.any():
                return replace(layer, finish=finish)
        case layers.Recode() as recode, Sdp() as sdp:
            return _alone(recode, sdp)
    raise NoKernel


def reduced(sdp: Sdp, bound: int, truncate: int = 0) -> tuple[np.ndarray, IntegerFinish]:
    """The bias and the finish that equal a program, for sums whose size never passes the bound.

    That takes a program which adds, then scales once, then clamps. A ReLU may precede the scaling.
    """
    bias, rescale, low, high = _ZERO, None, -np.inf, np.inf
    for operation, operand, shift in _steps(sdp, truncate):
        if operation == "sum" and rescale is None and (low, high) == (-np.inf, np.inf):
            bias, bound = bias + operand, bound + int(np.abs(operand).max())
        elif operation == "scale" and rescale is None and low in (0, -np.inf) and high == np.inf:
            if operand.min() < 0 or shift > 62:
                raise NoKernel
            rescale = Rescale.of(operand, shift_away=shift)
        elif operation in ("max", "min") and operand.size == 1:
            choose = max if operation == "max" else min
            low, high = choose(low, operand.item()), choose(high, operand.item())
        else:
            raise NoKernel
    # Within this, no 32-bit clamp acts before the scaling; the 8-bit one hides those after it.
    if bound > INT32_LIMIT:
        raise NoKernel
    lowest, highest = np.clip([low, high], -128, 127).astype(int).tolist()
    return bias, IntegerFinish(rescale or Rescale.of(), lowest, highest)


def _steps(sdp: Sdp, truncate: int) -> Iterator[_Step]:
    """What the program does, in order, less the steps that change nothing."""
    if sdp.ew is not None:
        raise NoKernel
    yield from _scaling(_ONE, truncate)
    for unit in filter(None, (sdp.bs, sdp.bn)):
        if unit.multiplier.prelu:
            raise NoKernel
        if unit.alu is not None:
            yield unit.alu.operation, _by_channel(unit.alu.operand), 0
        yield from _scaling(_by_channel(unit.multiplier.operand), unit.multiplier.shift)
        if unit.relu:
            yield "max", _ZERO, 0
    if sdp.output.offset:
        yield "sum", _ONE * -sdp.output.offset, 0
    yield from _scaling(_ONE * sdp.output.scale, sdp.output.shift)


def _scaling(multipliers: np.ndarray, shift: int) -> list[_Step]:
    return [("scale", multipliers, shift)] if shift or (multipliers != 1).any() else []


def _by_channel(operand: Operand | None) -> np.ndarray:
    if operand is not None and operand.values.ndim != 1:
        raise NoKernel
    return _ONE if operand is None else operand.read(2)


def _require_plain_codes(layer: layers.Layer) -> None:
    for coding in (tensor.coding for tensor in (*layer.inputs, layer.output)):
        if not isinstance(coding, Linear) or (coding.dtype, coding.zero_point) != ("int8", 0):
            raise NoKernel


def _padded_with(layer: layers.Convolution, value: int) -> layers.Convolution:
    """Padding stands for the zero point, so the value becomes that. The bias makes up for it."""
    if not value:
        return layer
    if layer.spread != (1, 1):
        raise NoKernel
    source = replace(layer.inputs[0], coding=Linear(1.0, value))
    bias = layer.bias + value * layer.weights.codes.sum(axis=(1, 2, 3), dtype=np.int64)
    return replace(layer, inputs=(source,), bias=bias)


def _weighted(layer: layers.Convolution | layers.Dense, sdp: Sdp) -> layers.Layer:
    conv = (layer.conv if isinstance(layer, layers.Convolution) else None) or Conv()
    if conv.input is not None:
        raise NoKernel
    weights = layer.weights.codes.reshape(len(layer.weights.codes), -1)
    sizes = np.abs(weights, dtype=np.int32).sum(axis=1, dtype=np.int64)
    bias, finish = reduced(sdp, int((128 * sizes + np.abs(layer.bias)).max()), conv.truncate)
    if isinstance(layer, layers.Dense):
        return replace(layer, bias=layer.bias + bias, finish=finish)
    plain = replace(layer, conv=None, bias=layer.bias + bias, finish=finish)
    return _padded_with(plain, conv.pad_value)


def _depthwise(weights: np.ndarray, **fields: Any) -> layers.Convolution:
    return layers.Convolution(
        groups=len(weights),
        weights=layers.Constant(weights, PerChannel(np.ones(len(weights)), weights.dtype.name)),
        bias=np.zeros(len(weights), np.int64),
        **fields,
    )


def _alone(layer: layers.Recode, sdp: Sdp) -> layers.Layer:
    """SDP on its own is a table if all channels are alike, and else a one-cell convolution."""
    units = [unit for unit in (sdp.bs, sdp.bn, sdp.ew) if unit is not None]
    operands = [u.multiplier.operand for u in units] + [u.alu.operand for u in units if u.alu]
    if all(operand.values.size == 1 for operand in operands if operand is not None):
        table = sdp.apply(np.arange(-128, 128).reshape(-1, 1), layer.output.coding)
        return layers.Lookup(**layer.header(), table=table.ravel())
    factors = sdp.bs.multiplier.operand if sdp.bs else None
    if factors is not None and sdp.bs == Unit(multiplier=Multiplier(factors)):
        sdp = replace(sdp, bs=None)
    else:
        factors = None
    cells = np.broadcast_to(_by_channel(factors), layer.output.shape[1]).reshape(-1, 1, 1, 1)
    if (cells != cells.astype(np.int16)).any():
        raise NoKernel
    fields = layer.header(window=layers.Window(), finish=sdp)
    return _weighted(_depthwise(cells.astype(np.int16), **fields), sdp)


class PdpAverageKernel(CompiledKernel):
    """A depthwise convolution sums each window into 16 bits, and a table rounds the sum twice."""

    def __init__(self, layer: layers.Pool) -> None:
        super().__init__(layer)
        _require_plain_codes(layer)
        pdp = layer.finish
        assert isinstance(pdp, Pdp)
        ones = np.ones((layer.output.shape[1], 1, *layer.window.kernel), np.int8)
        if ones[0].size > 255:
            raise NoKernel
        sums = replace(layer.output, coding=Linear(1.0, 0, "int16"))
        keep = IntegerFinish(Rescale.of(), -(2**15), 2**15 - 1)
        summing = _depthwise(ones, **layer.header(output=sums), window=layer.window, finish=keep)
        self._sum = ConvolutionKernel(_padded_with(summing, pdp.pad_value))
        table = pdp.apply(np.arange(-(2**15), 2**15), layer.output.coding)
        self._divide = LookupKernel(layers.Lookup(**layer.header(inputs=(sums,)), table=table))
        self.terms = self._sum.terms

    def calls(self, sources: Sequence[np.ndarray], target: np.ndarray, corner: Corner) -> Task:
        sums = np.empty(target.shape, np.int16)
        return self._sum.calls(sources, sums, corner) + self._divide.calls([sums], target, Corner())
