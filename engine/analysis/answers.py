"""Decoded answers as a report keeps them, and how far quantized agrees with float."""

from collections.abc import Sequence

import numpy as np
from PIL import Image

from engine.analysis.classification import label_of
from engine.analysis.drawing import encoded, overlay
from engine.analysis.metrics import SQNR_LIMIT_DB
from engine.analysis.report import Box, Guess, Said
from engine.plugins.builtin.boxes import overlaps
from engine.vision.answers import Answer, Detections, Embedding, Mask, Picture

SAME_BOX = 0.5  # IoU
PREVIEW_SIDE = 480


def picture_of(answer: Answer) -> Image.Image | None:
    if isinstance(answer, Mask):
        return overlay(answer.classes)
    return Image.fromarray(answer.pixels.squeeze()) if isinstance(answer, Picture) else None


def said(answer: Answer, labels: Sequence[str], threshold: float) -> Said:
    if isinstance(answer, Detections):
        rows = answer.classes.tolist(), answer.scores.tolist(), answer.boxes.round(1).tolist()
        boxes = [
            Box(index, label_of(index, labels), score, tuple(corners))
            for index, score, corners in zip(*rows, strict=True)
        ]
        sure = sum(box.score >= threshold for box in boxes)
        return Said(tuple(boxes[:sure]), tuple(boxes[sure:]))
    if (picture := picture_of(answer)) is None:
        return Said()
    if isinstance(answer, Mask):
        return Said(areas=_areas(answer, labels), picture=encoded(picture, "PNG", PREVIEW_SIDE))
    return Said(picture=encoded(picture, "JPEG", PREVIEW_SIDE))


def _areas(mask: Mask, labels: Sequence[str]) -> tuple[Guess, ...]:
    classes, counts = np.unique(np.maximum(mask.classes, 0), return_counts=True)
    shares = zip(classes.tolist(), (counts / mask.classes.size).tolist(), strict=True)
    ranked = sorted(shares, key=lambda pair: -pair[1])
    return tuple(Guess(index, label_of(index, labels), share) for index, share in ranked)


def agreement(reference: Answer, quantized: Answer, threshold: float) -> float:
    """The share of boxes or pixels that are alike, the cosine of embeddings, or the PSNR in dB."""
    match reference, quantized:
        case Detections() as first, Detections() as second:
            return _shared_boxes(first, second, threshold)
        case Mask(classes=one), Mask(classes=other):
            return float(np.mean(one == other))
        case Embedding(vector=one), Embedding(vector=other):
            return float(one @ other)
        case Picture(pixels=one), Picture(pixels=other):
            error = np.mean((one.astype(np.float64) - other) ** 2)
            return float(10 * np.log10(255**2 / error)) if error else SQNR_LIMIT_DB
    raise TypeError(f"{type(reference).__name__} have no such measure")


def _shared_boxes(first: Detections, second: Detections, threshold: float) -> float:
    """Each box above the threshold, best first, pairs with at most one of its class."""
    sure, free = np.flatnonzero(first.scores >= threshold), second.scores >= threshold
    total, pairs = len(sure) + int(free.sum()), 0
    for index in sure:
        shares = overlaps(first.boxes[index], second.boxes)
        shares = shares * (free & (second.classes == first.classes[index]))
        if shares.max(initial=0) >= SAME_BOX:
            free[shares.argmax()] = False
            pairs += 1
    return 2 * pairs / total if total else 1.0


def most_similar(vectors: np.ndarray, names: Sequence[str]) -> list[tuple[Guess, ...]]:
    """For each embedding, the five others that are nearest by cosine."""
    found = []
    for own, vector in enumerate(vectors):
        cosines = vectors @ vector
        order = [i for i in np.argsort(-cosines, kind="stable")[:6].tolist() if i != own][:5]
        found.append(tuple(Guess(i, names[i], float(cosines[i])) for i in order))
    return found
