"""Chip mode: a Program executed on byte arrays, with nothing else to go by."""

from engine.simulate.chip.machine import ChipSimulator
from engine.simulate.chip.memory import ChipFault

__all__ = ["ChipFault", "ChipSimulator"]
