"""Tengine's models: a tmfile in float, int8 or uint8, lowered to standard ONNX operators."""

from engine.importers.tmfile.importer import load_tmfile

__all__ = ["load_tmfile"]
