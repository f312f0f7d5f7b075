"""Walking a quantized network, and giving the model only if every layer fits."""

import numpy as np
import onnx
import onnx_ir as ir
from onnx_ir.passes.common import NameFixPass

from engine.exporters.dispatch import by_layer_class
from engine.exporters.onnx import moves, pointwise, windows
from engine.exporters.onnx.assembly import Assembly
from engine.exporters.refusals import Refusals, Unfit
from engine.net.layers import AnyLayer, Tensor
from engine.net.network import CpuSegment, Network

_WRITERS = by_layer_class(*windows.WRITERS, *pointwise.WRITERS, moves.move)


def qdq_of(network: Network) -> onnx.ModelProto:
    net, refusals = Assembly(), Refusals("onnx")
    for tensor in network.inputs:
        net.graph.inputs.append(_declared(net.stored(tensor), tensor))
    for segment in network.segments:
        if isinstance(segment, CpuSegment):
            _add_cpu_segment(net, segment, refusals)
            continue
        for layer in segment.layers:
            with refusals.at(layer.name):
                _add_layer(net, layer)
    refusals.raise_if_any()
    for tensor in network.outputs:
        value = net.read(tensor)
        net.graph.outputs.append(value if value.is_graph_input() else _declared(value, tensor))
    opsets = [onnx.helper.make_opsetid("", net.graph.opset_imports[""])]
    version = onnx.helper.find_min_ir_version_for(opsets)
    model = ir.Model(net.graph, ir_version=version, producer_name="NPU Studio")
    return ir.to_proto(NameFixPass()(model).model)


def _add_layer(net: Assembly, layer: AnyLayer) -> None:
    if (writer := _WRITERS.get(type(layer))) is None:
        raise Unfit(f"QDQ has no form for an integer {layer.kind}: set it to run on the CPU")
    net.subject = layer.output.name
    writer(net, layer)


def _add_cpu_segment(net: Assembly, segment: CpuSegment, refusals: Refusals) -> None:
    net.subject = segment.layers[0].name
    try:
        results = net.inline(segment.onnx, [net.read(tensor) for tensor in segment.inputs])
    except Unfit as reason:
        nodes = onnx.load_from_string(segment.onnx).graph.node
        custom = {name for node in nodes if node.domain for name in node.output}
        named = [each for each in segment.layers if custom & {t.name for t in each.outputs}]
        for layer in named or segment.layers:
            refusals.add(layer.name, str(reason))
        return
    for tensor, value in zip(segment.outputs, results, strict=True):
        net.store(tensor, value)


def _declared(value: ir.Value, tensor: Tensor) -> ir.Value:
    value.name = tensor.name
    value.dtype = ir.DataType.from_numpy(np.dtype(tensor.coding.dtype))
    value.shape = ir.Shape([size if size >= 0 else None for size in tensor.shape])
    return value
