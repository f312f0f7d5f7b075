"""What a model file states of its own quantization, found again in the planned layers."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from engine.events import log
from engine.graph.ancestry import sources_of
from engine.graph.model import Model
from engine.graph.stated import Stated
from engine.net import layers
from engine.net.coding import Linear, PerChannel
from engine.net.finish import FloatFinish
from engine.net.layers import AnyLayer, Constant
from engine.net.network import CpuLayer, Network
from engine.quantize.histogram import Span

_OFF_GRID = 0.01  # of a step: far more than float32 loses, far less than a fold changes
_SAME_SCALE = 1e-3
_MOVES = ("reshape", "transpose", "slice", "gather", "concat")


class Statements:
    """Tensors go by name. Constants go by their numbers, which outlast a change of layout."""

    def __init__(self, model: Model | None = None, plan: Network | None = None) -> None:
        self.codings: dict[str, Linear] = {}
        self._constants: dict[str, list[tuple[Stated, np.ndarray]]] = defaultdict(list)
        self._operators: dict[str, set[str]] = defaultdict(set)
        if model is None or plan is None:
            return
        for name, stated in model.stated.items():
            if stated.scales.size == 1 and name not in model.graph.initializers:
                self.codings[name] = _linear(stated)
        for node in model.graph:
            for source in sources_of(node):
                self._operators[source].add(node.op_type)
            for value in node.inputs:
                if value and value.const_value is not None and value.name in model.stated:
                    for source in sources_of(node):
                        entry = model.stated[value.name], value.const_value.numpy()
                        self._constants[source].append(entry)
        if self.codings:
            _spread(self.codings, plan)

    def span(self, name: str, writer: AnyLayer | None) -> Span:
        """The stated range of a tensor, as far as its activation lets it be reached."""
        coding = self.codings[name]
        low, high = coding.limits
        if coding.zero_point == 0:  # a symmetric scale is a magnitude over the largest code
            low = max(low, -high)
        if isinstance(writer, layers.Finished) and isinstance(writer.finish, FloatFinish):
            low, high = max(low, writer.finish.low), min(high, writer.finish.high)
        return Span(min(low, 0.0), max(high, 0.0))

    def operators(self, layer: AnyLayer) -> set[str]:
        """The ONNX operators that a planned layer stands for."""
        return {name for source in layer.sources for name in self._operators.get(source, ())}

    def weights(self, layer: layers.Weighted) -> Constant | None:
        """A planned layer's stated codes less their zero points: int8, or int16 if need be."""
        weights = layer.weights.decode()
        for stated, _ in self._like(layer, weights):
            scales = np.resize(stated.scales.astype(np.float64), len(weights))
            steps = weights / scales.reshape(-1, *[1] * (weights.ndim - 1))
            codes = np.rint(steps)
            if np.abs(steps - codes).max() <= _OFF_GRID and np.abs(codes).max() < 2**15:
                dtype = "int8" if codes.min() >= -128 and codes.max() <= 127 else "int16"
                return Constant(codes.astype(dtype), PerChannel(scales, dtype))
        return None

    def bias(self, layer: layers.Weighted, sum_scales: np.ndarray) -> np.ndarray | None:
        """A planned layer's stated bias as int64, if it is in these units."""
        for stated, values in self._like(layer, layer.bias):
            if (
                stated.codes is not None
                and stated.scales.size in (1, values.size)
                and np.array_equal(values.ravel(), layer.bias)
                and np.allclose(stated.scales.ravel(), sum_scales, _SAME_SCALE, 0)
            ):
                return stated.codes.ravel().astype(np.int64) - stated.zero_points.ravel()
        return None

    def operand(self, layer: AnyLayer, values: np.ndarray) -> Constant | None:
        """Another constant of a planned layer, in its stated coding."""
        for stated, _ in self._like(layer, values):
            if stated.scales.size == 1 and stated.dtype != "int32":
                coded = Constant(_linear(stated).encode(values), _linear(stated))
                if np.abs(coded.decode() - values).max() <= _OFF_GRID * stated.scales.item():
                    return coded
        return None

    def states_weights(self, layer: layers.Weighted) -> bool:
        return any(stated.dtype != "int32" for stated, _ in self._like(layer, layer.weights.codes))

    def _like(self, layer: AnyLayer, values: np.ndarray) -> Iterator[tuple[Stated, np.ndarray]]:
        entries = [entry for source in layer.sources for entry in self._constants.get(source, ())]
        # Weights of one cell are as many as the bias, and lie on its finer grid too.
        entries.sort(key=lambda entry: np.dtype(entry[0].dtype).itemsize)
        return (entry for entry in entries if entry[1].size == values.size)


def _linear(stated: Stated) -> Linear:
    return Linear(float(stated.scales.item()), int(stated.zero_points.item()), stated.dtype)


def _spread(codings: dict[str, Linear], plan: Network) -> None:
    """Hand codings on through layers that make no new values, to tensors that have none."""
    every = list(plan.layers())
    moves = [layer for layer in every if _moves(layer)]
    selections = [layer for layer in every if _moves(layer) or _selects(layer)]
    readers = defaultdict(list)
    for layer in every:
        for tensor in layer.inputs:
            readers[tensor.name].append(layer)
    _forward(codings, moves)
    for layer in reversed(selections):
        if coding := codings.get(_outputs(layer)[0].name):
            for tensor in layer.inputs:
                # What only a part of a tensor tells of its range must not clip other readers.
                if len(readers[tensor.name]) == 1 or layer.kind in ("reshape", "transpose"):
                    codings.setdefault(tensor.name, coding)
    _forward(codings, selections)


def _forward(codings: dict[str, Linear], passing: list[AnyLayer | CpuLayer]) -> None:
    for layer in passing:
        read = {codings.get(tensor.name) for tensor in layer.inputs}
        if len(read) == 1 and (coding := read.pop()):
            for tensor in _outputs(layer):
                codings.setdefault(tensor.name, coding)


def _outputs(layer: AnyLayer | CpuLayer) -> tuple[layers.Tensor, ...]:
    return layer.outputs if isinstance(layer, CpuLayer) else (layer.output,)


def _moves(layer: AnyLayer | CpuLayer) -> bool:
    if isinstance(layer, layers.Pad):
        return layer.value == 0
    return isinstance(layer, layers.Move) or layer.kind in _MOVES


def _selects(layer: AnyLayer | CpuLayer) -> bool:
    return layer.kind in ("relu", "clip", "max_pool")


def report_changes(statements: Statements, plan: Network, network: Network) -> None:
    """Say once what became of the stated numbers."""
    planned = {
        layer.name: layer
        for layer in plan.layers()
        if isinstance(layer, layers.Weighted) and statements.states_weights(layer)
    }
    tensors: dict[str, bool] = defaultdict(bool)
    weights = dict.fromkeys(planned, False)
    for layer in network.layers():
        if isinstance(layer, CpuLayer):
            continue
        if stated := statements.codings.get(layer.output.name):
            tensors[layer.output.name] |= _same_values(layer.output.coding, stated)
        if isinstance(layer, layers.Weighted) and layer.name in planned:
            before, after = planned[layer.name].weights.decode(), layer.weights.decode()
            weights[layer.name] = before.shape == after.shape and np.allclose(
                after, before, 1e-5, 0
            )
    if not tensors and not weights:
        return
    if all(tensors.values()) and all(weights.values()):
        message = "Kept the model's own scales of %d tensors and %d sets of weights"
        log.info(message, len(tensors), len(weights))
        return
    log.warning(
        "%s, with these settings, cannot keep all of the model's own quantization: %d of %d "
        "tensors and %d of %d sets of weights were requantized from their stated ranges",
        plan.target,
        sum(not kept for kept in tensors.values()),
        len(tensors),
        sum(not kept for kept in weights.values()),
        len(weights),
    )


def _same_values(coding: object, stated: Linear) -> bool:
    """uint8 and int8 hold the same values when their zero points are 128 apart."""
    return (
        isinstance(coding, Linear)
        and bool(np.isclose(coding.scale, stated.scale, 1e-6, 0))
        and np.allclose(coding.limits, stated.limits, 1e-6, 0)
    )
