"""A detector's boxes, for each form in which its outputs can state them."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from engine.net.decoding import Decoding, Head
from engine.plugins.builtin.boxes import shifted, suppress
from engine.vision.answers import Detections
from engine.vision.placement import Placement

Tensors = Mapping[str, np.ndarray]
DISTANCE_BINS = 16  # in which a YOLOv8 head states each side of a box
_LARGEST_EXPONENT = 20
_LARGEST_FRACTION = 2  # boxes that all end before this are in fractions of the input
_OBJECTNESS_WEIGHT = 0.6  # in the geometric mean that scores a grid of fractions


class _Candidates(NamedTuple):
    corners: np.ndarray  # in input pixels
    scores: np.ndarray
    classes: np.ndarray


def detections(decoding: Decoding, tensors: Tensors, placement: Placement) -> Detections:
    form = decoding.box_form
    if form in _GRIDS:
        found = [_GRIDS[form](_Grid(decoding, head, tensors)) for head in decoding.heads]
        corners, scores, classes = map(np.concatenate, zip(*found, strict=True))
    else:
        corners, scores, classes = (_DECODED | _FINAL)[form](decoding, *tensors.values())
    classes = np.rint(classes).astype(np.int64) - decoding.label_offset
    kept = np.flatnonzero((scores >= decoding.score_threshold) & (scores > 0) & (classes >= 0))
    if decoding.nms_candidates:
        kept = kept[_ranks(scores[kept], classes[kept]) < decoding.nms_candidates]
    overlap = np.inf if form in _FINAL else decoding.nms_threshold
    corners = corners[kept].astype(np.float64)
    best = suppress(corners, scores[kept], overlap, decoding.max_detections, classes=classes[kept])
    boxes = placement.in_picture(corners[best], decoding.clip_boxes)
    return Detections(boxes, scores[kept][best], classes[kept][best])


def _ranks(scores: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """Each box's place among those of its class, the best being 0."""
    order = np.lexsort((-scores, classes))
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order)) - np.searchsorted(classes[order], classes[order])
    return ranks


class _Grid:
    """One head's numbers, as (cells, anchors, channels)."""

    def __init__(self, decoding: Decoding, head: Head, tensors: Tensors) -> None:
        self.decoding, self.head = decoding, head
        self.stride, self.anchors = np.array(head.stride), np.array(head.anchors)
        self.cells = np.indices((head.rows, head.columns))[::-1].reshape(2, -1).T[:, None]
        parts = [self._by_anchor(tensors[name]) for name in head.tensors]
        self._first = tensors[head.tensors[0]]
        self.values = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)

    def _by_anchor(self, tensor: np.ndarray) -> np.ndarray:
        cells, count, first = len(self.cells), len(self.anchors), self.head.first_row
        if first is not None:
            total = sum(h.rows * h.columns * len(h.anchors) for h in self.decoding.heads)
            rows = tensor.reshape(total, -1)[first : first + cells * count]
            if self.decoding.box_form in ("yolov3", "yolov5"):  # these list anchor after anchor
                return rows.reshape(count, cells, -1).swapaxes(0, 1)
            return rows.reshape(cells, count, -1)
        if tensor.ndim == 4:
            return tensor.reshape(count, cells, -1).swapaxes(0, 1)
        return tensor.reshape(count, -1, cells).transpose(2, 0, 1)

    @property
    def last_centre(self) -> float:
        """The x in the last row of joined heads."""
        return float(self._first[-1].flat[0])

    def probabilities(self, scores: np.ndarray, usual: str = "sigmoid") -> np.ndarray:
        function: str = self.decoding.score_function
        if function == "auto":  # the logits of a whole grid never stay within so narrow a range
            function = "none" if scores.min() >= 0 and scores.max() <= 1.01 else usual
        if function == "none":
            return scores
        return sigmoid(scores) if function == "sigmoid" else _softmax(scores)

    def with_objectness(self, centres: np.ndarray, sizes: np.ndarray) -> _Candidates:
        scores = self.probabilities(self.values[..., 4:])
        return _best_class(_corners(centres, sizes), scores[..., :1] * scores[..., 1:])


def sigmoid(values: np.ndarray) -> np.ndarray:
    return np.asarray(0.5 + 0.5 * np.tanh(values / 2))


def _softmax(values: np.ndarray) -> np.ndarray:
    powers = np.exp(values - values.max(axis=-1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=-1, keepdims=True))


def _exp(values: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(np.minimum(values, _LARGEST_EXPONENT)))


def _corners(centres: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([centres - sizes / 2, centres + sizes / 2], axis=-1)


def _best_class(corners: np.ndarray, scores: np.ndarray) -> _Candidates:
    return _Candidates(corners.reshape(-1, 4), scores.max(-1).ravel(), scores.argmax(-1).ravel())


def _yolov3(grid: _Grid) -> _Candidates:
    (gain,), t = grid.head.gains, grid.values
    centres = (sigmoid(t[..., :2]) * gain - (gain - 1) / 2 + grid.cells) * grid.stride
    return grid.with_objectness(centres, _exp(t[..., 2:4]) * grid.anchors)


def _yolov5(grid: _Grid) -> _Candidates:
    t = grid.probabilities(grid.values[..., :5]) * 2
    centres = (t[..., :2] - 0.5 + grid.cells) * grid.stride
    return grid.with_objectness(centres, t[..., 2:4] ** 2 * grid.anchors)


def _yolox(grid: _Grid) -> _Candidates:
    t = grid.values
    # Some exports decode in the graph. Their last cell's centre is then far from its corner.
    if grid.head.first_row is not None and grid.last_centre > grid.decoding.size[1] / 2:
        return grid.with_objectness(t[..., :2], t[..., 2:4])
    centres = (t[..., :2] + grid.cells) * grid.stride
    return grid.with_objectness(centres, _exp(t[..., 2:4]) * grid.stride)


def _yolov8(grid: _Grid) -> _Candidates:
    bins, scores = np.split(grid.values, [4 * DISTANCE_BINS], axis=-1)
    distances = _softmax(bins.reshape(-1, 1, 4, DISTANCE_BINS)) @ np.arange(DISTANCE_BINS)
    corners = (np.tile(grid.cells + 0.5, 2) + distances * [-1, -1, 1, 1]) * np.tile(grid.stride, 2)
    return _best_class(corners, grid.probabilities(scores))


def _fractions(grid: _Grid) -> _Candidates:
    objectness, shift, size, classes = np.split(grid.values, [1, 3, 5], axis=-1)
    centres = (np.tanh(shift) + grid.cells) * grid.stride
    objectness = np.maximum(grid.probabilities(objectness), 0)
    classes = np.maximum(grid.probabilities(classes, "softmax"), 0)
    scores = objectness**_OBJECTNESS_WEIGHT * classes ** (1 - _OBJECTNESS_WEIGHT)
    return _best_class(_corners(centres, sigmoid(size) * grid.decoding.size[::-1]), scores)


def _priors(grid: _Grid) -> _Candidates:
    t, scores = np.split(grid.values, [4], axis=-1)
    if grid.decoding.box_form == "ssd_yx":
        t = t[..., [1, 0, 3, 2]]
    if grid.decoding.box_form == "rpn":  # all anchors of one class, then those of the next
        scores = scores.reshape(len(scores), -1, len(grid.anchors)).swapaxes(1, 2)
    t = t * grid.head.gains
    centres = (grid.cells + grid.head.offset) * grid.stride + t[..., :2] * grid.anchors
    return _every_class(grid, _corners(centres, _exp(t[..., 2:]) * grid.anchors), scores)


def _windows(grid: _Grid) -> _Candidates:
    moves, scores = np.split(grid.values, [4], axis=-1)
    start = grid.cells * grid.stride
    window = np.concatenate([start, start + grid.anchors], axis=-1)
    return _every_class(grid, window + moves * np.tile(grid.anchors, 2), scores)


def _every_class(grid: _Grid, corners: np.ndarray, scores: np.ndarray) -> _Candidates:
    """An anchor is a candidate for each class that it scores well in."""
    background = grid.decoding.background_class
    usual = "sigmoid" if background < 0 or grid.decoding.box_form == "ssd_yx" else "softmax"
    scores = grid.probabilities(scores, usual).reshape(-1, scores.shape[-1])
    wanted = (scores >= grid.decoding.score_threshold) & (np.arange(scores.shape[1]) != background)
    anchors, classes = np.nonzero(wanted)
    return _Candidates(corners.reshape(-1, 4)[anchors], scores[wanted], classes)


def _in_pixels(decoding: Decoding, fractions: np.ndarray) -> np.ndarray:
    return np.asarray(fractions * np.tile(decoding.size[::-1], 2))


def _decoded(decoding: Decoding, tensor: np.ndarray) -> _Candidates:
    rows = tensor.reshape(-1, tensor.shape[-1])
    rows = rows.T if len(rows) < rows.shape[1] else rows
    boxes, scores = rows[:, :4], rows[:, 4:]
    if boxes[:, :2].max() < _LARGEST_FRACTION:
        boxes = _in_pixels(decoding, boxes)
    if decoding.box_form == "yolov5_decoded":
        scores = scores[:, :1] * scores[:, 1:]
    return _best_class(_corners(boxes[:, :2], boxes[:, 2:]), scores)


def _regions(decoding: Decoding, *tensors: np.ndarray) -> _Candidates:
    regions, scores, moves = (tensor.reshape(tensors[0].size // 5, -1) for tensor in tensors)
    wanted = (scores >= decoding.score_threshold) & regions.any(axis=1, keepdims=True)
    wanted[:, 0] = False  # the background
    rows, classes = np.nonzero(wanted)
    # R-FCN has one move for the background, and one for all objects.
    by_class = moves.reshape(len(moves), -1, 4)
    corners = shifted(regions[rows, 1:], by_class[rows, np.minimum(classes, by_class.shape[1] - 1)])
    return _Candidates(corners, scores[wanted], classes)


def _corner_rows(_: Decoding, tensor: np.ndarray) -> _Candidates:
    rows = tensor.reshape(-1, 6)
    return _Candidates(rows[:, :4], rows[:, 4], rows[:, 5])


def _detection_output(decoding: Decoding, rows: np.ndarray) -> _Candidates:
    rows = np.nan_to_num(rows)
    return _Candidates(_in_pixels(decoding, rows[:, 3:]), rows[:, 2], rows[:, 1])


def _tflite(decoding: Decoding, *tensors: np.ndarray) -> _Candidates:
    boxes, classes, scores, count = tensors
    valid = slice(max(0, round(count.item())))
    corners = _in_pixels(decoding, boxes.reshape(-1, 4)[valid, [1, 0, 3, 2]])
    return _Candidates(corners, scores.ravel()[valid], classes.ravel()[valid])


_GRIDS: dict[str, Callable[[_Grid], _Candidates]] = {
    "yolov3": _yolov3,
    "yolov5": _yolov5,
    "yolov8": _yolov8,
    "yolox": _yolox,
    "fractions": _fractions,
    "ssd": _priors,
    "ssd_yx": _priors,
    "rpn": _priors,
    "windows": _windows,
}
_DECODED: dict[str, Callable[..., _Candidates]] = {
    "yolov5_decoded": _decoded,
    "yolov8_decoded": _decoded,
    "rcnn": _regions,
}
# In these the model has done the suppression itself.
_FINAL: dict[str, Callable[..., _Candidates]] = {
    "corners": _corner_rows,
    "detection_output": _detection_output,
    "tflite": _tflite,
}
