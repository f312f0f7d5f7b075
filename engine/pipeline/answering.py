"""Decoding each sample's outputs as a run goes, and drawing the answers."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from engine.analysis import answers, drawing
from engine.analysis.classification import best_classes
from engine.analysis.report import FAINTEST, Answers, Guess, Said, SampleAnswer, SampleName
from engine.events import counted, log
from engine.files import write_atomically
from engine.graph.runtime import Arrays
from engine.net.decoding import Decoding
from engine.vision import Sample, Samples, answers_of
from engine.vision.answers import Answer, Classes, Embedding

_DRAWN_TASKS = ("detection", "segmentation", "picture")
_THUMBNAILS_KEPT = 256
_THUMBNAIL_SIDE = 144


def sample_names(samples: Samples, task: str) -> tuple[SampleName, ...]:
    """A sample with no picture file of its own gets a small copy in the report."""
    side = answers.PREVIEW_SIDE if task in _DRAWN_TASKS else _THUMBNAIL_SIDE
    names = []
    for index, (name, file) in enumerate(samples.names):
        picture = None if file or index >= _THUMBNAILS_KEPT else samples.picture(index)
        small = picture and max(picture.size) <= _THUMBNAIL_SIDE / 2
        thumbnail = drawing.encoded(picture, "PNG" if small else "JPEG", side) if picture else None
        names.append(SampleName(name, str(file) if file else None, thumbnail))
    return tuple(names)


def guesses(
    decoding: Decoding, outputs: Arrays, sample: Sample, labels: Sequence[str], count: int
) -> list[tuple[Guess, ...]]:
    """The best classes of each item. Nothing, unless the network is a classifier."""
    found = answers_of(decoding, outputs, sample) if decoding.task == "classification" else []
    return [best_classes(a.scores, labels, count) for a in found if isinstance(a, Classes)]


class Answering:
    """For every task but classification. With a folder, it draws each answer into that."""

    def __init__(
        self, decoding: Decoding, labels: Sequence[str], samples: Samples, folder: Path | None
    ) -> None:
        self._threshold = decoding.score_threshold
        self._decoding = replace(decoding, score_threshold=min(self._threshold, FAINTEST))
        self._labels, self._samples = labels, samples
        self._folder = folder if decoding.task in _DRAWN_TASKS else None
        self._found: list[SampleAnswer] = []
        self._vectors: list[list[np.ndarray]] = []

    def add(self, sample: Sample, quantized: Arrays, reference: Arrays | None = None) -> None:
        if self._decoding.task in ("classification", "tensors"):
            return
        results = [quantized] if reference is None else [quantized, reference]
        decoded = zip(*(answers_of(self._decoding, r, sample) for r in results), strict=True)
        for row, sides in enumerate(decoded):
            placed = sample.placements[row] if sample.placements else None
            size = (placed.width, placed.height) if placed else (0, 0)
            self._found.append(self._answer(sample.items[row].name, size, sides))
            self._vectors.append([side.vector for side in sides if isinstance(side, Embedding)])

    def _answer(self, name: str, size: tuple[int, int], sides: Sequence[Answer]) -> SampleAnswer:
        said = [answers.said(side, self._labels, self._threshold) for side in sides]
        found = SampleAnswer(name, size, said[0], drawn=self._draw(name, size, sides, said))
        if len(sides) == 1:
            return found
        agreement = answers.agreement(sides[1], sides[0], self._threshold)
        return replace(found, reference=said[1], agreement=agreement)

    def _draw(
        self, name: str, size: tuple[int, int], sides: Sequence[Answer], said: Sequence[Said]
    ) -> str | None:
        number = len(self._found)
        if self._folder is None or (picture := self._samples.picture(number)) is None:
            return None
        panels = {
            title: drawing.drawn(picture, size, words, answers.picture_of(side))
            for title, side, words in zip(("Quantized", "Float"), sides, said, strict=False)
        }
        sheet = panels["Quantized"]
        if len(panels) > 1:
            sheet = drawing.side_by_side(dict(reversed(panels.items())))
        stem = re.sub(r"\W+", "_", Path(name).stem)[-40:]
        path = self._folder / f"{number:05}_{stem}.png"
        write_atomically(path, drawing.encoded(sheet, "PNG"))
        return str(path)

    def result(self) -> Answers | None:
        if not self._found:
            return None
        found = self._with_neighbours() if self._decoding.task == "embedding" else self._found
        if self._folder:
            log.info("Drew %s into %s", counted(len(found), "picture"), self._folder)
        shares = [sample.agreement for sample in found if sample.agreement is not None]
        mean = sum(shares) / len(shares) if shares else None
        return Answers(self._decoding.task, self._threshold, tuple(found), mean)

    def _with_neighbours(self) -> list[SampleAnswer]:
        found, names = self._found, [sample.name for sample in self._found]
        sides = np.stack(self._vectors, axis=1)
        for key, vectors in zip(("quantized", "reference"), sides, strict=False):
            nearest = zip(found, answers.most_similar(vectors, names), strict=True)
            found = [replace(sample, **{key: Said(similar=near)}) for sample, near in nearest]
        return found
