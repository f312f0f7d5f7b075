"""Ground-truth masks, in forms that are small to send and that a worker paints."""

import io
import math
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from PIL import Image
from pycocotools import mask as run_lengths

from engine.errors import InputError
from engine.evaluation.truth.coco import CocoFile, OutlinedAnnotation, RunLengths

IGNORED = -1
_IGNORED_IN_FILES = (255, 65535)
_PACKED_RUNS = re.compile("(?:[P-o]{0,6}[0-O])++")  # five bits a letter, and one for "more"


@dataclass(frozen=True)
class MaskFile:
    name: str
    data: bytes

    def paint(self, shape: tuple[int, ...]) -> np.ndarray:
        try:
            with warnings.catch_warnings(action="ignore"):
                picture = Image.open(io.BytesIO(self.data), formats=["PNG"])
            if picture.size[::-1] != shape:
                sizes = f"{picture.width}x{picture.height}, and its picture {shape[1]}x{shape[0]}"
                raise InputError(f"this mask is {sizes}", self.name)
            pixels = np.atleast_3d(np.asarray(picture)).astype(np.int32)
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            raise InputError("this is not a whole PNG file", self.name) from None
        if picture.mode in ("RGB", "RGBA") and np.ptp(pixels[..., :3], axis=2).any():
            message = "this mask has colours: save class numbers, as a grey or palette picture"
            raise InputError(message, self.name)
        classes = pixels[..., 0]
        ignored = classes == _IGNORED_IN_FILES[picture.mode.startswith("I")]
        return np.where(ignored, IGNORED, classes)


@dataclass(frozen=True)
class Outlines:
    """Painted on a background of class 0, large objects first."""

    name: str
    size: tuple[int | None, int | None]
    objects: list[tuple[int, OutlinedAnnotation]]

    @classmethod
    def of(cls, coco: CocoFile, place: int, classes: Mapping[int, int]) -> "Outlines":
        known = [a for a in coco.annotations(place) if a.category_id in classes]
        known.sort(key=lambda a: -(a.area or a.bbox[2] * a.bbox[3]))
        objects = [(classes[a.category_id], a) for a in known if isinstance(a, OutlinedAnnotation)]
        picture = coco.pictures[place]
        return cls(f"{coco.path}: {picture.file_name}", (picture.height, picture.width), objects)

    def paint(self, shape: tuple[int, ...]) -> np.ndarray:
        if all(self.size) and self.size != shape:
            raise InputError(f"{self.name} is {shape[1]}x{shape[0]}, unlike its outlines")
        classes = np.zeros(shape, np.int32)
        for number, annotation in self.objects:
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                classes[self._covered(annotation, shape) > 0] = number
        return classes

    def _covered(self, annotation: OutlinedAnnotation, shape: tuple[int, ...]) -> np.ndarray:
        """Checked first, since pycocotools trusts what it is given."""
        outline = annotation.segmentation
        try:
            if isinstance(outline, RunLengths) and outline.size == shape:
                return _unpacked(outline)
            if isinstance(outline, list) and outline:
                reach = 2 * max(shape)
                polygons = [np.clip(p, -reach, reach).tolist() for p in outline if len(p) >= 6]
                if not polygons:
                    return np.zeros(shape)
                return run_lengths.decode(run_lengths.frPyObjects(polygons, *shape)).any(axis=2)
        except (ValueError, OverflowError):
            pass
        raise InputError(f"{self.name} has an object with no valid segmentation")


def _unpacked(runs: RunLengths) -> np.ndarray:
    """pycocotools reads past the end of a cut string, and leaves unset what runs do not reach."""
    coded = {"counts": runs.counts, "size": list(runs.size)}
    if isinstance(runs.counts, list):
        if sum(runs.counts) == math.prod(runs.size):
            return np.asarray(run_lengths.decode(run_lengths.frPyObjects(coded, *runs.size)))
    elif _PACKED_RUNS.fullmatch(runs.counts):
        pixels = np.asarray(run_lengths.decode(coded))
        if run_lengths.encode(pixels)["counts"].decode() == runs.counts:
            return pixels
    raise ValueError("the runs do not cover the picture")
