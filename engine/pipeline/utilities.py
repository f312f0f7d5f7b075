"""Preparing data: an image list, a mean file, and pictures as frames for a board."""

import re
from collections import Counter
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from engine.config.feed import PICTURE_SUFFIXES
from engine.errors import InputError
from engine.events import track
from engine.files import write_atomically
from engine.importers.caffe.caffemodel import BlobProto
from engine.net.preprocessing import Preprocessing
from engine.paths import relative
from engine.vision.frames import check_frame, frame_bytes
from engine.vision.lists import SampleFile, sample_files
from engine.vision.pictures import MAX_PIXELS, is_too_large, read_picture
from engine.vision.preprocess import prepare

Color = Literal["BGR", "RGB", "grey"]
Resize = Literal["stretch", "shorter_side"]

# By format: the planes that it is made from, and its files' ending.
_FRAMES: dict[str, tuple[Color, str]] = {
    "bgr": ("BGR", ".bgr"),
    "rgb": ("RGB", ".rgb"),
    "grey": ("grey", ".y"),
    "yuv420sp": ("RGB", ".yuv"),
    "yuv422sp": ("RGB", ".yuv"),
}


class Written(NamedTuple):
    path: Path
    pictures: int
    means: tuple[float, ...] = ()  # of each channel, where a mean file was made


def make_list(folder: Path, out: Path, count: int | None = None, absolute: bool = False) -> Written:
    """`count` takes that many, spread evenly. Paths start at the list unless they are absolute."""
    if not folder.is_dir():
        raise InputError("this is not a folder: give the folder that holds the pictures", folder)
    if out.suffix.lower() in PICTURE_SUFFIXES:
        raise InputError("a list is a text file: end its name in .txt", out)
    files = _pictures(folder)
    if count is not None and count < len(files):
        files = [files[place * len(files) // count] for place in range(count)]
    lines = [_list_line(file.path, None if absolute else out.parent) for file in files]
    write_atomically(out, "".join(lines).encode())
    return Written(out, len(files))


def _list_line(path: Path, start: Path | None) -> str:
    path = path.parent.resolve() / path.name
    if not str(path).isprintable():
        raise InputError(f"{str(path)!r} cannot be a line of a list: rename it")
    if start is None or start.resolve().anchor != path.anchor:
        return f"{path.as_posix()}\n"
    line = relative(path, start.resolve())
    return f"{'' if line.startswith('../') else './'}{line}\n"


def compute_mean(
    source: Path,
    out: Path,
    size: str | None = None,
    color: Color = "BGR",
    resize: Resize = "stretch",
) -> Written:
    """A .binaryproto gets the mean picture, and a .txt each channel's mean on a line."""
    is_image = out.suffix.lower() == ".binaryproto"
    if not is_image and out.suffix.lower() != ".txt":
        raise InputError("end the name in .txt for channel means, or in .binaryproto", out)
    if out.resolve() == source.resolve():
        raise InputError("the mean file would replace the list: choose another name", out)
    wanted, files, total = _parse_size(size), _pictures(source), None
    for file in track(files, "Averaging"):
        planes = _planes(file.path, wanted, color, resize)
        part = planes.astype(np.float64) if is_image else planes.mean((1, 2), keepdims=True)
        if total is not None and total.shape != part.shape:
            raise InputError("a mean image needs pictures of one size: give a size", file.path)
        total = part if total is None else total + part
    assert total is not None
    mean = total / len(files)
    means = tuple(mean.mean((1, 2)).tolist())
    text = "".join(f"{value:.4f}\n" for value in means)
    write_atomically(out, _mean_blob(mean) if is_image else text.encode())
    return Written(out, len(files), means)


def _mean_blob(mean: np.ndarray) -> bytes:
    """With the four old size fields, which every Caffe reads."""
    channels, height, width = mean.shape
    blob = BlobProto(num=1, channels=channels, height=height, width=width)
    blob.data.extend(mean.ravel().tolist())
    return bytes(blob.SerializeToString())


def convert_pictures(
    source: Path,
    out: Path,
    format: str = "bgr",
    size: str | None = None,
    stride: int | None = None,
    resize: Resize = "stretch",
) -> Written:
    """One file for each picture, in the folder `out`."""
    if format not in _FRAMES:
        raise InputError(f"there is no format '{format}': use {', '.join(_FRAMES)}")
    (color, suffix), wanted = _FRAMES[format], _parse_size(size)
    if wanted:
        check_frame(format, *wanted, stride)
    paths = list(dict.fromkeys(file.path for file in _pictures(source)))
    for path, stem in track(list(zip(paths, _unique_stems(paths), strict=True)), "Converting"):
        try:
            frame = frame_bytes(_planes(path, wanted, color, resize), format, stride)
        except InputError as error:
            raise InputError(error.message, path) from None
        write_atomically(out / f"{stem}{suffix}", frame)
    return Written(out, len(paths))


def _unique_stems(paths: list[Path]) -> list[str]:
    """Pictures of one name, from several folders or in several formats, are numbered."""
    seen, stems = Counter[str](), []
    taken = {path.stem.casefold() for path in paths}
    for path in paths:
        stem, key = path.stem, path.stem.casefold()
        seen[key] += 1
        while seen[key] > 1 and (stem := f"{path.stem}~{seen[key]}").casefold() in taken:
            seen[key] += 1
        stems.append(stem)
    return stems


def _pictures(source: Path) -> list[SampleFile]:
    files = sample_files(source, "auto", None)
    if other := next((f for f in files if f.path.suffix.lower() not in PICTURE_SUFFIXES), None):
        raise InputError(f"pictures are needed here, and {other.name} is not one", source)
    return files


def _parse_size(text: str | None) -> tuple[int, int] | None:
    """Width and height."""
    if not text:
        return None
    match = re.fullmatch(r"\s*([0-9]{1,6})(?:\s*[xX×*]\s*([0-9]{1,6}))?\s*", text)
    width, height = (int(match[1]), int(match[2] or match[1])) if match else (0, 0)
    if not width * height or is_too_large(width, height):
        raise InputError(
            f"the size '{text}' is not WIDTHxHEIGHT, as in 224x224, of up to {MAX_PIXELS:,} pixels"
        )
    return width, height


def _planes(path: Path, size: tuple[int, int] | None, color: Color, resize: Resize) -> np.ndarray:
    """The very pixels that the simulator takes from this picture, channels first."""
    picture = read_picture(path)
    width, height = size or picture.size
    zero, one = np.zeros((1, 1, 1), np.float32), np.ones((1, 1, 1), np.float32)
    steps = Preprocessing(color, "NCHW", resize, None, zero, one, "uint8")
    return prepare(picture, (1 if color == "grey" else 3, height, width), steps).astype(np.uint8)
