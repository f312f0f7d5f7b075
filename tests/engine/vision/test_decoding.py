"""Each form is given one box, in numbers worked out by hand from the form's published formula."""

import math

import cv2
import numpy as np
import pytest

from engine.config.feed import Feed
from engine.config.task import Task
from engine.errors import InputError
from engine.vision import decode, resolve_decoding, resolve_preprocessing
from engine.vision.placement import Placement

INPUT = (1, 3, 64, 96)  # its grids are 8x12, 4x6 and 2x3: 126 cells
LOW = -9.0


def resolved(shapes, labels=(), input=INPUT, **settings):
    steps = {"x": resolve_preprocessing(Feed(), "x", input)}
    return resolve_decoding(Task(**settings), {"x": input}, shapes, steps, labels)


def answer(outputs, placement=None, input=INPUT, **settings):
    shapes = {name: tensor.shape for name, tensor in outputs.items()}
    return decode(resolved(shapes, input=input, **settings), outputs, placement)


def filled(shape, place, values, ground=LOW):
    tensor = np.full(shape, ground, np.float32)
    tensor[place] = values
    return tensor


def assert_one(found, corners, score, index):
    np.testing.assert_allclose(found.boxes, [corners], atol=0.02)
    np.testing.assert_allclose(found.scores, [score], atol=0.002)
    assert found.classes.tolist() == [index]


ANCHORS = (4, 4, 6, 6, 8, 8, 10, 20)
THIRD = math.log(3)  # its sigmoid is 0.75


@pytest.mark.parametrize("layout", ["NCHW", "NHWC", "five axes"])
@pytest.mark.parametrize(
    ("form", "corners"), [("yolov3", (45, 14, 75, 34)), ("yolov5", (52.75, 14, 75.25, 34))]
)
def test_anchored_heads_in_any_layout_and_order(form, corners, layout):
    coarse = filled((1, 14, 4, 6), np.s_[0, 7:, 1, 3], [THIRD, 0, THIRD, 0, THIRD, LOW, 0])
    outputs = {"coarse": coarse, "fine": np.full((1, 14, 8, 12), LOW)}
    if layout == "NHWC":
        outputs = {name: t.transpose(0, 2, 3, 1) for name, t in outputs.items()}
    elif layout == "five axes":
        outputs = {
            n: np.moveaxis(t.reshape(1, 2, 7, *t.shape[2:]), 2, 4) for n, t in outputs.items()
        }
    assert_one(answer(outputs, box_form=form, anchors=ANCHORS), corners, 0.375, 1)


def test_yolox_joined_or_in_branches():
    box = [0.5, 0.25, math.log(2), 0]
    joined = filled((1, 126, 7), np.s_[0, 96 + 1 * 6 + 3], [*box, 0.75, 0.1, 0.5], ground=0)
    assert_one(answer({"y": joined}), (40, 12, 72, 28), 0.375, 1)
    at = np.s_[0, :, 1, 3]
    branches = {
        "classes": filled((1, 2, 4, 6), at, [LOW, 0]),
        "objectness": filled((1, 1, 4, 6), at, THIRD),
        "boxes": filled((1, 4, 4, 6), at, box),
    }
    assert_one(answer(branches, box_form="yolox"), (40, 12, 72, 28), 0.375, 1)


def test_a_yolox_that_decodes_its_own_boxes_is_told_apart():
    rows = filled((1, 126, 7), np.s_[0, 5], [56, 20, 32, 16, 0.75, 0.1, 0.5], ground=0)
    rows[0, -1, :2] = 80, 48
    assert_one(answer({"y": rows}), (40, 12, 72, 28), 0.375, 1)


def test_yolov8_takes_the_mean_of_each_sides_bins():
    head = filled((1, 66, 8, 12), np.s_[0, [1, 16 + 2, 32 + 3, 32 + 4, 48, 65], 3, 5], 0, -30)
    assert_one(answer({"y": head}, box_form="yolov8"), (36, 12, 72, 28), 0.5, 1)


@pytest.mark.parametrize("unit", [(1, 1, 1, 1), (96, 64, 96, 64)])
def test_decoded_outputs_are_known_by_their_shapes(unit):
    box = np.divide([56, 20, 32, 16], unit)
    v5 = filled((1, 378, 7), np.s_[0, 9], [*box, 0.8, 0.1, 0.5], ground=0)
    assert_one(answer({"y": v5}), (40, 12, 72, 28), 0.4, 1)
    v8 = filled((1, 6, 126), np.s_[0, :, 9], [*box, 0.1, 0.5], ground=0)
    assert_one(answer({"y": v8}), (40, 12, 72, 28), 0.5, 1)


def test_ssd_heads_apart_or_joined():
    moves = filled((1, 8, 4, 6), np.s_[0, 4:, 1, 3], [2, 0, 5 * math.log(2), 0], ground=0)
    scores = np.tile(np.float32([9, 0, 0] * 2)[:, None, None], (1, 1, 4, 6))
    scores[0, 3:, 1, 3] = 0, LOW, THIRD
    settings = {"box_form": "ssd", "anchors": (8, 8, 10, 20), "score_threshold": 0.3}
    assert_one(answer({"s": scores, "m": moves}, **settings), (48, 14, 68, 34), 0.75, 2)
    rows = {n: t.transpose(0, 2, 3, 1).reshape(1, 48, -1) for n, t in (("m", moves), ("s", scores))}
    assert_one(answer(rows, strides=(16,), label_offset=1, **settings), (48, 14, 68, 34), 0.75, 1)


def test_boxes_that_the_model_has_chosen():
    rows = filled((1, 1, 20, 7), np.s_[0, 0, 0], [0, 3, 0.9, 0.25, 0.25, 0.5, 1.5], ground=0)
    assert_one(answer({"y": rows}), (24, 16, 48, 64), 0.9, 3)
    assert_one(answer({"y": rows}, clip_boxes=False), (24, 16, 48, 96), 0.9, 3)
    boxes = np.float32([[[0.25, 0.5, 1, 0.75]] * 3])
    four = {"b": boxes, "c": np.float32([[3, 1, 1]]), "s": np.full((1, 3), 0.9), "n": np.ones(1)}
    assert_one(answer(four), (48, 16, 72, 64), 0.9, 3)


def test_regions_are_moved_by_their_class():
    outputs = {
        "moves": filled((2, 12), np.s_[0, 8:], [0.5, 0, 0, 0], ground=0),
        "scores": np.float32([[0.1, 0.1, 0.8], [0, 1, 0]]),
        "regions": np.float32([[0, 10, 10, 29, 19], [0] * 5]),
    }
    assert_one(answer(outputs), (20, 10, 40, 20), 0.8, 2)


def test_suppression_keeps_what_opencv_keeps():
    random = np.random.default_rng(0)
    rows = random.random((378, 8)) * [60, 30, 20, 20, 1, 1, 1, 1] + [16, 16, 8, 8, 0, 0, 0, 0]
    found = answer({"y": rows[None]}, max_detections=378)
    scores, classes = rows[:, 4] * rows[:, 5:].max(1), rows[:, 5:].argmax(1)
    rectangles = np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]])
    kept = cv2.dnn.NMSBoxesBatched(
        rectangles.tolist(), scores.tolist(), classes.tolist(), 0.25, 0.45
    )
    assert 20 < len(kept) < (scores > 0.25).sum()
    np.testing.assert_allclose(found.scores, scores[kept], rtol=1e-5)
    few = answer({"y": rows[None]}, nms_candidates=1)
    np.testing.assert_allclose(
        np.sort(few.scores), np.sort([scores[classes == c].max() for c in range(3)]), rtol=1e-5
    )


def test_a_mask_is_laid_on_the_original_picture():
    scores = filled((1, 3, 2, 3), np.s_[0, 2, 0, 2], 1, ground=0)
    cropped = Placement(2, 5, 64, 160, left=-32)
    found = answer({"y": scores}, cropped, task="segmentation")
    assert found.classes.tolist() == [[-1, 0, 0, 2, -1], [-1, 0, 0, 0, -1]]


def test_pictures_and_embeddings():
    found = answer({"y": np.full((1, 3, 128, 192), 0.5)}, picture_range=(-1, 1))
    assert (found.pixels.shape, found.pixels.max()) == ((128, 192, 3), 191)
    np.testing.assert_allclose(
        answer({"y": np.float32([[3, 4]])}, task="embedding").vector, [0.6, 0.8]
    )


def test_each_row_of_a_batch_has_its_own_answer():
    decoding = resolved({"y": (2, 3)}, input=(2, 3, 8, 8), label_offset=1)
    assert decode(decoding, {"y": np.arange(6.0).reshape(2, 3)}, None, 1, 2).scores.tolist() == [
        4,
        5,
    ]


@pytest.mark.parametrize(
    ("shapes", "labels", "task"),
    [
        ({"y": (1, 10, 1, 1)}, "", "classification"),
        ({"box": (1, 4), "face": (1, 2)}, "ny", "classification"),
        ({"y": (1, 10, 8, 12)}, "", "tensors"),
        ({"y": (1, 3, 64, 96)}, "", "tensors"),
        ({"y": (1, 4, 8, 12)}, "abcd", "segmentation"),
        ({"y": (1, 64, 96)}, "", "segmentation"),
        ({"y": (1, 100, 85)}, "", "tensors"),
    ],
)
def test_the_task_is_taken_only_where_shapes_leave_no_doubt(shapes, labels, task):
    assert resolved(shapes, labels).task == task


@pytest.mark.parametrize(
    ("shape", "settings", "message"),
    [
        ((1, 14, 4, 6), {"task": "detection"}, "set box_form: 'y' is 1x14x4x6"),
        ((1, 14, 4, 6), {"box_form": "yolov5"}, "anchors has 0 numbers"),
        ((1, 14, 4, 6), {"box_form": "yolov5", "anchors": (1,) * 6}, "cannot describe"),
        ((1, 14, 4, 6), {"box_form": "yolov8"}, "takes 64 numbers"),
        ((1, 14, 4, 6), {"box_form": "yolox", "strides": (8,)}, "stride of 8 does not"),
        ((1, 14, 4, 6), {"box_form": "tflite"}, "takes boxes, classes"),
        ((1, 14, 4, 6), {"task": "picture"}, "1 or 3 channels"),
        ((1, 14, 4, 6), {"heads": ("z",)}, "heads has 'z'"),
        ((1, 100, 85), {"box_form": "yolox"}, "set strides"),
        ((1, 4), {"labels": "abc"}, "3 labels.*label_offset 1"),
    ],
)
def test_settings_that_do_not_fit_are_refused(shape, settings, message):
    with pytest.raises(InputError, match=message):
        resolved({"y": shape}, **settings)


def test_a_label_offset_must_leave_a_class():
    scores = {"y": np.float32([[1, 2, 3]])}
    assert decode(resolved({"y": (1, 3)}, label_offset=2), scores).scores.tolist() == [3]
    with pytest.raises(InputError, match="label_offset is 3, which leaves none of the 3 classes"):
        decode(resolved({"y": (1, 3)}, label_offset=3), scores)
