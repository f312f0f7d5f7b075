"""A whole quantized network: runs of NPU layers, with CPU segments between them."""

from collections.abc import Callable, Iterator
from itertools import accumulate

import numpy as np
from msgspec.structs import replace

from engine.net.layers import AnyLayer, Tensor
from engine.net.record import Record
from engine.net.tuning import Tuning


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
    # By tensor: what each channel of the float model's value is multiplied by here.
    gains: dict[str, np.ndarray] = {}  # noqa: RUF012
    tuning: Tuning | None = None

    def layers(self) -> Iterator[AnyLayer | CpuLayer]:
        for segment in self.segments:
            yield from segment.layers

    def cpu_segments(self) -> dict[int, CpuSegment]:
        """By the index in `layers()` of their first layer."""
        sizes = (len(segment.layers) for segment in self.segments)
        placed = zip(accumulate(sizes, initial=0), self.segments, strict=False)
        return {first: segment for first, segment in placed if isinstance(segment, CpuSegment)}

    def with_layers(self, changed: Callable[[AnyLayer], AnyLayer]) -> "Network":
        """A copy in which each of the NPU's layers is replaced."""
        segments = (
            NpuSegment(tuple(map(changed, s.layers))) if isinstance(s, NpuSegment) else s
            for s in self.segments
        )
        return replace(self, segments=tuple(segments))

    def as_held(self, name: str, values: np.ndarray) -> np.ndarray:
        """A value of the float model, with the gains that it has here."""
        return with_gain(values, self.gains[name]) if name in self.gains else values


def with_gain(values: np.ndarray, gain: np.ndarray) -> np.ndarray:
    return values * gain.reshape(-1, *[1] * (values.ndim - 2))
