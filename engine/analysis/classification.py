"""The best classes of a classifier."""

from collections.abc import Sequence

import numpy as np

from engine.analysis.report import Classification, Guess, Prediction

TOP = 5


def label_of(index: int, labels: Sequence[str]) -> str:
    return labels[index] if 0 <= index < len(labels) else f"class {index}"


def best_classes(scores: np.ndarray, labels: Sequence[str], count: int = TOP) -> tuple[Guess, ...]:
    """Equal scores rank by index, as arg-max has them."""
    scores = np.nan_to_num(scores.astype(np.float64))
    order = np.argsort(-scores, kind="stable")[:count].tolist()
    return tuple(Guess(index, label_of(index, labels), float(scores[index])) for index in order)


def summarize(predictions: Sequence[Prediction]) -> Classification:
    labelled = [p for p in predictions if p.expected is not None]

    def share(hits: list[bool]) -> float | None:
        return sum(hits) / len(hits) if hits else None

    return Classification(
        tuple(predictions),
        share([p.reference[0].index == p.quantized[0].index for p in predictions]) or 0.0,
        share([p.reference[0].index == p.expected for p in labelled]),
        share([p.quantized[0].index == p.expected for p in labelled]),
    )
