"""Verification: telling from two embeddings whether they show one person."""

import numpy as np

from engine.evaluation.intervals import bootstrap, mean_of, paired_bootstrap, ratio
from engine.evaluation.measures.base import Measure, SampleSet, effect_of
from engine.evaluation.measures.tensors import NOTICEABLE_COSINE
from engine.evaluation.result import Agreement, Change, Metric
from engine.evaluation.truth.pairs import Pairs, pairs_of
from engine.vision.answers import Embedding

_FALSE_RATES = {"tar_at_far_1e-2": 1e-2, "tar_at_far_1e-3": 1e-3}
_PAIRS_AT_ONCE = 4096


def _both(reference: Embedding, quantized: Embedding, *_: object) -> np.ndarray:
    return np.nan_to_num(np.stack([reference.vector, quantized.vector]).astype(np.float32))


class _Verifier:
    """A Statistic over people, because pairs that share a person are not independent."""

    def __init__(self, pairs: Pairs, vectors: np.ndarray) -> None:
        self._pairs = pairs
        cuts = range(_PAIRS_AT_ONCE, len(pairs.same), _PAIRS_AT_ONCE)
        pieces = zip(np.split(pairs.first, cuts), np.split(pairs.second, cuts), strict=True)
        self.cosines = np.concatenate([(vectors[a] * vectors[b]).sum(axis=1) for a, b in pieces])
        self._order = np.argsort(-self.cosines, kind="stable")
        # A threshold cannot part equal cosines.
        self._cuts = np.flatnonzero(np.diff(self.cosines[self._order], append=-np.inf))

    def __call__(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        accepted, false = self._rates(weights)
        scores = {"verification": np.maximum((accepted + 1 - false).max(axis=1), 1) / 2}
        for name, rate in _FALSE_RATES.items():
            if (~self._pairs.same).sum() * rate >= 1:
                best = (accepted * (false <= rate)).max(axis=1)
                scores[name] = np.where(np.isnan(false[:, 0]), np.nan, best)
        return scores

    def verdicts(self) -> np.ndarray:
        """Which pairs are taken for one person, at the best threshold."""
        accepted, false = self._rates(np.ones((1, len(self._pairs.people)), np.int32))
        return self.cosines >= self.cosines[self._order[self._cuts[(accepted - false).argmax()]]]

    def _rates(self, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The shares of true and of false pairs that each threshold accepts."""
        pairs, order = self._pairs, self._order
        one, two = pairs.people[pairs.first[order]], pairs.people[pairs.second[order]]
        each = weights[:, one] * np.where(one == two, 1, weights[:, two])
        same = pairs.same[order]
        true, false = ((each * kind).cumsum(axis=1)[:, self._cuts] for kind in (same, ~same))
        return ratio(true, true[:, -1:]), ratio(false, false[:, -1:])


class FaceMeasure(Measure):
    task = "embedding"
    judge = staticmethod(_both)

    def __init__(self, test: SampleSet) -> None:
        super().__init__(test)
        self._pairs = pairs_of(test.items, test.count, test.job.ground_truth)
        self._cosines = np.zeros(test.count)
        self._vectors: list[np.ndarray] = []

    def add(self, place: int, outcome: np.ndarray) -> None:
        cosine = self._cosines[place] = min(1.0, np.prod(outcome, axis=0, dtype=np.float64).sum())
        if self._pairs is not None:
            self._vectors.append(outcome)
        elif cosine < NOTICEABLE_COSINE:
            self.note_change(place, 0, None, "", f"cosine {cosine:.4f}")

    def metrics(self) -> dict[str, Metric]:
        if (pairs := self._pairs) is None:
            return {}
        self.labelled = len(np.union1d(pairs.first, pairs.second))
        before, after = (_Verifier(pairs, side) for side in np.stack(self._vectors, axis=1))
        self._note_changed_pairs(pairs, before, after)
        return paired_bootstrap(pairs.people.max() + 1, before, after)

    def agreement(self) -> dict[str, Agreement]:
        return bootstrap(len(self._cosines), mean_of("cosine", self._cosines))

    def _note_changed_pairs(self, pairs: Pairs, before: _Verifier, after: _Verifier) -> None:
        verdicts = before.verdicts(), after.verdicts()
        for number in np.flatnonzero(verdicts[0] != verdicts[1]):
            one, two = (self.test.items[side[number]] for side in (pairs.first, pairs.second))
            reference, quantized = (
                f"{_in_words(said[number])}, cosine {side.cosines[number]:.3f}"
                for said, side in zip(verdicts, (before, after), strict=True)
            )
            effect = effect_of(1 if verdicts[1][number] == pairs.same[number] else -1)
            picture = None if one.picture is None else str(one.picture)
            expected = _in_words(pairs.same[number])
            self.changed.append(
                Change(
                    f"{one.name} and {two.name}", picture, effect, expected, reference, quantized
                )
            )


def _in_words(same: bool) -> str:
    return "one person" if same else "two people"
