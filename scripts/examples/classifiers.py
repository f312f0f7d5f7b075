"""Train the two offline examples on Fashion-MNIST, and write their folders.

    python -m scripts.examples.classifiers [fashion_caffe] [fashion_onnx] [--data FOLDER]

Needs NPU Studio and PyTorch. Each net takes a few minutes on one core.
"""

import argparse
import re
import shutil
from pathlib import Path
from types import ModuleType

import numpy as np
import torch
from PIL import Image
from torch import nn

from scripts.examples import plain_net, residual_net
from scripts.examples.common import (
    CREDIT,
    EXAMPLES,
    LABELS,
    PIXEL_SCALE,
    SEED,
    Split,
    add_data_option,
    read_split,
    write_labels_and_licence,
    write_project,
    write_text,
)

RECIPES = {"fashion_caffe": plain_net, "fashion_onnx": residual_net}
BATCH = 128
CALIBRATION_COUNT = 32
SAMPLES_PER_CLASS = 2

README = """\
# {title}

{description}
In float it classifies {accuracy:.1%} of Fashion-MNIST's 10,000 test pictures correctly.
`scripts/examples/classifiers.py` trained its {parameters:,} parameters for {epochs} epochs.

| File | What it holds |
|---|---|
| `calibration/` | The first {calibration} training pictures |
| `samples/` | The first {samples} test pictures of each class, whatever the net makes of them |
| `samples.txt` | Each test picture's path and true class |
| `labels.txt` | The class names |

The pictures and labels are {credit}
"""


def tensors(split: Split) -> tuple[torch.Tensor, torch.Tensor]:
    inputs = torch.tensor(split.pictures[:, None]).float() * PIXEL_SCALE
    return inputs, torch.tensor(split.classes).long()


def train(recipe: ModuleType, split: Split) -> nn.Module:
    torch.manual_seed(SEED)
    net = recipe.build().to(memory_format=torch.channels_last)
    inputs, classes = tensors(split)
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
    inputs, classes = tensors(split)
    predicted = torch.cat([net(batch).argmax(1) for batch in inputs.split(BATCH)])
    return (predicted == classes).float().mean().item()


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
    write_labels_and_licence(folder)


def write_job(folder: Path, recipe: ModuleType) -> None:
    job = {
        "name": folder.name,
        **recipe.MODEL_KEYS,
        "calibration": "calibration",
        "samples": "samples.txt",
        "labels": "labels.txt",
        "scale": [PIXEL_SCALE],
    }
    write_project(folder, recipe.TITLE, recipe.DESCRIPTION, job)


def make_example(name: str, training: Split, test: Split) -> None:
    recipe, folder = RECIPES[name], EXAMPLES / name
    net = train(recipe, training)
    accuracy = measure_accuracy(net, test)
    folder.mkdir(exist_ok=True)
    recipe.export(net, folder)
    write_data(folder, training, test)
    write_job(folder, recipe)
    readme = README.format(
        credit=CREDIT,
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
    add_data_option(parser)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(RECIPES):
        parser.error(f"no such example: {', '.join(unknown)}")
    torch.set_num_threads(1)  # the order of sums, and so the weights, depend on the thread count
    training, test = read_split(arguments.data, "train"), read_split(arguments.data, "t10k")
    for name in arguments.names:
        make_example(name, training, test)


if __name__ == "__main__":
    main()
