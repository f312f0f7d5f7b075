"""mAP and AP50."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from engine.errors import InputError
from engine.evaluation.intervals import bootstrap, paired_bootstrap
from engine.evaluation.measures.base import Measure, SampleSet, Size
from engine.evaluation.measures.precision import Curves, Matches, match
from engine.evaluation.result import Agreement, Metric
from engine.evaluation.truth.beside import files_in, read_yolo, usual_yolo_files
from engine.evaluation.truth.coco import CocoFile
from engine.events import counted, log
from engine.vision.answers import Detections

Numbering = Mapping[int, int]  # from a model's class to a category of the ground truth
_CLEAR_LEAD = 8  # right boxes
_MOST_TRIED = 300  # pictures


class Objects(NamedTuple):
    rows: np.ndarray  # category, left, top, width, height, crowd
    size: Size | None  # of the picture that they are measured in, if it is known


class Outcome(NamedTuple):
    reference: Matches | None  # with the ground truth
    quantized: Matches | None
    agreement: Matches


def _rows(found: Detections, numbering: Numbering | None) -> np.ndarray:
    corner, far = found.boxes[:, :2], found.boxes[:, 2:]
    rows = np.column_stack([found.classes, corner, far - corner, found.scores]).astype(np.float64)
    rows = rows[np.isfinite(rows).all(axis=1)]
    if numbering is not None:
        rows = rows[[int(number) in numbering for number in rows[:, 0]]]
        rows[:, 0] = [numbering[int(number)] for number in rows[:, 0]]
    return rows


def _in_pixels(truth: Objects, size: Size | None, numbering: Numbering | None) -> np.ndarray:
    """Without the categories that the model does not know."""
    rows = truth.rows.copy()
    if truth.size and size:
        rows[:, 1:5] *= np.tile(np.divide(size, truth.size), 2)
    return rows if numbering is None else rows[np.isin(rows[:, 0], list(numbering.values()))]


@dataclass(frozen=True)
class _Judge:
    confident: float
    numbering: Numbering | None = None

    def __call__(
        self, reference: Detections, quantized: Detections, truth: Objects | None, size: Size | None
    ) -> Outcome:
        sure = _rows(reference, None)
        sure = sure[sure[:, 5] >= np.float32(self.confident)] * (1, 1, 1, 1, 1, 0)
        agreement = match(sure, _rows(quantized, None))
        if truth is None:
            return Outcome(None, None, agreement)
        objects = _in_pixels(truth, size, self.numbering)
        before, after = (match(objects, _rows(s, self.numbering)) for s in (reference, quantized))
        return Outcome(before, after, agreement)


@dataclass(frozen=True)
class _Trial:
    """A judge that counts float's right boxes under each numbering."""

    numberings: tuple[Numbering, ...]

    def __call__(
        self, reference: Detections, _: Detections, truth: Objects | None, size: Size | None
    ) -> list[int]:
        if truth is None:
            return [0] * len(self.numberings)
        objects = _in_pixels(truth, size, None)
        return [match(objects, _rows(reference, way)).tally(0)[0] for way in self.numberings]


class BoxMeasure(Measure):
    task = "detection"

    def __init__(self, test: SampleSet, confident: float) -> None:
        """A box with a score of `confident` is one that the user would act on."""
        super().__init__(test)
        self._confident = confident
        self._outcomes: list[Outcome] = []
        self._coco, self._yolo = None, {}
        self._numberings: dict[str, dict[int, int]] = {}
        job, path = test.job, test.job.ground_truth
        if path is not None and path.suffix.lower() == ".json":
            self._coco = CocoFile(path, test.items)
            self._numberings = self._coco.numberings(job.coco_classes, test.labels, test.may_shift)
        elif path is not None:
            self._yolo = files_in(path, ".txt", test.items)
        elif found := usual_yolo_files(test.items):
            log.info("Found YOLO labels, such as %s", next(iter(found.values())))
            self._yolo = found
        self.judge = _Judge(confident, next(iter(self._numberings.values()), None))

    @property
    def trial(self) -> _Trial | None:
        """A judge for `choose_numbering`, if the settings leave several open."""
        return _Trial(tuple(self._numberings.values())) if len(self._numberings) > 1 else None

    def choose_numbering(self, outcomes: Iterable[list[int]]) -> None:
        """The one under which the model is right most often. It reads only until that is clear."""
        totals = np.zeros(len(self._numberings), int)
        for tried, outcome in enumerate(outcomes, 1):
            totals += outcome
            runner_up, best = np.sort(totals)[-2:]
            if best - runner_up >= _CLEAR_LEAD or tried == _MOST_TRIED:
                break
        title = list(self._numberings)[totals.argmax()]
        if (totals == totals.max()).sum() > 1:
            log.warning("The model's answers do not tell how it numbers classes: taking %s", title)
        else:
            log.info("The model's answers fit %s", title)
        self.judge = _Judge(self._confident, self._numberings[title])

    def truth(self, place: int) -> Objects | None:
        if self._coco is not None and (picture := self._coco.pictures.get(place)):
            size = (picture.width, picture.height) if picture.width and picture.height else None
            return Objects(self._coco.boxes(place), size)
        if not self._yolo:
            return None
        # By YOLO's convention, a picture with no file has no objects.
        rows = read_yolo(self._yolo[place]) if place in self._yolo else np.zeros((0, 6))
        return Objects(rows, (1, 1))

    def add(self, place: int, outcome: Outcome) -> None:
        self._outcomes.append(outcome)
        if outcome.reference is None or outcome.quantized is None:
            sure, after = len(outcome.agreement.objects), outcome.agreement.tally(self._confident)
            if after != (sure, 0):
                words = "{} of those, {} more".format(*after)
                self.note_change(place, 0, None, counted(sure, "object"), words)
            return
        self.labelled += 1
        before, after = (side.tally(self._confident) for side in outcome[:2] if side)
        if before != after:
            gain = (after[0] - after[1]) - (before[0] - before[1])
            expected = counted(len(outcome.reference.objects), "object")
            tallies = ("{} found, {} false".format(*side) for side in (before, after))
            self.note_change(place, gain, expected, *tallies)

    def metrics(self) -> dict[str, Metric]:
        reference = [outcome.reference for outcome in self._outcomes if outcome.reference]
        quantized = [outcome.quantized for outcome in self._outcomes if outcome.quantized]
        if reference and not any(len(matches.objects) for matches in reference):
            raise InputError(
                "the ground truth has no object of the model's classes in these samples",
                self.test.job.ground_truth,
            )
        return paired_bootstrap(len(reference), Curves(reference), Curves(quantized))

    def agreement(self) -> dict[str, Agreement]:
        matches = [outcome.agreement for outcome in self._outcomes]
        found = bootstrap(len(matches), Curves(matches))
        if not found:
            log.warning("Float finds nothing with a score of %g to agree with", self._confident)
        return dict(sorted(found.items()))
