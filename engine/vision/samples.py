"""Samples: whole sets of a network's inputs, each read only when it is asked for."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import msgspec
import numpy as np
from PIL import Image

from engine.errors import InputError
from engine.graph.values import Shape
from engine.net.preprocessing import Preprocessing
from engine.vision.placement import Placement
from engine.vision.preprocess import upright_size
from engine.vision.sources import Input, Item, Source

MAX_SAMPLES = 2_000_000
SIZE_INPUT = "im_info"  # through which a Proposal layer is told height, width and zoom


def takes_size(name: str, shape: Shape) -> bool:
    return name == SIZE_INPUT and math.prod(shape) == 3


@dataclass(frozen=True)
class Sample:
    """One run's inputs. Item k is row k of the batch; rows past the last item are filler."""

    items: tuple[Item, ...]
    inputs: dict[str, np.ndarray]
    placements: tuple[Placement, ...] = ()  # of each item in the first input that takes pictures
    batch: int = 1


class Samples(Sequence[Sample]):
    def __init__(
        self, sources: Sequence[Source], limit: int | None, size_shape: Shape | None = None
    ) -> None:
        self._size_shape = size_shape
        self.sources = sources
        self.batch = max(source.input.batch for source in sources)
        self._batched = [source for source in sources if source.input.batch == self.batch]
        self._count = min(len(self._batched[0]), limit or len(self._batched[0]))
        if self._count > MAX_SAMPLES:
            message = f"it has {self._count:,} samples, and the limit is {MAX_SAMPLES:,}"
            raise InputError(message, self._batched[0].path)
        self._seen = next((source for source in sources if source.input.steps.layout), None)
        self._check_pairing()

    def __len__(self) -> int:
        return math.ceil(self._count / self.batch)

    def __getitem__(self, index: int) -> Sample:  # type: ignore[override]
        index = range(len(self))[index]
        rows = range(self._count)[index * self.batch : (index + 1) * self.batch]
        inputs, placements = {}, []
        for source in self.sources:
            inputs[source.input.name], placed = self._read(source, index)
            if source is self._seen:
                placements = [placed[row % len(placed)] for row in range(len(rows))]
        if self._size_shape and self._seen:
            _, height, width = upright_size(self._seen.input.shape, self._seen.input.steps)
            size = height, width, placements[0].resized_height / placements[0].height
            inputs[SIZE_INPUT] = np.array(size, np.float32).reshape(self._size_shape)
        return Sample(tuple(map(self._item, rows)), inputs, tuple(placements), self.batch)

    def __iter__(self) -> Iterator[Sample]:
        return (self[index] for index in range(len(self)))

    @property
    def items(self) -> list[Item]:
        return list(map(self._item, range(self._count)))

    @property
    def names(self) -> list[tuple[str, Path | None]]:
        """Name and picture of each item, with nothing decoded. Item i is in sample i // batch."""
        return [(item.name, item.picture) for item in self.items]

    def picture(self, item: int) -> Image.Image | None:
        """What the answer for this item is about, if any input takes pictures."""
        if self._seen is None:
            return None
        return self._seen.picture(item if self._seen in self._batched else item // self.batch)

    def contents(self) -> Iterator[bytes]:
        """All that decides the inputs' values: the preprocessing, and the items as stored."""
        # One sample in full, so that another version of a decoder or a resizer shows.
        yield from (values.tobytes() for values in self[0].inputs.values())
        for source in self.sources:
            count = self._count if source in self._batched else len(source)
            yield msgspec.json.encode((source.input, len(self)), enc_hook=np.ndarray.tolist)
            yield from map(source.content, range(min(count, len(self) * source.input.batch)))

    def _item(self, row: int) -> Item:
        items = [source.item(row) for source in self._batched]
        shown = next((item for item in items if item.picture), items[0])
        return shown._replace(label=next((i.label for i in items if i.label is not None), None))

    def _read(self, source: Source, index: int) -> tuple[np.ndarray, list[Placement]]:
        batch = source.input.batch
        count = self._count if batch == self.batch else len(source)
        rows = [source.read(row % count) for row in range(index * batch, (index + 1) * batch)]
        values = np.ascontiguousarray(np.stack([values for values, _ in rows]))
        return values.reshape(source.input.shape), [placed for _, placed in rows if placed]

    def _check_pairing(self) -> None:
        runs = {math.ceil(len(source) / source.input.batch) for source in self.sources}
        if len(runs) > 1 or len({len(source) for source in self._batched}) > 1:
            counts = "; ".join(f"'{s.input.name}' has {len(s)} in {s.path}" for s in self.sources)
            raise InputError(f"the inputs' samples do not pair up: {counts}")


def open_samples(
    sources: Mapping[str, Path],
    shapes: Mapping[str, Shape],
    preprocessing: Mapping[str, Preprocessing],
    limit: int | None = None,
    file_formats: Mapping[str, str] = {},
    root: Path | None = None,
) -> Samples:
    """Samples for every input in `shapes`. `limit` counts items (pictures), not batches.

    `root` is where the paths in list files are looked for first.
    """
    if not shapes:
        raise InputError("the model has no inputs to give samples to")
    size_shape = None
    has_picture = any(steps.layout for name, steps in preprocessing.items() if name != SIZE_INPUT)
    if (
        has_picture
        and SIZE_INPUT not in sources
        and takes_size(SIZE_INPUT, shapes.get(SIZE_INPUT, ()))
    ):
        shapes = dict(shapes)
        size_shape = shapes.pop(SIZE_INPUT)
    if lacking := [f"'{name}'" for name in shapes if name not in sources]:
        raise InputError(f"no samples are given for input {', '.join(lacking)}")
    inputs = [
        Input(name, tuple(shape), preprocessing[name], file_formats.get(name, "auto"))
        for name, shape in shapes.items()
    ]
    return Samples(
        [Source(sources[input.name], input, root) for input in inputs], limit, size_shape
    )
