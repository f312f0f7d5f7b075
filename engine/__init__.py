"""NPU Studio's engine: load a network, check it, quantize it and simulate it."""

import os

# ONNX Runtime reports usage unless this is set before it is first imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
