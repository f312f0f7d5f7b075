"""Finding the raw heads of a YOLO whose graph joins or decodes them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import onnx_ir as ir

from engine.errors import InputError
from engine.graph.model import Model
from engine.graph.values import name_of, shape_of
from engine.net.decoding import Decoding
from engine.vision.decoding.boxes import DISTANCE_BINS, sigmoid

_SPREAD = 0.02  # of the anchors measured in a head's cells, as a share of their median


def raw_heads(model: Model, decoding: Decoding) -> dict[str, Any]:
    """The settings that decode the same boxes from the model cut at its heads."""
    output = next(value for value in model.graph.outputs if value.name == decoding.outputs[0])
    convolutions = _last_convolutions([output])
    heads = sorted(convolutions, key=lambda value: (-shape_of(value)[2], name_of(value)))
    if not heads or decoding.box_form not in ("yolox", "yolov5_decoded", "yolov8_decoded"):
        raise InputError("no YOLO heads were found: state outputs, box_form and anchors")
    if decoding.box_form == "yolov5_decoded" and len({shape_of(v)[2:] for v in heads}) == len(
        heads
    ):
        return {"heads": tuple(map(name_of, heads)), **_measured(model, heads, decoding)}
    form = "yolov8" if decoding.box_form == "yolov8_decoded" else "yolox"
    names = map(name_of, heads if form == "yolov8" else map(_joined, heads))
    return {"heads": tuple(dict.fromkeys(names)), "box_form": form}


def _last_convolutions(ends: Iterable[ir.Value]) -> set[ir.Value]:
    found, seen, waiting = set(), set(), list(ends)
    while waiting:
        value = waiting.pop()
        if value in seen or (node := value.producer()) is None:
            continue
        seen.add(value)
        if node.op_type == "Conv" and not _averages_bins(node):
            found.add(value)
        else:
            waiting += [source for source in node.inputs if source is not None]
    return {value for value in found if len(shape_of(value)) == 4}


def _averages_bins(convolution: ir.Node) -> bool:
    weights = convolution.inputs[1]
    return weights is not None and shape_of(weights) == (1, DISTANCE_BINS, 1, 1)


def _joined(branch: ir.Value) -> ir.Value:
    """The tensor in which a head's branches meet."""
    value = branch
    while len(users := value.consumers()) == 1 and users[0].op_type in ("Sigmoid", "Concat"):
        value = users[0].outputs[0]
        if users[0].op_type == "Concat":
            return value
    return branch


def _measured(model: Model, heads: list[ir.Value], decoding: Decoding) -> dict[str, Any]:
    """Exporters fold anchors into constants in many ways, so they are measured: by how the
    decoded sizes follow the heads' numbers, on one picture of noise."""
    random = np.random.default_rng(0)
    noise = {name: random.random(shape, np.float32) for name, shape in model.inputs.items()}
    values = model.session(map(name_of, heads)).run(model.checked(noise))
    rows = np.squeeze(values[decoding.outputs[0]][0]).astype(np.float64)
    rows = rows.T if len(rows) < rows.shape[1] else rows
    maps = [values[name_of(head)][0].astype(np.float64) for head in heads]
    raw = [m.reshape(-1, rows.shape[1], m[0].size)[:, 2:4].swapaxes(1, 2) for m in maps]
    numbers = [anchor for head in raw for anchor in head]  # each is (cells, 2)
    sizes = np.split(rows[:, 2:4], np.cumsum([len(anchor) for anchor in numbers])[:-1])
    for form, growth in (("yolov5", lambda t: (2 * sigmoid(t)) ** 2), ("yolov3", np.exp)):
        ratios = [size / growth(t) for size, t in zip(sizes, numbers, strict=True)]
        if all((ratio.std(0) < _SPREAD * np.median(ratio, 0)).all() for ratio in ratios):
            anchors = [float(f"{side:.3g}") for ratio in ratios for side in np.median(ratio, 0)]
            counts = tuple(len(head) for head in raw)
            return {"box_form": form, "anchors": tuple(anchors), "anchor_counts": counts}
    raise InputError("the decoded sizes follow the heads neither as in YOLOv5 nor as in YOLOv3")
