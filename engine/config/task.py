"""The settings that say what a network's outputs mean."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, FiniteFloat, NonNegativeInt, PositiveInt

from engine.config.setting import RESULTS, Settings, setting

Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
TaskName = Literal[
    "auto", "classification", "detection", "segmentation", "embedding", "picture", "tensors"
]
BoxForm = Literal[
    "auto", "yolov3", "yolov5", "yolov8", "yolox", "ssd", "ssd_yx", "rpn", "fractions", "windows",
    "yolov5_decoded", "yolov8_decoded", "corners", "detection_output", "tflite", "rcnn",
]  # fmt: skip


class Task(Settings):
    task: TaskName = setting(
        "auto",
        RESULTS,
        "Task",
        "What the outputs mean. It is found from their shapes where those leave no doubt.",
        {
            "labels": {
                "auto": "Automatic",
                "classification": "Classification",
                "detection": "Detection",
                "segmentation": "Segmentation",
                "embedding": "Embedding",
                "picture": "Picture to picture",
                "tensors": "Tensors only",
            }
        },
    )
    heads: tuple[str, ...] = setting(
        (), RESULTS, "Outputs to decode", "The outputs that hold the answer, if not all do."
    )
    label_offset: NonNegativeInt = setting(
        0, RESULTS, "Label offset", "How many classes, such as a background, precede label 0."
    )
    top_k: PositiveInt = setting(5, RESULTS, "Best classes", "How many a classifier lists.")
    box_form: BoxForm = setting(
        "auto",
        RESULTS,
        "Box form",
        "How a detector's outputs state its boxes.",
        {
            "labels": {
                "auto": "Automatic",
                "yolov3": "YOLOv3 heads",
                "yolov5": "YOLOv5 heads",
                "yolov8": "YOLOv8 heads",
                "yolox": "YOLOX heads",
                "ssd": "SSD heads",
                "ssd_yx": "SSD heads, y before x",
                "rpn": "Region proposal heads",
                "fractions": "A grid of fractions",
                "windows": "Sliding windows",
                "yolov5_decoded": "Decoded, with objectness",
                "yolov8_decoded": "Decoded, without objectness",
                "corners": "Rows of corners, score and class",
                "detection_output": "Caffe's DetectionOutput",
                "tflite": "TFLite's four outputs",
                "rcnn": "R-CNN's regions, scores and moves",
            }
        },
    )
    meta_architecture: Path | None = setting(
        None,
        RESULTS,
        "Detector description",
        "TIDL's meta-architecture prototxt. It cuts the model at its heads, and fills in the "
        "detector's settings.",
        {"patterns": ["*.prototxt"]},
    )
    score_threshold: float = setting(
        0.25, RESULTS, "Score threshold", "Boxes that score less are dropped.", ge=0, le=1
    )
    nms_threshold: float = setting(
        0.45,
        RESULTS,
        "Overlap threshold",
        "A box is dropped if its IoU with a better one of its class is above this.",
        ge=0,
        le=1,
    )
    max_detections: PositiveInt = setting(
        100, RESULTS, "Box limit", "Keep no more than this many boxes in a picture."
    )
    nms_candidates: PositiveInt | None = setting(
        None, RESULTS, "Candidate limit", "Compare no more than this many boxes of each class."
    )
    clip_boxes: bool = setting(True, RESULTS, "Clip boxes", "Cut boxes at the picture's edges.")
    anchors: tuple[Positive, ...] = setting(
        (),
        RESULTS,
        "Anchors",
        "Width and height of each, in input pixels. Heads go from the finest to the coarsest, "
        "or as the outputs to decode are listed.",
    )
    anchor_counts: tuple[PositiveInt, ...] = setting(
        (), RESULTS, "Anchors of each head", "By default the heads share them equally."
    )
    strides: tuple[Annotated[float, Field(ge=0.01, le=65_536)], ...] = setting(
        (), RESULTS, "Strides", "Of each head. By default they follow from the heads' sizes."
    )
    anchor_offsets: tuple[FiniteFloat, ...] = setting(
        (0.5,),
        RESULTS,
        "Anchor offsets",
        "Where an SSD or region proposal anchor is centred in its cell: one share of the stride, "
        "or one for each head.",
        min_length=1,
    )
    box_gains: tuple[Positive, ...] = setting(
        (),
        RESULTS,
        "Box gains",
        "SSD's four variances, by default 0.1, 0.1, 0.2, 0.2, or the scale_x_y of each YOLOv3 "
        "head, by default 1.",
    )
    score_function: Literal["auto", "sigmoid", "softmax", "none"] = setting(
        "auto",
        RESULTS,
        "Score function",
        "What turns a head's scores into probabilities. Automatic takes the form's own, unless "
        "they all lie between 0 and 1 already.",
        {
            "labels": {
                "auto": "Automatic",
                "sigmoid": "Sigmoid",
                "softmax": "Softmax",
                "none": "None",
            }
        },
    )
    background_class: int = setting(
        0,
        RESULTS,
        "Background class",
        "The class of SSD or region proposal heads that is no object, or -1 if they have none.",
        ge=-1,
        le=99_999,
    )
    picture_range: tuple[FiniteFloat, ...] | None = setting(
        None,
        RESULTS,
        "Black and white",
        "Their values in an output picture. By default they are the same as in the input.",
        min_length=2,
        max_length=2,
    )
