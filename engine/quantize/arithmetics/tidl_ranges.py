"""Which of TIDL's tensors share a range, and which can be unsigned."""

from collections.abc import Mapping
from functools import reduce

from networkx.utils import UnionFind

from engine.net import layers
from engine.net.layers import AnyLayer
from engine.quantize.arithmetics.linear import activation_of
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span

_NEVER_NEGATIVE_KINDS = ("abs", "exp", "hard_sigmoid", "sigmoid", "softmax", "softplus", "sqrt")
_SMALLEST_RANGE = 1e-30  # its step in 16 bits is still a normal float32
# In 16 bits one spare bit costs nothing, and values beyond the samples' are the main error.
_WIDE_HEADROOM = 2


def shared_spans(spans: Mapping[str, Span], demands: Demands, symmetric: bool) -> dict[str, Span]:
    """A symmetric tensor's range starts at zero only if no input can make it negative."""
    unsigned = never_negative(spans, demands)
    ties = UnionFind(name for group in demands.groups for name in group)
    for layer in demands.layers:
        rescales = symmetric and isinstance(layer, layers.Concat)
        if isinstance(layer, layers.Move | layers.Pool | layers.Resize) and not rescales:
            ties.union(*(tensor.name for tensor in (*layer.inputs, layer.output)))
    shared: dict[str, Span] = {}
    for group in ties.to_sets():
        union = reduce(Span.union, (spans[name] for name in group if name in spans), Span(0, 0))
        if union.magnitude < _SMALLEST_RANGE:
            union = Span(0.0, 1.0)
        mirrored = union if group <= unsigned else Span(-union.magnitude, union.magnitude)
        wide = mirrored if demands.recipe.calibrator == "minmax" else mirrored.times(_WIDE_HEADROOM)
        narrow = mirrored if symmetric else union
        shared |= {name: wide if demands.bits(name) > 8 else narrow for name in group}
    return shared


def never_negative(spans: Mapping[str, Span], demands: Demands) -> set[str]:
    """Only the network's inputs go by their samples. What the CPU gives may have either sign."""
    seen_negative = {name for name, span in spans.items() if span.low < 0}
    found = demands.inputs - seen_negative
    for layer in demands.layers:
        operands = [tensor.name in found for tensor in layer.inputs]
        if layer.output.name not in seen_negative and _stays_positive(layer, operands):
            found.add(layer.output.name)
    return found


def _stays_positive(layer: AnyLayer, operands: list[bool]) -> bool:
    if isinstance(layer, layers.Finished) and activation_of(layer).low >= 0:
        return True
    match layer:
        case layers.Convolution() | layers.Dense():
            return operands[0] and layer.weights.codes.min() >= 0 and layer.bias.min() >= 0
        case layers.Elementwise():
            if layer.constant is not None:
                operands = [*operands, layer.constant.codes.min() >= 0]
            if layer.operation == "max":
                return any(operands)
            return layer.operation != "subtract" and all(operands)
        case layers.MatMul():
            return all(operands) and (layer.constant is None or layer.constant.codes.min() >= 0)
        case layers.Recurrent():
            return False
        case layers.Function():
            return layer.kind in _NEVER_NEGATIVE_KINDS
        case layers.Pad():
            return operands[0] and layer.value >= 0
    return all(operands)
