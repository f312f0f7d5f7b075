"""Top-1 and top-5."""

import numpy as np

from engine.analysis.classification import label_of
from engine.evaluation.intervals import paired_hits, share_of_hits
from engine.evaluation.measures.base import Measure, SampleSet
from engine.evaluation.result import Agreement, Metric
from engine.evaluation.truth.classes import Truth, expected_classes
from engine.events import log
from engine.vision.answers import Classes

_RANKS = {"top1": 1, "top5": 5}


def _best_five(reference: Classes, quantized: Classes, *_: object) -> tuple[int, np.ndarray]:
    """Equal scores rank by index, as arg-max has them."""
    scores = np.nan_to_num(np.stack([reference.scores, quantized.scores]).astype(np.float64))
    return scores.shape[1], np.argsort(-scores, kind="stable")[:, :5].astype(np.int32)


class ClassMeasure(Measure):
    task = "classification"
    judge = staticmethod(_best_five)

    def __init__(self, test: SampleSet) -> None:
        super().__init__(test)
        self._best = np.full((2, test.count, 5), -1, np.int32)
        self._expected: Truth = []
        self._classes = 0

    def add(self, place: int, outcome: tuple[int, np.ndarray]) -> None:
        self._classes, best = outcome
        test, job = self.test, self.test.job
        self._expected = self._expected or expected_classes(
            test.items, job.ground_truth, test.labels, self._classes, test.may_shift
        )
        self._best[:, place, : best.shape[1]] = best
        expected, (before, after) = self._expected[place], best[:, 0].tolist()
        self.labelled += expected is not None
        if before != after:
            gain = (after == expected) - (before == expected)
            right = None if expected is None else self._name(expected)
            self.note_change(place, gain, right, self._name(before), self._name(after))

    def metrics(self) -> dict[str, Metric]:
        known = [n for n in range(self.test.count) if self._expected[n] is not None]
        if not known:
            return {}
        best, expected = self._best[:, known], np.array([self._expected[n] for n in known])
        _warn_of_other_offset(best[0, :, 0] - expected)
        hits = best == expected[:, None]
        return {name: paired_hits(*hits[..., :rank].any(axis=2)) for name, rank in self._ranks()}

    def agreement(self) -> dict[str, Agreement]:
        hits = self._best[1] == self._best[0, :, :1]
        return {name: share_of_hits(hits[:, :rank].any(axis=1)) for name, rank in self._ranks()}

    def _ranks(self) -> list[tuple[str, int]]:
        return [(name, rank) for name, rank in _RANKS.items() if rank == 1 or rank < self._classes]

    def _name(self, number: int) -> str:
        return label_of(number, self.test.labels)


def _warn_of_other_offset(misses: np.ndarray) -> None:
    right = int((misses == 0).sum())
    for shift in (1, -1):
        if (misses == shift).sum() > max(3 * right + 5, len(misses) / 4):
            log.warning("The model's classes look shifted by %+d: check label_offset", shift)
