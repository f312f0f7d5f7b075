"""COCO's JSON: boxes and outlines by picture."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import msgspec
import numpy as np

from engine.errors import InputError
from engine.evaluation.truth.names import SampleFinder, class_key
from engine.files import read_typed_file
from engine.vision import Item

MAX_COCO_BYTES = 512 * 2**20  # COCO's own training set takes 448 MiB


class RunLengths(msgspec.Struct):
    counts: list[int] | str
    size: tuple[int, int]


Outline = list[list[float]] | RunLengths


class Annotation(msgspec.Struct):
    image_id: int | str
    category_id: int
    bbox: tuple[float, float, float, float]  # left, top, width, height
    iscrowd: bool | float = False
    area: float | None = None


class OutlinedAnnotation(Annotation):
    segmentation: Outline | None = None


class Picture(msgspec.Struct):
    id: int | str
    file_name: str
    width: int | None = None
    height: int | None = None


class _Category(msgspec.Struct):
    id: int
    name: str


class _File(msgspec.Struct):
    images: list[Picture]
    categories: list[_Category]
    annotations: list[Annotation]


class _OutlinedFile(_File):
    annotations: list[OutlinedAnnotation]  # type: ignore[assignment]


class CocoFile:
    def __init__(self, path: Path, items: Sequence[Item], outlines: bool = False) -> None:
        self.path = path
        content = _decoded(path, _OutlinedFile if outlines else _File)
        self.categories = dict(sorted((c.id, c.name) for c in content.categories))
        finder = SampleFinder(items)
        self.pictures: dict[int, Picture] = {}  # by the sample's place
        for picture in content.images:
            for place in finder.find(picture.file_name, path):
                if (other := self.pictures.setdefault(place, picture)) is not picture:
                    both = f"{other.file_name} and {picture.file_name}"
                    raise InputError(f"{both} both match the sample {items[place].name}", path)
        if not self.pictures:
            raise InputError(f"it has none of the test samples, such as {items[0].name}", path)
        self._annotations = defaultdict(list)
        for annotation in content.annotations:
            if annotation.category_id not in self.categories:
                raise InputError(f"category {annotation.category_id} is used and not listed", path)
            self._annotations[annotation.image_id].append(annotation)

    def annotations(self, place: int) -> list[Annotation]:
        return self._annotations.get(self.pictures[place].id, [])

    def numberings(
        self, rule: str, labels: Sequence[str], may_shift: bool
    ) -> dict[str, dict[int, int]]:
        """The ways in which the settings let a model's classes stand for category ids, by title."""
        ids = {class_key(name): number for number, name in self.categories.items()}
        named = {n: ids[class_key(text)] for n, text in enumerate(labels) if class_key(text) in ids}
        rules = {
            "name": named,
            "order": dict(enumerate(self.categories)),
            "id": {number: number for number in self.categories},
            "id_minus_1": {number - 1: number for number in self.categories},
        }
        if rule == "name" and not named:
            raise InputError("labels must name the model's classes as this file does", self.path)
        allowed = [rule] if rule != "auto" else ["name"] if named else ["order", "id", "id_minus_1"]
        found: dict[str, dict[int, int]] = {}
        for name in allowed:
            for shift in (0, 1) if may_shift and name in ("name", "order") else (0,):
                shifted = {number + shift: category for number, category in rules[name].items()}
                if shifted not in found.values():
                    found[f"coco_classes {name}" + " after a background class" * shift] = shifted
        return found

    def boxes(self, place: int) -> np.ndarray:
        """Rows of category, left, top, width, height, and whether it is a crowd."""
        rows = [(a.category_id, *a.bbox, bool(a.iscrowd)) for a in self.annotations(place)]
        return np.array(rows, np.float64).reshape(-1, 6)


def _decoded(path: Path, kind: type[_File]) -> _File:
    text = read_typed_file(path, MAX_COCO_BYTES).content
    try:
        return msgspec.json.decode(text, type=kind, strict=False)
    except (msgspec.DecodeError, RecursionError) as error:
        raise InputError(f"this is not COCO's JSON for objects: {error}", path) from None
