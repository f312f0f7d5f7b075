"""Which layers have no tile that fits a chip's local memory, found without weights."""

from engine.graph.values import attribute, shape_of
from engine.net.hardware import Hardware
from engine.net.layers import Window
from engine.net.tiles import tile_misfit
from engine.targets.operations import Operation
from engine.targets.partition import Partition


def too_large(placed: Partition, bits: int, hardware: Hardware) -> dict[str, str]:
    """By the names of the NPU's operations, each with the reason."""
    on_npu = (operation for part in placed.parts if part.on_npu for operation in part.operations)
    return {op.name: reason for op in on_npu if (reason := _misfit(op, bits, hardware))}


def _misfit(operation: Operation, bits: int, hardware: Hardware) -> str | None:
    node, shape = operation.nodes[0], shape_of(operation.inputs[0])
    window, groups, spread = Window(), 1, 1
    match operation.kind:
        case "convolution" | "depthwise" | "deconvolution":
            geometry, groups = operation.window, attribute(node, "group", 1)
            window = Window(geometry.kernel, dilation=geometry.dilation)
            spread = geometry.stride[0] if operation.kind == "deconvolution" else 1
        case "scale":
            groups = shape[1]
        case "lstm" | "gru" | "rnn":  # the dense layer for the inputs of all steps
            shape = (shape[0] * shape[1], shape[2])
        case kind if kind != "dense":
            return None
    return tile_misfit(shape, window, groups, spread, bits, bits, hardware)
