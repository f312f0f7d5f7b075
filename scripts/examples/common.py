"""Fashion-MNIST, and what every example that is made from it holds."""

import argparse
import gzip
import shutil
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import tomlkit

EXAMPLES = Path(__file__).resolve().parents[2] / "projects_examples"
SEED = 0
PIXEL_SCALE = 1 / 256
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
CREDIT = """\
from [Fashion-MNIST](https://github.com/zalandoresearch/fashion-mnist),
by Han Xiao, Kashif Rasul and Roland Vollgraf, under the MIT licence: see `DATA_LICENSE.txt`."""


class Split(NamedTuple):
    pictures: np.ndarray
    classes: np.ndarray


def add_data_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        type=Path,
        default="/usr/share/datasets/fashion-mnist",
        help="the folder of the four .gz files (default: Debian's dataset-fashion-mnist)",
    )


def read_split(data: Path, name: str) -> Split:
    pictures = gzip.decompress((data / f"{name}-images-idx3-ubyte.gz").read_bytes())
    classes = gzip.decompress((data / f"{name}-labels-idx1-ubyte.gz").read_bytes())
    return Split(
        np.frombuffer(pictures, np.uint8, offset=16).reshape(-1, 28, 28),
        np.frombuffer(classes, np.uint8, offset=8),
    )


def write_text(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="\n")


def write_project(folder: Path, title: str, description: str, *jobs: dict[str, Any]) -> None:
    project = {"version": 1, "title": title, "description": description, "job": list(jobs)}
    write_text(folder / "project.toml", tomlkit.dumps(project))


def write_labels_and_licence(folder: Path) -> None:
    write_text(folder / "labels.txt", "".join(f"{label}\n" for label in LABELS))
    licence = Path(__file__).with_name("fashion_mnist_license.txt")
    shutil.copyfile(licence, folder / "DATA_LICENSE.txt")
