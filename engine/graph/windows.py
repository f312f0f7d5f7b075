"""The geometry of convolutions and pools, in two dimensions whatever the node's own rank."""

from collections.abc import Sequence
from typing import NamedTuple

import onnx_ir as ir

from engine.graph.values import attribute, shape_of

Pair = tuple[int, int]


class Geometry(NamedTuple):
    """Pairs are (y, x), and a sequence is one row."""

    kernel: Pair
    stride: Pair
    dilation: Pair
    pads_before: Pair
    pads_after: Pair  # as the node declares them
    input_size: Pair
    output_size: Pair

    @property
    def reach(self) -> Pair:
        """How far the last cell of the kernel lies from the first."""
        return _pair([(k - 1) * d for k, d in zip(self.kernel, self.dilation, strict=True)], 0)

    @property
    def pads_used_after(self) -> Pair:
        """The padding that the last window covers: negative if it stops short of the edge."""
        return _pair(
            [
                (self.output_size[axis] - 1) * self.stride[axis]
                + self.reach[axis]
                + 1
                - self.pads_before[axis]
                - self.input_size[axis]
                for axis in (0, 1)
            ],
            0,
        )


def _pair(values: Sequence[int], filler: int) -> Pair:
    down, across = [filler, filler, *values][-2:]
    return int(down), int(across)


def geometry_of(node: ir.Node) -> Geometry:
    size, result = shape_of(node.inputs[0])[2:], shape_of(node.outputs[0])[2:]
    if node.op_type in ("Conv", "ConvTranspose"):
        kernel = shape_of(node.inputs[1])[2:]
    else:
        kernel = attribute(node, "kernel_shape", size)
    pads = attribute(node, "pads", ())
    return Geometry(
        _pair(kernel, 1),
        _pair(attribute(node, "strides", ()), 1),
        _pair(attribute(node, "dilations", ()), 1),
        _pair(pads[: len(size)], 0),
        _pair(pads[len(size) :], 0),
        _pair(size, 1),
        _pair(result, 1),
    )
