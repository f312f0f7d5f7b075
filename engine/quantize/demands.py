"""What the codings must provide: each tensor's range and width."""

from collections import defaultdict
from collections.abc import Mapping

from engine.net.layers import AnyLayer
from engine.net.network import CpuSegment, Network, NpuSegment
from engine.quantize.histogram import Span
from engine.quantize.recipe import Recipe


class Demands:
    """Facts about a planned network that an arithmetic consults. Tensors go by name."""

    def __init__(self, plan: Network, recipe: Recipe) -> None:
        self.recipe = recipe
        self.spans: Mapping[str, Span] = {}
        self.layers: list[AnyLayer] = [
            layer for s in plan.segments if isinstance(s, NpuSegment) for layer in s.layers
        ]
        self.writers = {layer.output.name: layer for layer in self.layers}
        self.readers: dict[str, list[AnyLayer]] = defaultdict(list)
        for layer in self.layers:
            for tensor in layer.inputs:
                self.readers[tensor.name].append(layer)
        read_by_cpu = [t for s in plan.segments if isinstance(s, CpuSegment) for t in s.inputs]
        # The NPU's results that leave it.
        self.exits = {t.name for t in (*plan.outputs, *read_by_cpu)} & set(self.writers)

    def bits(self, tensor: str) -> int:
        return self.recipe.bits
