"""Fitting a detector's settings to the shapes of its outputs."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from engine.config.task import Task
from engine.errors import InputError
from engine.graph.values import Shape
from engine.net.decoding import Head, Pair
from engine.vision.decoding.boxes import DISTANCE_BINS

Shapes = Mapping[str, Shape]  # without the batch axis, and maps as CHW
Size = tuple[int, int]

_USUAL_STRIDES = ((8, 16, 32), (8, 16, 32, 64), (16, 32), (4, 8, 16, 32))
_WITH_PRIORS = ("ssd", "ssd_yx", "rpn")
_WITH_ANCHORS = ("yolov3", "yolov5", "windows", *_WITH_PRIORS)
_BOX_CHANNELS = {"yolov8": 4 * DISTANCE_BINS}
_WITH_OBJECTNESS = ("yolov3", "yolov5", "yolox", "fractions")


class _Level(NamedTuple):
    tensors: list[str]
    rows: int
    columns: int


def evident_form(shapes: Shapes, size: Size) -> str | None:
    """The form of outputs that nothing but a detector has."""
    forms = list(shapes.values())
    if _tflite_order(shapes):
        return "tflite"
    if _rcnn_order(shapes):
        return "rcnn"
    if len(forms) == 1 and len(form := forms[0]) == 3 and form[::2] == (1, 7) != size[::-1]:
        return "detection_output" if form[1] != 7 else None
    if len(forms) == 1 and len(form) == 2:
        if form[1] > 5 and _usual_strides(form[0], 3, size):
            return "yolov5_decoded"
        if form[1] > 5 and _usual_strides(form[0], 1, size):
            return "yolox"
        return "yolov8_decoded" if form[0] > 4 and _usual_strides(form[1], 1, size) else None
    return None


def listed_outputs(form: str, shapes: Shapes) -> tuple[str, ...] | None:
    """The outputs of a form that is a list of boxes, in order. None for a form that has heads."""
    first = next(iter(shapes.values()))
    is_table = len(shapes) == 1 and len(first) >= 2 and math.prod(first[:-2]) == 1
    needs = {
        "detection_output": (is_table and first[-1] == 7, "one output with rows of 7"),
        "corners": (is_table and first[-1] == 6, "one output with rows of 6"),
        "yolov5_decoded": (is_table and min(first[-2:]) > 5, "one output with rows of 6 or more"),
        "yolov8_decoded": (is_table and min(first[-2:]) > 4, "one output with rows of 5 or more"),
        "tflite": (bool(_tflite_order(shapes)), "boxes, classes, scores and their count"),
        "rcnn": (bool(_rcnn_order(shapes)), "scores, moves, and the regions as an extra output"),
    }
    if form not in needs:
        return None
    if not needs[form][0]:
        raise InputError(f"box_form {form} takes {needs[form][1]}")
    return _tflite_order(shapes) or _rcnn_order(shapes) or tuple(shapes)


def _rcnn_order(shapes: Shapes) -> tuple[str, ...]:
    """Regions, the classes' scores, and the moves of each class or of all."""
    if len(shapes) == 3 and len({shape[:1] for shape in shapes.values()}) == 1:
        for names in itertools.permutations(shapes):
            regions, scores, moves = (math.prod(shapes[name][1:]) for name in names)
            if regions == 5 and scores > 1 and moves in (4 * scores, 8):
                return names
    return ()


def _tflite_order(shapes: Shapes) -> tuple[str, ...]:
    """Boxes, classes, scores and count. TensorFlow 2 has scores, boxes, count, classes."""
    names, sizes = list(shapes), [math.prod(shape) for shape in shapes.values()]
    for order in ((0, 1, 2, 3), (1, 3, 0, 2)) if len(names) == 4 else ():
        boxes, classes, scores, count = (sizes[index] for index in order)
        if shapes[names[order[0]]][-1] == 4 and boxes == 4 * classes == 4 * scores and count == 1:
            return tuple(names[index] for index in order)
    return ()


def fit_heads(task: Task, form: str, shapes: Shapes, size: Size) -> tuple[Head, ...]:
    joined = all(len(shape) < 3 for shape in shapes.values())
    levels = _joined_levels(task, form, shapes, size) if joined else _map_levels(task, shapes)
    strides = _for_each_head("strides", task.strides, len(levels))
    offsets = _for_each_head("anchor_offsets", task.anchor_offsets, len(levels))
    anchors, gains = _anchors(task, form, len(levels)), _gains(task, form, len(levels))
    counts = [level.rows * level.columns * len(a) for level, a in zip(levels, anchors, strict=True)]
    heads = []
    for index, (tensors, rows, columns) in enumerate(levels):
        stride = _stride(form, rows, columns, size, anchors[index][0])
        if strides and form != "windows" and abs(size[1] / strides[index] - columns) > 2:
            raise InputError(f"a stride of {strides[index]:g} does not give {columns} columns")
        described = sum(counts) if joined else counts[index]
        ordered, classes = _in_channel_order(form, {n: shapes[n] for n in tensors}, described)
        heads.append(
            Head(
                ordered,
                rows,
                columns,
                (strides[index], strides[index]) if strides else stride,
                anchors[index],
                classes,
                gains[index],
                offsets[index],
                sum(counts[:index]) if joined else None,
            )
        )
    return tuple(heads)


def _stride(form: str, rows: int, columns: int, size: Size, anchor: Pair) -> Pair:
    if form != "windows":
        return size[1] / columns, size[0] / rows
    across, down = (
        (size[1] - anchor[0]) / max(columns - 1, 1),
        (size[0] - anchor[1]) / max(rows - 1, 1),
    )
    return round(across), round(down)


def _map_levels(task: Task, shapes: Shapes) -> list[_Level]:
    grids: dict[Shape, list[str]] = {}
    for name, shape in shapes.items():
        if len(shape) not in (3, 4):
            raise InputError(f"'{name}' is no grid of cells: name the detector's outputs in heads")
        grids.setdefault(shape[1:3], []).append(name)
    levels = [_Level(names, *grid) for grid, names in grids.items()]
    return levels if task.heads else sorted(levels, key=lambda level: -level.rows * level.columns)


def _joined_levels(task: Task, form: str, shapes: Shapes, size: Size) -> list[_Level]:
    """The grids of outputs that list the anchors of all heads."""
    strides: Sequence[float] | None = task.strides
    if not strides and form not in _WITH_PRIORS:
        per_cell = 3 if form in _WITH_ANCHORS else 1
        strides = _usual_strides(next(iter(shapes.values()))[0], per_cell, size)
    if not strides:
        raise InputError("the heads are joined, so their grids cannot be seen: set strides")
    return [_Level(list(shapes), *_grid(size, stride)) for stride in strides]


def _grid(size: Size, stride: float) -> Size:
    # A stride such as 300 / 19 is typed with a few decimals.
    return math.ceil(size[0] / stride - 0.02), math.ceil(size[1] / stride - 0.02)


def _usual_strides(rows: int, per_cell: int, size: Size) -> tuple[int, ...] | None:
    for strides in _USUAL_STRIDES:
        cells = sum(math.prod(_grid(size, stride)) for stride in strides)
        if rows == per_cell * cells and min(size) >= 2 * strides[-1]:
            return strides
    return None


def _for_each_head(key: str, values: tuple[float, ...], heads: int) -> tuple[float, ...]:
    if len(values) not in (0, 1, heads):
        raise InputError(f"{key} has {len(values)} numbers, but there are {heads} heads")
    return values * heads if len(values) == 1 else values


def _anchors(task: Task, form: str, heads: int) -> list[tuple[Pair, ...]]:
    if form not in _WITH_ANCHORS:
        if task.anchors:
            raise InputError(f"box_form {form} has no anchors, but some are set")
        return [((1.0, 1.0),)] * heads
    counts = task.anchor_counts or (len(task.anchors) // 2 // heads,) * heads
    if len(counts) != heads:
        raise InputError(f"anchor_counts has {len(counts)} numbers, but there are {heads} heads")
    if not task.anchors or len(task.anchors) != 2 * sum(counts):
        raise InputError(
            f"anchors has {len(task.anchors)} numbers, but box_form {form} takes a width and a "
            f"height for each anchor of {heads} heads"
        )
    pairs = zip(task.anchors[::2], task.anchors[1::2], strict=True)
    return [tuple(itertools.islice(pairs, count)) for count in counts]


def _gains(task: Task, form: str, heads: int) -> list[tuple[float, ...]]:
    if form == "yolov3":
        return [(gain,) for gain in _for_each_head("box_gains", task.box_gains or (1.0,), heads)]
    if len(task.box_gains) not in (0, 4 * (form in _WITH_PRIORS)):
        wanted = "four" if form in _WITH_PRIORS else "no"
        raise InputError(f"box_form {form} takes {wanted} box_gains")
    usual = (1.0,) * 4 if form == "rpn" else (0.1, 0.1, 0.2, 0.2)
    return [task.box_gains or usual if form in _WITH_PRIORS else ()] * heads


def _in_channel_order(form: str, shapes: Shapes, anchors: int) -> tuple[tuple[str, ...], int]:
    """A head's tensors as box, objectness and classes, and the number of classes."""
    if any(math.prod(shape) % anchors for shape in shapes.values()):
        raise InputError(f"{', '.join(shapes)} cannot describe {anchors} anchors alike")
    channels = {name: math.prod(shape) // anchors for name, shape in shapes.items()}
    box, has_objectness = _BOX_CHANNELS.get(form, 4), form in _WITH_OBJECTNESS
    waiting, ordered = list(shapes), []
    if len(waiting) > 1:
        for wanted in (box, 1) if has_objectness else (box,):
            ordered += [name for name in waiting if channels[name] == wanted][:1]
            waiting = [name for name in waiting if name not in ordered]
        if form == "rpn":  # beside its two classes there may be landmarks
            waiting = [name for name in waiting if channels[name] == 2][:1]
    parts_fit = len(waiting) == 1 and len(ordered) in (0, 1 + has_objectness)
    classes = sum(channels[name] for name in ordered + waiting) - box - has_objectness
    if not parts_fit or classes < 1:
        raise InputError(
            f"box_form {form} takes {box} numbers for each box, {'objectness, ' * has_objectness}"
            f"and the classes, but {', '.join(f'{n} has {c}' for n, c in channels.items())}"
        )
    return (*ordered, *waiting), classes
