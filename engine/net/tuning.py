"""What was tried for accuracy while a network was quantized, and what it gave."""

import math

from engine.net.record import Record


class Trial(Record, frozen=True):
    """The figures are the outputs' SQNR on samples that were kept out of calibration."""

    step: str
    before_db: float
    after_db: float
    kept: bool

    @property
    def gain_db(self) -> float:
        return self.after_db - self.before_db


class Point(Record, frozen=True):
    """One choice of 16-bit layers, as the settings of the same names would state it."""

    wide_inputs: tuple[str, ...]
    wide_outputs: tuple[str, ...]
    latency_ms: float
    latency_ratio: float  # to the network in 8 bits
    sqnr_db: float
    chosen: bool = False

    @property
    def layers(self) -> list[str]:
        return sorted({*self.wide_inputs, *self.wide_outputs})

    @property
    def budget(self) -> float:
        """The least `latency_budget`, in hundredths, that admits it."""
        return max(math.ceil(round(self.latency_ratio * 100, 9)) / 100, 1)


class Tuning(Record, frozen=True):
    held_out: int  # samples
    trials: tuple[Trial, ...] = ()
    points: tuple[Point, ...] = ()  # by latency
