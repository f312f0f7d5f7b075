"""Stating a partitioned graph in the NPU's closed set of layers, still in float."""

from collections.abc import Callable

import numpy as np
from msgspec.structs import replace

from engine.graph.extract import extract, inputs_of, outputs_of
from engine.graph.model import Model
from engine.graph.values import name_of, sole_consumer
from engine.net import layers
from engine.net.finish import FloatFinish
from engine.net.network import CpuLayer, CpuSegment, Network, NpuSegment
from engine.quantize.planning import moves, pointwise, recurrent, windows
from engine.quantize.planning.common import float_tensor
from engine.targets.operations import Operation
from engine.targets.partition import Part, Partition

Fuses = Callable[[layers.Finished, layers.Recode], bool]

_PLANNERS = windows.PLANNERS | pointwise.PLANNERS | moves.PLANNERS | recurrent.PLANNERS


def plan_network(model: Model, partition: Partition, target: str, fuses: Fuses) -> Network:
    """`fuses` says whether a layer can apply the activation that follows it."""
    return Network(
        target,
        tuple(map(float_tensor, model.graph.inputs)),
        tuple(map(float_tensor, model.graph.outputs)),
        tuple(
            _npu_segment(part, fuses) if part.on_npu else _cpu_segment(part, partition)
            for part in partition.parts
        ),
    )


def _npu_segment(part: Part, fuses: Fuses) -> NpuSegment:
    planned: dict[str, layers.AnyLayer] = {}  # by the name of their output
    for operation in part.operations:
        for layer in _layers_for(operation):
            source = operation.inputs[0]
            before = planned.get(name_of(source)) if sole_consumer(source) else None
            if (
                before
                and recurrent.PLANNERS.keys().isdisjoint((before.kind, layer.kind))
                and isinstance(layer, layers.Recode)
                and (fused := _fuse(before, layer, fuses))
            ):
                del planned[before.output.name]
                layer = fused
            planned[layer.output.name] = layer
    return NpuSegment(tuple(planned.values()))


def _layers_for(operation: Operation) -> list[layers.AnyLayer]:
    return _PLANNERS.get(operation.kind, pointwise.function)(operation)


def _fuse(
    layer: layers.AnyLayer, activation: layers.Recode, fuses: Fuses
) -> layers.Finished | None:
    if not isinstance(layer, layers.Finished) or not fuses(layer, activation):
        return None
    first, second = layer.finish, activation.finish
    assert isinstance(first, FloatFinish) and isinstance(second, FloatFinish)
    if second.slope is not None and not first.is_identity:
        return None
    low, high = np.clip([first.low, first.high], second.low, second.high).tolist()
    return replace(
        layer,
        sources=tuple(dict.fromkeys(layer.sources + activation.sources)),
        output=activation.output,
        finish=FloatFinish(low, high, first.slope if second.slope is None else second.slope),
    )


def _cpu_segment(part: Part, partition: Partition) -> CpuSegment:
    nodes = [node for operation in part.operations for node in operation.nodes]
    return CpuSegment(
        extract(nodes),
        tuple(map(float_tensor, inputs_of(nodes))),
        tuple(map(float_tensor, outputs_of(nodes))),
        tuple(
            CpuLayer(
                operation.name,
                operation.kind,
                operation.sources,
                tuple(map(float_tensor, operation.inputs)),
                tuple(map(float_tensor, operation.outputs)),
                partition.reasons[operation],
            )
            for operation in part.operations
        ),
    )
