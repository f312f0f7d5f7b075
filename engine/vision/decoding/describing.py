"""A detector's heads, written as TIDL's meta-architecture prototxt."""

from typing import Any

import numpy as np
from google.protobuf import text_format

from engine.config.meta_architecture import CONVERTERS, YOLO_CODES, message_class, prior_sizes
from engine.errors import InputError
from engine.net.decoding import Decoding, Head

META_ARCH_TYPES = {"ssd": 3, "yolov3": 4, "yolov5": 6, "yolox": 6, "yolov8": 8}


def meta_architecture_text(decoding: Decoding) -> str:
    form, message = decoding.box_form, message_class()(name=decoding.box_form)
    if form not in META_ARCH_TYPES or any(head.first_row is not None for head in decoding.heads):
        raise InputError(f"TIDL decodes separate heads of {', '.join(META_ARCH_TYPES)} only")
    height, width = decoding.size
    blocks = message.tidl_ssd if form == "ssd" else message.tidl_yolo
    block = blocks.add(name=form, in_width=width, in_height=height, output=["detections"])
    output = block.detection_output_param
    output.num_classes, output.share_location = decoding.heads[0].classes, True
    output.confidence_threshold = decoding.score_threshold
    output.keep_top_k = decoding.max_detections
    output.nms_param.nms_threshold = decoding.nms_threshold
    output.nms_param.top_k = decoding.nms_candidates or decoding.max_detections
    (_ssd if form == "ssd" else _yolo)(decoding, block)
    return str(text_format.MessageToString(message, as_utf8=True))


def _yolo(decoding: Decoding, block: Any) -> None:
    form, output = decoding.box_form, block.detection_output_param
    output.background_label_id = -1
    output.code_type = next(code for code, name in YOLO_CODES.items() if name == form)
    for head in decoding.heads:
        if len(head.tensors) > 1 and form != "yolov8":
            raise InputError(f"TIDL takes a head as one tensor: join {', '.join(head.tensors)}")
        if head.gains not in ((), (1.0,)):
            raise InputError("TIDL's prototxt cannot state box_gains of YOLOv3 heads")
        anchors = [head.stride] if form in ("yolox", "yolov8") else head.anchors
        widths, heights = zip(*anchors, strict=True)
        for tensor in head.tensors:
            block.yolo_param.add(input=tensor, anchor_width=widths, anchor_height=heights)


def _ssd(decoding: Decoding, block: Any) -> None:
    output = block.detection_output_param
    output.background_label_id, output.code_type = decoding.background_class, "CENTER_SIZE"
    usual = "SIGMOID" if decoding.background_class < 0 else "SOFTMAX"
    words = {function: word for word, function in CONVERTERS.items()}
    block.score_converter = words.get(decoding.score_function, usual)
    for head in decoding.heads:
        if len(head.tensors) != 2:
            raise InputError(f"TIDL takes boxes and classes apart, and {head.tensors[0]} has both")
        block.box_input.append(head.tensors[0])
        block.class_input.append(head.tensors[1])
        priors = block.prior_box_param.add(flip=False, variance=head.gains, offset=head.offset)
        if head.stride[0] == head.stride[1]:
            priors.step = head.stride[0]
        _state_anchors(head, priors)


def _state_anchors(head: Head, priors: Any) -> None:
    """Squares are all small ones, or else small and large by turns."""
    squares = [width for width, height in head.anchors if np.isclose(width, height)]
    priors.aspect_ratio.extend(w / h for w, h in head.anchors if not np.isclose(w, h))
    paired = [large**2 / small for small, large in zip(squares[::2], squares[1::2], strict=False)]
    for smallest, largest in ((squares, []), (squares[::2][: len(paired)], paired)):
        priors.min_size[:], priors.max_size[:] = smallest, largest
        sizes = prior_sizes(priors)
        if len(sizes) == len(head.anchors) and np.allclose(sizes, head.anchors, rtol=1e-3):
            return
    raise InputError(f"TIDL's prior boxes cannot state the anchors of {head.tensors[0]}")
