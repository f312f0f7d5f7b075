"""Output shapes of layers that cannot run, so that the layers after them can still be checked.

Where the number of boxes depends on the data, the shape holds the most that there can be.
"""

from collections.abc import Callable

from engine.graph.values import Shape, shape_of
from engine.importers.caffe.builder import Builder

_DEFAULT_PROPOSALS = 300


def stated_shapes(b: Builder, has_input_shapes: bool) -> list[Shape | None]:
    """One per top; None where it is not known."""
    layer = b.layer
    shapes: list[Shape] = []
    if declared := b.parameters("custom").get("shape"):
        shapes = [tuple(shape.get("dim", ())) for shape in declared]
    elif layer.type == "Proposal" or b.parameters("python").get("layer") == "ProposalLayer":
        count = b.parameters("proposal").get("post_nms_topn", _DEFAULT_PROPOSALS)
        shapes = [(count, 5), (count, 1)]
    elif has_input_shapes and layer.type in _RULES:
        bottoms, rule = _RULES[layer.type]
        if len(b.inputs) < bottoms:
            raise b.error(f"it has {len(b.inputs)} bottoms, and {layer.type} needs {bottoms}")
        shapes = rule(b)
    elif has_input_shapes and layer.tops == layer.bottoms:
        shapes = [shape_of(value) for value in b.inputs]
    return [shapes[index] if index < len(shapes) else None for index in range(len(layer.tops))]


def _prior_box(b: Builder) -> list[Shape]:
    p = b.parameters("prior_box")
    ratios = {1.0}
    for ratio in p.get("aspect_ratio", ()):
        if ratio <= 0:
            raise b.error("each 'aspect_ratio' must be above 0")
        ratios |= {round(r, 6) for r in ([ratio, 1 / ratio] if p.get("flip", True) else [ratio])}
    priors = len(ratios) * len(p.get("min_size", ())) + len(p.get("max_size", ()))
    _, _, height, width = b.image_shape()
    return [(1, 2, 4 * height * width * priors)] if priors else []


def _detection_output(b: Builder) -> list[Shape]:
    kept = b.parameters("detection_output").get("keep_top_k", -1)
    return [(1, 1, b.shape[b.axis(0)] * kept, 7)] if kept > 0 else []


def _roi_pooling(b: Builder) -> list[Shape]:
    p = b.parameters("roi_pooling")
    size = b.positive(p, "pooled_h"), b.positive(p, "pooled_w")
    return [(_regions(b), b.image_shape()[1], *size)]


def _psroi_pooling(b: Builder) -> list[Shape]:
    p = b.parameters("psroi_pooling")
    size = b.positive(p, "group_size")
    return [(_regions(b), b.positive(p, "output_dim"), size, size)]


def _regions(b: Builder) -> int:
    return next(iter(shape_of(b.inputs[1])), 1)


def _recurrent(b: Builder) -> list[Shape]:
    units = b.positive(b.parameters("recurrent"), "num_output")
    streams = b.shape[b.axis(1)]
    return [(b.shape[0], streams, units), (1, streams, units), (1, streams, units)]


def _continuation_indicator(b: Builder) -> list[Shape]:
    p = b.parameters("continuation_indicator")
    return [(b.positive(p, "time_step"), b.positive(p, "batch_size"))]


def _same_shape(b: Builder) -> list[Shape]:
    return [b.shape]


# By layer type: the fewest bottoms, and the rule.
_RULES: dict[str, tuple[int, Callable[[Builder], list[Shape]]]] = {
    "BN": (1, _same_shape),
    "ContinuationIndicator": (0, _continuation_indicator),
    "DetectionOutput": (1, _detection_output),
    "LSTM": (1, _recurrent),
    "PriorBox": (1, _prior_box),
    "PSROIPooling": (2, _psroi_pooling),
    "RNN": (1, _recurrent),
    "ROIPooling": (2, _roi_pooling),
    "RReLU": (1, _same_shape),
}
