"""The layers that ONNX lacks and NPU Studio brings along. Importing one makes it known."""
