"""What the quantizer asks of an arithmetic, with the answers that most chips give."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import reduce

import msgspec
import numpy as np

from engine.config.quantization import Calibrator
from engine.net import layers
from engine.net.coding import Coding, Linear, Real
from engine.net.layers import AnyLayer, Tensor
from engine.quantize.demands import Demands
from engine.quantize.histogram import Span
from engine.quantize.recipe import Recipe
from engine.simulate.specification import evaluate


class Arithmetic(ABC):
    default_calibrator: Calibrator = "mse"
    # Whether an activation stays a layer of its own after a tensor whose coding is stated.
    keeps_stated_layers = False
    has_byte_biases = False  # of 8 bits, under one scale for the layer

    def __init__(self, recipe: Recipe) -> None:
        self.recipe = replace(recipe, calibrator=recipe.calibrator or self.default_calibrator)

    @abstractmethod
    def coding(self, span: Span, bits: int) -> Coding:
        """A coding that holds this range."""

    @abstractmethod
    def fuses(self, layer: layers.Finished, activation: layers.Recode) -> bool:
        """Whether a planned layer can apply the activation that follows it."""

    @abstractmethod
    def lower(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        """The layers that do this one's work in codes. Moves go to `lower_move` instead.

        Its tensors have their codings already, and its own numbers are still float. The last
        layer returned may give the output another coding, unless this is a "requantize".
        """

    def lower_move(self, layer: AnyLayer, demands: Demands) -> list[AnyLayer]:
        """The layers that do a Move's work. Its inputs have their codings, and its output not."""
        output = in_coding(layer.output, layer.inputs[0].coding)
        return [msgspec.structs.replace(layer, output=output)]

    def tied(self, layer: AnyLayer) -> tuple[Tensor, ...]:
        """The tensors of a planned layer that must have one range."""
        keeps_coding = isinstance(layer, layers.Move | layers.Pool | layers.Resize)
        return (*layer.inputs, layer.output) if keeps_coding else ()

    def share(self, spans: Mapping[str, Span], demands: Demands) -> dict[str, Span]:
        """A range for every tensor, from the measured ones. Tied tensors get their union."""
        return united(spans, demands.groups)

    def input_codings(self, layer: AnyLayer, demands: Demands) -> list[Coding]:
        """The codings in which a layer reads. Its inputs come as stored: `Real` from the CPU."""
        if isinstance(layer, layers.Concat):
            return [self.measured_coding(layer.output, demands)] * len(layer.inputs)
        return [
            self.measured_coding(tensor, demands)
            if isinstance(tensor.coding, Real)
            else tensor.coding
            for tensor in layer.inputs
        ]

    def output_coding(self, layer: AnyLayer, demands: Demands) -> Coding:
        """The coding in which a layer writes, given that its inputs have theirs."""
        if isinstance(layer, layers.Pool | layers.Resize):
            return layer.inputs[0].coding
        return self.measured_coding(layer.output, demands)

    def exit_coding(self, tensor: Tensor) -> Coding:
        """The coding in which a tensor, as it was written, leaves the NPU."""
        return tensor.coding

    def keeps(self, stated: Linear, bits: int) -> bool:
        """Whether a tensor of this width takes the model's own coding, and not only its range."""
        return False

    def kept_coding(self, tensor: Tensor, demands: Demands) -> Linear | None:
        stated = demands.stated.codings.get(tensor.name)
        return stated if stated and self.keeps(stated, demands.bits(tensor.name)) else None

    def measured_coding(self, tensor: Tensor, demands: Demands) -> Coding:
        kept = self.kept_coding(tensor, demands)
        return kept or self.coding(demands.spans[tensor.name], demands.bits(tensor.name))


def united(spans: Mapping[str, Span], groups: Iterable[set[str]]) -> dict[str, Span]:
    shared: dict[str, Span] = {}
    for group in groups:
        union = reduce(Span.union, (spans[name] for name in group if name in spans), Span(0, 0))
        shared |= dict.fromkeys(group, union if union.magnitude else Span(0.0, 1.0))
    return shared


def in_coding(tensor: Tensor, coding: Coding) -> Tensor:
    return msgspec.structs.replace(tensor, coding=coding)


def tabulated(layer: layers.Function) -> layers.Function | layers.Lookup:
    """A pointwise function of codes, as its result for every code. Any other stays as it is."""
    coding = layer.inputs[0].coding
    if not layer.pointwise or isinstance(coding, Real):
        return layer
    limits = np.iinfo(coding.dtype)
    codes = np.arange(limits.min, limits.max + 1).astype(coding.dtype)
    values = evaluate(layer, [coding.decode(codes)]).reshape(-1)
    return layers.Lookup(**layer.header(), table=layer.output.coding.encode(values))
