"""What a file says of the pictures before a network, and of the answers after it."""

import math
from collections.abc import Mapping

import numpy as np

from engine.graph.values import Shape
from engine.net.decoding import Decoding, Head
from engine.net.network import Network
from engine.net.preprocessing import Preprocessing
from engine.net.validation.rules import (
    FLOATS,
    Invalid,
    require,
    require_array,
    require_finite,
    spreads_over,
)

_RAW_TYPES = ("float32", "uint8", "int8", "uint16", "int16", "int32")
# By box form: an anchor's numbers before its classes, and how many gains a head has.
_GRIDS = {
    "yolov3": (5, 1), "yolov5": (5, 0), "yolov8": (64, 0), "yolox": (5, 0), "fractions": (5, 0),
    "ssd": (4, 4), "ssd_yx": (4, 4), "rpn": (4, 4), "windows": (4, 0),
}  # fmt: skip


def check_ends(
    network: Network, preprocessing: Mapping[str, Preprocessing], decoding: Decoding | None
) -> None:
    inputs = {tensor.name: tensor.shape for tensor in network.inputs}
    require(not preprocessing or preprocessing.keys() == inputs.keys(), "it prepares other inputs")
    sizes, batch = [], 1
    for name, shape in inputs.items():
        steps = preprocessing.get(name)
        if steps is not None and (size := _check_preprocessing(steps, shape)):
            sizes.append(size)
        batch = max(batch, math.prod(shape[:-3] if steps and steps.layout else shape[:-1][:1]))
    if decoding is not None:
        outputs = {tensor.name: tensor.shape for tensor in network.outputs}
        require(outputs.keys() >= set(decoding.outputs), "it decodes an output that it lacks")
        if decoding.task in ("detection", "segmentation", "picture"):
            require(sizes[:1] == [decoding.size], "it decodes for a picture of another size")
        _check_decoding(decoding, {name: outputs[name] for name in decoding.outputs}, batch)


def _check_preprocessing(steps: Preprocessing, shape: Shape) -> Shape | None:
    """Gives the height and width of the picture, if the input takes one."""
    require(steps.raw_type in _RAW_TYPES, f"raw files cannot be of type {steps.raw_type!r}")
    for values in (steps.mean, steps.scale):
        require_array("a mean or scale", values, ["float32"])
        require(values.ndim == 3 and values.size, "a mean or scale needs three axes")
        require_finite("a mean or scale", values)
    require(steps.scale.shape[1:] == (1, 1), "a scale is not one for each channel")
    if steps.layout is None:
        is_plain = steps.mean.shape[1:] == (1, 1) and not steps.focus
        require(is_plain, "it prepares pictures for an input that takes none")
        return None
    require(len(shape) in (3, 4) and 0 not in shape, "an input for pictures needs 3 or 4 axes")
    channels, height, width = shape[-3:] if steps.layout == "NCHW" else (shape[-1], *shape[-3:-1])
    require(channels in ((4, 12) if steps.focus else (1, 3)), "an input is not in grey or colour")
    if steps.focus:
        channels, height, width = channels // 4, height * 2, width * 2
    require((steps.color == "grey") == (channels == 1), "an input has other colours than stated")
    means = (1, 1, 1), (channels, 1, 1), (channels, height, width)
    fits = steps.mean.shape in means and spreads_over(steps.scale.shape, (channels, 1, 1))
    require(fits, "a mean or scale does not fit its input")
    rows = 2 if steps.pixel_format == "yuv420sp" else 1
    is_even = channels == 3 and height % rows == width % 2 == 0
    require(steps.pixel_format == "planar" or is_even, "an input cannot be in YUV")
    size = (width, height) if steps.transpose else (height, width)
    before = steps.resize_to or size
    require(before[0] >= size[0] and before[1] >= size[1], "a crop is larger than its picture")
    return size


def _check_decoding(decoding: Decoding, shapes: Mapping[str, Shape], batch: int) -> None:
    task = decoding.task
    require((task == "detection") == bool(decoding.box_form), "only a detector has a box form")
    require(len(shapes) == len(decoding.outputs), "it decodes an output twice")
    if task == "tensors":
        return
    items = {}  # without the batch axis, as a decoder gets them
    for name, shape in shapes.items():
        has_batch = (batch > 1 or len(shape) > 2) and shape[:1] == (batch,)
        items[name] = shape[1:] if has_batch else shape
        is_map = len(items[name]) == 3
        require(is_map or name not in decoding.channels_last, f"'{name}' has no channels to move")
        if name in decoding.channels_last:
            items[name] = (shape[-1], *shape[-3:-1])
    if task == "detection":
        require(items and _has_form(decoding, items), "its outputs are not of its box form")
        return
    require(len(items) == 1, f"task {task} takes one output")
    (item,) = items.values()
    if task in ("segmentation", "picture"):
        require(len(item) in (2, 3) and 0 not in item, f"task {task} takes a map")
    if task == "picture":
        _check_levels(decoding, math.prod(item[:-2]))


def _check_levels(decoding: Decoding, channels: int) -> None:
    black, white = decoding.black, decoding.white
    if black is None or white is None or channels not in (1, 3):
        raise Invalid("task picture takes black, white, and 1 or 3 channels")
    for levels in (black, white):
        require_array("black and white", levels, FLOATS, (1,), (channels,))
    require(np.all(black != white), "black and white are the same")


def _has_form(decoding: Decoding, shapes: Mapping[str, Shape]) -> bool:
    form, first = decoding.box_form, shapes[decoding.outputs[0]]
    sizes = [math.prod(shape) for shape in shapes.values()]
    is_table = len(shapes) == 1 and len(first) > 1
    if form in _GRIDS:
        return bool(decoding.heads) and all(_fits(h, decoding, shapes) for h in decoding.heads)
    match form, sizes:
        case "detection_output" | "corners", _:
            return is_table and first[-1] == (6 if form == "corners" else 7)
        case "yolov5_decoded" | "yolov8_decoded", _:
            return is_table and min(first[-2:]) > (5 if form == "yolov5_decoded" else 4)
        case "tflite", [boxes, classes, scores, count]:
            return boxes == 4 * classes == 4 * scores and count == 1
        case "rcnn", [regions, scores, moves] if regions > 0 and regions % 5 == 0:
            rows = regions // 5
            return min(scores, moves) > 0 and scores % rows == moves % (4 * rows) == 0
    return False


def _fits(head: Head, decoding: Decoding, shapes: Mapping[str, Shape]) -> bool:
    before, gains = _GRIDS[decoding.box_form]
    described = own = head.rows * head.columns * len(head.anchors)
    if head.first_row is not None:
        described = sum(h.rows * h.columns * len(h.anchors) for h in decoding.heads)
    sizes = [math.prod(shapes.get(name, (0,))) for name in head.tensors]
    return (
        own > 0
        and (head.first_row or 0) + own <= described
        and all(size > 0 and size % described == 0 for size in sizes)
        and sum(sizes) // described == before + head.classes
        and len(head.gains) == gains
        and (decoding.box_form != "yolov8" or len(head.anchors) == 1)
    )
