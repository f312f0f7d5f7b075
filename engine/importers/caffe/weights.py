"""Matching a caffemodel's blobs to the layers of a prototxt."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.graph.values import Shape
from engine.importers.caffe.caffemodel import read_caffemodel
from engine.importers.caffe.network import Layer

_NAME_MARK = re.compile(r"_(hp|cpu)$")
_MISMATCHES_SHOWN = 20


def placeholder(shape: Shape, value: float = 1) -> np.ndarray:
    """A constant array that takes no memory."""
    return np.broadcast_to(np.float32(value), shape)


class Weights:
    """Gives each layer its blobs, or placeholders, and collects every mismatch."""

    def __init__(self, path: Path | None, layers: Sequence[Layer]) -> None:
        self._path = path
        self._mismatches: list[str] = []
        self._unclaimed: dict[str, list[list[np.ndarray]]] = {}
        for name, blobs in read_caffemodel(path) if path else ():
            self._unclaimed.setdefault(name, []).append(blobs)
        self._shared = {
            shared_name: blob
            for layer in layers
            for shared_name, blob in zip(layer.shared_names, self.stored(layer), strict=False)
            if shared_name
        }

    @property
    def are_given(self) -> bool:
        return self._path is not None

    @property
    def are_real(self) -> bool:
        return self.are_given and not self._mismatches

    def stored(self, layer: Layer) -> list[np.ndarray]:
        """The blobs that the file has for this layer, unchecked."""
        return next(iter(self._candidates(layer)), [])

    def take(self, layer: Layer, shapes: Sequence[Shape]) -> list[np.ndarray]:
        if self._path is not None and shapes:
            candidates = self._candidates(layer)
            shared = [self._shared[name] for name in layer.shared_names if name in self._shared]
            blobs = candidates.pop(0) if candidates else shared
            mismatch = _mismatch(blobs, shapes)
            if mismatch is None:
                return [blob.reshape(shape) for blob, shape in zip(blobs, shapes, strict=True)]
            self._mismatches.append(f"'{layer.name}' (line {layer.line}) {mismatch}")
        return [placeholder(shape) for shape in shapes]

    def take_all(self, layer: Layer) -> list[np.ndarray]:
        """For a layer whose needs are not known."""
        shared = [self._shared[name] for name in layer.shared_names if name in self._shared]
        return self.take(layer, [blob.shape for blob in self.stored(layer) or shared])

    def require_match(self, prototxt: Path) -> None:
        if not self._mismatches:
            return
        lines = self._mismatches[:_MISMATCHES_SHOWN]
        if more := len(self._mismatches) - len(lines):
            lines.append(f"and {more} more layers")
        heading = f"these weights do not match {prototxt.name}:"
        raise InputError("\n  ".join([heading, *lines]), self._path)

    def _candidates(self, layer: Layer) -> list[list[np.ndarray]]:
        """Layers that share a name take their weights in file order."""
        once = _NAME_MARK.sub("", layer.name)
        spellings = (layer.name, once, _NAME_MARK.sub("", once))
        return next((self._unclaimed[name] for name in spellings if name in self._unclaimed), [])


def _mismatch(blobs: Sequence[np.ndarray], shapes: Sequence[Shape]) -> str | None:
    if not blobs:
        return "has no weights in the file"
    found = [blob.shape for blob in blobs]
    # Old files make every blob 4-D, so axes of length 1 say nothing.
    if list(map(_squeezed, found)) != list(map(_squeezed, shapes)):
        return f"needs blobs {_listed(shapes)}, but the file has {_listed(found)}"
    if not all(np.isfinite(blob).all() for blob in blobs):
        return "has weights that are NaN or infinite"
    return None


def _squeezed(shape: Shape) -> list[int]:
    return [size for size in shape if size != 1]


def _listed(shapes: Sequence[Shape]) -> str:
    return " and ".join(str(list(shape)) for shape in shapes)
