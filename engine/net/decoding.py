"""How a network's outputs become an answer."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta

from engine.net.record import Count, Finite, Record, Size

Pair = tuple[Finite, Finite]
Share = Annotated[float, Meta(ge=0, le=1)]
Limit = Annotated[int, Meta(gt=0, le=2**63 - 1)]


class Head(Record, frozen=True):
    """One grid of a detector. Pairs are x before y, in input pixels."""

    tensors: tuple[str, ...]  # whose channels, one after another, describe an anchor
    rows: Count
    columns: Count
    stride: Pair
    anchors: tuple[Pair, ...]
    classes: Count
    gains: tuple[Finite, ...] = ()  # SSD's variances, or YOLOv3's scale_x_y
    offset: Finite = 0.5
    first_row: Size | None = None  # where it starts in tensors that list every head's anchors


class Decoding(Record, frozen=True):
    task: Literal["classification", "detection", "segmentation", "embedding", "picture", "tensors"]
    outputs: tuple[str, ...] = ()
    label_offset: Size = 0
    size: tuple[Size, Size] = (0, 0)  # height and width of the picture that the network sees
    channels_last: tuple[str, ...] = ()  # the outputs that are maps in NHWC
    box_form: str = ""
    heads: tuple[Head, ...] = ()
    score_function: Literal["auto", "sigmoid", "softmax", "none"] = "auto"
    background_class: Annotated[int, Meta(ge=-1, lt=2**31)] = 0
    score_threshold: Share = 0.25
    nms_threshold: Share = 0.45
    max_detections: Limit = 100
    nms_candidates: Limit | None = None
    clip_boxes: bool = True
    # Of an output picture, for each channel.
    black: np.ndarray | None = None
    white: np.ndarray | None = None
    color: Literal["RGB", "BGR", "grey"] = "RGB"
