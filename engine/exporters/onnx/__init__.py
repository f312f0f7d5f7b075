"""QDQ ONNX with the network's own scales and weights. Layers on the CPU stay in float."""

from engine.exporters.bundle import Bundle
from engine.exporters.markdown import code_span
from engine.exporters.onnx.exporter import qdq_of
from engine.exporters.source import Source

__all__ = ["bundle", "qdq_of"]

_README = """
`{file}` is the network as quantized for {target}, in opset {opset}. Each layer of the NPU is a
float operator between DequantizeLinear and QuantizeLinear. Layers of the CPU are plain float.
Inputs and outputs are real values, with the names and shapes of the source model. Weights of 8
bits are stored as uint8 with the zero point 128.

    import onnxruntime
    outputs = onnxruntime.InferenceSession("{file}").run(None, inputs)

ONNX rounds ties to even and the chip does not, so expect close results, and not the same bytes.
"""


def bundle(source: Source) -> Bundle:
    file, model = f"{source.name}.onnx", qdq_of(source.network)
    opset = next(each.version for each in model.opset_import if not each.domain)
    readme = _README.format(file=file, target=code_span(source.network.target), opset=opset)
    return Bundle({file: model.SerializeToString()}, readme)
