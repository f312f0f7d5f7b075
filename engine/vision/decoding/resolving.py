"""What a network's outputs mean: as the settings state it, or as their shapes show it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from msgspec.structs import replace

from engine.config.task import Task
from engine.errors import InputError
from engine.graph.values import Shape
from engine.net.decoding import Decoding
from engine.net.preprocessing import Preprocessing
from engine.vision.decoding.heads import Shapes, Size, evident_form, fit_heads, listed_outputs
from engine.vision.preprocess import in_words, upright_size
from engine.vision.sources import Input

# They can change without a new look at the outputs.
THRESHOLDS = (
    "score_threshold",
    "nms_threshold",
    "nms_candidates",
    "max_detections",
    "label_offset",
    "clip_boxes",
)


def resolve_decoding(
    task: Task,
    inputs: Shapes,
    outputs: Shapes,
    preprocessing: Mapping[str, Preprocessing],
    labels: Sequence[str] = (),
) -> Decoding:
    """Answers are about the first input that takes pictures."""
    if unknown := [name for name in task.heads if name not in outputs]:
        raise InputError(f"heads has '{unknown[0]}', but the outputs are {_described(outputs)}")
    chosen = {name: outputs[name] for name in task.heads or outputs}
    sources = [Input(name, shape, preprocessing[name], "auto") for name, shape in inputs.items()]
    batch = max((source.batch for source in sources), default=1)
    seen = next((source for source in sources if source.steps.layout), None)
    try:
        decoding = _resolved(task, chosen, batch, seen, len(labels))
    except InputError as error:
        raise InputError(f"{error.message}: {_described(chosen)}") from None
    return replace(decoding, **{key: getattr(task, key) for key in THRESHOLDS})


def _described(outputs: Shapes) -> str:
    return ", ".join(f"'{name}' is {in_words(shape)}" for name, shape in outputs.items())


def _resolved(task: Task, outputs: Shapes, batch: int, seen: Input | None, labels: int) -> Decoding:
    name = "detection" if task.task == "auto" and task.box_form != "auto" else task.task
    classes = labels and labels + task.label_offset
    if name == "tensors":
        return Decoding(name)
    if name in ("classification", "embedding") or (name == "auto" and seen is None):
        return _of_vector(name, outputs, batch, classes)
    if seen is None:
        raise InputError(f"task {name} is about a picture, and no input takes one")
    size = upright_size(seen.shape, seen.steps)[1:]
    shapes, channels_last = _upright_shapes(outputs, batch, size, seen.steps)
    common: dict[str, Any] = {"size": size, "channels_last": channels_last}
    if name == "auto":
        name = _evident_task(shapes, size, classes)
    if name == "auto":
        return _of_vector(name, outputs, batch, classes)
    if name == "detection":
        return replace(_of_boxes(task, shapes, size), **common)
    if len(shapes) > 1 or len(shape := next(iter(shapes.values()))) not in (2, 3):
        raise InputError(f"task {name} takes one map, which heads can choose")
    if name == "picture":
        common |= _levels(task, seen.steps, math.prod(shape[:-2]))
    return Decoding(name, tuple(shapes), **common)


def _of_vector(name: str, outputs: Shapes, batch: int, classes: int) -> Decoding:
    sizes = {output: math.prod(shape) // batch for output, shape in outputs.items()}
    vectors = [output for output, size in sizes.items() if size > 1 and size in outputs[output]]
    if classes and name != "embedding":
        if fitting := [output for output in vectors if sizes[output] == classes]:
            return Decoding("classification", (fitting[0],))
        if vectors or name != "auto":
            hint = " (a background in front takes label_offset 1)" * (classes + 1 in sizes.values())
            raise InputError(f"there are {classes} labels, but no output has as many classes{hint}")
    elif len(vectors) == len(outputs) == 1:
        return Decoding("embedding" if name == "embedding" else "classification", tuple(vectors))
    if name != "auto":
        raise InputError(f"task {name} takes one vector, which heads can choose")
    return Decoding("tensors")


def _upright_shapes(
    outputs: Shapes, batch: int, size: Size, steps: Preprocessing
) -> tuple[dict[str, Shape], tuple[str, ...]]:
    """The shapes as the decoders get the tensors, and the names of the maps in NHWC."""
    shapes, channels_last = {}, []
    for name, shape in outputs.items():
        if (batch > 1 or len(shape) > 2) and shape[:1] == (batch,):
            shape = shape[1:]
        is_table = len(shape) == 3 and shape[0] == 1 and shape[2] in (6, 7) and shape[1] > 7
        if len(shape) == 3 and not is_table and _is_channels_last(shape, size, steps):
            shape = (shape[2], *shape[:2])
            channels_last.append(name)
        if len(shape) == 3 and steps.transpose:
            shape = (shape[0], shape[2], shape[1])
        shapes[name] = shape
    return shapes, tuple(channels_last)


def _is_channels_last(shape: Shape, size: Size, steps: Preprocessing) -> bool:
    """The two axes that have the picture's proportions are its own. In doubt, as in the input."""
    height, width = size[::-1] if steps.transpose else size

    def fits(rows: int, columns: int) -> bool:  # to within the rounding of a cell on each axis
        return abs(rows * width - columns * height) < max(height, width)

    if fits(*shape[:2]) != fits(*shape[1:]):
        return fits(*shape[:2])
    return steps.layout == "NHWC"


def _evident_task(shapes: Shapes, size: Size, classes: int) -> Any:
    if evident_form(shapes, size):
        return "detection"
    if len(shapes) != 1 or len(shape := next(iter(shapes.values()))) not in (2, 3):
        return "auto"
    channels, (rows, columns) = math.prod(shape[:-2]), shape[-2:]
    zoom = round(rows / size[0])
    in_proportion = abs(rows * size[1] - columns * size[0]) < max(size) and min(rows, columns) > 1
    if in_proportion and (
        channels == classes or (classes and shape[-2:] == size and channels == 1)
    ):
        return "segmentation"
    if shape == size:
        return "segmentation"
    return "picture" if in_proportion and zoom > 1 and channels in (1, 3) else "auto"


def _of_boxes(task: Task, shapes: Shapes, size: Size) -> Decoding:
    form = evident_form(shapes, size) if task.box_form == "auto" else task.box_form
    if form is None:
        raise InputError("the outputs do not show how they state boxes, so set box_form")
    if listed := listed_outputs(form, shapes):
        return Decoding("detection", listed, box_form=form)
    heads = fit_heads(task, form, shapes, size)
    return Decoding(
        "detection",
        tuple(dict.fromkeys(name for head in heads for name in head.tensors)),
        box_form=form,
        heads=heads,
        score_function=task.score_function,
        background_class=task.background_class,
    )


def _levels(task: Task, steps: Preprocessing, channels: int) -> dict[str, Any]:
    if channels not in (1, 3):
        raise InputError("task picture takes a map of 1 or 3 channels")
    if task.picture_range:
        black, white = (np.array([level]) for level in task.picture_range)
    else:
        mean, scale = steps.mean.mean(axis=(1, 2)), steps.scale.ravel()
        black, white = ((level - mean) * scale for level in (0, 255))
    if (black == white).any():
        raise InputError("black and white are the same in the output picture: set picture_range")
    return {"black": black[:channels], "white": white[:channels], "color": steps.color}
