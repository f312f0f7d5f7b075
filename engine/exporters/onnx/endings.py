"""A layer's integer finish, read back as real numbers.

These are what the chip multiplies by, which its short multipliers make a little unlike the scales.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.exporters.refusals import Unfit
from engine.net import layers
from engine.net.coding import Linear
from engine.net.finish import DoubleRescale, IntegerFinish, Rescale
from engine.net.nvdla.sdp import Operand, Sdp, Unit

_COARSE_BITS = 10


@dataclass(frozen=True)
class Ending:
    """steps = clip(gain * sums + offset), where negative sums are first multiplied by the slope.

    Steps count from the output's zero point. Arrays hold one value, or one for each channel.
    """

    gain: np.ndarray
    offset: np.ndarray
    low: float = -np.inf
    high: float = np.inf
    slope: np.ndarray | None = None
    has_upward_ties: bool = False  # many results lie halfway, and the chip rounds them up

    def times(self, factor: np.ndarray) -> "Ending":
        """Only a single positive factor ever follows a limit."""
        low, high = (
            limit * factor.item(0) if np.isfinite(limit) else limit
            for limit in (self.low, self.high)
        )
        return Ending(self.gain * factor, self.offset * factor, low, high, self.slope)


def linear(coding: object) -> Linear:
    if not isinstance(coding, Linear) or coding.dtype == "int32":
        raise Unfit("its codes are not linear ones of 8 or 16 bits")
    return coding


def factors_of(rescale: Rescale | DoubleRescale) -> np.ndarray:
    if isinstance(rescale, DoubleRescale):
        return rescale.factor
    return rescale.multiplier / np.exp2(rescale.shift_up + rescale.shift_away)


def ending_of(layer: layers.Finished) -> Ending:
    finish, plain = layer.finish, Ending(np.ones(1), np.zeros(1))
    if isinstance(finish, IntegerFinish):
        gain, zero = factors_of(finish.rescale), linear(layer.output.coding).zero_point
        slope = None if finish.negative is None else factors_of(finish.negative) / gain
        low, high = finish.low - zero, finish.high - zero
        return Ending(gain, plain.offset, low, high, slope, _has_upward_ties(layer, finish))
    if not isinstance(finish, Sdp) or finish.ew is not None or finish.output.offset:
        raise Unfit("its arithmetic has no form in ONNX")
    for unit in (finish.bs, finish.bn):
        plain = plain if unit is None else _after(plain, unit)
    return plain.times(np.array([finish.output.scale / 2**finish.output.shift]))


def _has_upward_ties(layer: layers.Finished, finish: IntegerFinish) -> bool:
    """Layers with weights have few, and must stay a pattern that consumers fuse."""
    if isinstance(layer, layers.Weighted) or not isinstance(finish.rescale, Rescale):
        return False
    shifts = finish.rescale.shift_up
    return bool(shifts.min() > 0 and shifts.max() <= _COARSE_BITS)


def _by_channel(operand: Operand) -> np.ndarray:
    if operand.values.ndim > 1 and operand.values.size > 1:
        raise Unfit("it has an operand for each element")
    return operand.read(2).ravel()


def _after(ending: Ending, unit: Unit) -> Ending:
    if unit.alu is not None:
        operand = _by_channel(unit.alu.operand)
        if unit.alu.operation == "sum":
            ending = replace(ending, offset=ending.offset + operand)
        elif operand.size > 1:
            raise Unfit("it has a limit for each channel")
        elif unit.alu.operation == "max":
            ending = replace(ending, low=max(ending.low, operand.item()))
        else:
            ending = replace(ending, high=min(ending.high, operand.item()))
    multiplier = unit.multiplier
    factor = np.ones(1) if multiplier.operand is None else _by_channel(multiplier.operand)
    factor = factor / 2**multiplier.shift
    ending = replace(ending, slope=factor) if multiplier.prelu else ending.times(factor)
    return replace(ending, low=max(ending.low, 0)) if unit.relu else ending
