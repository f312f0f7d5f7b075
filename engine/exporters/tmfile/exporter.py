"""Walking a quantized network, and writing it only if every layer fits."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import onnx
import onnx_ir as ir

from engine.errors import InputError
from engine.events import log
from engine.exporters.refusals import Refusals
from engine.exporters.tmfile.assembly import Assembly
from engine.exporters.tmfile.cpu_layers import add_cpu_layer
from engine.exporters.tmfile.cpu_scales import STEPS, with_cpu_scales
from engine.exporters.tmfile.npu_layers import add_npu_layer
from engine.exporters.tmfile.serializing import serialize
from engine.graph.model import Model
from engine.graph.values import name_of
from engine.net import layers
from engine.net.coding import Linear
from engine.net.network import CpuLayer, CpuSegment, Network, NpuSegment
from engine.net.nvdla.sdp import Sdp
from engine.net.nvdla.windows import Pdp
from engine.quantize.arithmetics.nvdla_registers import FAINTEST_WEIGHT

_LAYERS_NAMED = 3  # in a warning


def tmfile_of(model: Model, network: Network) -> bytes:
    """`network` is the model as quantized for an NVDLA target with the tengine toolchain."""
    on_npu = [layer for layer in network.layers() if not isinstance(layer, CpuLayer)]
    _require_per_filter_nvdla(network, on_npu)
    graphs = {i: _graph_of(s) for i, s in enumerate(network.segments) if isinstance(s, CpuSegment)}
    outputs = [tensor.name for tensor in network.outputs]
    known = _stated_scales(model) | {
        tensor.name: tensor.coding.scale
        for layer in on_npu
        for tensor in (*layer.inputs, layer.output)
        if isinstance(tensor.coding, Linear)
    }
    scales = with_cpu_scales(known, [node for graph in graphs.values() for node in graph], outputs)
    net = Assembly({tensor.name: tensor.shape for tensor in _tensors(network)}, scales)

    refusals = Refusals("tmfile")
    for name, step in _steps(net, network, graphs):
        with refusals.at(name):
            step()
    refusals.raise_if_any(model.path)
    _warn_of_weights(on_npu)
    return serialize(net.graph(outputs), model.path.stem)


def _require_per_filter_nvdla(network: Network, on_npu: list[layers.AnyLayer]) -> None:
    """Tengine quantizes each filter by itself, so any other network would change on the board."""
    for layer in on_npu:
        if isinstance(layer, layers.Weighted):
            unit = layer.finish.bs if isinstance(layer.finish, Sdp) else None
            fits = unit is not None and unit.multiplier.operand is not None
        elif isinstance(layer, layers.Finished) and layer.kind not in ("quantize", "dequantize"):
            fits = isinstance(layer.finish, Sdp | Pdp)
        else:
            continue
        if not fits:
            raise InputError(
                "a tmfile needs a network for nvdla-small with the tengine toolchain, "
                f"and this one was made for {network.target} with other settings"
            )


def _stated_scales(model: Model) -> dict[str, float]:
    found = {}
    for name, stated in model.stated.items():
        if stated.codes is None and stated.scales.size == 1:
            coding = Linear(stated.scales.item(), stated.zero_points.item(), stated.dtype)
            is_alike = (coding.dtype, coding.zero_point) == ("int8", 0)
            found[name] = coding.scale if is_alike else max(map(abs, coding.limits)) / STEPS
    return found


def _tensors(network: Network) -> Iterator[layers.Tensor]:
    yield from (*network.inputs, *network.outputs)
    for layer in network.layers():
        yield from layer.inputs
        yield from layer.outputs if isinstance(layer, CpuLayer) else (layer.output,)


def _graph_of(segment: CpuSegment) -> ir.Graph:
    graph = ir.from_proto(onnx.ModelProto.FromString(segment.onnx)).graph
    shapes = {tensor.name: tensor.shape for layer in segment.layers for tensor in layer.outputs}
    for value in (value for node in graph for value in node.outputs if value.name in shapes):
        value.shape, value.dtype = ir.Shape(shapes[name_of(value)]), ir.DataType.FLOAT
    return graph


def _steps(
    net: Assembly, network: Network, graphs: dict[int, ir.Graph]
) -> Iterator[tuple[str, Callable[[], None]]]:
    """What writes each input and layer, with the name by which the user knows it."""
    for tensor in network.inputs:
        yield tensor.name, partial(net.add_input, tensor.name)
    for index, segment in enumerate(network.segments):
        if isinstance(segment, NpuSegment):
            yield from ((each.name, partial(add_npu_layer, net, each)) for each in segment.layers)
            continue
        writers = {value.name: node for node in graphs[index] for value in node.outputs}
        for layer in segment.layers:
            yield layer.name, partial(add_cpu_layer, net, layer, writers[layer.outputs[0].name])


def _warn_of_weights(on_npu: list[layers.AnyLayer]) -> None:
    """Two ways in which the back end departs from the weights that were simulated."""
    zeroed, dead = [], []
    for layer in on_npu:
        if isinstance(layer, layers.Weighted):
            codes = layer.weights.codes.reshape(len(layer.weights.codes), -1)
            sizes = np.abs(layer.weights.decode()).reshape(codes.shape)
            is_zeroed = (sizes < FAINTEST_WEIGHT) & isinstance(layer, layers.Convolution)
            if (is_zeroed & (codes != 0)).any():
                zeroed.append(layer.name)
            if (is_zeroed.all(axis=1) | (np.abs(codes).max(axis=1) < STEPS)).any():
                dead.append(layer.name)
    for names, trouble in (
        (zeroed, f"Tengine's back end zeroes weights below {FAINTEST_WEIGHT:g}, which are in"),
        (dead, "NVIDIA's compiler can divide by zero on an all but empty filter, as there is in"),
    ):
        if names:
            more = f" and {len(names) - _LAYERS_NAMED} more" if len(names) > _LAYERS_NAMED else ""
            log.warning("%s %s%s", trouble, ", ".join(names[:_LAYERS_NAMED]), more)
