"""SSD's last layer."""

from collections.abc import Sequence

import numpy as np

from engine.errors import InputError
from engine.plugins.builtin.boxes import shifted, suppress
from engine.plugins.layer import CustomLayer


class DetectionOutput(CustomLayer):
    """From offsets, scores and priors to rows of image, label, score, x1, y1, x2, y2.

    An image's rows are in the order of their labels, and then best first.
    """

    def shapes(self, inputs: Sequence[np.ndarray]) -> list[tuple[int, ...]]:
        offsets, scores, priors = inputs
        count, classes = priors.shape[-1] // 4, self.attributes["num_classes"]
        if priors.shape[1:] != (2, 4 * count):
            raise InputError(f"its priors have shape {list(priors.shape)}, not [1, 2, 4 x boxes]")
        sets = 1 if self.attributes.get("share_location", True) else classes
        images = len(offsets)
        for what, array, each in (("offsets", offsets, 4 * sets), ("scores", scores, classes)):
            if array.size != images * count * each:
                needed = f"{count} priors and {classes} classes need {count * each} {what}"
                raise InputError(f"{needed} for an image, but it gets {array.size // images}")
        most = self._limit("keep_top_k") or classes * min(self._limit("top_k") or count, count)
        return [(1, 1, images * most, 7)]

    def run(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        offsets, scores, priors = inputs
        anchors, variances = priors[0].reshape(2, -1, 1, 4)
        rows = []
        for image in range(len(offsets)):
            boxes = self._decoded(offsets[image].reshape(len(anchors), -1, 4), anchors, variances)
            found = self._detections(boxes, scores.reshape(len(offsets), len(anchors), -1)[image])
            rows.append(np.insert(found, 0, image, axis=1))
        result = np.zeros(self.shapes(inputs)[0], np.float32)
        result[0, 0, : sum(map(len, rows))] = np.concatenate(rows)
        return [result]

    def _limit(self, name: str) -> int | None:
        limit = self.attributes.get(name, -1)
        return limit if limit > 0 else None

    def _decoded(
        self, offsets: np.ndarray, anchors: np.ndarray, variances: np.ndarray
    ) -> np.ndarray:
        if not self.attributes.get("variance_encoded_in_target"):
            offsets = offsets * variances
        match self.attributes.get("code_type", "CORNER"):
            case "CENTER_SIZE":
                return shifted(anchors, offsets, extra=0)
            case "CORNER_SIZE":
                return anchors + offsets * np.tile(anchors[..., 2:] - anchors[..., :2], 2)
        return anchors + offsets

    def _detections(self, boxes: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """One image's rows, from boxes by prior and class, and scores by prior and class."""
        get = self.attributes.get
        boxes = np.broadcast_to(boxes, (*scores.shape, 4))
        rows = [np.zeros((0, 6), np.float32)]
        for label, own in enumerate(scores.T):
            if label == get("background_label_id", 0):
                continue
            likely = np.flatnonzero(own > get("confidence_threshold", -np.inf))
            best = likely[np.argsort(-own[likely], kind="stable")][: self._limit("top_k")]
            overlap, most = get("nms_threshold", 0.3), self._limit("keep_top_k")
            kept = best[suppress(boxes[best, label], own[best], overlap, most, get("eta", 1))]
            rows.append(np.column_stack([np.full(len(kept), label), own[kept], boxes[kept, label]]))
        found = np.concatenate(rows)
        return found[np.sort(np.argsort(-found[:, 1], kind="stable")[: self._limit("keep_top_k")])]
