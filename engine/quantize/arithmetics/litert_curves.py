"""What LiteRT's 8-bit reference kernels give for each code, in the layers that tables can hold."""

import math
from collections.abc import Callable

import numpy as np

from engine.net.coding import Linear, round_half_away
from engine.net.finish import shift_half_away, shift_half_up
from engine.net.softmax import fraction_product
from engine.quantize.arithmetics.litert_fixed_point import scalar_fixed_point, shortened

_F32 = np.float32
_EXPONENT_BITS = 26  # after the point, in the argument of e**x

# The kernels for these take no other coding for their 8-bit results.
FIXED_CODINGS = {
    "softmax": Linear(1 / 256, -128),
    "sigmoid": Linear(1 / 256, -128),
    "tanh": Linear(1 / 128, 0),
}


def _every_code(coding: Linear) -> np.ndarray:
    return np.arange(coding.code_range[0], coding.code_range[1] + 1)


def _stored(steps: np.ndarray, result: Linear) -> np.ndarray:
    return np.clip(steps + result.zero_point, *result.code_range).astype(result.dtype)


def _in_float32(
    curve: Callable[[np.ndarray], np.ndarray],
) -> Callable[[Linear, Linear], np.ndarray]:
    def table(source: Linear, result: Linear) -> np.ndarray:
        with np.errstate(over="ignore"):
            values = curve(source.decode(_every_code(source)).astype(np.float64)).astype(_F32)
        return _stored(round_half_away(values * (_F32(1) / _F32(result.scale))), result)

    return table


def _hard_swish(source: Linear, result: Linear) -> np.ndarray:
    """In 16 bits: x in nearly the output's scale, times a gate that x / 3 saturates into."""
    x, step = (_every_code(source) - source.zero_point) << 7, _F32(source.scale) / _F32(128)
    multiplier, exponent = scalar_fixed_point(float(step / _F32(result.scale)))
    gate_multiplier, gate_exponent = scalar_fixed_point(float(step / _F32(3 / 2**15)))

    def times(values: np.ndarray, factor: int) -> np.ndarray:
        return shift_half_up(values * shortened(np.array(factor)), 15)

    def shifted(values: np.ndarray, bits: int) -> np.ndarray:
        if bits < 0:
            return shift_half_away(values, -bits)
        return np.clip(values << bits, -(2**15), 2**15 - 1)

    third = times(shifted(x, max(gate_exponent - 1, 0)), gate_multiplier)
    gate = (shifted(third, min(gate_exponent, 1)) + 2**15) >> 1
    product = np.trunc(gate * times(x, multiplier) / 2**15).astype(np.int64)
    return _stored(shifted(product, exponent), result)


TABLES: dict[str, Callable[[Linear, Linear], np.ndarray]] = {
    "hard_swish": _hard_swish,
    "sigmoid": _in_float32(lambda x: 1 / (1 + np.exp(-x).astype(_F32))),
    "tanh": _in_float32(np.tanh),
}


def concatenation_table(source: Linear, result: Linear) -> np.ndarray:
    """The kernel for uint8 rescales an input that has another coding, in float32."""
    factor = _F32(source.scale) * (_F32(1) / _F32(result.scale))
    steps = _every_code(source).astype(_F32) * factor - _F32(source.zero_point) * factor
    return _stored(round_half_away(steps), result)


def softmax_exponentials(scale: float) -> np.ndarray:
    """e**(-steps * scale) for 0 to 255 steps, with 31 bits after the point."""
    multiplier, exponent = scalar_fixed_point(scale * 2**_EXPONENT_BITS)
    steps = np.arange(256)
    reach = math.floor(31 * 2.0 ** (_EXPONENT_BITS - exponent))
    arguments = shift_half_up(-np.minimum(steps, reach) * multiplier, 31 - exponent)
    return np.where(steps <= reach, _exponential(arguments), 0)


def _fraction(value: float) -> int:
    return round(value * 2**31)


def _exponential(arguments: np.ndarray) -> np.ndarray:
    """A Taylor series about -1/8 for the last quarter, then a factor for each higher bit."""
    quarter = 2 ** (_EXPONENT_BITS - 2)
    last = arguments % quarter - quarter
    x = (last << (31 - _EXPONENT_BITS)) + _fraction(1 / 8)
    square = fraction_product(x, x)
    higher = fraction_product(square, x) + shift_half_away(fraction_product(square, square), 2)
    series = x + shift_half_away(square + fraction_product(higher, _fraction(1 / 3)), 1)
    centre = _fraction(math.exp(-1 / 8))
    values = centre + fraction_product(centre, series)
    for bit in range(7):
        lessened = fraction_product(values, _fraction(math.exp(-(2**bit) / 4)))
        values = np.where((last - arguments) & (quarter << bit), lessened, values)
    return np.where(arguments == 0, 2**31 - 1, values)
