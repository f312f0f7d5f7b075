"""Arrays in .npy, .npz and raw files, read a piece at a time."""

import math
import tokenize
import weakref
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from engine.errors import InputError
from engine.events import log
from engine.graph.values import Shape

MAX_UNSTREAMED_BYTES = 256 * 2**20
_DAMAGE = (
    ValueError, EOFError, OverflowError, RuntimeError, SyntaxError, TypeError,
    tokenize.TokenError, zipfile.BadZipFile, zlib.error,
)  # fmt: skip


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror or error}", path) from None
    except _DAMAGE as error:
        raise InputError(
            f"this is not a whole {path.suffix} file of numbers: {error}", path
        ) from None


class MappedArray:
    """An array that the system pages in from its file."""

    def __init__(self, values: np.ndarray) -> None:
        self.shape: Shape = values.shape
        self.dtype = values.dtype
        self._values = values

    def read(self, index: int, piece: Shape) -> np.ndarray:
        """The values of piece number `index`, when the array is cut into pieces of that shape."""
        size = math.prod(piece)
        flat = self._values.reshape(-1) if self._values.flags.c_contiguous else self._values.flat
        return np.array(flat[index * size : (index + 1) * size]).reshape(piece)


class ZippedArray:
    """A member of an .npz file, inflated as it is read. Reading in order is fastest."""

    def __init__(self, path: Path, archive: zipfile.ZipFile, key: str) -> None:
        self._path = path
        self._stream = archive.open(f"{key}.npy")  # stays readable after the archive is closed
        weakref.finalize(self, self._stream.close)
        if np.lib.format.read_magic(self._stream) == (1, 0):
            header = np.lib.format.read_array_header_1_0(self._stream)
        else:
            header = np.lib.format.read_array_header_2_0(self._stream)
        self.shape, self.fortran_order, self.dtype = header
        self._start = self._stream.tell()
        self._bytes = math.prod(self.shape) * self.dtype.itemsize
        if self.dtype.hasobject:
            raise ValueError(f"'{key}' holds Python objects")
        if not 0 <= self._bytes <= archive.getinfo(f"{key}.npy").file_size - self._start:
            raise ValueError(f"'{key}' is shorter than its shape says")

    def read(self, index: int, piece: Shape) -> np.ndarray:
        size = math.prod(piece) * self.dtype.itemsize
        with reading(self._path):
            self._stream.seek(self._start + index * size)
            return np.frombuffer(self._stream.read(size), self.dtype).reshape(piece)

    def whole(self) -> np.ndarray:
        if self._bytes > MAX_UNSTREAMED_BYTES:
            raise InputError(
                f"labels and arrays in Fortran order are limited to {MAX_UNSTREAMED_BYTES:,} "
                "bytes: save the samples with np.ascontiguousarray, or as .npy",
                self._path,
            )
        return self.read(0, self.shape[::-1]).T if self.fortran_order else self.read(0, self.shape)


Array = MappedArray | ZippedArray


def open_npy(path: Path) -> Array:
    with reading(path):
        return MappedArray(np.lib.format.open_memmap(path, mode="r"))


def open_raw(path: Path, element: str, frame: Shape) -> Array:
    dtype = np.dtype(element).newbyteorder("<")
    frame_bytes = math.prod(frame) * dtype.itemsize
    with reading(path):
        size = path.stat().st_size
        if size == 0 or size % frame_bytes:
            raise InputError(
                f"its {size:,} bytes are not a whole number of frames: one frame of {element} "
                f"takes {frame_bytes:,}. Check raw_type and the input's shape",
                path,
            )
        return MappedArray(np.memmap(path, dtype, "r", shape=(size // frame_bytes, *frame)))


def open_npz(path: Path, input_name: str) -> tuple[Array, np.ndarray | None]:
    """The array that is meant for this input, and the class numbers if there are any."""
    with reading(path), zipfile.ZipFile(path) as archive:
        keys = [name.removesuffix(".npy") for name in archive.namelist() if name.endswith(".npy")]
        key = _choose_key(keys, input_name, path)
        array = ZippedArray(path, archive, key)
        labelled = "labels" in keys and key != "labels"
        labels = _class_numbers(ZippedArray(path, archive, "labels"), path) if labelled else None
        return MappedArray(array.whole()) if array.fortran_order else array, labels


def _choose_key(keys: list[str], input_name: str, path: Path) -> str:
    others = [key for key in keys if key != "labels"]
    for key in (input_name, "images", *(others if len(others) == 1 else ())):
        if key in keys:
            return key
    raise InputError(
        f"no array is named '{input_name}' or 'images'. Its arrays: {', '.join(keys) or 'none'}",
        path,
    )


def _class_numbers(labels: ZippedArray, path: Path) -> np.ndarray | None:
    if labels.dtype.kind in "iu" and labels.shape[1:] in ((), (1,)):
        return labels.whole().reshape(-1)
    log.warning("'labels' in %s is not used: it is not one whole number for each sample", path)
    return None
