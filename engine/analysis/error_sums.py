"""The comparison's inner loop. Importing this loads Numba."""

import numpy as np

from engine.simulate.kernels.native.compiler import EntryPoint

_LANES = 128  # independent sums, which become vector code


@EntryPoint
def sum_errors(
    reference: np.ndarray, codes: np.ndarray, scale: float, zero_point: float, sums: np.ndarray
) -> None:
    """The energies of the reference, of the decoded codes and of their difference, and its peak."""
    step, zero = np.float32(scale), np.float32(zero_point)
    signal, power = np.zeros(_LANES), np.zeros(_LANES)
    noise, largest = np.zeros(_LANES), np.zeros(_LANES)
    for start in range(0, len(codes), _LANES):
        exacts, stored = reference[start : start + _LANES], codes[start : start + _LANES]
        for lane in range(len(stored)):
            exact = np.float64(exacts[lane])
            actual = np.float64((np.float32(stored[lane]) - zero) * step)
            error = abs(actual - exact)
            signal[lane] += exact * exact
            power[lane] += actual * actual
            noise[lane] += error * error
            largest[lane] = error if error > largest[lane] else largest[lane]
    for lane in range(_LANES):
        sums[0] += signal[lane]
        sums[1] += power[lane]
        sums[2] += noise[lane]
        sums[3] = max(sums[3], largest[lane])
