"""Reading a user's model file into a float graph."""

import importlib
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from numbers import Integral
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from engine.errors import InputError
from engine.files import read_bytes
from engine.graph.blame import blamed_on

if TYPE_CHECKING:  # the window reads the suffixes as it starts, and must not wait for ONNX
    from engine.graph.model import Model
    from engine.graph.values import Shape

_FORMATS = {
    ".onnx": "onnx",
    ".prototxt": "caffe",
    ".tflite": "tflite",
    ".pb": "tensorflow",
    ".pbtxt": "tensorflow",
    ".tmfile": "tmfile",
}
MODEL_SUFFIXES = tuple(_FORMATS)

_HEAD_BYTES = 4096
_EXPORT = "which is not read: export the network to ONNX"
_ONNX = "an ONNX model: give its name the ending .onnx"
_CAFFE_TEXT = "a Caffe network: give its name the ending .prototxt"
_CAFFE_WEIGHTS = "a Caffe weights file: open its .prototxt, and give this file as the weights"
_TFLITE = "a TFLite model: give its name the ending .tflite"
_TENSORFLOW = "a TensorFlow model: give its name the ending .pb"
_TENSORFLOW_TEXT = "a TensorFlow graph as text: give its name the ending .pbtxt"
_TENGINE = "a Tengine model: give its name the ending .tmfile"

# How files begin. The first match counts.
_CONTENTS = {
    rb"version https://git-lfs": "a Git LFS pointer, not the model itself: run `git lfs pull`",
    rb"\s*<(?i:!doctype|html)": "a web page, not a model: download the raw file",
    rb".{4}TFL3": _TFLITE,
    rb".{4}ORTM": "a model in ONNX Runtime's own format: open the .onnx that it was made from",
    rb"PK\x03\x04": f"a zip archive or a PyTorch checkpoint, {_EXPORT}",
    rb"\x80[\x02-\x05]": f"a pickle or a PyTorch checkpoint, {_EXPORT}",
    rb"\x89HDF": f"a Keras (HDF5) model, {_EXPORT}",
    rb"\x1f\x8b": "a gzip archive: unpack it first",
    rb"\x02\x00.\x00.\x00": _TENGINE,
    rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a]": _ONNX,
    rb"(\x0a|\x08\x01\x12).*\x12(\x0bPlaceholder|\x05Const)": _TENSORFLOW,
    rb"\xa2\x06|\x0a.[ -~]*(\xa2\x06|\x12)": _CAFFE_WEIGHTS,
    rb"([^\x00]*\s)?layers?\s*:?\s*\{": _CAFFE_TEXT,
    rb"([^\x00]*\s)?node\s*:?\s*\{\s*name": _TENSORFLOW_TEXT,
}
_SUFFIXES = {
    ".onnx": _ONNX,
    ".prototxt": _CAFFE_TEXT,
    ".caffemodel": _CAFFE_WEIGHTS,
    ".tflite": _TFLITE,
    ".pb": _TENSORFLOW,
    ".pbtxt": _TENSORFLOW_TEXT,
    ".tmfile": _TENGINE,
}


def load(
    path: str | os.PathLike[str],
    weights: str | os.PathLike[str] | None = None,
    shapes: Mapping[str, Sequence[int]] | None = None,
    *,
    constants: Mapping[str, float] | None = None,
) -> "Model":
    """Open an .onnx, .prototxt, .tflite, .pb, .pbtxt or .tmfile model.

    `weights` is a Caffe network's .caffemodel: without it, the network can only be checked.
    `shapes` pins inputs by name, where the file leaves their sizes open. `constants` fills inputs
    of an ONNX model with one number each, so that they are inputs no more.
    """
    for given in (path, weights or ""):
        if not isinstance(given, str | os.PathLike):
            kind = type(given).__name__
            raise InputError(f"a file's path is needed, not a {kind}: export the network to ONNX")
    path = Path(path)
    pinned = _checked_shapes({} if shapes is None else shapes, path)
    _require_model(path)
    suffix = path.suffix.lower()
    if constants and suffix != ".onnx":
        raise InputError("only an ONNX model's inputs can be made constant", path)
    if weights is not None and suffix != ".prototxt":
        raise InputError("this model holds its own weights: leave the weights file out", path)
    format = _FORMATS[suffix]
    with _importer(format, path) as package:
        read = getattr(package, f"load_{format}")
        if format == "caffe":
            model: Model = read(path, None if weights is None else Path(weights), pinned)
        else:
            model = read(path, pinned, constants) if constants else read(path, pinned)
        model.require_bounded()
    return model


def input_names(path: Path) -> list[str]:
    """A model's inputs, even if it cannot be imported until their shapes are given."""
    _require_model(path)
    format = _FORMATS[path.suffix.lower()]
    if format in ("caffe", "tmfile"):
        return list(load(path).inputs)
    with _importer(format, path) as package:
        return list(package.input_names(path))


@contextmanager
def _importer(format: str, path: Path) -> Iterator[ModuleType]:
    """Imported on first use, since the schemas are slow to load. Its errors name the file."""
    try:
        with blamed_on(path):
            yield importlib.import_module(f"{__name__}.{format}")
    except MemoryError:
        raise InputError("this computer has too little free memory to open it", path) from None


def _require_model(path: Path) -> None:
    """Refuse a file that no reader takes, calling it what it is."""
    head = _head(path)
    if not head:
        raise InputError("the file is empty", path)
    suffix = path.suffix.lower()
    named = _SUFFIXES.get(suffix)
    found = next((kind for start, kind in _CONTENTS.items() if re.match(start, head, re.S)), named)
    if found is None:
        raise InputError(f"a model's name must end in one of {', '.join(MODEL_SUFFIXES)}", path)
    if found != named or suffix not in MODEL_SUFFIXES:
        raise InputError(f"this is {found}", path)


def _head(path: Path) -> bytes:
    with suppress(OSError):
        if path.is_file():  # opening a pipe would wait for ever
            with path.open("rb") as stream:
                return stream.read(_HEAD_BYTES)
    return read_bytes(path)[:_HEAD_BYTES]  # fails in turn, with the cause in words


def _checked_shapes(shapes: Mapping[str, Sequence[int]], path: Path) -> dict[str, "Shape"]:
    if not isinstance(shapes, Mapping):
        raise InputError(f"shapes are given as {{input name: shape}}, not as {shapes!r}", path)
    for name, shape in shapes.items():
        if not hasattr(shape, "__len__") or not all(
            isinstance(size, Integral) and 0 < int(size) < 2**31 for size in shape
        ):
            message = f"the shape of '{name}' must be a list of positive whole numbers"
            raise InputError(f"{message}, not {shape!r}", path)
    return {name: tuple(map(int, shape)) for name, shape in shapes.items()}
