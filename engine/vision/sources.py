"""One input's items, whatever files they come from."""

import bisect
import itertools
import math
import threading
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from engine.config.feed import PICTURE_SUFFIXES, TENSOR_SUFFIXES
from engine.errors import InputError
from engine.events import log
from engine.files import read_bytes
from engine.graph.values import Shape
from engine.net.preprocessing import Preprocessing
from engine.vision.arrays import Array, open_npy, open_npz, open_raw
from engine.vision.lists import sample_files
from engine.vision.pictures import MAX_PICTURE_BYTES, TOO_LARGE, is_too_large, read_picture
from engine.vision.placement import Placement
from engine.vision.preprocess import (
    in_words,
    normalize,
    placement_of,
    prepare,
    restored,
    upright_size,
)
from engine.vision.text_tensors import TextArray


class Item(NamedTuple):
    """One picture or tensor: one row of a batch."""

    name: str
    picture: Path | None
    label: int | None


class Input(NamedTuple):
    name: str
    shape: Shape
    steps: Preprocessing
    file_format: str

    @property
    def item_shape(self) -> Shape:
        """The shape without its batch axis. A vector and a lone CHW or HWC picture have none."""
        if self.steps.layout is not None:
            return self.shape[-3:]
        return self.shape[1:] if len(self.shape) > 1 else self.shape

    @property
    def batch(self) -> int:
        return math.prod(self.shape) // math.prod(self.item_shape)


class _PictureFile:
    count = 1
    labels = None
    is_normalized = holds_pictures = True

    def __init__(self, path: Path, input: Input) -> None:
        if input.steps.layout is None:
            raise InputError(
                f"input '{input.name}' of shape {in_words(input.shape)} takes no pictures: they "
                "need 1 or 3 channels where the layout setting says, or 12 with focus. "
                "Give it .npy or raw tensors",
                path,
            )
        self._path = path

    def read(self, index: int) -> np.ndarray | Image.Image:
        return read_picture(self._path)


class _ArrayFile:
    def __init__(self, path: Path, input: Input) -> None:
        self._input = input
        self._array, self.labels = _open_array(path, input)
        shape, dtype = self._array.shape, self._array.dtype
        if dtype.kind not in "biuf" or 0 in shape:
            raise InputError(
                f"the array holds no numbers: it is {in_words(shape)} of {dtype}", path
            )
        # Raw frames are laid out for the input already; only NumPy's files say what they hold.
        is_raw = _container(path, input) == "raw"
        may_be_pictures = dtype == np.uint8 and not is_raw
        self._picture = _stored_picture(shape, input) if may_be_pictures else None
        self.holds_pictures = self._picture is not None
        if self._picture is None:
            _check_tensor_shape(shape, input, path)
        elif is_too_large(*self._picture.size):
            raise InputError(TOO_LARGE, path)
        self._piece = self._picture.shape if self._picture else input.item_shape
        self.count = math.prod(shape) // math.prod(self._piece)
        holds_pixels = dtype == np.uint8 or (is_raw and dtype.kind in "iu")
        self.is_normalized = holds_pixels and _can_normalize(input)
        if self.labels is not None and len(self.labels) != self.count:
            raise InputError(f"it has {self.count} samples, but {len(self.labels)} labels", path)

    def read(self, index: int) -> np.ndarray | Image.Image:
        values = self._array.read(index, self._piece)
        if self._picture is None:
            return normalize(values, self._input.steps) if self.is_normalized else values
        if self._picture.channels_first:
            values = values.transpose(1, 2, 0)
        return Image.fromarray(values[..., 0] if values.shape[2] == 1 else values)


def _container(path: Path, input: Input) -> str:
    """One of "npy", "npz", "raw", "text" and "picture"."""
    suffix = path.suffix.lower()
    if suffix in (".npy", ".npz"):
        return suffix[1:]
    if suffix in PICTURE_SUFFIXES:
        return "picture"
    if input.file_format in ("raw", "text"):
        return input.file_format
    return "raw" if suffix in TENSOR_SUFFIXES else "picture"


def _can_normalize(input: Input) -> bool:
    """Whether it is clear which values each mean and scale is meant for."""
    counts = {len(input.steps.mean), len(input.steps.scale)} - {1}
    is_planar = len(input.item_shape) == 3 and counts == {input.item_shape[0]}
    return input.steps.layout is not None or not counts or is_planar


def _open_array(path: Path, input: Input) -> tuple[Array | TextArray, np.ndarray | None]:
    match _container(path, input):
        case "npz":
            return open_npz(path, input.name)
        case "npy":
            return open_npy(path), None
        case "text":
            return TextArray(path, input.item_shape), None
    return open_raw(path, input.steps.raw_type, input.item_shape), None


class _StoredPicture(NamedTuple):
    shape: Shape  # three axes
    channels_first: bool

    @property
    def size(self) -> Shape:
        return self.shape[1:] if self.channels_first else self.shape[:2]


def _stored_picture(shape: Shape, input: Input) -> _StoredPicture | None:
    """How a uint8 array of this shape holds pictures, if it does. An exact fit goes first."""
    if input.steps.layout is None or len(shape) not in (2, 3, 4):
        return None
    channels, height, width = upright_size(input.shape, input.steps)
    last = shape[-3:]
    if last == input.item_shape:
        if input.steps.focus:
            return None
        return _StoredPicture(last, input.steps.layout == "NCHW")
    if last == (channels, height, width):
        return _StoredPicture(last, True)
    if len(shape) < 4 and shape[-2:] == (height, width):
        return _StoredPicture((height, width, 1), False)
    if len(shape) == 2:
        return None
    if last[2] in (1, 3, 4):
        return _StoredPicture(last, False)
    if len(shape) == 4:
        return _StoredPicture(last, True) if last[0] in (1, 3, 4) else None
    if last[0] == channels == 3:
        return _StoredPicture(last, True)
    return _StoredPicture((*shape[1:], 1), False)


def _check_tensor_shape(shape: Shape, input: Input, path: Path) -> None:
    item = input.item_shape
    forms = [item, input.shape, tuple(size for size in item if size != 1)]
    if item[:1] == (1,):  # a sequence of (1, steps, 1) looks like a grey picture with no batch
        forms.append(item[1:])
    flattened = item == (math.prod(shape[1:]),)
    if not (shape in forms or shape[1:] in forms or flattened):
        raise InputError(
            f"its array of {in_words(shape)} does not fit input '{input.name}' of "
            f"{in_words(input.shape)}: store any number of {in_words(item)} tensors. "
            "Only uint8 pictures are resized or transposed",
            path,
        )


class Source:
    """The items of a folder, list or file. Only the file that was read last stays open."""

    def __init__(self, path: Path, input: Input, root: Path | None) -> None:
        self.path, self.input = path, input
        self._files = sample_files(path, input.file_format, root)
        self._lock = threading.Lock()
        self._current: tuple[int, _PictureFile | _ArrayFile] | None = None
        self._labels, counts, all_normalized, all_pictures = [], [], True, True
        for number in range(len(self._files)):
            reader = self._reader(number)
            counts.append(reader.count)
            self._labels.append(reader.labels)
            all_normalized &= reader.is_normalized
            all_pictures &= reader.holds_pictures
        self._starts = [0, *itertools.accumulate(counts)]
        if input.steps.pixel_format != "planar" and not all_pictures:
            message = "%s has no effect on the tensors of %s, which are not pictures"
            log.warning(message, input.steps.pixel_format, path)
        if not all_normalized and (input.steps.mean.any() or (input.steps.scale != 1).any()):
            log.warning(
                "mean and scale are not applied to %s: its tensors are taken as the values of "
                "input '%s' as they are",
                path,
                input.name,
            )

    def __len__(self) -> int:
        return self._starts[-1]

    def item(self, index: int) -> Item:
        number, place = self._locate(index)
        name, path, label = self._files[number]
        if _container(path, self.input) == "picture":
            return Item(name, path, label)
        if label is None and (labels := self._labels[number]) is not None:
            label = int(labels[place])
        alone = self._starts[number + 1] - self._starts[number] == 1
        return Item(name if alone else f"{name}[{place}]", None, label)

    def read(self, index: int) -> tuple[np.ndarray, Placement | None]:
        """An item's values, and where its picture lies in them if the input takes pictures."""
        number, place = self._locate(index)
        path = self._files[number].path
        try:
            with np.errstate(over="ignore"):
                values, placement = self._prepared(self._stored(number, place))
        except InputError as error:
            raise InputError(error.message, path, error.line) from None
        if not np.isfinite(values).all():
            raise InputError(f"sample {self.item(index).name} holds NaN or infinity", path)
        return values, placement

    def picture(self, index: int) -> Image.Image | None:
        """An item as people can see it: its picture, or its tensor with the preparation undone."""
        stored = self._stored(*self._locate(index))
        if isinstance(stored, Image.Image):
            return stored if stored.mode == "L" else stored.convert("RGB")
        return restored(stored, self.input.steps) if self.input.steps.layout else None

    def content(self, index: int) -> bytes:
        """What decides an item's values, with no picture file decoded."""
        number, place = self._locate(index)
        path = self._files[number].path
        if _container(path, self.input) == "picture":
            return read_bytes(path, MAX_PICTURE_BYTES)
        stored = self._stored(number, place)
        values = np.asarray(stored)
        return f"{type(stored).__name__} {values.dtype} {values.shape}".encode() + values.tobytes()

    def _stored(self, number: int, place: int) -> np.ndarray | Image.Image:
        with self._lock:
            return self._reader(number).read(place)

    def _prepared(self, stored: np.ndarray | Image.Image) -> tuple[np.ndarray, Placement | None]:
        shape, steps = self.input.shape, self.input.steps
        if isinstance(stored, Image.Image):
            return prepare(stored, shape, steps), placement_of(stored, shape, steps)
        values = stored.astype(np.float32, copy=False)
        if steps.layout is None:
            return values, None
        return values, Placement.whole(*upright_size(shape, steps)[1:], steps.transpose)

    def _locate(self, index: int) -> tuple[int, int]:
        """The number of the file that holds this item, and the item's place in it."""
        number = bisect.bisect_right(self._starts, index) - 1
        return number, index - self._starts[number]

    def _reader(self, number: int) -> _PictureFile | _ArrayFile:
        if self._current is None or self._current[0] != number:
            path = self._files[number].path
            reader = _PictureFile if _container(path, self.input) == "picture" else _ArrayFile
            self._current = number, reader(path, self.input)
        return self._current[1]
