"""One tensor in float and quantized, with all that the inspector shows of it."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np

from engine.analysis.channels import ChannelErrors, blocks, channel_errors, channel_ranges
from engine.analysis.distribution import Axis, histogram_of, scatter_of
from engine.analysis.metrics import ErrorMeter
from engine.analysis.planes import Planes
from engine.analysis.report import Error
from engine.analysis.saturation import AnyCoding, Saturation, limits_of, saturation_of
from engine.files import write_atomically

if TYPE_CHECKING:  # a window holds inspections without loading ONNX
    from engine.net.layers import Tensor

Side = Literal["reference", "quantized", "difference", "codes"]
Part = Literal["output", "weights", "bias"]


@dataclass(frozen=True)
class Inspection:
    """`reference`, `quantized` and `codes` have the tensor's own shape."""

    tensor: str
    coding: AnyCoding
    planes: Planes
    reference: np.ndarray | None  # None where the float model has no such tensor
    quantized: np.ndarray  # decoded to real values
    codes: np.ndarray
    error: Error | None
    saturation: Saturation | None  # None where the coding has no limits
    # For each channel. A range is a lowest and a highest value.
    reference_ranges: np.ndarray | None
    quantized_ranges: np.ndarray
    channel_limits: np.ndarray
    channel_errors: ChannelErrors | None
    # The histogram.
    axis: Axis
    bin_edges: np.ndarray
    reference_counts: np.ndarray | None
    quantized_counts: np.ndarray
    scatter: np.ndarray  # the flat indices of the elements worth plotting
    gains: np.ndarray | None = None  # what tuning multiplied the channels by, on both sides

    @property
    def limits(self) -> tuple[float, float]:
        """The real values that the coding can hold. They are infinite for float."""
        return float(self.channel_limits.min()), float(self.channel_limits.max())

    def value_range(self, channel: int) -> tuple[float, float]:
        """Of float and quantized together."""
        both = [r[channel] for r in (self.reference_ranges, self.quantized_ranges) if r is not None]
        return float(np.min(both)), float(np.max(both))

    def elements(self, side: Side, flat: int | slice | np.ndarray) -> np.ndarray | None:
        if side != "difference":
            array = getattr(self, side)
            return None if array is None else array.reshape(-1)[flat]
        return _less(self.elements("quantized", flat), self.elements("reference", flat))

    def picture(self, side: Side, channel: int, stride: int = 1) -> np.ndarray | None:
        if side != "difference":
            array = getattr(self, side)
            return (
                None if array is None else self.planes.picture(array, channel)[::stride, ::stride]
            )
        quantized = self.picture("quantized", channel, stride)
        return _less(quantized, self.picture("reference", channel, stride))

    def save(self, side: Side, path: Path) -> None:
        array, content = self.elements(side, slice(None)), io.BytesIO()
        assert array is not None
        np.save(content, array.reshape(self.planes.shape), allow_pickle=False)
        write_atomically(path, content.getvalue())


def _less(quantized: np.ndarray | None, reference: np.ndarray | None) -> np.ndarray | None:
    if quantized is None or reference is None:
        return None
    with np.errstate(invalid="ignore", over="ignore"):
        return np.asarray(np.subtract(quantized, reference, dtype=np.float32))


def inspect(tensor: "Tensor", codes: np.ndarray, reference: np.ndarray | None) -> Inspection:
    """One layer's output on one sample."""
    planes = Planes.of_activation(codes.shape)
    return inspect_codes(tensor.name, tensor.coding, codes, reference, planes)


def inspect_codes(
    name: str, coding: AnyCoding, codes: np.ndarray, reference: np.ndarray | None, planes: Planes
) -> Inspection:
    codes = np.asarray(codes, order="C")
    quantized = np.asarray(coding.decode(codes))
    if reference is not None:
        reference = np.asarray(reference, order="C") if reference.shape == codes.shape else None
    rows = planes.rows(quantized)
    exact = None if reference is None else planes.rows(reference)
    axis, edges, counts = histogram_of(coding, [a for a in (quantized, reference) if a is not None])
    limits = limits_of(coding)
    if len(limits) != planes.count:
        limits = np.tile([limits.min(), limits.max()], (planes.count, 1))
    return Inspection(
        tensor=name,
        coding=coding,
        planes=planes,
        reference=reference,
        quantized=quantized,
        codes=codes,
        error=None if exact is None else _error(exact, rows),
        saturation=saturation_of(coding, codes, quantized, reference),
        reference_ranges=None if exact is None else channel_ranges(exact),
        quantized_ranges=channel_ranges(rows),
        channel_limits=limits,
        channel_errors=None if exact is None else channel_errors(exact, rows),
        axis=axis,
        bin_edges=edges,
        reference_counts=None if exact is None else counts[1],
        quantized_counts=counts[0],
        scatter=np.arange(0) if exact is None else scatter_of(exact, rows),
    )


def _error(reference: np.ndarray, quantized: np.ndarray) -> Error | None:
    meter = ErrorMeter()
    for block in blocks(reference):
        meter.add(reference[block], quantized[block])
    return meter.result()
