"""The layers that ONNX lacks and NPU Studio brings along. Importing one makes it known."""

from engine.plugins.builtin import regions, ssd, tflite_detection

__all__ = ["regions", "ssd", "tflite_detection"]
