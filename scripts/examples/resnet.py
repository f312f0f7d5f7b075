"""Write the graph, pictures and labels of projects_examples/resnet18_imagenet.

    python -m scripts.examples.resnet SKIMAGE_DATA TIMM_INFO

The two folders are skimage/data of scikit-image, and timm/data/_info of timm.
"""

import argparse
import random
from pathlib import Path

from PIL import Image

from scripts.examples.common import EXAMPLES

FOLDER = EXAMPLES / "resnet18_imagenet"
SAMPLES = {
    "cat": "chelsea.png",
    "coffee": "coffee.png",
    "photographer": "camera.png",
    "rocket": "rocket.jpg",
    "astronaut": "astronaut.png",
}
TEXTURES = ("brick.png", "grass.png", "gravel.png", "hubble_deep_field.jpg")
CROPS_PER_PHOTO = 4
HEADER = '<ir_version: 8, opset_import: ["" : 13]>\n'


class GraphText:
    """ONNX in text form, with weights as inputs under their names in timm's checkpoint."""

    def __init__(self) -> None:
        self.inputs = ["float[1,3,224,224] image"]
        self.nodes: list[str] = []

    def weight(self, name: str, *shape: int) -> str:
        self.inputs.append(f'float[{",".join(map(str, shape))}] "{name}"')
        return name

    def add(self, name: str, operator: str, *inputs: str) -> str:
        quoted = ", ".join(f'"{value}"' for value in inputs)
        self.nodes.append(f'["{name}"] "{name}" = {operator} ({quoted})')
        return name

    def conv(self, name: str, source: str, inputs: int, outputs: int, size: int, step: int) -> str:
        geometry = f"kernel_shape = {[size] * 2}, strides = {[step] * 2}, pads = {[size // 2] * 4}"
        weight = self.weight(f"{name}.weight", outputs, inputs, size, size)
        return self.add(name, f"Conv <{geometry}>", source, weight)

    def norm(self, name: str, source: str, channels: int) -> str:
        parts = ("weight", "bias", "running_mean", "running_var")
        weights = [self.weight(f"{name}.{part}", channels) for part in parts]
        return self.add(name, "BatchNormalization", source, *weights)

    def block(self, name: str, source: str, inputs: int, outputs: int) -> str:
        step = outputs // inputs
        x = self.conv(f"{name}.conv1", source, inputs, outputs, 3, step)
        x = self.add(f"{name}.act1", "Relu", self.norm(f"{name}.bn1", x, outputs))
        x = self.norm(f"{name}.bn2", self.conv(f"{name}.conv2", x, outputs, outputs, 3, 1), outputs)
        if step > 1:
            source = self.conv(f"{name}.downsample.0", source, inputs, outputs, 1, step)
            source = self.norm(f"{name}.downsample.1", source, outputs)
        return self.add(f"{name}.act2", "Relu", self.add(f"{name}.add", "Add", x, source))


def resnet18() -> str:
    graph = GraphText()
    x = graph.add("act1", "Relu", graph.norm("bn1", graph.conv("conv1", "image", 3, 64, 7, 2), 64))
    window = "kernel_shape = [3, 3], strides = [2, 2], pads = [1, 1, 1, 1]"
    x = graph.add("maxpool", f"MaxPool <{window}>", x)
    for stage, (inputs, outputs) in enumerate([(64, 64), (64, 128), (128, 256), (256, 512)], 1):
        x = graph.block(f"layer{stage}.0", x, inputs, outputs)
        x = graph.block(f"layer{stage}.1", x, outputs, outputs)
    x = graph.add("flatten", "Flatten", graph.add("global_pool", "GlobalAveragePool", x))
    dense = graph.weight("fc.weight", 1000, 512), graph.weight("fc.bias", 1000)
    graph.add("logits", "Gemm <transB = 1>", x, *dense)
    declared, body = ",\n  ".join(graph.inputs), "\n  ".join(graph.nodes)
    return f"{HEADER}resnet18 (\n  {declared}\n) => (float[1,1000] logits) {{\n  {body}\n}}\n"


def labels(timm_info: Path) -> str:
    table = (timm_info / "imagenet_synset_to_lemma.txt").read_text(encoding="utf-8")
    lemmas = dict(line.split("\t") for line in table.splitlines())
    synsets = (timm_info / "imagenet_synsets.txt").read_text(encoding="utf-8").split()
    return "".join(f"{lemmas[synset].split(',')[0]}\n" for synset in synsets)


def save(picture: Image.Image, path: Path) -> None:
    path.parent.mkdir(exist_ok=True)
    picture.save(path, quality=80, optimize=True)


def write_pictures(photos: Path) -> None:
    for name, file in SAMPLES.items():
        picture = Image.open(photos / file)
        size = [round(side * 256 / min(picture.size)) for side in picture.size]
        save(picture.resize(size), FOLDER / "samples" / f"{name}.jpg")
    chance = random.Random(0)
    counts = dict.fromkeys([*SAMPLES.values(), "coins.png"], CROPS_PER_PHOTO)
    for file, count in (counts | dict.fromkeys(TEXTURES, 1)).items():
        picture = Image.open(photos / file)
        for index in range(count):
            side = min(picture.size) * chance.uniform(0.45, 1)
            left, top = (chance.uniform(0, length - side) for length in picture.size)
            crop = picture.resize((256, 256), box=(left, top, left + side, top + side))
            save(crop, FOLDER / "calibration" / f"{Path(file).stem}_{index}.jpg")


def main() -> None:
    parser = argparse.ArgumentParser(description="Write the data of the ResNet-18 example.")
    parser.add_argument("skimage_data", type=Path)
    parser.add_argument("timm_info", type=Path)
    arguments = parser.parse_args()
    (FOLDER / "resnet18.onnxtxt").write_bytes(resnet18().encode())
    (FOLDER / "labels.txt").write_bytes(labels(arguments.timm_info).encode())
    write_pictures(arguments.skimage_data)


if __name__ == "__main__":
    main()
