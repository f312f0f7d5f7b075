"""Test samples on their way to a worker, a few at a time."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from engine.errors import InputError
from engine.files import read_bytes
from engine.graph.values import Shape
from engine.net.preprocessing import Preprocessing
from engine.vision import Item, Sample, Samples
from engine.vision.pictures import decode_picture
from engine.vision.preprocess import placement_of, prepare

_VALUES_IN_A_CHUNK = 2**21
_MOST_ITEMS = 128
_NAMELESS = Item("", None, None)


class _Undecoded(NamedTuple):
    """A picture file. Decoding is much of the work, so it is left to the worker."""

    path: str
    data: bytes


@dataclass(frozen=True)
class Chunk:
    runs: list[Sample | list[_Undecoded]]
    batch: int
    truths: list[Any]  # one for each item
    key: bytes | None = None  # under which float's answers are to be kept
    float_answers: bytes | None = None  # as a worker packed them for an earlier evaluation

    def samples(
        self, shapes: Mapping[str, Shape], steps: Mapping[str, Preprocessing]
    ) -> Iterator[Sample]:
        name = next(iter(shapes))
        for run in self.runs:
            if isinstance(run, Sample):
                yield run
            else:
                yield self._decoded(run, name, shapes[name], steps[name])

    def _decoded(
        self, files: list[_Undecoded], name: str, shape: Shape, steps: Preprocessing
    ) -> Sample:
        rows, placements = [], []
        for path, data in files:
            try:
                picture = decode_picture(data, Path(path))
                rows.append(prepare(picture, shape, steps))
            except InputError as error:
                raise InputError(error.message, path) from None
            placements.append(placement_of(picture, shape, steps))
        filled = [rows[row % len(rows)] for row in range(self.batch)]
        inputs = {name: np.ascontiguousarray(np.stack(filled), np.float32).reshape(shape)}
        return Sample((_NAMELESS,) * len(files), inputs, tuple(placements), self.batch)


def chunks_of(
    samples: Samples,
    items: Sequence[Item],
    shapes: Mapping[str, Shape],
    truth: Callable[[int], Any],
) -> Iterator[Chunk]:
    """`items` are the first of the samples' own. Each chunk is read when it is asked for."""
    batch, values = samples.batch, sum(map(math.prod, shapes.values()))
    size = batch * max(1, min(_VALUES_IN_A_CHUNK // values, _MOST_ITEMS // batch))
    for start in range(0, len(items), size):
        places = range(len(items))[start : start + size]
        runs: list[Sample | list[_Undecoded]] = []
        for first in places[::batch]:
            pictures = [item.picture for item in items[first : first + batch]]
            if len(shapes) == 1 and all(pictures):
                runs.append([_Undecoded(str(path), read_bytes(path)) for path in pictures if path])
            else:
                sample, count = samples[first // batch], len(pictures)
                placements = sample.placements[:count]
                runs.append(replace(sample, items=(_NAMELESS,) * count, placements=placements))
        yield Chunk(runs, batch, list(map(truth, places)))
