"""Non-maximum suppression, for the layers that do it and for the decoding of raw heads."""

import numpy as np


def overlaps(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Intersection over union. A box is two opposite corners, the lesser first."""
    sides = np.minimum(box[2:], others[:, 2:]) - np.maximum(box[:2], others[:, :2])
    shared = np.maximum(sides, 0).prod(axis=1)
    union = (box[2:] - box[:2]).prod() + (others[:, 2:] - others[:, :2]).prod(axis=1) - shared
    return np.divide(shared, union, out=np.zeros(len(others)), where=shared > 0)


def suppress(
    boxes: np.ndarray,
    scores: np.ndarray,
    threshold: float,
    limit: int | None = None,
    eta: float = 1,
    classes: np.ndarray | None = None,
) -> np.ndarray:
    """The indices of the boxes that stay, best first. Equal scores rank by index.

    A box goes if it overlaps a better one by more than `threshold`: with `classes`, one of its own.
    Each box that stays multiplies a threshold above 0.5 by `eta`, as in Caffe's SSD.
    """
    waiting = np.argsort(-scores, kind="stable")
    worst = np.zeros(len(waiting))
    kept: list[int] = []
    while len(waiting) and len(kept) != limit:
        best, waiting = waiting[0], waiting[1:]
        kept.append(best)
        threshold *= eta if threshold > 0.5 else 1
        shares = overlaps(boxes[best], boxes[waiting])
        if classes is not None:
            shares *= classes[waiting] == classes[best]
        worst = np.maximum(worst[1:], shares)
        waiting, worst = waiting[worst <= threshold], worst[worst <= threshold]
    return np.array(kept, np.int64)
