"""How a network's outputs become an answer."""

from typing import Literal

import numpy as np

from engine.net.record import Record

Pair = tuple[float, float]


class Head(Record, frozen=True):
    """One grid of a detector. Pairs are x before y, in input pixels."""

    tensors: tuple[str, ...]  # whose channels, one after another, describe an anchor
    rows: int
    columns: int
    stride: Pair
    anchors: tuple[Pair, ...]
    classes: int
    gains: tuple[float, ...] = ()  # SSD's variances, or YOLOv3's scale_x_y
    offset: float = 0.5
    first_row: int | None = None  # where it starts in tensors that list every head's anchors


class Decoding(Record, frozen=True):
    task: Literal["classification", "detection", "segmentation", "embedding", "picture", "tensors"]
    outputs: tuple[str, ...] = ()
    label_offset: int = 0
    size: tuple[int, int] = (0, 0)  # height and width of the picture that the network sees
    channels_last: tuple[str, ...] = ()  # the outputs that are maps in NHWC
    box_form: str = ""
    heads: tuple[Head, ...] = ()
    score_function: Literal["auto", "sigmoid", "softmax", "none"] = "auto"
    background_class: int = 0
    score_threshold: float = 0.25
    nms_threshold: float = 0.45
    max_detections: int = 100
    nms_candidates: int | None = None
    clip_boxes: bool = True
    # Of an output picture, for each channel.
    black: np.ndarray | None = None
    white: np.ndarray | None = None
    color: Literal["RGB", "BGR", "grey"] = "RGB"
