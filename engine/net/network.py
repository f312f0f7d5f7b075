"""A whole quantized network: runs of NPU layers, with CPU segments between them."""

from collections.abc import Iterator

from engine.net.layers import AnyLayer, Tensor
from engine.net.record import Record


class NpuSegment(Record, frozen=True):
    layers: tuple[AnyLayer, ...]


class CpuLayer(Record, frozen=True):
    """What reports say of a part of a CPU segment."""

    name: str
    kind: str
    sources: tuple[str, ...]
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    reason: str  # why the NPU does not run it


class CpuSegment(Record, frozen=True):
    """Float layers as one ONNX model, whose inputs and outputs are named as these tensors."""

    onnx: bytes
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    layers: tuple[CpuLayer, ...]


class Network(Record, frozen=True):
    """Inputs and outputs are `Real`: layers of the kinds "quantize" and "dequantize" convert."""

    target: str
    inputs: tuple[Tensor, ...]
    outputs: tuple[Tensor, ...]
    segments: tuple[NpuSegment | CpuSegment, ...]

    def layers(self) -> Iterator[AnyLayer | CpuLayer]:
        for segment in self.segments:
            yield from segment.layers
