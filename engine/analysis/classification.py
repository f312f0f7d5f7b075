"""The best classes of a classifier."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from engine.analysis.report import Classification, Guess, Prediction
from engine.errors import InputError
from engine.graph.values import Shape

TOP = 5


def scores_output(outputs: Mapping[str, Shape], batch: int, labels: Sequence[str]) -> str | None:
    """The output that holds class scores: the only one, or the one that the labels fit."""
    vectors = {
        name: size
        for name, shape in outputs.items()
        if (size := math.prod(shape) // batch) > 1 and size in shape
    }
    if not labels:
        return next(iter(vectors)) if len(vectors) == len(outputs) == 1 else None
    for name, size in vectors.items():
        if size == len(labels):
            return name
    sizes = ", ".join(f"'{name}' is {'x'.join(map(str, shape))}" for name, shape in outputs.items())
    raise InputError(f"there are {len(labels)} labels, but no output has as many classes: {sizes}")


def label_of(index: int, labels: Sequence[str]) -> str:
    return labels[index] if 0 <= index < len(labels) else f"class {index}"


def best_classes(scores: np.ndarray, labels: Sequence[str]) -> tuple[Guess, ...]:
    """Equal scores rank by index, as arg-max has them."""
    scores = np.nan_to_num(scores.astype(np.float64))
    order = np.argsort(-scores, kind="stable")[:TOP].tolist()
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
