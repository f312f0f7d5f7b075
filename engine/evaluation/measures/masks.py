"""Mean intersection over union, and pixel accuracy."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from engine.evaluation.intervals import Statistic, bootstrap, paired_bootstrap, ratio
from engine.evaluation.measures.base import Measure, SampleSet
from engine.evaluation.result import Agreement, Metric
from engine.evaluation.truth.beside import files_in
from engine.evaluation.truth.coco import CocoFile
from engine.evaluation.truth.masks import IGNORED, MaskFile, Outlines
from engine.events import log
from engine.files import read_bytes
from engine.vision.answers import Mask

_NOTICEABLE = 0.01  # the share of its pixels that must differ for a picture to count as changed


class Outcome(NamedTuple):
    """Each has a row for each class that occurs: the class, and its pixels shared, real, found."""

    reference: np.ndarray | None
    quantized: np.ndarray | None
    agreement: np.ndarray


def _overlaps(truth: np.ndarray, found: np.ndarray) -> np.ndarray:
    judged = truth != IGNORED
    truth, found = truth[judged].astype(np.intp), found[judged].astype(np.intp)
    classes = max(truth.max(initial=0), found.max(initial=0)) + 1
    sides = truth[truth == found], truth, found[found >= 0]
    rows = np.column_stack([range(classes), *(np.bincount(s, minlength=classes) for s in sides)])
    return rows[rows[:, 2:].any(axis=1)]


def _judge(
    reference: Mask, quantized: Mask, truth: MaskFile | Outlines | None, _: object
) -> Outcome:
    agreement = _overlaps(reference.classes, quantized.classes)
    if truth is None:
        return Outcome(None, None, agreement)
    real = truth.paint(reference.classes.shape)
    return Outcome(
        _overlaps(real, reference.classes), _overlaps(real, quantized.classes), agreement
    )


def _scores(overlaps: Sequence[np.ndarray]) -> Statistic:
    """The mean is over the classes that really occur."""
    rows = np.concatenate([np.zeros((0, 4), int), *overlaps])
    pictures = np.repeat(np.arange(len(overlaps)), [len(own) for own in overlaps])

    def totals(weights: np.ndarray, column: int) -> np.ndarray:
        return np.array([np.bincount(rows[:, 0], w[pictures] * rows[:, column]) for w in weights])

    def statistic(weights: np.ndarray) -> dict[str, np.ndarray]:
        shared, real, found = (totals(weights, column) for column in (1, 2, 3))
        iou = shared / np.maximum(real + found - shared, 1)
        return {
            "miou": ratio(iou.sum(axis=1), (real > 0).sum(axis=1)),
            "pixel_accuracy": ratio(shared.sum(axis=1), real.sum(axis=1)),
        }

    return statistic


def _accuracy(rows: np.ndarray) -> float:
    return float(rows[:, 1].sum() / max(rows[:, 2].sum(), 1))


class MaskMeasure(Measure):
    task = "segmentation"
    judge = staticmethod(_judge)

    def __init__(self, test: SampleSet) -> None:
        super().__init__(test)
        self._outcomes: list[Outcome] = []
        self._coco, self._files = None, {}
        job, path = test.job, test.job.ground_truth
        if path is not None and path.suffix.lower() == ".json":
            self._coco = CocoFile(path, test.items, outlines=True)
            ways = self._coco.numberings(job.coco_classes, test.labels, test.may_shift)
            usable = [title for title, way in ways.items() if min(way, default=0) > 0]
            if not usable:
                raise InputError("outlines need class 0 to be the background", path)
            log.info("The model's classes are taken as %s", usable[0])
            self._classes = {category: number for number, category in ways[usable[0]].items()}
        elif path is not None:
            self._files = files_in(path, ".png", test.items)

    def truth(self, place: int) -> MaskFile | Outlines | None:
        if self._coco is not None and place in self._coco.pictures:
            return Outlines.of(self._coco, place, self._classes)
        if path := self._files.get(place):
            return MaskFile(str(path), read_bytes(path))
        return None

    def add(self, place: int, outcome: Outcome) -> None:
        self._outcomes.append(outcome)
        self.labelled += outcome.reference is not None
        if (differing := 1 - _accuracy(outcome.agreement)) <= _NOTICEABLE:
            return
        if outcome.reference is None or outcome.quantized is None:
            self.note_change(place, 0, None, "", f"{differing:.1%} of pixels differ")
        else:
            before, after = _accuracy(outcome.reference), _accuracy(outcome.quantized)
            words = (f"{share:.1%} of pixels right" for share in (before, after))
            self.note_change(place, after - before, None, *words)

    def metrics(self) -> dict[str, Metric]:
        reference = [o.reference for o in self._outcomes if o.reference is not None]
        quantized = [o.quantized for o in self._outcomes if o.quantized is not None]
        if reference and len({n for rows in reference for n in rows[rows[:, 2] > 0, 0]}) < 2:
            log.warning("The masks hold one class at most: 255 means that a pixel is ignored")
        return paired_bootstrap(len(reference), _scores(reference), _scores(quantized))

    def agreement(self) -> dict[str, Agreement]:
        found = bootstrap(len(self._outcomes), _scores([o.agreement for o in self._outcomes]))
        return dict(reversed(found.items()))
