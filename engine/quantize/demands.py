"""What the codings must provide: each tensor's range and width."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping

from networkx.utils import UnionFind

from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuSegment, Network, NpuSegment
from engine.quantize.histogram import Span
from engine.quantize.recipe import Recipe
from engine.quantize.stated import Statements


class Demands:
    """Facts about a planned network that an arithmetic consults. Tensors go by name."""

    def __init__(
        self, plan: Network, recipe: Recipe, tied: Callable[[AnyLayer], Iterable[Tensor]]
    ) -> None:
        self.recipe = recipe
        self.spans: Mapping[str, Span] = {}
        self.stated = Statements()  # what the model's file says, if anything
        self.inputs = {tensor.name for tensor in plan.inputs}
        self.layers: list[AnyLayer] = [
            layer for s in plan.segments if isinstance(s, NpuSegment) for layer in s.layers
        ]
        self.writers = {layer.output.name: layer for layer in self.layers}
        self.readers: dict[str, list[AnyLayer]] = defaultdict(list)
        ties = UnionFind(self.writers)
        for layer in self.layers:
            ties.union(*(tensor.name for tensor in tied(layer)))
            for tensor in layer.inputs:
                self.readers[tensor.name].append(layer)
                ties.union(tensor.name)
        self.groups: list[set[str]] = list(ties.to_sets())  # of tensors that share a coding

        read_by_cpu = [t for s in plan.segments if isinstance(s, CpuSegment) for t in s.inputs]
        # The NPU's results that leave it.
        self.exits = {t.name for t in (*plan.outputs, *read_by_cpu)} & set(self.writers)

        wide = {layer.output.name for layer in self.layers if _among(layer, recipe.wide_outputs)}
        wide |= {t.name for layer in self.layers if self.read_bits(layer) > 8 for t in layer.inputs}
        self._wide = {name for group in self.groups if group & wide for name in group}

    def bits(self, tensor: str) -> int:
        """The width that the tensor's writer and all its readers are content with."""
        return 16 if tensor in self._wide else self.recipe.bits

    def read_bits(self, layer: AnyLayer) -> int:
        return 16 if _among(layer, self.recipe.wide_inputs) else self.recipe.bits

    def weight_bits(self, layer: AnyLayer) -> int:
        if _among(layer, self.recipe.wide_weights):
            return 16
        return self.recipe.weight_bits or self.read_bits(layer)


def _among(layer: AnyLayer, names: Collection[str]) -> bool:
    return any(name in names for name in layer.sources)
