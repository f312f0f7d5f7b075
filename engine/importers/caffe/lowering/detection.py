"""The layers of SSD, Faster R-CNN and R-FCN that ONNX lacks, as built-in custom layers."""

from typing import Any

import onnx_ir as ir
import yaml

from engine.events import log
from engine.importers.caffe.builder import Builder

_PYTHON_KEYS = {"feat_stride": "feat_stride", "scales": "scale", "ratios": "ratio"}
_LONGEST_PARAM_STR = 1000


def detection_output(b: Builder) -> list[ir.Value]:
    p = dict(b.parameters("detection_output"))
    b.positive(p, "num_classes")
    p |= p.pop("nms_param", {})
    return b.built_in("DetectionOutput", b.inputs[:3], p)  # a fourth is only to be drawn on


def proposal(b: Builder) -> list[ir.Value]:
    p = _python_parameters(b) | b.parameters("proposal")
    if not b.layer.parameters:
        log.warning("Layer '%s' states no anchors, so py-faster-rcnn's are used", b.name)
    return b.built_in("Proposal", b.inputs, p)


def _python_parameters(b: Builder) -> dict[str, Any]:
    """What py-faster-rcnn's module would read from `param_str`."""
    text = b.parameters("python").get("param_str", "")
    try:
        # Aliases could multiply it, and no such setting needs one.
        is_plain = len(text) <= _LONGEST_PARAM_STR and "*" not in text
        stated = (yaml.safe_load(text) or {}) if is_plain else None
    except (yaml.YAMLError, ValueError, RecursionError):
        stated = None
    if not isinstance(stated, dict):
        raise b.error(f"its 'param_str' must be YAML such as 'feat_stride': 16, not {text[:60]!r}")
    for key, value in stated.items():
        if key not in _PYTHON_KEYS:
            raise b.error(f"its 'param_str' has '{key}', and may have {', '.join(_PYTHON_KEYS)}")
        numbers = [value] if key == "feat_stride" else value if isinstance(value, list) else []
        if not numbers or not all(isinstance(n, int | float) and 0 < n < 2**31 for n in numbers):
            wanted = "a number" if key == "feat_stride" else "a list of numbers"
            raise b.error(f"in its 'param_str', '{key}' must be {wanted} above 0")
    return {_PYTHON_KEYS[key]: value for key, value in stated.items()}


def roi_pooling(b: Builder) -> list[ir.Value]:
    p = b.parameters("roi_pooling")
    b.positive(p, "pooled_h")
    b.positive(p, "pooled_w")
    return b.built_in("ROIPooling", b.inputs, p)


def psroi_pooling(b: Builder) -> list[ir.Value]:
    p = b.parameters("psroi_pooling")
    b.positive(p, "output_dim")
    b.positive(p, "group_size")
    if p.get("spatial_scale", 0) <= 0:
        raise b.error("it needs a 'spatial_scale' above 0")
    return b.built_in("PSROIPooling", b.inputs, p)
