"""Choosing the range of every tensor on the NPU."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial, reduce

from engine.events import log
from engine.graph.model import Model
from engine.net import layers
from engine.net.coding import Unrounded
from engine.net.finish import FloatFinish
from engine.net.network import Network
from engine.quantize.arithmetics.base import Arithmetic
from engine.quantize.calibrators import CLIPPING_COST, best_span, choose_span
from engine.quantize.curves import curve_after
from engine.quantize.demands import Demands
from engine.quantize.histogram import Histogram, Span

# A few dozen samples understate a result's range, and a clipped score costs more than any noise.
OUTPUT_HEADROOM = 1.15
_SCANT = 256


@dataclass(frozen=True)
class RangeSearch:
    """What tuning adds to the choice of ranges. Its copies share what has been found."""

    held: Mapping[str, Histogram] = field(default_factory=dict)  # kept out of calibration
    picks_calibrators: bool = False
    adds_headroom: bool = False
    clipping_cost: float = CLIPPING_COST
    found: dict[tuple[Histogram, bool, float], Span] = field(default_factory=dict)

    def span(
        self, name: str, histogram: Histogram, arithmetic: Arithmetic, demands: Demands
    ) -> Span:
        key = (histogram, self.picks_calibrators, self.clipping_cost)
        if key not in self.found:
            coding_for, curve = partial(arithmetic.coding, bits=8), curve_after(name, demands)
            rules = (demands.recipe, coding_for, curve, self.clipping_cost)
            self.found[key] = (
                best_span(histogram, self.held[name], *rules)
                if self.picks_calibrators
                else choose_span(histogram, *rules)
            )
        return self.found[key]


def measured_tensors(demands: Demands) -> list[str]:
    """A rearranged tensor has the range of its source, but weights need its own channels' means."""
    tensors = (t for layer in demands.layers for t in (*layer.inputs, layer.output))
    return list(
        dict.fromkeys(
            t.name
            for t in tensors
            if t.coding.dtype == "float32"
            and not isinstance(t.coding, Unrounded)  # the float graph has no such value
            and t.name not in demands.stated.codings
            and (
                not is_rearranged(t.name, demands)
                or any(isinstance(r, layers.Weighted) for r in demands.readers.get(t.name, ()))
            )
        )
    )


def is_rearranged(name: str, demands: Demands) -> bool:
    return isinstance(demands.writers.get(name), layers.Reshape | layers.Transpose)


def choose_spans(
    plan: Network,
    histograms: Mapping[str, Histogram],
    arithmetic: Arithmetic,
    demands: Demands,
    search: RangeSearch | None = None,
) -> dict[str, Span]:
    search = search or RangeSearch()
    held, more_headroom = search.held, search.adds_headroom
    inputs, results = {tensor.name for tensor in plan.inputs}, _results(demands)
    stated = demands.stated
    spans = {
        name: stated.span(name, demands.writers.get(name))
        for name in (*demands.readers, *demands.writers)
        if name in stated.codings
    }
    for name, histogram in histograms.items():
        if is_rearranged(name, demands):
            continue
        whole = histogram.span.union(held[name].span) if held else histogram.span
        if name in inputs:
            spans[name] = whole
        elif demands.recipe.calibrator == "minmax" and not search.picks_calibrators:
            spans[name] = histogram.span
        elif name in results or demands.bits(name) > 8 or (more_headroom and _is_scant(histogram)):
            room = OUTPUT_HEADROOM ** (2 if more_headroom and name in results else 1)
            spans[name] = _widened(whole, whole.times(room), demands.writers.get(name))
        else:
            spans[name] = search.span(name, histogram, arithmetic, demands)
    return arithmetic.share(spans | fixed_spans(demands), demands)


def _is_scant(histogram: Histogram) -> bool:
    """Whether each channel has shown too few values to tell its range, as after global pooling."""
    return histogram.channels is not None and histogram.channels.count <= _SCANT


def placed_ranges(model: Model, demands: Demands) -> dict[str, tuple[float, float]]:
    """The user's ranges. That of a tensor which was fused away goes to the fused layer's output."""
    placed = {}
    for name, ends in demands.recipe.ranges.items():
        sources = {layer.name for layer in model.layers.values() if name in layer.outputs}
        fused = [layer for layer in demands.layers if not sources.isdisjoint(layer.sources)]
        if name in demands.writers or name in demands.readers:
            placed[name] = ends
        elif fused:
            placed.setdefault(fused[-1].output.name, ends)
        else:
            log.warning("The range of '%s' has no effect: the NPU does not hold that tensor", name)
    return placed


def fixed_spans(demands: Demands) -> dict[str, Span]:
    """The user's own. A range always holds zero, and holds for all tensors that share a coding."""
    ranges, fixed = demands.recipe.ranges, dict[str, Span]()
    for group in demands.groups:
        if given := [Span(*ranges[name]) for name in group if name in ranges]:
            fixed |= dict.fromkeys(group, reduce(Span.union, given, Span(0.0, 0.0)))
    # Some groups share only a width, and there each tensor keeps its own range.
    return fixed | {
        name: Span(*ranges[name]).union(Span(0.0, 0.0)) for name in fixed.keys() & ranges
    }


def _widened(span: Span, wider: Span, writer: layers.AnyLayer | None) -> Span:
    """No further than the layer's own clip."""
    low, high = wider
    if isinstance(writer, layers.Finished) and isinstance(writer.finish, FloatFinish):
        low, high = max(low, writer.finish.low), min(high, writer.finish.high)
    return span.union(Span(low, high))


def _results(demands: Demands) -> set[str]:
    """What leaves the NPU, traced back through the layers that only move it."""
    results = set(demands.exits)
    for layer in reversed(demands.layers):
        if layer.output.name in results and isinstance(layer, layers.Move):
            results.update(tensor.name for tensor in layer.inputs)
    return results
