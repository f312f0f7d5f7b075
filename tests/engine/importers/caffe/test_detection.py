"""SSD and R-CNN layers against OpenCV, or against plain loops where OpenCV differs from Caffe."""

import itertools
import math

import cv2
import numpy as np
import pytest

from engine.errors import InputError
from engine.importers.caffe import load_caffe
from tests.caffe_files import input_layer, layer, write_caffe

F = np.float32


def random(*shape, seed=0):
    return np.random.default_rng(seed).normal(size=shape).astype(F)


def run(folder, text, **inputs):
    head = "".join(input_layer(array.shape, name) for name, array in inputs.items())
    return load_caffe(*write_caffe(folder, head + text), {}).run(inputs)


def run_opencv(folder, **inputs):
    net = cv2.dnn.readNetFromCaffe(str(folder / "net.prototxt"))
    for name, array in inputs.items():
        net.setInput(array, name)
    return net.forward()


def priors(fields, name="y"):
    return layer("PriorBox", name, ["cells", "data"], f"prior_box_param {{ {fields} }}")


PICTURE = {"cells": random(1, 2, 3, 5), "data": random(1, 3, 48, 100)}
VARIANCES = "variance: 0.1 variance: 0.15 variance: 0.2 variance: 0.25"


@pytest.mark.parametrize(
    "fields",
    [
        f"min_size: 20 max_size: 45 aspect_ratio: 2 aspect_ratio: 3 clip: true {VARIANCES}",
        "min_size: 8 min_size: 16 aspect_ratio: 2 flip: false clip: false step: 12 variance: 0.3",
        "min_size: 8 step_h: 10 step_w: 14 offset: 0.25 clip: false variance: 0.1",
    ],
)
def test_prior_box_matches_opencv(tmp_path, fields):
    actual = run(tmp_path, priors(fields), **PICTURE)["y"]
    np.testing.assert_allclose(actual, run_opencv(tmp_path, **PICTURE), atol=1e-6)


def detector(fields):
    fields = f"detection_output_param {{ num_classes: 3 confidence_threshold: 0.3 {fields} }}"
    text = priors(f"min_size: 30 aspect_ratio: 2 clip: false {VARIANCES}", "priors")
    return text + layer("DetectionOutput", "y", ["offsets", "scores", "priors"], fields)


@pytest.mark.parametrize(
    "fields",
    [
        "code_type: CENTER_SIZE keep_top_k: 12 share_location: true background_label_id: 0",
        "code_type: CORNER keep_top_k: 80 share_location: true background_label_id: 2",
        "code_type: CENTER_SIZE keep_top_k: 80 share_location: false background_label_id: 0",
    ],
)
def test_detection_output_matches_opencv(tmp_path, fields):
    sets = 3 if "location: false" in fields else 1
    inputs = PICTURE | {"offsets": random(1, 180 * sets) / 3, "scores": random(1, 135, seed=1)}
    text = detector(f"{fields} nms_param {{ nms_threshold: 0.4 top_k: 15 }}")
    actual = run(tmp_path, text, **inputs)["y"]
    assert np.count_nonzero(actual[..., 2]) >= 12
    best_first = actual[:, :, np.argsort(-actual[0, 0, :, 2], kind="stable")]  # as in OpenCV
    np.testing.assert_allclose(best_first, run_opencv(tmp_path, **inputs), atol=1e-5)


def test_offsets_may_hold_their_variances_already(tmp_path):
    offsets, inputs = random(45, 4), PICTURE | {"scores": random(1, 135, seed=1)}
    plain = run(tmp_path, detector("keep_top_k: 9"), offsets=offsets.reshape(1, -1), **inputs)
    scaled = (offsets * F([0.1, 0.15, 0.2, 0.25])).reshape(1, -1)
    text = detector("keep_top_k: 9 variance_encoded_in_target: true")
    np.testing.assert_array_equal(run(tmp_path, text, offsets=scaled, **inputs)["y"], plain["y"])


def test_detections_of_a_batch_are_followed_by_zeros(tmp_path):
    scores = np.zeros((2, 45, 3), F)
    scores[0, 4, 1], scores[1, 40, 2] = 0.9, 0.8
    inputs = {"offsets": np.zeros((2, 180), F), "scores": scores.reshape(2, -1)}
    (rows,) = run(tmp_path, detector("keep_top_k: 5"), **PICTURE, **inputs)["y"][0]
    np.testing.assert_allclose(rows[:2, :3], [[0, 1, 0.9], [1, 2, 0.8]])
    assert rows.shape == (10, 7) and not rows[2:].any()


def overlap(a, b):
    def area(x1, y1, x2, y2):
        return max(x2 - x1 + 1, 0) * max(y2 - y1 + 1, 0)

    shared = area(*map(max, a[:2], b[:2]), *map(min, a[2:], b[2:]))
    return shared / (area(*a) + area(*b) - shared)


# The anchors that py-faster-rcnn lists for its default settings, counted from zero.
ANCHORS = [
    *([-84, -40, 99, 55], [-176, -88, 191, 103], [-360, -184, 375, 199]),
    *([-56, -56, 71, 71], [-120, -120, 135, 135], [-248, -248, 263, 263]),
    *([-36, -80, 51, 95], [-80, -168, 95, 183], [-168, -344, 183, 359]),
]


def proposals_by_loop(scores, offsets, height, width, zoom):
    candidates = []
    for y, x, a in np.ndindex(*scores.shape[2:], 9):
        box = [0] * 4
        for axis, (cell, limit) in enumerate([(x, width), (y, height)]):
            size = ANCHORS[a][axis + 2] - ANCHORS[a][axis] + 1
            centre = ANCHORS[a][axis] + 16 * cell + size * (0.5 + offsets[0, 4 * a + axis, y, x])
            half = size * math.exp(offsets[0, 4 * a + axis + 2, y, x]) / 2
            box[axis::2] = [min(max(centre + side, 0), limit - 1) for side in (-half, half)]
        if min(box[2] - box[0], box[3] - box[1]) + 1 >= 16 * zoom:
            candidates.append((scores[0, 9 + a, y, x], box))
    kept = []
    for score, box in sorted(candidates, reverse=True):
        if all(overlap(box, other[2:]) <= 0.7 for other in kept):
            kept.append([score, 0, *box])
    return np.array(kept)


def python_proposal(text):
    fields = f'python_param {{ module: "absent" layer: "ProposalLayer" param_str: "{text}" }}'
    return layer("Python", "y", ["scores", "offsets", "info"], fields, ["y", "ranks"])


RPN = {
    "scores": random(1, 18, 5, 7),
    "offsets": random(1, 36, 5, 7, seed=1) / 2,
    "info": F([[80, 112, 1.5]]),
}


@pytest.mark.parametrize(
    "text",
    [
        python_proposal("'feat_stride': 16"),
        layer("Proposal", "y", list(RPN), "proposal_param { feat_stride: 16 }", ["y", "ranks"]),
    ],
)
def test_proposal_matches_a_loop(tmp_path, text):
    outputs = run(tmp_path, text, **RPN)
    actual = np.hstack([outputs["ranks"], outputs["y"]])
    expected = proposals_by_loop(RPN["scores"], RPN["offsets"], *RPN["info"][0])
    assert actual.shape == (300, 6) and len(expected) > 10
    np.testing.assert_allclose(actual[: len(expected)], expected, atol=1e-3)
    assert not actual[len(expected) :].any()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("'scales': [8, 16]", r"6 anchors need scores \[1, 12, 5, 7\]"),
        ("'depth': 3", "has 'depth'"),
        ("'scales': 3", "list of numbers"),
        ("{", "must be YAML"),
    ],
)
def test_a_faulty_proposal_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as caught:
        run(tmp_path, python_proposal(text), **RPN)
    assert (caught.value.layer, caught.value.line) == ("y", 4)


def regions(count, images):
    rng = np.random.default_rng(2)
    starts = rng.uniform(0, 40, (count, 2))
    corners = [starts, starts + rng.uniform(0, 30, (count, 2))]
    return np.hstack([rng.integers(0, images, (count, 1)), *corners]).astype(F)


def pooling(kind, fields):
    message = {"ROIPooling": "roi_pooling", "PSROIPooling": "psroi_pooling"}[kind]
    return layer(kind, "y", ["data", "rois"], f"{message}_param {{ spatial_scale: 0.25 {fields} }}")


def test_roi_pooling_matches_opencv(tmp_path):
    inputs = {"data": random(2, 3, 11, 14), "rois": regions(40, 2)}
    actual = run(tmp_path, pooling("ROIPooling", "pooled_h: 2 pooled_w: 4"), **inputs)["y"]
    np.testing.assert_array_equal(actual, run_opencv(tmp_path, **inputs))


def test_psroi_pooling_matches_opencv(tmp_path):
    inputs = {"data": random(2, 12, 11, 14), "rois": regions(40, 2)}
    actual = run(tmp_path, pooling("PSROIPooling", "output_dim: 3 group_size: 2"), **inputs)["y"]
    np.testing.assert_allclose(actual, run_opencv(tmp_path, **inputs), atol=1e-6)


def test_a_region_of_no_image_is_refused(tmp_path):
    text = pooling("ROIPooling", "pooled_h: 2 pooled_w: 4")
    with pytest.raises(InputError, match="layer 'y': a region is of image 1, in a batch of 1"):
        run(tmp_path, text, data=random(1, 3, 11, 14), rois=regions(9, 2))


def darknet_reorg(x, rows, columns):
    _, channels, height, width = x.shape
    planes, result = channels // (rows * columns), np.zeros_like(x)
    for c, y, i in itertools.product(range(channels), range(height), range(width)):
        down, across = divmod(c // planes, columns)
        row = (c % planes * height + y) * rows + down
        result[0, c, y, i] = x.flat[(row * width + i) * columns + across]
    return result.reshape(1, -1, height // rows, width // columns)


def test_reorg_matches_opencv(tmp_path):
    x = random(2, 8, 4, 6)
    actual = run(tmp_path, layer("Reorg", "y", "data", "reorg_param { stride: 2 }"), data=x)["y"]
    write_caffe(tmp_path, input_layer(x.shape) + layer("Reorg", "y", "data", ""))
    np.testing.assert_array_equal(actual, run_opencv(tmp_path, data=x))


def test_reversed_reorg_spreads_channels_over_space(tmp_path):
    x, text = random(1, 8, 3, 5), layer("Reorg", "y", "data", "reorg_param {stride:2 reverse:true}")
    actual = run(tmp_path, text, data=x)["y"]
    for down, across in np.ndindex(2, 2):
        first = 2 * (2 * down + across)
        np.testing.assert_array_equal(actual[..., down::2, across::2], x[:, first : first + 2])


@pytest.mark.parametrize(("rows", "columns"), [(2, 2), (2, 3)])
def test_pass_through_has_darknets_order(tmp_path, rows, columns):
    x, fields = random(1, 12, 4, 6), f"block_height: {rows} block_width: {columns}"
    text = layer("PassThrough", "y", "data", f"pass_through_param {{ {fields} }}")
    np.testing.assert_array_equal(run(tmp_path, text, data=x)["y"], darknet_reorg(x, rows, columns))
