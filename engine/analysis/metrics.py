"""Error measures that are summed sample by sample, so that memory stays flat."""

import math

import numpy as np

from engine.analysis.report import Error
from engine.net.coding import Coding, Linear

SQNR_LIMIT_DB = 200.0
_FEW = 4096  # values, which are not worth a kernel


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
        largest = float(np.abs(difference).max(initial=0))
        self._gather(_energy(exact), _energy(actual), _energy(difference), largest)

    def add_codes(self, reference: np.ndarray, codes: np.ndarray, coding: Coding) -> None:
        """As `add` with the codes decoded, but in one pass if both lie in channels-last memory."""
        from engine.analysis.error_sums import sum_errors

        if reference.dtype != np.float32 or reference.shape != codes.shape or codes.size < _FEW:
            self.add(reference, coding.decode(codes))
            return
        exact, stored, sums = _flat(reference), _flat(codes), np.zeros(4)
        if isinstance(coding, Linear):
            sum_errors(exact, stored, float(coding.scale), float(coding.zero_point), sums)
        else:
            sum_errors(exact, coding.decode(stored).astype(np.float32, copy=False), 1.0, 0.0, sums)
        if np.isfinite(sums).all():
            self._gather(*sums.tolist())
        else:
            self.add(reference, coding.decode(codes))

    def _gather(self, signal: float, power: float, noise: float, largest: float) -> None:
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


def channels_last(values: np.ndarray) -> np.ndarray:
    """The same array, over memory in which the channels are adjacent, as the kernels have it."""
    if values.ndim < 3:
        return values
    return np.moveaxis(np.ascontiguousarray(np.moveaxis(values, 1, -1)), -1, 1)


def _flat(values: np.ndarray) -> np.ndarray:
    return (np.moveaxis(values, 1, -1) if values.ndim > 2 else values).ravel()


def _energy(values: np.ndarray) -> float:
    # Not BLAS: its threads would spin beside the kernels.
    return float(np.einsum("i,i", values, values))
