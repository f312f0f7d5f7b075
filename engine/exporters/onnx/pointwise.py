"""Activations, tables, element-wise arithmetic and matrix products."""

from collections.abc import Callable
from functools import partial

import numpy as np
import onnx_ir as ir

from engine.exporters.onnx.assembly import Assembly
from engine.exporters.onnx.endings import ending_of, factors_of, linear
from engine.exporters.refusals import Unfit
from engine.net import layers
from engine.net.coding import Real
from engine.net.finish import FloatFinish, along_channels

_OPERATORS = {"add": "Add", "subtract": "Sub", "multiply": "Mul", "max": "Max", "min": "Min"}
_NEAR_TIES = 0.01  # the share of a table that may be one step from its curve


def _hard_sigmoid(alpha: float, x: np.ndarray) -> np.ndarray:
    return np.clip(alpha * x + 0.5, 0, 1)


# Each may stand alone, or be the gate of x * gate(x).
_CURVES: list[tuple[str, dict[str, float], Callable[[np.ndarray], np.ndarray]]] = [
    ("Sigmoid", {}, lambda x: (1 + np.tanh(x / 2)) / 2),
    ("Tanh", {}, np.tanh),
    *(("HardSigmoid", {"alpha": a}, partial(_hard_sigmoid, a)) for a in (1 / 6, 0.2)),
]


def recode(net: Assembly, layer: layers.Recode) -> None:
    source, result = layer.inputs[0], layer.output
    value, rank = net.read(source), len(source.shape)
    if not isinstance(source.coding, Real) and not isinstance(result.coding, Real):
        ending, step = ending_of(layer), linear(result.coding).scale
        value = net.scaled(value, ending.gain * step / linear(source.coding).scale, rank)
        if ending.offset.any():
            value = net.add("Add", value, along_channels(ending.offset * step, rank))
        value = net.activated(value, ending, result, rank)
    elif layer.finish != FloatFinish():
        raise Unfit("its activation works on values that are not quantized")
    net.write(result, value)


def lookup(net: Assembly, layer: layers.Lookup) -> None:
    """As the curve that it holds, if that is a usual one. Otherwise as the table itself."""
    source, result = layer.inputs[0], layer.output
    lowest, highest = linear(source.coding).code_range
    x = source.coding.decode(np.arange(lowest, highest + 1)).astype(np.float64)
    for type, attributes, curve in _CURVES:
        for is_gate in (False, True):
            codes = result.coding.encode(curve(x) * (x if is_gate else 1))
            errors = np.abs(codes.astype(np.int64) - layer.table)
            if errors.max() <= 1 and errors.mean() <= _NEAR_TIES:
                value = net.add(type, net.read(source), **attributes)
                net.write(result, net.add("Mul", net.read(source), value) if is_gate else value)
                return
    # Negative indices count from the end, so the table is turned to start at the code 0.
    places = net.add("Cast", net.stored(source), to=ir.DataType.INT32)
    net.store(result, net.add("Gather", np.roll(layer.table, lowest), places))


def elementwise(net: Assembly, layer: layers.Elementwise) -> None:
    operands, scales = _operands(net, layer)
    ending, rank = ending_of(layer), len(layer.output.shape)
    if ending.offset.any():
        raise Unfit("its arithmetic has no form in ONNX")
    step = ending.gain * linear(layer.output.coding).scale  # of the sums
    if layer.operation == "multiply":
        value = net.scaled(net.add("Mul", *operands), step / np.prod(scales), rank)
    else:
        gains = [factors_of(each) for each in layer.alignment] or [np.ones(1)] * 2
        parts = zip(operands, gains, scales, strict=True)
        aligned = [net.scaled(operand, gain * step / scale, rank) for operand, gain, scale in parts]
        value = net.add(_OPERATORS[layer.operation], *aligned)
    net.write(layer.output, net.activated(value, ending, layer.output, rank))


def matmul(net: Assembly, layer: layers.MatMul) -> None:
    operands, _ = _operands(net, layer)
    value = net.add("MatMul", *operands[:: -1 if layer.constant_first else 1])
    rank = len(layer.output.shape)
    net.write(layer.output, net.activated(value, ending_of(layer), layer.output, rank))


def _operands(net: Assembly, layer: layers.WithOperand) -> tuple[list[ir.Value], list[float]]:
    operands = [net.read(tensor) for tensor in layer.inputs]
    scales = [linear(tensor.coding).scale for tensor in layer.inputs]
    if layer.constant is not None:
        coding = linear(layer.constant.coding)
        codes, scale = layer.constant.codes, np.array([coding.scale])
        operands.append(net.decoded_constant(codes, scale, zero_point=coding.zero_point))
        scales.append(coding.scale)
    return operands, scales


def function(net: Assembly, layer: layers.Function) -> None:
    (value,) = net.inline(layer.onnx, [net.read(tensor) for tensor in layer.inputs])
    net.write(layer.output, value)


WRITERS = (recode, lookup, elementwise, matmul, function)
