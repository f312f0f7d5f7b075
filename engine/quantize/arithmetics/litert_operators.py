"""Planned layers of a quantized model, restated as the LiteRT kernels that its file names.

Planning makes one kind of several operators, whose kernels do not round alike.
"""

from typing import Any

import numpy as np
from msgspec.structs import replace

from engine.net import layers
from engine.net.coding import Real
from engine.net.layers import AnyLayer, Blend, Constant, Window
from engine.quantize.arithmetics.linear import activation_of, clamp_of, linear
from engine.quantize.stated import Statements
from engine.targets.kinds import ELEMENTWISE

_ONE = 1024
_SAME_PLACE = 1e-3


def as_in_the_file(layer: AnyLayer, stated: Statements) -> AnyLayer:
    """Its tensors have their codings, and its own numbers are still float."""
    source = layer.inputs[0]
    is_alike = source.coding == layer.output.coding
    match layer:
        case layers.Convolution(kind="scale"):
            return _with_constant(layer, stated) or layer
        case layers.Mean() if is_alike and "AveragePool" in stated.operators(layer):
            window = Window(layers.as_image(source.shape)[2:])
            fields = layer.header(finish=layer.finish)
            return layers.Pool(**fields, operation="average", window=window)
        case layers.Resize() if source.coding.dtype == "int8":
            height, width = layers.as_image(source.shape)[2:]
            rows, columns = _stepped(layer.rows, height), _stepped(layer.columns, width)
            return replace(layer, rows=rows, columns=columns)
        case layers.Recode(kind="clip" | "relu") if is_alike and _never_clamps(layer):
            return layers.Reshape(**layer.header(kind="reshape"))
    return layer


def _never_clamps(layer: layers.Recode) -> bool:
    has_slope = activation_of(layer).slope is not None
    return not has_slope and clamp_of(layer) == linear(layer.output).code_range


def _with_constant(layer: layers.Convolution, stated: Statements) -> layers.Elementwise | None:
    """A scale for each channel that is one sum, difference or product with a stated constant."""
    factors, shifts = layer.weights.decode().ravel(), layer.bias
    options = {} if shifts.any() else {"Mul": factors}
    options |= {"Add": shifts, "Sub": -shifts} if (factors == 1).all() else {}
    for operator in sorted(stated.operators(layer) & set(options)):
        for values in (options[operator], options[operator][:1]):
            values = values.reshape(1, -1, *[1] * (len(layer.output.shape) - 2))
            if (values.ravel() == options[operator]).all() and stated.operand(layer, values):
                kind: Any = ELEMENTWISE[operator]
                fields = layer.header(kind=kind, finish=layer.finish)
                return layers.Elementwise(
                    **fields, operation=kind, constant=Constant(values, Real())
                )
    return None


def _stepped(blend: Blend, size: int) -> Blend:
    """The kernel for int8 steps through its input in whole 1024ths, in each of its three modes."""
    count = len(blend.first)
    outputs, places = np.arange(count), blend.first + blend.weights[1]
    modes = [(size, count, 0), (size, count, 1), (size - 1, max(count - 1, 1), 0)]
    for reach, steps, centred in modes:
        exact = (outputs + centred / 2) * reach / steps - centred / 2
        if np.abs(np.clip(exact, 0, size - 1) - places).max() < _SAME_PLACE:
            step = (_ONE * reach + steps // 2) // steps
            fixed = outputs * step + centred * (step // 2 - _ONE // 2)
            first, part = np.divmod(np.clip(fixed, 0, _ONE * (size - 1)), _ONE)
            weights = np.stack([_ONE - part, part]).astype(np.float32) / _ONE
            return Blend(first, np.minimum(first + 1, size - 1), weights)
    return blend
