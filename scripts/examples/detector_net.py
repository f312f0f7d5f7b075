"""The detector of the detection example: one head in YOLOX's form. Its loss, and its export."""

from collections import OrderedDict
from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from scripts.examples.residual_net import describe, unit
from scripts.examples.scenes import HEIGHT, WIDTH, Scene

STRIDE = 8
GRID = (HEIGHT // STRIDE, WIDTH // STRIDE)
OUTPUTS = {"boxes": 4, "objectness": 1, "classes": 10}
_RARE = -3.0  # the logit that scores start at


class Detector(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        widths = [(1, 16, 2), (16, 24, 2), (24, 48, 2), (48, 48, 1), (48, 48, 1)]
        stages = {f"stage{n}": unit(a, b, 3, stride) for n, (a, b, stride) in enumerate(widths, 1)}
        self.body = nn.Sequential(OrderedDict(**stages, mix=unit(48, 64, 1)))
        # Apart, so that each gets a scale of its own when it is quantized.
        self.heads = nn.ModuleDict({name: nn.Conv2d(64, size, 1) for name, size in OUTPUTS.items()})
        for name in ("objectness", "classes"):
            nn.init.constant_(self.heads[name].bias, _RARE)

    def forward(self, pictures: Tensor) -> Tensor:
        features = self.body(pictures)
        return torch.cat([head(features) for head in self.heads.values()], 1)


def wanted(scene: Scene) -> np.ndarray:
    """What the head should say. The four cells nearest to an article's centre answer for it."""
    planes = np.zeros((sum(OUTPUTS.values()), *GRID), np.float32)
    for box, label in zip(scene.boxes / STRIDE, scene.classes, strict=True):
        (x, y), size = (box[:2] + box[2:]) / 2, np.log(box[2:] - box[:2])
        for row in np.clip([int(y - 0.5), int(y + 0.5)], 0, GRID[0] - 1):
            for column in np.clip([int(x - 0.5), int(x + 0.5)], 0, GRID[1] - 1):
                classes = np.arange(OUTPUTS["classes"]) == label
                planes[:, row, column] = [x - column, y - row, *size, 1, *classes]
    return planes


def loss(found: Tensor, truth: Tensor) -> Tensor:
    objectness = cross_entropy(found[:, 4], truth[:, 4], reduction="sum")
    answering = truth[:, 4] > 0
    found, truth = (planes.permute(0, 2, 3, 1)[answering] for planes in (found, truth))
    boxes = (found[:, :4] - truth[:, :4]).abs().sum()
    classes = cross_entropy(found[:, 5:], truth[:, 5:], reduction="sum")
    return (objectness + 1.5 * boxes + 2 * classes) / len(truth)


def export(net: Detector, path: Path) -> None:
    nodes, weights = [], []

    def add(name: str, module: nn.Module, source: str) -> str:
        operator, parts, attributes = describe(module)
        parts += ["bias"] if name in OUTPUTS else []
        keys = [f"{name}.{part}" for part in parts]
        state = module.state_dict()
        weights.extend(map(numpy_helper.from_array, (state[part].numpy() for part in parts), keys))
        nodes.append(helper.make_node(operator, [source, *keys], [name], name, **attributes))
        return name

    tensor = "image"
    for name, module in net.body.named_modules():
        if not isinstance(module, nn.Sequential):
            tensor = add(name, module, tensor)
    outputs = [
        helper.make_tensor_value_info(
            add(name, head, tensor), TensorProto.FLOAT, [1, OUTPUTS[name], *GRID]
        )
        for name, head in net.heads.items()
    ]
    image = helper.make_tensor_value_info("image", TensorProto.FLOAT, [1, 1, HEIGHT, WIDTH])
    graph = helper.make_graph(nodes, "fashion_detector", [image], outputs, weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    onnx.checker.check_model(model, full_check=True)
    onnx.save(model, path)
