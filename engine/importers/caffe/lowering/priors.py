"""SSD's prior boxes, which depend on shapes alone."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.limits import Allowance
from engine.importers.caffe.builder import Builder

MAX_PRIORS = 2**22
MAX_PRIOR_SIZES = 64  # and as many aspect ratios


def prior_box(b: Builder) -> ir.Value:
    cells, picture = b.image_shape(0)[2:], b.image_shape(1)[2:]
    return b.constant(prior_boxes(b.parameters("prior_box"), cells, picture, b.net.allowance))


def prior_boxes(
    p: Mapping[str, Any], cells: Sequence[int], picture: Sequence[int], allowance: Allowance
) -> np.ndarray:
    """[1, 2, 4 x boxes]: corners as fractions of the picture, and then variances.

    `p` is a prior_box_param, and the sizes are heights and widths.
    """
    height, width = _pair(p, "img_size", "img") or picture
    step_y, step_x = _pair(p, "step", "step") or (height / cells[0], width / cells[1])
    halves = np.array(_sizes(p)) / 2
    if math.prod(cells) * len(halves) > MAX_PRIORS:
        raise InputError(f"it has more boxes than the limit of {MAX_PRIORS:,}")
    allowance.spend(32 * math.prod(cells) * len(halves))
    y, x = np.indices(cells) + p.get("offset", 0.5)
    centres = np.stack([x * step_x, y * step_y], -1).reshape(-1, 1, 2)
    boxes = np.concatenate([centres - halves, centres + halves], -1) / ([width, height] * 2)
    variance = p.get("variance") or [0.1]
    if len(variance) not in (1, 4):
        raise InputError(f"it needs one 'variance' or four, and has {len(variance)}")
    rows = [boxes.clip(0, 1) if p.get("clip") else boxes, np.broadcast_to(variance, boxes.shape)]
    return np.array(rows, np.float32).reshape(1, 2, -1)


def _pair(p: Mapping[str, Any], both: str, stem: str) -> tuple[float, float] | None:
    pair = p.get(f"{stem}_h", p.get(both, 0)), p.get(f"{stem}_w", p.get(both, 0))
    if any(pair) and min(pair) <= 0:
        raise InputError(f"'{stem}_h' and '{stem}_w' must both be above 0")
    return pair if any(pair) else None


def _sizes(p: Mapping[str, Any]) -> list[tuple[float, float]]:
    """The width and height of each box of a cell."""
    small, large = p.get("min_size", []), p.get("max_size", [])
    if not small or min(*small, *large, 1, *p.get("aspect_ratio", ())) <= 0:
        raise InputError("it needs a 'min_size', and every size and 'aspect_ratio' above 0")
    if large and len(large) != len(small):
        raise InputError("it needs one 'max_size' for each 'min_size', or none")
    if max(len(small), len(p.get("aspect_ratio", ()))) > MAX_PRIOR_SIZES:
        raise InputError(f"it has more sizes or aspect ratios than the limit of {MAX_PRIOR_SIZES}")
    ratios = [1.0]
    for ratio in p.get("aspect_ratio", ()):
        if all(abs(ratio - known) >= 1e-6 for known in ratios):
            ratios += [ratio, 1 / ratio] if p.get("flip", True) else [ratio]
    sizes: list[tuple[float, float]] = []
    for index, side in enumerate(map(int, small)):  # SSD's code cuts sizes to whole pixels
        sizes.append((side, side))
        if large:
            between = math.sqrt(side * int(large[index]))
            sizes.append((between, between))
        sizes += [(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in ratios[1:]]
    return sizes
