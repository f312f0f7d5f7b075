"""SSD's layers, as their namesakes in Caffe."""

import onnx_ir as ir

from engine.graph.custom import make_custom
from engine.importers.caffe.lowering.priors import prior_boxes
from engine.importers.tmfile.builder import Builder


def prior_box(b: Builder) -> ir.Value:
    p = b.p
    if not all(0 < size < 2**31 for size in p["min_sizes"] + p["max_sizes"] + p["aspect_ratios"]):
        raise b.error("every size and aspect ratio must be above 0")
    stated = {name: p[name] for name in ("flip", "clip", "offset")} | {
        "min_size": p["min_sizes"],
        "max_size": p["max_sizes"],
        "aspect_ratio": p["aspect_ratios"],
        "variance": p["variances"],
    }
    if p["image_h"] and p["image_w"]:
        stated |= {"img_h": p["image_h"], "img_w": p["image_w"]}
    if p["step_h"] and p["step_w"]:
        stated |= {"step_h": p["step_h"], "step_w": p["step_w"]}
    cells, picture = b.image_shape(0)[2:], b.image_shape(1)[2:]
    return b.op("Identity", prior_boxes(stated, cells, picture, b.net.allowance))


def detection_output(b: Builder) -> ir.Value:
    (classes,) = b.at_least(1, "classes")
    node = b.append("DetectionOutput", [b.operand(index) for index in range(3)], [None])
    attributes = {
        "num_classes": classes,
        "top_k": b.p["nms_top_k"],
        "code_type": "CENTER_SIZE",
        **{name: b.p[name] for name in ("keep_top_k", "confidence_threshold", "nms_threshold")},
    }
    make_custom(node, attributes, built_in=True)
    return node.outputs[0]


LOWERINGS = {"DetectionOutput": detection_output, "PriorBox": prior_box}
