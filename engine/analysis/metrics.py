"""Error measures that are summed sample by sample, so that memory stays flat."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from engine.analysis.report import Error
from engine.net.coding import Coding

SQNR_LIMIT_DB = 200.0
LARGEST = np.float32(1e30)  # an infinity counts as this


class ErrorMeter:
    def __init__(self) -> None:
        self._seen = False
        self._signal = self._power = self._noise = self._largest = 0.0

    def add(self, reference: np.ndarray, quantized: np.ndarray) -> None:
        if reference.shape == quantized.shape:  # a shape may depend on the data
            self.gather(*_sums_of(reference, quantized))

    def gather(self, signal: float, power: float, noise: float, largest: float) -> None:
        """The energies of the reference, the quantized values and the error, and its peak."""
        self._seen = True
        self._signal += signal
        self._power += power
        self._noise += noise
        self._largest = max(self._largest, largest)

    def result(self) -> Error | None:
        if not self._seen:
            return None
        if self._noise == 0:
            return Error(1.0, SQNR_LIMIT_DB, 0.0)
        product = (self._signal + self._power - self._noise) / 2
        norms = math.sqrt(self._signal * self._power)
        cosine = max(-1.0, min(1.0, product / norms)) if norms else 0.0
        sqnr = 10 * math.log10(self._signal / self._noise) if self._signal else -math.inf
        return Error(cosine, max(-SQNR_LIMIT_DB, min(SQNR_LIMIT_DB, sqnr)), self._largest)


def bounded(values: np.ndarray) -> np.ndarray:
    """In float64. Infinities that both sides share, such as an attention mask's, are no error."""
    wide = values.astype(np.float64)
    is_bounded = np.abs(wide).max(initial=0) <= LARGEST
    return wide if is_bounded else np.clip(np.nan_to_num(wide), -LARGEST, LARGEST)


def sums_of_codes(reference: np.ndarray, codes: np.ndarray, coding: Coding) -> Sequence[float]:
    """What `ErrorMeter.gather` takes, for two arrays of one shape.

    Even a few values go through the kernel, so that both modes add in one order.
    """
    from engine.simulate.kernels.measuring import error_sums_now
    from engine.simulate.kernels.tables import NoKernel

    if reference.dtype == np.float32:
        with suppress(NoKernel):
            return error_sums_now(reference, codes, coding).tolist()
    return _sums_of(reference, coding.decode(codes))


def _sums_of(reference: np.ndarray, quantized: np.ndarray) -> Sequence[float]:
    exact, actual = bounded(reference).ravel(), bounded(quantized).ravel()
    difference = actual - exact
    return *map(_energy, (exact, actual, difference)), float(np.abs(difference).max(initial=0))


def _energy(values: np.ndarray) -> float:
    # Not BLAS: its threads would spin beside the kernels.
    return float(np.einsum("i,i", values, values))
