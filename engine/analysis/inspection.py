"""One layer's output on one sample, in float and quantized."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from engine.analysis.metrics import ErrorMeter
from engine.analysis.report import Error

if TYPE_CHECKING:  # a window holds inspections without loading ONNX
    from engine.net.layers import Tensor

HISTOGRAM_BINS = 128


@dataclass(frozen=True)
class Inspection:
    """The arrays have the tensor's own shape."""

    tensor: str
    coding: str
    limits: tuple[float, float]  # the real values that the coding can hold; infinite for float
    reference: np.ndarray | None  # None where the float model has no such tensor
    quantized: np.ndarray  # decoded to real values
    codes: np.ndarray
    error: Error | None
    bin_edges: np.ndarray
    reference_counts: np.ndarray | None
    quantized_counts: np.ndarray


def inspect(tensor: "Tensor", codes: np.ndarray, reference: np.ndarray | None) -> Inspection:
    quantized = tensor.coding.decode(codes)
    both = [a.ravel().astype(np.float64) for a in (quantized, reference) if a is not None]
    both = [values[np.isfinite(values)] for values in both]
    edges = np.histogram_bin_edges(np.concatenate(both), HISTOGRAM_BINS)
    counts = [np.histogram(values, edges)[0] for values in both]
    meter = ErrorMeter()
    if reference is not None:
        meter.add(reference, quantized)
    return Inspection(
        tensor.name,
        str(tensor.coding),
        tensor.coding.limits,
        reference,
        quantized,
        codes,
        meter.result(),
        edges,
        None if reference is None else counts[1],
        counts[0],
    )
