"""Choosing weight codes that keep a layer's sums, and not each weight, close to float.

Arrays have the layer's groups on their first axis: inputs are (groups, positions, terms), sums
(groups, positions, outputs) and weights (groups, terms, outputs). Terms are taken in blocks, each
of which also makes up for what the earlier ones left wrong. That keeps the cost linear in the
number of terms, and the systems well determined by a few dozen samples.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import pairwise

import numpy as np

from engine.quantize.tuning.sharing import product

# From one term's weights, as (groups, outputs), and its number, to the nearest that can be coded.
Snap = Callable[[np.ndarray, int], np.ndarray]

LEFT_BY_FITTING = 0.3  # of the noise that the nearest codes would give, roughly
_BLOCK = 576
_DAMPING = 0.01


class Regression:
    """The first `fitted` positions are fitted, and the others say how far to trust the fit."""

    def __init__(self, inputs: np.ndarray, fitted: int) -> None:
        self._inputs, self._fitted = inputs, fitted
        count = -(-inputs.shape[2] // _BLOCK)
        edges = np.linspace(0, inputs.shape[2], count + 1).astype(int).tolist()
        self._blocks = [slice(*pair) for pair in pairwise(edges)]

    def corrected(self, weights: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        """Real weights that give more nearly the wanted sums, from inputs that carry noise."""
        weights, lack = weights.copy(), wanted - product(self._inputs, weights)
        for index, block in enumerate(self._blocks):
            weights[:, block] += self._make_up(index, lack)
        return weights

    def rounded(
        self, weights: np.ndarray, snap: Snap, lack: np.ndarray | None = None
    ) -> np.ndarray:
        """Codable weights with nearly the sums of these, plus `lack`."""
        rounded = np.empty_like(weights)
        for index, block in enumerate(self._blocks):
            aim = weights[:, block] + (0 if lack is None else self._make_up(index, lack))
            rounded[:, block] = _with_feedback(aim, self._grams[index], snap, block.start)
            if index + 1 < len(self._blocks):
                left = product(self._inputs[:, :, block], aim - rounded[:, block])
                lack = left if lack is None else lack + left
        return rounded

    def _make_up(self, index: int, lack: np.ndarray) -> np.ndarray:
        """The change of one block's weights that lessens `lack`, which is updated."""
        inputs, fitted = self._inputs[:, :, self._blocks[index]], self._fitted
        pull = product(inputs[:, :fitted].swapaxes(1, 2), lack[:, :fitted])
        change = np.linalg.solve(self._grams[index], pull).astype(np.float32)
        effect = product(inputs, change)
        held, held_lack = effect[:, fitted:], lack[:, fitted:]
        gain, size = (np.einsum("gpo,gpo->", held, other) for other in (held_lack, held))
        trust = np.float32(np.clip(gain / size, 0, 1) if size > 0 else 0)
        lack -= trust * effect
        return trust * change

    @cached_property
    def _grams(self) -> list[np.ndarray]:
        return [_damped_gram(self._inputs[:, : self._fitted, block]) for block in self._blocks]


def _damped_gram(inputs: np.ndarray) -> np.ndarray:
    """The fewer positions for each term, the less the correlations between terms are believed."""
    _, positions, terms = inputs.shape
    gram = (inputs.swapaxes(1, 2) @ inputs).astype(np.float64)
    diagonal = np.einsum("gtt->gt", gram)
    floor = diagonal.mean(axis=1, keepdims=True) * _DAMPING * _DAMPING
    diagonal += diagonal * (_DAMPING + terms / positions / 8) + np.where(floor > 0, floor, 1)
    return gram


def _with_feedback(weights: np.ndarray, gram: np.ndarray, snap: Snap, first: int) -> np.ndarray:
    """Round term by term, strongest first, and let later terms absorb the errors so far.

    This is GPTQ (Frantar et al., 2022) in the form that needs no inverse (Chee et al., 2023).
    """
    order = np.argsort(np.einsum("gtt->t", gram), kind="stable")
    factor = np.linalg.cholesky(gram[:, order][:, :, order])
    feedback = (factor / np.einsum("gtt->gt", factor)[:, None, :]).swapaxes(1, 2)
    feedback = np.ascontiguousarray(feedback, np.float32)
    errors, rounded = np.zeros_like(weights), np.empty_like(weights)
    for place in reversed(range(len(order))):
        term, done = order[place], slice(place + 1, None)
        carried = (feedback[:, place, None, done] @ errors[:, done])[:, 0]
        rounded[:, term] = snap(weights[:, term] + carried, first + term)
        errors[:, place] = weights[:, term] - rounded[:, term]
    return rounded
