"""Walking a planned network, and having an arithmetic turn each layer's numbers into codes."""

from collections.abc import Callable

from msgspec.structs import replace

from engine.events import quietly
from engine.net import layers
from engine.net.coding import Coding, Real
from engine.net.finish import FloatFinish
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuSegment, Network, NpuSegment
from engine.quantize.arithmetics.base import Arithmetic, in_coding
from engine.quantize.demands import Demands
from engine.quantize.sparsity import sparse

Lower = Callable[[layers.Weighted], layers.Weighted]


class Refiner:
    """A say in how weights and biases become codes. This one takes the arithmetic's as they are."""

    def lower(self, layer: layers.Weighted, lower: Lower) -> layers.Weighted:
        """`layer` has its tensors' codings. `lower` is the arithmetic's, and may be tried often."""
        return lower(layer)

    def observe(self, step: AnyLayer | CpuSegment) -> None:
        """Called with each finished step, in order."""


def lower_network(
    plan: Network, arithmetic: Arithmetic, demands: Demands, refiner: Refiner | None = None
) -> Network:
    lowering = _Lowering(arithmetic, demands, refiner or Refiner())
    return replace(plan, segments=tuple(map(lowering.segment, plan.segments)))


class _Lowering:
    def __init__(self, arithmetic: Arithmetic, demands: Demands, refiner: Refiner) -> None:
        self._refiner = refiner
        self._arithmetic = arithmetic
        self._demands = demands
        self._written: dict[str, Tensor] = {}  # each value as its own layer wrote it
        self._available: set[Tensor] = set()
        self._emitted: list[AnyLayer] = []

    def segment(self, segment: NpuSegment | CpuSegment) -> NpuSegment | CpuSegment:
        if isinstance(segment, CpuSegment):
            self._refiner.observe(segment)
            return segment
        self._emitted = []
        for layer in segment.layers:
            self._lower(sparse(layer, self._demands.recipe.sparsity))
        for layer in segment.layers:
            if layer.output.name in self._demands.exits:
                written = self._written[layer.output.name]
                leaving = self._recoded(written, self._arithmetic.exit_coding(written), layer)
                self._recoded(leaving, layer.output.coding, layer)
        return NpuSegment(tuple(self._emitted))

    def _lower(self, planned: AnyLayer) -> None:
        arithmetic, demands = self._arithmetic, self._demands
        stored = tuple(self._written.get(tensor.name, tensor) for tensor in planned.inputs)
        layer = replace(planned, inputs=stored)
        wanted = zip(stored, arithmetic.input_codings(layer, demands), strict=True)
        layer = replace(
            layer, inputs=tuple(self._recoded(t, coding, layer) for t, coding in wanted)
        )
        if isinstance(layer, layers.Move):
            self._emit(arithmetic.lower_move(layer, demands))
        else:
            is_index = layer.output.coding.dtype != "float32"
            coding = layer.output.coding if is_index else arithmetic.output_coding(layer, demands)
            layer = replace(layer, output=in_coding(layer.output, coding))
            self._emit(self._refined(layer))
        self._written[planned.output.name] = self._emitted[-1].output

    def _refined(self, layer: AnyLayer) -> list[AnyLayer]:
        plain = self._arithmetic.lower(layer, self._demands)
        if not isinstance(layer, layers.Weighted) or list(map(type, plain)) != [type(layer)]:
            return plain

        def lower(variant: layers.Weighted) -> layers.Weighted:
            with quietly():  # the first lowering has given the layer's warnings
                (lowered,) = (
                    plain if variant is layer else self._arithmetic.lower(variant, self._demands)
                )
            assert isinstance(lowered, layers.Weighted)
            return lowered

        return [self._refiner.lower(layer, lower)]

    def _recoded(self, tensor: Tensor, coding: Coding, reader: AnyLayer) -> Tensor:
        result = in_coding(tensor, coding)
        if result == tensor or result in self._available:
            return result
        entering, leaving = type(tensor.coding) is Real, type(coding) is Real
        recode = layers.Recode(
            name=tensor.name,
            kind="quantize" if entering else "dequantize" if leaving else "requantize",
            sources=reader.sources[-1:] if leaving else reader.sources[:1],
            inputs=(tensor,),
            output=result,
            finish=FloatFinish(),
        )
        self._emit(
            [recode] if entering or leaving else self._arithmetic.lower(recode, self._demands)
        )
        return result

    def _emit(self, lowered: list[AnyLayer]) -> None:
        self._emitted += lowered
        self._available.update(layer.output for layer in lowered)
        for layer in lowered:
            self._refiner.observe(layer)
