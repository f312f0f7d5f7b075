"""The part of a network that C holds, and the tensors at its ends.

Float layers are not held: no C would give the very bits of ONNX Runtime, which simulates them.
"""

from dataclasses import dataclass
from typing import Any

import onnx

from engine.compiler.ordering import Crossing, order_steps
from engine.exporters.refusals import Refusals
from engine.net import layers
from engine.net.coding import Linear, Real
from engine.net.hardware import Hardware
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuLayer, CpuSegment, Network

CONVERSIONS = ("quantize", "dequantize", "requantize")

Layer = AnyLayer | CpuLayer


@dataclass(frozen=True)
class Scope:
    layers: list[AnyLayer]  # in the order that they run
    inputs: list[Tensor]  # as codes, wherever one coding serves all readers
    outputs: list[Tensor]
    cut_off: list[Layer]

    @property
    def output_names(self) -> list[str]:
        return [tensor.name for tensor in self.outputs]


def scope_of(network: Network, refusals: Refusals) -> Scope:
    ordered = [_as_npu_layer(layer) for layer in _in_order(network)]
    held, cut = _split(ordered)
    _refuse_inner_floats(cut, held, refusals)
    outputs = _outputs(network, held, cut)
    for tensor in outputs:
        if tensor.name in network.gains:
            refusals.add(tensor.name, "C would end here, where tuning has rescaled the channels")
    held = _needed(held, outputs)
    inputs = [_entry(tensor, held, outputs) for tensor in network.inputs]
    held = [layer for layer in held if layer.output not in inputs]
    return Scope(held, inputs, outputs, [layer for layer in cut if layer.kind not in CONVERSIONS])


def argmax_attributes(layer: layers.Function) -> dict[str, Any] | None:
    """None unless it is one ArgMax of codes, whose order is that of their real values."""
    first, *others = onnx.load_from_string(layer.onnx).graph.node
    if others or first.op_type != "ArgMax" or not isinstance(layer.inputs[0].coding, Linear):
        return None
    return {each.name: each.i for each in first.attribute}


def _in_order(network: Network) -> list[Layer]:
    """The compiler's order, which keeps few tensors alive."""
    starting: list[tuple[Layer, ...]] = []
    for segment in network.segments:
        is_whole = isinstance(segment, CpuSegment)
        starting += [segment.layers if is_whole else (layer,) for layer in segment.layers]
    steps = order_steps(network, Hardware(layout="planar"))
    return [each for s in steps if not isinstance(s, Crossing) for each in starting[s.number]]


def _as_npu_layer(layer: Layer) -> Layer:
    """A reshape computes nothing, so it is exact wherever it runs."""
    if not isinstance(layer, CpuLayer) or layer.kind != "reshape" or len(layer.inputs) != 1:
        return layer
    return layers.Reshape(
        name=layer.name,
        kind=layer.kind,
        sources=layer.sources,
        inputs=layer.inputs,
        output=layer.outputs[0],
    )


def _is_float(layer: Layer) -> bool:
    if isinstance(layer, layers.Function):
        return layer.softmax is None and argmax_attributes(layer) is None
    return isinstance(layer, CpuLayer)


def results(layer: Layer) -> tuple[Tensor, ...]:
    return layer.outputs if isinstance(layer, CpuLayer) else (layer.output,)


def _split(ordered: list[Layer]) -> tuple[list[AnyLayer], list[Layer]]:
    """The second list has the float layers, and all that depend on one."""
    held, cut, lost = [], list[Layer](), set[Tensor]()
    for layer in ordered:
        if isinstance(layer, CpuLayer) or _is_float(layer) or lost.intersection(layer.inputs):
            cut.append(layer)
            lost.update(results(layer))
        else:
            held.append(layer)
    return held, cut


def _has_weights(layer: Layer) -> bool:
    products = layers.Weighted | layers.MatMul | layers.Recurrent
    return isinstance(layer, products) and layer.kind != "scale"


def _refuse_inner_floats(cut: list[Layer], held: list[AnyLayer], refusals: Refusals) -> None:
    """Decoding may be left to the application, and the network's own work may not."""
    is_all = all(layer.kind in CONVERSIONS or isinstance(layer, layers.Reshape) for layer in held)
    feeding, inner = set[Tensor](), []
    for layer in reversed(cut):
        if is_all or _has_weights(layer) or feeding.intersection(results(layer)):
            feeding.update(layer.inputs)
            inner.append(layer)
    for layer in filter(_is_float, reversed(inner)):
        where = "runs on the CPU" if isinstance(layer, CpuLayer) else "is simulated in float"
        refusals.add(layer.name, f"this {layer.kind} {where}, and is not at the network's end")


def _outputs(network: Network, held: list[AnyLayer], cut: list[Layer]) -> list[Tensor]:
    """Each value as it leaves the NPU, or else as its own layer wrote it."""
    values = {tensor.name: tensor for tensor in network.inputs}
    for layer in held:
        if type(layer.output.coding) is Real and layer.kind == "dequantize":
            values[layer.output.name] = layer.inputs[0]
        values.setdefault(layer.output.name, layer.output)
    given = {tensor.name for tensor in network.inputs}
    read = (t.name for layer in cut for t in layer.inputs if t.name not in given)
    names = dict.fromkeys([*(tensor.name for tensor in network.outputs), *read])
    return [values[name] for name in names if name in values]


def _needed(held: list[AnyLayer], outputs: list[Tensor]) -> list[AnyLayer]:
    wanted, needed = set(outputs), []
    for layer in reversed(held):
        if layer.output in wanted:
            wanted.update(layer.inputs)
            needed.append(layer)
    return needed[::-1]


def _entry(tensor: Tensor, held: list[AnyLayer], outputs: list[Tensor]) -> Tensor:
    readers = [layer for layer in held if tensor in layer.inputs]
    is_encoded_once = [layer.kind for layer in readers] == ["quantize"] and tensor not in outputs
    return readers[0].output if is_encoded_once else tensor
