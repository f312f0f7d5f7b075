"""Arithmetic on boxes, which are rows of x1, y1, x2, y2."""

import numpy as np

_LARGEST_EXPONENT = 30  # keeps areas finite in float32


def suppress(
    boxes: np.ndarray,
    scores: np.ndarray,
    threshold: float,
    limit: int | None = None,
    eta: float = 1,
    classes: np.ndarray | None = None,
) -> np.ndarray:
    """Greedy non-maximum suppression: the indices that it keeps, best first.

    A box goes if it overlaps a kept one by more than `threshold`: with `classes`, one of its own.
    Each kept box multiplies a threshold above 0.5 by `eta`. Equal scores rank by index.
    """
    left = np.argsort(-scores, kind="stable")
    worst = np.zeros(len(left))
    kept: list[int] = []
    while len(left) and len(kept) != limit:
        kept.append(left[0])
        threshold *= eta if threshold > 0.5 else 1
        shares = overlaps(boxes[left[0]], boxes[left[1:]])
        if classes is not None:
            shares *= classes[left[1:]] == classes[left[0]]
        worst = np.maximum(worst[1:], shares)
        stays = worst <= threshold
        left, worst = left[1:][stays], worst[stays]
    return np.array(kept, np.int64)


def shifted(boxes: np.ndarray, deltas: np.ndarray, extra: float = 1) -> np.ndarray:
    """Boxes moved and scaled by dx, dy, dw, dh. R-CNN counts a width as x2 - x1 + `extra`."""
    sizes = boxes[..., 2:] - boxes[..., :2] + extra
    centres = boxes[..., :2] + sizes / 2 + deltas[..., :2] * sizes
    halves = np.exp(np.minimum(deltas[..., 2:], _LARGEST_EXPONENT)) * sizes / 2
    return np.concatenate([centres - halves, centres + halves], -1)


def overlaps(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    shared = _area(np.maximum(box[:2], others[:, :2]), np.minimum(box[2:], others[:, 2:]))
    union = _area(box[:2], box[2:]) + _area(others[:, :2], others[:, 2:]) - shared
    return np.divide(shared, union, out=np.zeros(len(shared)), where=union > 0)


def _area(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    sides = np.maximum(high - low, 0)
    return sides[..., 0] * sides[..., 1]
