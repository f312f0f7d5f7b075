"""TIDL's meta-architecture prototxt, read as a job's settings."""

import math
from functools import cache
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from engine.config.messages import message_classes, read_text_message
from engine.config.task import Task
from engine.errors import InputError

_MOST_PRIORS = 32
_COMMON = (
    "name string, in_width uint32, in_height uint32, output string*, framework string, "
    "detection_output_param DetectionOutput"
)
_MESSAGES = {
    "MetaArchitecture": "name string, tidl_yolo Yolo*, caffe_ssd Ssd*, tidl_ssd Ssd*",
    "Yolo": f"{_COMMON}, yolo_param YoloHead*",
    "YoloHead": "input string, anchor_width double*, anchor_height double*",
    "Ssd": f"{_COMMON}, box_input string*, class_input string*, score_converter Converter, "
    "data_layout Layout, prior_box_param Priors*",
    "Priors": "min_size double*, max_size double*, aspect_ratio double*, flip bool, clip bool, "
    "variance double*, step double, step_w double, step_h double, offset double",
    "DetectionOutput": "num_classes uint32, share_location bool, background_label_id int32, "
    "nms_param Nms, code_type CodeType, keep_top_k int32, confidence_threshold double",
    "Nms": "nms_threshold double, top_k int32",
}
YOLO_CODES = {
    "CENTER_SIZE_EXP": "yolov3",
    "CODE_TYPE_YOLO_V5": "yolov5",
    "CODE_TYPE_YOLO_X": "yolox",
    "CODE_TYPE_YOLO_V8": "yolov8",
}
CONVERTERS = {"SOFTMAX": "softmax", "SIGMOID": "sigmoid", "IDENTITY": "none"}
_ENUMS = {
    "CodeType": f"CENTER_SIZE CORNER CORNER_SIZE {' '.join(YOLO_CODES)}",
    "Converter": " ".join(CONVERTERS),
    "Layout": "INTERLEAVED SEPARATED",
}


@cache
def message_class() -> Any:
    return message_classes(_MESSAGES, _ENUMS)[0]


def read_meta_architecture(path: Path) -> dict[str, Any]:
    """Values of `Task`, and the outputs to cut the model at."""
    message = read_text_message(path, message_class())
    blocks = [*message.tidl_yolo, *message.caffe_ssd, *message.tidl_ssd]
    if len(blocks) != 1:
        raise InputError("it must hold one tidl_yolo, caffe_ssd or tidl_ssd block", path)
    try:
        settings = (_yolo if message.tidl_yolo else _ssd)(blocks[0])
        settings |= _suppression(blocks[0].detection_output_param)
        task = Task(task="detection", **settings)
    except ValidationError as error:
        first = error.errors()[0]
        message = f"it gives {first['loc'][0]} the value {first['input']}, which is out of range"
        raise InputError(message, path) from None
    except ValueError as error:
        raise InputError(str(error), path) from None
    return task.model_dump(exclude_unset=True) | {"outputs": task.heads}


def _word(message: Any, field: str) -> str:
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return str(values[getattr(message, field)].name)


def _suppression(output: Any) -> dict[str, Any]:
    if output.HasField("share_location") and not output.share_location:
        raise ValueError("share_location: false, a box for each class, is not decoded")
    stated = {
        "score_threshold": (output, "confidence_threshold"),
        "max_detections": (output, "keep_top_k"),
        "nms_threshold": (output.nms_param, "nms_threshold"),
        "nms_candidates": (output.nms_param, "top_k"),
    }
    values = {key: getattr(at, field) for key, (at, field) in stated.items() if at.HasField(field)}
    return {key: value for key, value in values.items() if value != -1}  # Caffe's "no limit"


def _yolo(block: Any) -> dict[str, Any]:
    code, heads = _word(block.detection_output_param, "code_type"), block.yolo_param
    if (form := (YOLO_CODES | {"CENTER_SIZE": "yolov3"}).get(code)) is None:
        raise ValueError(f"code_type {code} is not one of YOLO's: {', '.join(YOLO_CODES)}")
    if not heads or not all(h.input and len(h.anchor_width) == len(h.anchor_height) for h in heads):
        raise ValueError("each yolo_param takes an input, and as many anchor heights as widths")
    settings: dict[str, Any] = {"box_form": form, "heads": [head.input for head in heads]}
    if form in ("yolox", "yolov8"):  # their anchors only repeat the strides
        return settings
    pairs = [pair for h in heads for pair in zip(h.anchor_width, h.anchor_height, strict=True)]
    counts = [len(head.anchor_width) for head in heads]
    return settings | {"anchors": [s for pair in pairs for s in pair], "anchor_counts": counts}


def _ssd(block: Any) -> dict[str, Any]:
    output, priors = block.detection_output_param, block.prior_box_param
    if not len(block.box_input) == len(block.class_input) == len(priors) > 0:
        raise ValueError("each head takes a box_input, a class_input and a prior_box_param")
    steps = [head.step or head.step_w for head in priors]
    for is_stated, what in (
        (_word(output, "code_type") != "CENTER_SIZE", "a code_type other than CENTER_SIZE"),
        (_word(block, "data_layout") != "INTERLEAVED", "data_layout: SEPARATED"),
        (any(head.clip for head in priors), "clip: true"),
        (any(head.step_w != head.step_h for head in priors), "a step_w other than step_h"),
        (any(steps) and not all(steps), "a step in some heads only"),
        (len({tuple(head.variance) for head in priors}) > 1, "a variance that differs by head"),
    ):
        if is_stated:
            raise ValueError(f"{what} is not decoded")
    anchors = [prior_sizes(head) for head in priors]
    variances = list(priors[0].variance) or [0.1]
    pairs = zip(block.box_input, block.class_input, strict=True)
    return {
        "box_form": "ssd",
        "heads": [name for pair in pairs for name in pair],
        "anchors": [side for head in anchors for anchor in head for side in anchor],
        "anchor_counts": [len(head) for head in anchors],
        "strides": steps if any(steps) else (),
        "anchor_offsets": [head.offset if head.HasField("offset") else 0.5 for head in priors],
        "box_gains": variances * 4 if len(variances) == 1 else variances,
        "score_function": CONVERTERS[_word(block, "score_converter")],
        "background_class": output.background_label_id,
    }


def prior_sizes(priors: Any) -> list[tuple[float, float]]:
    """Widths and heights in Caffe's order: the small square, the large one, then the oblongs."""
    if any(
        not 0 < n < math.inf for n in (*priors.min_size, *priors.max_size, *priors.aspect_ratio)
    ):
        raise ValueError("sizes and aspect ratios must be above 0")
    if len(priors.max_size) not in (0, len(priors.min_size)):
        raise ValueError("a prior_box_param takes a max_size for each min_size, or none")
    if max(len(priors.min_size), len(priors.aspect_ratio)) > _MOST_PRIORS:
        raise ValueError(f"a prior_box_param takes at most {_MOST_PRIORS} sizes and aspect ratios")
    flips = priors.flip or not priors.HasField("flip")
    ratios = [1.0]
    for ratio in priors.aspect_ratio:
        if all(abs(ratio - known) > 1e-6 for known in ratios):
            ratios += [ratio, 1 / ratio] if flips else [ratio]
    sizes = []
    for index, side in enumerate(priors.min_size):
        large = [math.sqrt(side * most) for most in priors.max_size[index : index + 1]]
        sizes += [(square, square) for square in (side, *large)]
        sizes += [(side * math.sqrt(ratio), side / math.sqrt(ratio)) for ratio in ratios[1:]]
    return sizes
