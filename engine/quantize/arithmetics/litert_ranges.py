"""Which inputs of a concat take its range, and which keep their own and are rescaled for it."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import reduce

from networkx.utils import UnionFind

from engine.net.layers import AnyLayer, Concat, Tensor
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span

_WORTH_RESCALING = 2  # times the input's own range: its other readers would lose a bit or more


def sharing_groups(
    spans: Mapping[str, Span], demands: Demands, tied: Callable[[AnyLayer], tuple[Tensor, ...]]
) -> list[set[str]]:
    """The groups of `demands`, cut where a concat would coarsen what something else reads too."""
    concats = [layer for layer in demands.layers if isinstance(layer, Concat)]
    ties = UnionFind(name for group in demands.groups for name in group)
    for layer in demands.layers:
        if not isinstance(layer, Concat):
            ties.union(*(tensor.name for tensor in tied(layer)))
    ranges: dict[str, Span] = {}
    readers: dict[str, set[str | None]] = defaultdict(set)  # outside each group; None is the CPU
    for group in ties.to_sets():
        root = ties[next(iter(group))]
        ranges[root] = reduce(Span.union, (spans[n] for n in group if n in spans), Span(0, 0))
        results = {layer.output.name for name in group for layer in demands.readers.get(name, ())}
        readers[root] = {*(results - group), *[None] * bool(group & demands.exits)}

    own = {name: ties[name] for name in ties}
    for concat in reversed(concats):  # so that an inner concat has the range of the outer one
        for tensor in concat.inputs:
            part, whole = ranges[ties[tensor.name]], ranges[ties[concat.output.name]]
            is_finer = 0 < _WORTH_RESCALING * (part.high - part.low) < whole.high - whole.low
            if not is_finer or len(readers[own[tensor.name]]) == 1:
                ties.union(tensor.name, concat.output.name)
                ranges[ties[tensor.name]] = part.union(whole)
    return list(ties.to_sets())
