"""LiteRT's fixed-point numbers."""

import numpy as np

from engine.net.coding import round_half_away
from engine.net.finish import Rescale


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


def shortened(multipliers: np.ndarray) -> np.ndarray:
    """From 31 bits to 15."""
    return np.minimum((multipliers + 2**15) >> 16, 2**15 - 1)


def scalar_fixed_point(factor: float) -> tuple[int, int]:
    multipliers, exponents = fixed_point(np.array([factor], np.float64))
    return multipliers.item(), exponents.item()
