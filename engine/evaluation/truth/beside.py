"""Ground truth that has a file for each picture: YOLO's text files, and masks."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.evaluation.truth.names import SampleFinder, whole_number
from engine.files import numbered_lines
from engine.vision import Item

_ROUNDING = 0.05  # labelling tools let boxes stick out a little


def files_in(folder: Path, suffix: str, items: Sequence[Item]) -> dict[int, Path]:
    """The file that is named after each sample, by the sample's place."""
    if not folder.is_dir():
        raise InputError(f"ground_truth must be COCO JSON, or a folder of {suffix} files", folder)
    finder = SampleFinder(items)
    found: dict[int, Path] = {}
    for path in sorted(folder.rglob("*")):
        if path.suffix.lower() == suffix and not path.name.startswith("."):
            name = path.relative_to(folder).with_suffix("").as_posix()
            for place in finder.find(name, folder):
                if (other := found.setdefault(place, path)) != path:
                    raise InputError(f"{other} is named after {items[place].name} too", path)
    if not found:
        raise InputError(f"no {suffix} file is named after a sample like {items[0].name}", folder)
    return found


def usual_yolo_files(items: Sequence[Item]) -> dict[int, Path]:
    """Where YOLO's trainers look: under `labels` in place of `images`, or beside the picture."""
    found = {}
    for place, item in enumerate(items):
        if item.picture is not None:
            beside = item.picture.with_suffix(".txt")
            moved = Path(re.sub(r"(.*)/images/", r"\1/labels/", beside.absolute().as_posix()))
            if path := next(filter(os.path.isfile, (moved, beside)), None):
                found[place] = path
    return found


def read_yolo(path: Path) -> np.ndarray:
    """Rows of class, left, top, width, height and 0, in fractions of the picture."""
    rows = []
    for number, line in numbered_lines(path):
        words = line.partition("#")[0].split()
        if words:
            rows.append(_yolo_row(words, path, number))
    return np.array(rows, np.float64).reshape(-1, 6)


def _yolo_row(words: list[str], path: Path, line: int) -> tuple[float, ...]:
    form = "each line is CLASS X Y WIDTH HEIGHT, or CLASS and the corners of an outline"
    try:
        category, values = whole_number(words[0]), np.array(words[1:], np.float64)
    except ValueError:
        raise InputError(f"{form}, in numbers with a decimal point", path, line) from None
    if category is None or category < 0 or len(values) < 4 or len(values) % 2:
        raise InputError(form, path, line)
    if not (np.abs(values - 0.5) <= 0.5 + _ROUNDING).all():
        raise InputError("coordinates are fractions of the picture, from 0 to 1", path, line)
    points = values.reshape(-1, 2)
    if len(points) == 2:
        return category, *(points[0] - points[1] / 2), *points[1], 0
    return category, *points.min(axis=0), *np.ptp(points, axis=0), 0
