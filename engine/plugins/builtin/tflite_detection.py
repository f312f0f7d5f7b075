"""The last operator of the SSD models that TensorFlow's detection library exports."""

from collections.abc import Sequence

import numpy as np

from engine.errors import InputError
from engine.plugins.builtin.boxes import suppress
from engine.plugins.layer import CustomLayer

_NEEDED = (
    "max_detections",
    "max_classes_per_detection",
    "num_classes",
    "nms_score_threshold",
    "nms_iou_threshold",
    "y_scale",
    "x_scale",
    "h_scale",
    "w_scale",
)
_MOST_ROWS = 2**20
_LARGEST_EXPONENT = 30  # keeps areas finite in float32

Detection = tuple[int, int]  # an anchor and a class


class DetectionPostProcess(CustomLayer):
    """From box encodings, class scores and anchors to boxes, classes, scores and their count."""

    type = "TFLite_Detection_PostProcess"

    def shapes(self, inputs: Sequence[np.ndarray]) -> list[tuple[int, ...]]:
        for name in _NEEDED:
            if not isinstance(self.attributes.get(name), int | float):
                raise InputError(f"it needs a number for the option '{name}'")
        if len(inputs) != 3 or any(array is None for array in inputs):
            raise InputError("it needs box encodings, class scores and anchors")
        encodings, scores, anchors = (array.shape for array in inputs)
        count, classes = anchors[0] if anchors else 0, self.attributes["num_classes"]
        if not (
            anchors == (count, 4)
            and scores in ((1, count, classes), (1, count, classes + 1))
            and encodings[:-1] == (1, count)
            and encodings[-1] >= 4
        ):
            shapes = [list(array.shape) for array in inputs]
            raise InputError(f"inputs of shapes {shapes} are not one image's, of {classes} classes")
        if not 0 < self._rows <= _MOST_ROWS:
            raise InputError(f"it must give from 1 to {_MOST_ROWS:,} detections")
        return [(1, self._rows, 4), (1, self._rows), (1, self._rows), (1,)]

    def run(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        boxes = self._decoded(inputs[0][0], inputs[2])
        scores = inputs[1][0][:, -int(self.attributes["num_classes"]) :]  # without the background
        choose = self._by_class if self.attributes.get("use_regular_nms") else self._by_anchor
        rows, count = choose(boxes, scores)
        results = [np.zeros((1, self._rows, *tail), np.float32) for tail in ((4,), (), ())]
        for row, (anchor, kind) in rows.items():
            for result, entry in zip(
                results, (boxes[anchor], kind, scores[anchor, kind]), strict=True
            ):
                result[0, row] = entry
        return [*results, np.array([count], np.float32)]

    @property
    def _rows(self) -> int:
        return int(self.attributes["max_detections"] * self.attributes["max_classes_per_detection"])

    def _decoded(self, encodings: np.ndarray, anchors: np.ndarray) -> np.ndarray:
        """Anchors are y, x, height, width; boxes are y1, x1, y2, x2."""
        deltas = encodings[:, :4] / np.array([self.attributes[f"{n}_scale"] for n in "yxhw"])
        centres = deltas[:, :2] * anchors[:, 2:] + anchors[:, :2]
        halves = np.exp(np.minimum(deltas[:, 2:], _LARGEST_EXPONENT)) * anchors[:, 2:] / 2
        return np.concatenate([centres - halves, centres + halves], 1).astype(np.float32)

    def _kept(self, boxes: np.ndarray, scores: np.ndarray, limit: int) -> list[int]:
        likely = np.flatnonzero(scores >= self.attributes["nms_score_threshold"])
        overlap = self.attributes["nms_iou_threshold"]
        return list(likely[suppress(boxes[likely], scores[likely], overlap, limit)])

    def _by_anchor(self, boxes: np.ndarray, scores: np.ndarray) -> tuple[dict[int, Detection], int]:
        """One suppression, on each anchor's best score."""
        kept = self._kept(boxes, scores.max(1), self.attributes["max_detections"])
        each = int(self.attributes["max_classes_per_detection"])
        rows = {
            place * each + rank: (anchor, int(kind))
            for place, anchor in enumerate(kept)
            for rank, kind in enumerate(np.argsort(-scores[anchor], kind="stable")[:each])
        }
        return rows, len(kept)

    def _by_class(self, boxes: np.ndarray, scores: np.ndarray) -> tuple[dict[int, Detection], int]:
        limit = self.attributes.get("detections_per_class", 100)
        found = [
            (anchor, kind)
            for kind, column in enumerate(scores.T)
            for anchor in self._kept(boxes, column, limit)
        ]
        best = sorted(found, key=lambda pair: -scores[pair])[
            : int(self.attributes["max_detections"])
        ]
        return dict(enumerate(best)), len(best)
