"""The plain convolutional network of the Caffe example, and its export."""

from collections import OrderedDict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from torch import Tensor, nn

from engine.importers.caffe.caffemodel import NetParameter, to_blob

TITLE = "Fashion classifier (Caffe)"
DESCRIPTION = "A small convolutional net, in Caffe's format, that sorts pictures of clothes."
MODEL_KEYS = {"model": "fashion.prototxt", "weights": "fashion.caffemodel"}
EPOCHS = 5

HEADER = """\
name: "fashion"
input: "data"
input_shape { dim: 1 dim: 1 dim: 28 dim: 28 }
"""


class Layer(NamedTuple):
    name: str
    type: str
    settings: str = ""
    blobs: tuple[Tensor, ...] = ()


def build() -> nn.Module:
    layers: OrderedDict[str, nn.Module] = OrderedDict()
    for index, (inputs, outputs, window) in enumerate([(1, 16, 2), (16, 32, 2), (32, 48, 3)], 1):
        layers[f"conv{index}"] = nn.Conv2d(inputs, outputs, 3, padding=1, bias=False)
        layers[f"bn{index}"] = nn.BatchNorm2d(outputs)
        layers[f"relu{index}"] = nn.ReLU()
        layers[f"pool{index}"] = nn.MaxPool2d(window, stride=2, ceil_mode=True)
    layers.update(
        flatten=nn.Flatten(), fc4=nn.Linear(48 * 3 * 3, 64), relu4=nn.ReLU(), fc5=nn.Linear(64, 10)
    )
    return nn.Sequential(layers)


def caffe_layers(net: nn.Module) -> Iterator[Layer]:
    for name, module in net.named_children():
        match module:
            case nn.Conv2d(out_channels=outputs, kernel_size=(size, _), padding=(pad, _)):
                keys = f"num_output: {outputs} kernel_size: {size} pad: {pad} bias_term: false"
                yield Layer(
                    name, "Convolution", f"convolution_param {{ {keys} }}", (module.weight,)
                )
            case nn.BatchNorm2d():
                # Caffe divides both statistics by the third blob, and learns in a separate layer.
                statistics = (module.running_mean, module.running_var, torch.ones(1))
                keys = f"use_global_stats: true eps: {module.eps:f}"
                yield Layer(name, "BatchNorm", f"batch_norm_param {{ {keys} }}", statistics)
                name, learnt = name.replace("bn", "scale"), (module.weight, module.bias)
                yield Layer(name, "Scale", "scale_param { bias_term: true }", learnt)
            case nn.ReLU():
                yield Layer(name, "ReLU")
            case nn.MaxPool2d():
                keys = f"pool: MAX kernel_size: {module.kernel_size} stride: {module.stride}"
                yield Layer(name, "Pooling", f"pooling_param {{ {keys} }}")
            case nn.Linear():
                settings = f"inner_product_param {{ num_output: {module.out_features} }}"
                yield Layer(name, "InnerProduct", settings, (module.weight, module.bias))
            case nn.Flatten():
                pass  # InnerProduct flattens its own input
            case _:
                raise TypeError(f"{name} has no Caffe layer")
    yield Layer("prob", "Softmax")


def prototxt(layers: list[Layer]) -> str:
    text, bottom = HEADER, "data"
    for layer in layers:
        top = bottom if layer.type in ("BatchNorm", "Scale", "ReLU") else layer.name
        keys = {"name": layer.name, "type": layer.type, "bottom": bottom, "top": top}
        lines = [*(f'{key}: "{value}"' for key, value in keys.items()), layer.settings]
        text += "\nlayer {\n" + "".join(f"  {line}\n" for line in lines if line) + "}\n"
        bottom = top
    return text


def export(net: nn.Module, folder: Path) -> None:
    layers = list(caffe_layers(net))
    weights = NetParameter(name="fashion")
    for layer in layers:
        blobs = [to_blob(blob.detach().numpy()) for blob in layer.blobs]
        weights.layer.add(name=layer.name, type=layer.type, blobs=blobs)
    (folder / MODEL_KEYS["model"]).write_bytes(prototxt(layers).encode())
    (folder / MODEL_KEYS["weights"]).write_bytes(weights.SerializeToString())
