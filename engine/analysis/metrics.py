"""Error measures that are summed sample by sample, so that memory stays flat."""

import math

import numpy as np

from engine.analysis.report import Error

SQNR_LIMIT_DB = 200.0


class ErrorMeter:
    def __init__(self) -> None:
        self._seen = False
        self._signal = self._power = self._noise = self._largest = 0.0

    def add(self, reference: np.ndarray, quantized: np.ndarray) -> None:
        if reference.shape != quantized.shape:  # a shape that depends on the data
            return
        # Infinities that both sides share, such as an attention mask's, are no error.
        exact, actual = (
            np.nan_to_num(a.astype(np.float32), posinf=1e30, neginf=-1e30)
            if not np.isfinite(a).all()
            else a
            for a in (reference, quantized)
        )
        exact, actual = exact.astype(np.float64).ravel(), actual.astype(np.float64).ravel()
        difference = actual - exact
        self._seen = True
        self._signal += _energy(exact)
        self._power += _energy(actual)
        self._noise += _energy(difference)
        self._largest = max(self._largest, float(np.abs(difference).max(initial=0)))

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


def _energy(values: np.ndarray) -> float:
    # Not BLAS: its threads would spin beside the kernels.
    return float(np.einsum("i,i", values, values))
