"""The user's choices about how a network is quantized."""

from dataclasses import dataclass

from engine.config.job import Calibrator


@dataclass(frozen=True)
class Recipe:
    bits: int = 8
    calibrator: Calibrator = "mse"
    percentile: float = 99.999
