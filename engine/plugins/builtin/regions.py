"""Faster R-CNN's and R-FCN's layers. A region is a row of image, x1, y1, x2, y2, in pixels."""

from collections.abc import Sequence

import numpy as np

from engine.errors import InputError
from engine.plugins.builtin.boxes import shifted, suppress
from engine.plugins.layer import CustomLayer

PROPOSAL_DEFAULTS = {
    "feat_stride": 16,
    "base_size": 16,
    "min_size": 16,
    "ratio": [0.5, 1, 2],
    "scale": [8, 16, 32],
    "pre_nms_topn": 6000,
    "post_nms_topn": 300,
    "nms_thresh": 0.7,
}


class Proposal(CustomLayer):
    """From scores, offsets and the picture's height, width and scale, to regions and scores."""

    def shapes(self, inputs: Sequence[np.ndarray]) -> list[tuple[int, ...]]:
        scores, offsets, picture = inputs
        p = {**PROPOSAL_DEFAULTS, **self.attributes}
        if min(*p["ratio"], *p["scale"], p["post_nms_topn"], p["base_size"]) <= 0:
            raise InputError("its ratios, scales, base_size and post_nms_topn must be above 0")
        count = len(p["ratio"]) * len(p["scale"])
        needed = [(1, each * count, *scores.shape[-2:]) for each in (2, 4)]
        if [scores.shape, offsets.shape] != needed:
            raise InputError(
                f"{count} anchors need scores {list(needed[0])} and offsets {list(needed[1])}, "
                f"but it gets {list(scores.shape)} and {list(offsets.shape)}"
            )
        if picture.size < 3:
            raise InputError("its third input must hold the picture's height, width and scale")
        return [(p["post_nms_topn"], 5), (p["post_nms_topn"], 1)]

    def run(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        p = {**PROPOSAL_DEFAULTS, **self.attributes}
        height, width, zoom = inputs[2].ravel()[:3]
        foreground = inputs[0][0, inputs[0].shape[1] // 2 :]
        scores = foreground.transpose(1, 2, 0).ravel()
        y, x = np.indices(foreground.shape[1:]) * p["feat_stride"]
        anchors = np.stack([x, y, x, y], -1).reshape(-1, 1, 4) + _anchors(
            p["base_size"], p["ratio"], p["scale"]
        )
        offsets = inputs[1][0].transpose(1, 2, 0).reshape(-1, 4)
        boxes = shifted(anchors.reshape(-1, 4).astype(np.float32), offsets)
        boxes = np.maximum(np.minimum(boxes, np.array([width, height] * 2) - 1), 0)

        large = np.flatnonzero((boxes[:, 2:] - boxes[:, :2] + 1 >= p["min_size"] * zoom).all(1))
        best = large[np.argsort(-scores[large], kind="stable")][: p["pre_nms_topn"] or None]
        whole_pixels = boxes[best] + np.array([0, 0, 1, 1], np.float32)
        kept = best[suppress(whole_pixels, scores[best], p["nms_thresh"], p["post_nms_topn"])]
        regions, ranks = (np.zeros(shape, np.float32) for shape in self.shapes(inputs))
        regions[: len(kept), 1:], ranks[: len(kept), 0] = boxes[kept], scores[kept]
        return [regions, ranks]


def _anchors(size: int, ratios: Sequence[float], scales: Sequence[float]) -> np.ndarray:
    """The boxes of the first cell, by ratio and then by scale."""
    widths = np.round(size / np.sqrt(ratios))
    sides = np.stack([widths, np.round(widths * ratios)], -1)[:, None] * np.array(scales)[:, None]
    return np.concatenate([size - sides, size + sides - 2], -1).reshape(-1, 4) / 2


class ROIPooling(CustomLayer):
    """The maximum of each bin of each region, or 0 for a bin outside the features."""

    def shapes(self, inputs: Sequence[np.ndarray]) -> list[tuple[int, ...]]:
        count, p = _region_count(inputs), self.attributes
        return [(count, inputs[0].shape[1], p["pooled_h"], p["pooled_w"])]

    def run(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        images, corners = _regions(inputs)
        corners = _rounded(corners * np.float32(self.attributes.get("spatial_scale", 1)))
        starts, sizes = corners[:, :2], np.maximum(corners[:, 2:] - corners[:, :2] + 1, 1)
        result = np.zeros(self.shapes(inputs)[0], np.float32)
        features = np.ascontiguousarray(inputs[0].transpose(0, 2, 3, 1))
        rows, columns = (
            _bins(_edges(sizes[:, xy], bins) + starts[:, xy, None].astype(np.float64), limit)
            for xy, bins, limit in zip((1, 0), result.shape[2:], inputs[0].shape[2:], strict=True)
        )
        for region, image in enumerate(images):
            for row, (top, bottom) in enumerate(rows[region]):
                if top < bottom:
                    band = features[image, top:bottom].max(0)
                    for column, (left, right) in enumerate(columns[region]):
                        if left < right:
                            result[region, :, row, column] = band[left:right].max(0)
        return [result]


class PSROIPooling(CustomLayer):
    """The mean of each bin of each region, taken from a channel that belongs to that bin."""

    def shapes(self, inputs: Sequence[np.ndarray]) -> list[tuple[int, ...]]:
        count = _region_count(inputs)
        depth, side = self.attributes["output_dim"], self.attributes["group_size"]
        if inputs[0].shape[1] != depth * side * side:
            needed = f"{depth * side * side} channels, output_dim times group_size squared"
            raise InputError(f"it needs {needed}, but gets {inputs[0].shape[1]}")
        return [(count, depth, side, side)]

    def run(self, inputs: Sequence[np.ndarray]) -> list[np.ndarray]:
        images, corners = _regions(inputs)
        scale, side = np.float32(self.attributes["spatial_scale"]), self.attributes["group_size"]
        starts = _rounded(corners[:, :2]) * scale
        sizes = np.maximum((_rounded(corners[:, 2:]) + 1) * scale - starts, np.float32(0.1))
        batch, _, height, width = inputs[0].shape
        rows, columns = (
            _bins(starts[:, xy, None] + _edges(sizes[:, xy], side), limit)
            for xy, limit in ((1, height), (0, width))
        )
        features = inputs[0].reshape(batch, -1, side, side, height, width)
        sums = features.cumsum(-1, np.float64).cumsum(-2)
        sums = np.pad(sums, [(0, 0)] * 4 + [(1, 0)] * 2)
        row, column = np.indices((side, side))

        def corner(y: int, x: int) -> np.ndarray:
            return sums[
                images[:, None, None], :, row, column, rows[:, row, y], columns[:, column, x]
            ]

        totals = corner(1, 1) - corner(0, 1) - corner(1, 0) + corner(0, 0)
        areas = np.diff(rows)[:, row] * np.diff(columns)[:, column]
        return [np.where(areas > 0, totals / np.maximum(areas, 1), 0).transpose(0, 3, 1, 2)]


def _region_count(inputs: Sequence[np.ndarray]) -> int:
    features, regions = inputs
    if features.ndim != 4 or regions.size % 5 or 5 not in regions.shape:
        shapes = f"{list(features.shape)} and {list(regions.shape)}"
        raise InputError(f"it needs features with 4 axes and rows of 5 numbers, but gets {shapes}")
    return regions.size // 5


def _regions(inputs: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    regions = inputs[1].reshape(-1, 5).astype(np.float32)
    if not np.isfinite(regions).all():
        raise InputError("a region holds NaN or infinity")
    images = np.trunc(regions[:, 0])
    if (wrong := images[(images < 0) | (images >= len(inputs[0]))]).size:
        raise InputError(f"a region is of image {wrong[0]:g}, in a batch of {len(inputs[0])}")
    return images.astype(np.int64), regions[:, 1:]


def _rounded(values: np.ndarray) -> np.ndarray:
    """Halves go away from zero, as in C."""
    return np.trunc(values.astype(np.float64) + np.copysign(0.5, values)).astype(np.float32)


def _edges(sizes: np.ndarray, bins: int) -> np.ndarray:
    """In float32, since Caffe's rounding errors decide which pixels a bin gets."""
    return (sizes / np.float32(bins))[:, None] * np.arange(bins + 1, dtype=np.float32)


def _bins(edges: np.ndarray, limit: int) -> np.ndarray:
    """For each region and bin, its first pixel and the one after its last."""
    bounds = np.stack([np.floor(edges[:, :-1]), np.ceil(edges[:, 1:])], -1)
    return bounds.clip(0, limit).astype(np.int64)
