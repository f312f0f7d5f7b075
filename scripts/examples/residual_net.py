"""The residual, depthwise network of the ONNX example, and its export."""

from collections import OrderedDict
from pathlib import Path
from typing import Any

import onnx
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, fx, nn

DESCRIPTION = "A residual net with depthwise convolutions, in ONNX, that sorts pictures of clothes."
TITLE = "Fashion classifier (ONNX)"
MODEL_KEYS = {"model": "fashion.onnx"}
EPOCHS = 4


def unit(inputs: int, outputs: int, kernel: int, stride: int = 1, groups: int = 1) -> nn.Sequential:
    conv = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(OrderedDict(conv=conv, bn=nn.BatchNorm2d(outputs), relu=nn.ReLU()))


class Block(nn.Module):
    """MobileNetV2's inverted residual."""

    def __init__(self, inputs: int, hidden: int, outputs: int, stride: int) -> None:
        super().__init__()
        self.expand = unit(inputs, hidden, 1)
        self.depthwise = unit(hidden, hidden, 3, stride, groups=hidden)
        self.project = unit(hidden, outputs, 1)[:2]
        self.has_shortcut = stride == 1 and inputs == outputs

    def forward(self, x: Tensor) -> Tensor:
        y = self.project(self.depthwise(self.expand(x)))
        return x + y if self.has_shortcut else y


def build() -> nn.Module:
    return nn.Sequential(
        OrderedDict(
            stem=unit(1, 16, 3, stride=2),
            block1=Block(16, 32, 16, stride=1),
            block2=Block(16, 64, 32, stride=2),
            block3=Block(32, 96, 32, stride=1),
            head=unit(32, 96, 3, stride=2),
            pool=nn.AdaptiveAvgPool2d(1),
            flatten=nn.Flatten(),
            classifier=nn.Linear(96, 10),
        )
    )


def describe(module: nn.Module) -> tuple[str, list[str], dict[str, Any]]:
    """The module's ONNX operator, the parameters that it reads, and its attributes."""
    match module:
        case nn.Conv2d():
            geometry = {
                "kernel_shape": module.kernel_size,
                "strides": module.stride,
                "pads": module.padding * 2,
                "group": module.groups,
            }
            return "Conv", ["weight"], geometry
        case nn.BatchNorm2d():
            parameters = ["weight", "bias", "running_mean", "running_var"]
            return "BatchNormalization", parameters, {"epsilon": module.eps}
        case nn.Linear():
            return "Gemm", ["weight", "bias"], {"transB": 1}
    plain = {nn.ReLU: "Relu", nn.AdaptiveAvgPool2d: "GlobalAveragePool", nn.Flatten: "Flatten"}
    return plain[type(module)], [], {}


def export(net: nn.Module, folder: Path) -> None:
    """PyTorch's own exporter would fold the batch norms, which the example is meant to show."""
    nodes, weights = [], []
    names: dict[fx.Node, str] = {}
    for step in fx.symbolic_trace(net).graph.nodes:
        inputs = [names[source] for source in step.all_input_nodes]
        if step.op == "placeholder":
            names[step] = "image"
        elif step.op == "call_module":
            names[step] = name = step.target
            operator, parts, attributes = describe(net.get_submodule(name))
            for key in (f"{name}.{part}" for part in parts):
                inputs.append(key)
                weights.append(numpy_helper.from_array(net.state_dict()[key].numpy(), key))
            nodes.append(helper.make_node(operator, inputs, [name], name, **attributes))
        elif step.op == "call_function":  # the only function is a block's shortcut
            names[step] = name = f"{inputs[1].partition('.')[0]}.add"
            nodes.append(helper.make_node("Add", inputs, [name], name))
        else:
            nodes.append(helper.make_node("Softmax", inputs, ["probabilities"], "softmax"))
    graph = helper.make_graph(
        nodes,
        "fashion",
        [helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 1, 28, 28])],
        [helper.make_tensor_value_info("probabilities", TensorProto.FLOAT, [1, 10])],
        weights,
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, folder / MODEL_KEYS["model"])
