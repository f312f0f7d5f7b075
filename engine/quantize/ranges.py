"""Choosing the range of every tensor on the NPU."""

from collections.abc import Mapping

from engine.net import layers
from engine.net.coding import Unrounded
from engine.net.network import Network
from engine.quantize.arithmetics.base import Arithmetic
from engine.quantize.calibrators import choose_span
from engine.quantize.demands import Demands
from engine.quantize.histogram import Histogram, Span

# A few dozen samples understate a result's range, and a clipped score costs more than any noise.
OUTPUT_HEADROOM = 1.15


def measured_tensors(demands: Demands) -> list[str]:
    """The tensors that need a histogram: a rearranged one has that of its source."""
    tensors = (t for layer in demands.layers for t in (*layer.inputs, layer.output))
    return list(
        dict.fromkeys(
            t.name
            for t in tensors
            if t.coding.dtype == "float32"
            and not isinstance(t.coding, Unrounded)  # the float graph has no such value
            and t.name not in demands.stated.codings
            and not isinstance(demands.writers.get(t.name), layers.Reshape | layers.Transpose)
        )
    )


def choose_spans(
    plan: Network, histograms: Mapping[str, Histogram], arithmetic: Arithmetic, demands: Demands
) -> dict[str, Span]:
    inputs, results = {tensor.name for tensor in plan.inputs}, _results(demands)
    stated = demands.stated
    spans = {
        name: stated.span(name, demands.writers.get(name))
        for name in (*demands.readers, *demands.writers)
        if name in stated.codings
    }
    for name, histogram in histograms.items():
        bits = demands.bits(name)
        if name in inputs or demands.recipe.calibrator == "minmax":
            spans[name] = histogram.span
        elif name in results or bits > 8:
            spans[name] = histogram.span.times(OUTPUT_HEADROOM)
        else:
            spans[name] = choose_span(histogram, demands.recipe, lambda s: arithmetic.coding(s, 8))
    return arithmetic.share(spans, demands)


def _results(demands: Demands) -> set[str]:
    """What leaves the NPU, traced back through the layers that only move it."""
    results = set(demands.exits)
    for layer in reversed(demands.layers):
        if layer.output.name in results and isinstance(layer, layers.Move):
            results.update(tensor.name for tensor in layer.inputs)
    return results
