"""Train the two offline examples on Fashion-MNIST, and write their folders.

    python scripts/train_examples.py [fashion_caffe] [fashion_onnx] [--data FOLDER]

Needs NPU Studio and PyTorch. Each net takes a few minutes on one core.
"""

import argparse
import gzip
import re
import shutil
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np
import tomlkit
import torch
from PIL import Image
from torch import nn
from training import plain_net, residual_net

EXAMPLES = Path(__file__).resolve().parents[1] / "projects_examples"
RECIPES = {"fashion_caffe": plain_net, "fashion_onnx": residual_net}
LABELS = (
    "T-shirt/top",
    "Trouser",
    "Pullover",
    "Dress",
    "Coat",
    "Sandal",
    "Shirt",
    "Sneaker",
    "Bag",
    "Ankle boot",
)
SEED = 0
BATCH = 128
PIXEL_SCALE = 1 / 256
CALIBRATION_COUNT = 32
SAMPLES_PER_CLASS = 2

README = """\
# {title}

{description}
In float it classifies {accuracy:.1%} of Fashion-MNIST's 10,000 test pictures correctly.
`scripts/train_examples.py` trained its {parameters:,} parameters for {epochs} epochs.

| File | What it holds |
|---|---|
| `calibration/` | The first {calibration} training pictures |
| `samples/` | The first {samples} test pictures of each class, whatever the net makes of them |
| `samples.txt` | Each test picture's path and true class |
| `labels.txt` | The class names |

The pictures and labels are from [Fashion-MNIST](https://github.com/zalandoresearch/fashion-mnist),
by Han Xiao, Kashif Rasul and Roland Vollgraf, under the MIT licence: see `DATA_LICENSE.txt`.
"""


class Split(NamedTuple):
    pictures: np.ndarray
    classes: np.ndarray

    def tensors(self) -> tuple[torch.Tensor, torch.Tensor]:
        inputs = torch.tensor(self.pictures[:, None]).float() * PIXEL_SCALE
        return inputs, torch.tensor(self.classes).long()


def read_split(data: Path, name: str) -> Split:
    pictures = gzip.decompress((data / f"{name}-images-idx3-ubyte.gz").read_bytes())
    classes = gzip.decompress((data / f"{name}-labels-idx1-ubyte.gz").read_bytes())
    return Split(
        np.frombuffer(pictures, np.uint8, offset=16).reshape(-1, 28, 28),
        np.frombuffer(classes, np.uint8, offset=8),
    )


def train(recipe: ModuleType, split: Split) -> nn.Module:
    torch.manual_seed(SEED)
    net = recipe.build().to(memory_format=torch.channels_last)
    inputs, classes = split.tensors()
    steps = len(inputs) // BATCH
    optimizer = torch.optim.AdamW(net.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.01, steps * recipe.EPOCHS)
    for epoch in range(1, recipe.EPOCHS + 1):
        total = 0.0
        for batch in torch.randperm(len(inputs)).split(BATCH)[:steps]:
            loss = nn.functional.cross_entropy(net(inputs[batch]), classes[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            schedule.step()
            total += loss.item()
        print(f"epoch {epoch} of {recipe.EPOCHS}: loss {total / steps:.3f}", flush=True)
    return net.eval()


@torch.no_grad()
def measure_accuracy(net: nn.Module, split: Split) -> float:
    inputs, classes = split.tensors()
    predicted = torch.cat([net(batch).argmax(1) for batch in inputs.split(BATCH)])
    return (predicted == classes).float().mean().item()


def write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def write_pictures(folder: Path, split: Split, indices: list[int]) -> list[str]:
    """Returns the lines of their list file."""
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    lines = []
    for index in indices:
        label = split.classes[index]
        name = f"{index:02}_{re.sub(r'[^a-z]', '_', LABELS[label].lower())}.png"
        Image.fromarray(split.pictures[index]).save(folder / name, optimize=True)
        lines.append(f"{folder.name}/{name} {label}\n")
    return lines


def write_data(folder: Path, training: Split, test: Split) -> None:
    write_pictures(folder / "calibration", training, list(range(CALIBRATION_COUNT)))
    by_class = [np.flatnonzero(test.classes == label) for label in range(len(LABELS))]
    chosen = sorted(index for indices in by_class for index in indices[:SAMPLES_PER_CLASS])
    write_text(folder / "samples.txt", "".join(write_pictures(folder / "samples", test, chosen)))
    write_text(folder / "labels.txt", "".join(f"{label}\n" for label in LABELS))
    licence = Path(__file__).parent / "training" / "fashion_mnist_license.txt"
    shutil.copyfile(licence, folder / "DATA_LICENSE.txt")


def write_project(folder: Path, recipe: ModuleType) -> None:
    job = {
        "name": folder.name,
        **recipe.MODEL_KEYS,
        "calibration": "calibration",
        "samples": "samples.txt",
        "labels": "labels.txt",
        "scale": [PIXEL_SCALE],
    }
    project = {"version": 1, "title": recipe.TITLE, "description": recipe.DESCRIPTION, "job": [job]}
    write_text(folder / "project.toml", tomlkit.dumps(project))


def make_example(name: str, training: Split, test: Split) -> None:
    recipe, folder = RECIPES[name], EXAMPLES / name
    net = train(recipe, training)
    accuracy = measure_accuracy(net, test)
    folder.mkdir(exist_ok=True)
    recipe.export(net, folder)
    write_data(folder, training, test)
    write_project(folder, recipe)
    readme = README.format(
        title=recipe.TITLE,
        description=recipe.DESCRIPTION,
        accuracy=accuracy,
        parameters=sum(parameter.numel() for parameter in net.parameters()),
        epochs=recipe.EPOCHS,
        calibration=CALIBRATION_COUNT,
        samples=SAMPLES_PER_CLASS,
    )
    write_text(folder / "README.md", readme)
    print(f"{name}: {accuracy:.2%} of the test split")


def main() -> None:
    parser = argparse.ArgumentParser(description="Train the offline examples.")
    parser.add_argument("names", nargs="*", default=list(RECIPES), help=" or ".join(RECIPES))
    parser.add_argument(
        "--data",
        type=Path,
        default="/usr/share/datasets/fashion-mnist",
        help="the folder of the four .gz files (default: Debian's dataset-fashion-mnist)",
    )
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(RECIPES):
        parser.error(f"no such example: {', '.join(unknown)}")
    torch.set_num_threads(1)  # the order of sums, and so the weights, depend on the thread count
    training, test = read_split(arguments.data, "train"), read_split(arguments.data, "t10k")
    for name in arguments.names:
        make_example(name, training, test)


if __name__ == "__main__":
    main()
