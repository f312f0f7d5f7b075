"""COCO's average precision. pycocotools matches the boxes, picture by picture.

Its `accumulate` cannot weigh pictures, and is too slow to repeat for each resample. `Curves` does
that step with the same result.
"""

import io
import threading
from collections.abc import Sequence
from contextlib import redirect_stdout
from typing import Any, NamedTuple

import numpy as np
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval, Params

from engine.evaluation.intervals import ratio

_RULES = Params("bbox")
_silencing = threading.Lock()


class Matches(NamedTuple):
    """One picture's boxes. Bit k of a flag is for the kth IoU threshold, from 0.5 up."""

    objects: np.ndarray  # the category of each real object, crowds aside
    categories: np.ndarray
    scores: np.ndarray
    right: np.ndarray
    ignored: np.ndarray  # it lies on a crowd

    def tally(self, least_score: float) -> tuple[int, int]:
        """How many boxes with such a score are right at an IoU of 0.5, and how many false."""
        counted = (self.scores >= least_score) & (self.ignored & 1 == 0)
        right = int((self.right[counted] & 1).sum())
        return right, int(counted.sum()) - right


def match(truth: np.ndarray, found: np.ndarray) -> Matches:
    """Rows are category, left, top, width, height, and then the crowd flag or the score."""
    with _silencing, redirect_stdout(io.StringIO()):
        run = COCOeval(_data_set(truth, "iscrowd"), _data_set(found, "score"), "bbox")
        run.params.catIds = np.unique(found[:, 0]).astype(int).tolist()
        run.params.areaRng, run.params.maxDets = _RULES.areaRng[:1], _RULES.maxDets[-1:]
        run.evaluate()
    groups = [group for group in run.evalImgs if group]
    bits = 1 << np.arange(len(_RULES.iouThrs))

    def joined(parts: list[Any], dtype: type) -> np.ndarray:
        return np.concatenate([[], *parts]).astype(dtype)

    return Matches(
        truth[truth[:, 5] == 0, 0].astype(np.int64),
        joined([[g["category_id"]] * len(g["dtIds"]) for g in groups], np.int64),
        joined([g["dtScores"] for g in groups], np.float32),
        joined([bits @ ((g["dtMatches"] > 0) & ~g["dtIgnore"]) for g in groups], np.uint16),
        joined([bits @ g["dtIgnore"] for g in groups], np.uint16),
    )


def _data_set(rows: np.ndarray, last_column: str) -> COCO:
    annotations = [
        {"id": number, "image_id": 1, "category_id": int(category), "bbox": box}
        | {"area": box[2] * box[3], last_column: last}
        for number, (category, *box, last) in enumerate(rows.tolist(), 1)
    ]
    data = COCO()
    data.dataset = {"images": [{"id": 1}], "categories": [], "annotations": annotations}
    data.createIndex()
    return data


class _Category(NamedTuple):
    owners: np.ndarray  # the picture of each real object
    pictures: np.ndarray  # that of each box, best first
    marked: np.ndarray  # the places of the few boxes that are right or ignored at some IoU
    right: np.ndarray  # by threshold, for those
    ignored: np.ndarray


class Curves:
    """A Statistic: mAP and AP50, when each picture counts as often as its weight says."""

    def __init__(self, matches: Sequence[Matches]) -> None:
        self._categories: list[_Category] = []
        if not matches:
            return
        objects, categories, scores, right, ignored = map(
            np.concatenate, zip(*matches, strict=True)
        )
        owners = np.repeat(range(len(matches)), [len(m.objects) for m in matches])
        pictures = np.repeat(range(len(matches)), [len(m.scores) for m in matches])
        order = np.argsort(-scores, kind="stable")
        shifts = np.arange(len(_RULES.iouThrs))[:, None]
        for category in np.unique(objects):
            own = order[categories[order] == category]
            marked = np.flatnonzero(right[own] | ignored[own])
            flags = ((flag[own[marked]] >> shifts & 1).astype(bool) for flag in (right, ignored))
            self._categories.append(
                _Category(owners[objects == category], pictures[own], marked, *flags)
            )

    def __call__(self, weights: np.ndarray) -> dict[str, np.ndarray]:
        total = np.zeros((len(weights), len(_RULES.iouThrs)))
        present = np.zeros(len(weights))
        for category in self._categories:
            objects = weights[:, category.owners].sum(axis=1)
            total += _average_precision(category, weights, objects) * (objects > 0)[:, None]
            present += objects > 0
        return {"map": ratio(total.mean(axis=1), present), "ap50": ratio(total[:, 0], present)}


def _average_precision(category: _Category, weights: np.ndarray, objects: np.ndarray) -> np.ndarray:
    """By row of weights and IoU threshold."""
    each = weights[:, category.pictures]
    seen = each.cumsum(axis=1)[:, None, category.marked]
    each = each[:, None, category.marked]
    right = (each * category.right).cumsum(axis=2)
    precision = right / np.maximum(seen - (each * category.ignored).cumsum(axis=2), 1)
    envelope = np.maximum.accumulate(precision[..., ::-1], axis=2)[..., ::-1]
    recall = right / np.maximum(objects, 1)[:, None, None]
    levels = np.diff(np.searchsorted(_RULES.recThrs, recall, side="right"), prepend=0)
    return (envelope * levels).sum(axis=2) / len(_RULES.recThrs)
