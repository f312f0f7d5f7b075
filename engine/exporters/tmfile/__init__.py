"""An int8 Tengine model for its NVDLA back end."""

from engine.exporters.tmfile.exporter import write_tmfile

__all__ = ["write_tmfile"]
