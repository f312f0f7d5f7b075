"""The NPU's layers, written so that Tengine's back end arrives at the same registers."""

import numpy as np

from engine.exporters.refusals import Unfit
from engine.exporters.tmfile import windows
from engine.exporters.tmfile.assembly import Assembly
from engine.importers.tmfile import records
from engine.net import layers
from engine.net.coding import PerChannel
from engine.net.nvdla.sdp import Sdp, Unit
from engine.net.nvdla.windows import RECIPROCAL_BITS, Pdp

ELTWISE_TYPES = {"add": records.SUM, "multiply": records.PRODUCT, "max": records.MAXIMUM}


def add_npu_layer(net: Assembly, layer: layers.AnyLayer) -> None:
    source, output = layer.inputs[0].name, layer.output.name
    match layer:
        case layers.Recode(kind="quantize" | "dequantize"):
            pass  # every tensor of the file is int8
        case layers.Reshape():
            net.hold(output, net.held(source))
        case layers.Convolution(kind="convolution" | "depthwise"):
            filters, relu = filters_of(layer), _first_unit(layer).relu
            image = net.shaped(source)
            windows.convolution(
                net, layer.name, image, output, filters, layer.window, layer.groups, relu
            )
        case layers.Dense():
            held = net.held(source)
            if held.shape[0] != layer.inputs[0].shape[0] or not 2 <= len(held.shape) <= 4:
                held = net.shaped(source)
            windows.dense(net, layer.name, held, output, filters_of(layer), _first_unit(layer).relu)
        case layers.Recode(kind="relu") if _first_unit(layer).relu:
            held = net.held(source)
            net.add(layer.name, "ReLU", [held], [net.result(output, held.shape)])
        case layers.Elementwise() if layer.operation in ELTWISE_TYPES:
            _elementwise(net, layer)
        case layers.Pool():
            _pool(net, layer)
        case _:
            raise Unfit(f"Tengine puts no {layer.kind} on the NPU: convert with its toolchain")


def _first_unit(layer: layers.Finished) -> Unit:
    program = layer.finish
    assert isinstance(program, Sdp) and program.bs is not None
    if program.bn is not None:
        raise Unfit("Tengine puts no activation but ReLU on the NPU")
    return program.bs


def filters_of(layer: layers.Weighted) -> windows.Filters:
    """The back end shifts a bias down to 16 bits again, so each lies amid those that give it."""
    adder, coding = _first_unit(layer).alu, layer.weights.coding
    assert adder is not None and isinstance(coding, PerChannel)
    shift = adder.operand.left_shift
    bias = (adder.operand.values.astype(np.int64) << shift) + (1 << shift >> 1)
    return windows.Filters(layer.weights.codes, coding.scales, bias)


def _elementwise(net: Assembly, layer: layers.Elementwise) -> None:
    if layer.constant is not None or any(t.shape != layer.output.shape for t in layer.inputs):
        raise Unfit("the back end joins only two computed tensors of one shape")
    operands = [net.held(tensor.name) for tensor in layer.inputs]
    if operands[0].shape != operands[1].shape:
        operands = [net.shaped(tensor.name) for tensor in layer.inputs]
    result, relu = net.result(layer.output.name, operands[0].shape), _first_unit(layer).relu
    type = ELTWISE_TYPES[layer.operation]
    windows.rectified(net, layer.name, "Eltwise", operands, result, relu, type=type, caffe=1)


def _pool(net: Assembly, layer: layers.Pool) -> None:
    is_average = layer.operation == "average"
    down, across = (2**RECIPROCAL_BITS // cells for cells in layer.window.kernel)
    is_padded_pass = layer.kind == "global_average_pool" and any(layer.window.pads)
    if is_average and (is_padded_pass or layer.finish != Pdp(across, down)):
        raise Unfit("the NPU pools 8 cells a side at most, and this size is no product of such")
    source, output = net.shaped(layer.inputs[0].name), layer.output.name
    # A mean that drops its axes is still a pool of 4.
    is_image = len(layer.output.shape) == len(source.shape)
    result = net.result(output, None if is_image else (*source.shape[:2], 1, 1))
    method = records.AVERAGE_POOL if is_average else records.MAX_POOL
    windows.pool(net, layer.name, source, result, method, layer.window, counts_padding=True)
