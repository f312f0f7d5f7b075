"""Custom layers: their interface, the built-in ones, and users' plug-in files."""

from engine.plugins import builtin
from engine.plugins.layer import CustomLayer

__all__ = ["CustomLayer", "builtin"]
