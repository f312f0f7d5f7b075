"""Walking a quantized network, and giving the file only if every layer fits."""

from collections.abc import Sequence
from typing import NamedTuple

import networkx as nx

from engine.exporters.dispatch import by_layer_class
from engine.exporters.refusals import Refusals, Unfit
from engine.exporters.tflite import moves, pointwise, windows
from engine.exporters.tflite.assembly import (
    Assembly,
    Order,
    as_it_is,
    channels_last,
    coded,
    ordered,
    retyped,
)
from engine.exporters.tflite.serializing import Operator, Value, serialize
from engine.graph.names import Names
from engine.net import layers
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuLayer, Network

_WRITERS = by_layer_class(*windows.WRITERS, *pointwise.WRITERS, *moves.WRITERS)
_WINDOWS = layers.Convolution | layers.Pool | layers.Mean | layers.Resize
_ON_THE_CPU = "they run in float on the CPU, and this file is all integers"
_ADVICE = (
    "End the model before them with the `outputs` setting, use the int8 target if they only break "
    "a chip's limit, or export as onnx"
)


class Port(NamedTuple):
    """An input or an output."""

    value: Value
    is_transposed: bool  # from the source's NCHW to NHWC


class Written(NamedTuple):
    data: bytes
    inputs: list[Port]
    outputs: list[Port]
    inexact: dict[str, str]  # layers whose kernels round otherwise than the simulator, and why


def tflite_of(network: Network, name: str) -> Written:
    net, refusals, pictures = Assembly(), Refusals("tflite"), _pictures(network)

    def order_of(port: Tensor) -> Order:
        return channels_last(port) if port.name in pictures else as_it_is(port)

    inputs: dict[Tensor, Value] = {}
    leaving: dict[Tensor, Tensor] = {}
    for layer in network.layers():
        with refusals.at(layer.name):
            if isinstance(layer, CpuLayer):
                raise Unfit(f"{_ON_THE_CPU}. {_ADVICE}")
            net.subject = layer.output.name
            if layer.kind == "dequantize":
                leaving[layer.output] = layer.inputs[0]
            elif layer.kind == "quantize":
                _enter(net, layer, inputs, order_of(layer.inputs[0]))
            elif writer := _WRITERS.get(type(layer)):
                writer(net, layer)
            else:
                raise Unfit(f"no integer TFLite operator is written for this {layer.kind}")
    refusals.raise_if_any()

    outputs: dict[Tensor, Value] = {}
    for tensor in network.inputs:
        if tensor not in inputs:
            refusals.add(tensor.name, "no integer layer reads this input")
    for tensor in network.outputs:
        with refusals.at(tensor.name):
            value = net.read(leaving.get(tensor, tensor), order_of(tensor))
            is_taken = value in (*inputs.values(), *outputs.values())
            outputs[tensor] = net.copied(value, value.shape) if is_taken else value
    refusals.raise_if_any()

    operators = net.operators_for(outputs.values())
    _name_values(operators, [*inputs.items(), *outputs.items()])
    ins = [Port(inputs[tensor], tensor.name in pictures) for tensor in network.inputs]
    outs = [Port(value, tensor.name in pictures) for tensor, value in outputs.items()]
    data = serialize(operators, [port.value for port in ins], list(outputs.values()), name)
    return Written(data, ins, outs, net.inexact)


def _enter(net: Assembly, layer: AnyLayer, inputs: dict[Tensor, Value], order: Order) -> None:
    source, coding = layer.inputs[0], retyped(layer.output.coding)
    if source in inputs:
        net.inexact[layer.name] = "an input that is read at two scales"
        value = net.add("QUANTIZE", [inputs[source]], coding=coding)
    else:
        value = inputs[source] = coded(source.name, ordered(source.shape, order), coding)
    net.hold(layer.output, value, order)


def _pictures(network: Network) -> set[str]:
    """Tensors of four axes that meet a window with no reshape or transposition in between."""
    joined: nx.Graph[str] = nx.Graph()
    windowed = set[str]()
    for layer in network.layers():
        if not isinstance(layer, CpuLayer | layers.Reshape | layers.Transpose | layers.MatMul):
            tensors = [t.name for t in (*layer.inputs, layer.output) if len(t.shape) == 4]
            nx.add_path(joined, tensors)
            windowed.update(tensors if isinstance(layer, _WINDOWS) else ())
        elif isinstance(layer, layers.Reshape) and _changes_nothing(layer):
            nx.add_path(joined, [layer.inputs[0].name, layer.output.name])
    return {name for part in nx.connected_components(joined) if part & windowed for name in part}


def _changes_nothing(layer: layers.Reshape) -> bool:
    """A transposition of axes of one element is a reshape too, but it changes their meaning."""
    return layer.inputs[0].shape == layer.output.shape and layer.output.shape[1:] != (1, 1, 1)


def _name_values(operators: Sequence[Operator], ports: Sequence[tuple[Tensor, Value]]) -> None:
    """Ports get the source's names, and no two tensors the same."""
    names = Names(tensor.name for tensor, _ in ports)
    for value in dict.fromkeys(v for each in operators for v in (*each.inputs, each.output)):
        value.name = names.fresh(value.name)
    for tensor, value in ports:
        value.name = tensor.name
