"""Small tmfiles for tests."""

import numpy as np

from engine.exporters.tmfile.serializing import serialize
from engine.importers.tmfile.records import Graph, Kind, Node, Tensor


class Tmfile:
    """With a scale, its variables are quantized."""

    def __init__(self, shape, scale=None, zero_point=0, dtype="int8"):
        self.nodes = []
        self.coding = ("float32", [], []) if scale is None else (dtype, [scale], [zero_point])
        self.x = self._variable("x", Kind.INPUT, shape)
        self.nodes.append(Node("x", "Input", [], [self.x]))

    def constant(self, data, scales=(), zero_point=0):
        name = f"constant{len(self.nodes)}"
        scales, zero_points = np.array(scales, np.float32), np.full(len(scales), zero_point)
        tensor = Tensor(name, Kind.CONSTANT, data.dtype.name, data.shape, scales, zero_points, data)
        self.nodes.append(Node(name, "Const", [], [tensor]))
        return tensor

    def add(self, type, inputs, parameters=None, outputs=1):
        """Arrays among the inputs become constants. Gives the first output."""
        inputs = [self.constant(each) if isinstance(each, np.ndarray) else each for each in inputs]
        name = f"{type.lower()}{sum(node.type == type for node in self.nodes) + 1}"
        made = [self._variable(f"{name}:{place}", Kind.VARIABLE, ()) for place in range(outputs)]
        self.nodes.append(Node(name, type, inputs, made, parameters or {}))
        return made[0]

    def bytes(self):
        return serialize(Graph(self.nodes, self.nodes[:1], self.nodes[-1:]), "test")

    def save(self, folder):
        path = folder / "net.tmfile"
        path.write_bytes(self.bytes())
        return path

    def _variable(self, name, kind, shape):
        dtype, scales, zero_points = self.coding
        return Tensor(name, kind, dtype, shape, np.float32(scales), np.int64(zero_points))


def window(kernel, stride=(1, 1), pads=(0, 0, 0, 0), **others):
    names = "kernel_h kernel_w stride_h stride_w pad_top pad_left pad_bottom pad_right"
    return dict(zip(names.split(), (*kernel, *stride, *pads), strict=True)) | others


def convolution(outputs, kernel, stride=(1, 1), pads=(0, 0, 0, 0), **others):
    usual = {"dilation_h": 1, "dilation_w": 1, "group": 1, "activation": -1}
    return window(kernel, stride, pads, output_channels=outputs, **(usual | others))
