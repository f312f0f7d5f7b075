"""The checker has moved to engine.fitting."""

from engine.fitting.checker import examine

__all__ = ["examine"]
