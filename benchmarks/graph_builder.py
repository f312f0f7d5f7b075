"""Writing a convolutional network as ONNX, with random weights, and counting its MACs."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper


class Map(NamedTuple):
    """A square feature map."""

    name: str
    channels: int
    size: int


class Builder:
    def __init__(self, size: int, channels: int = 3) -> None:
        self.input = Map("input", channels, size)
        self.macs = 0
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._pool = np.random.default_rng(0).standard_normal(100_003, np.float32)

    def model(self, outputs: Sequence[Map]) -> onnx.ModelProto:
        shape = (1, self.input.channels, self.input.size, self.input.size)
        source = helper.make_tensor_value_info("input", onnx.TensorProto.FLOAT, shape)
        results = [onnx.ValueInfoProto(name=output.name) for output in outputs]
        graph = helper.make_graph(self._nodes, "rebuilt", [source], results, self._constants)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)

    def node(self, operator: str, *inputs: str, **attributes: Any) -> str:
        name = f"{operator.lower()}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        return name

    def constant(self, array: np.ndarray) -> str:
        self._constants.append(numpy_helper.from_array(array, f"constant{len(self._constants)}"))
        return self._constants[-1].name

    def weights(self, *shape: int) -> str:
        return self.constant(np.resize(self._pool / math.sqrt(math.prod(shape[1:])), shape))

    def relu(self, x: Map) -> Map:
        return x._replace(name=self.node("Relu", x.name))

    def conv(
        self,
        x: Map,
        channels: int,
        kernel: int = 1,
        stride: int = 1,
        *,
        groups: int = 1,
        dilation: int = 1,
        padded: bool = True,
        relu: bool = True,
    ) -> Map:
        reach = (kernel - 1) * dilation
        pad = reach // 2 * padded
        size = (x.size + 2 * pad - reach - 1) // stride + 1
        shape = (channels, x.channels // groups, kernel, kernel)
        self.macs += math.prod(shape) * size * size
        window = {"strides": [stride] * 2, "dilations": [dilation] * 2, "pads": [pad] * 4}
        name = self.node("Conv", x.name, self.weights(*shape), group=groups, **window)
        return self.relu(Map(name, channels, size)) if relu else Map(name, channels, size)

    def depthwise(self, x: Map, stride: int = 1, kernel: int = 3, dilation: int = 1) -> Map:
        return self.conv(x, x.channels, kernel, stride, groups=x.channels, dilation=dilation)

    def separable(self, x: Map, channels: int, stride: int = 1, relu: bool = True) -> Map:
        return self.conv(self.depthwise(x, stride), channels, relu=relu)

    def deconv(self, x: Map) -> Map:
        self.macs += 4 * (x.channels * x.size) ** 2
        weights = self.weights(x.channels, x.channels, 2, 2)
        name = self.node("ConvTranspose", x.name, weights, strides=[2, 2])
        return Map(name, x.channels, 2 * x.size)

    def dense(self, x: Map, channels: int) -> Map:
        inputs = x.channels * x.size**2
        self.macs += inputs * channels
        flat = self.node("Flatten", x.name)
        return Map(self.node("Gemm", flat, self.weights(channels, inputs), transB=1), channels, 1)

    def pool(self, x: Map, kernel: int = 2, stride: int = 2) -> Map:
        size = -(-x.size // stride)
        padding = (size - 1) * stride + kernel - x.size
        pads = [padding // 2] * 2 + [padding - padding // 2] * 2
        window = {"kernel_shape": [kernel] * 2, "strides": [stride] * 2, "pads": pads}
        return Map(self.node("MaxPool", x.name, **window), x.channels, size)

    def classify(self, x: Map, classes: int = 1000) -> list[Map]:
        return [self.dense(Map(self.node("GlobalAveragePool", x.name), x.channels, 1), classes)]

    def add(self, x: Map, y: Map) -> Map:
        return x._replace(name=self.node("Add", x.name, y.name))

    def concat(self, *maps: Map) -> Map:
        name = self.node("Concat", *(x.name for x in maps), axis=1)
        return Map(name, sum(x.channels for x in maps), maps[0].size)

    def enlarge(self, x: Map, factor: int = 2, mode: str = "nearest") -> Map:
        scales = self.constant(np.array([1, 1, factor, factor], np.float32))
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        rounding = nearest if mode == "nearest" else {}
        name = self.node("Resize", x.name, "", scales, mode=mode, **rounding)
        return Map(name, x.channels, x.size * factor)
