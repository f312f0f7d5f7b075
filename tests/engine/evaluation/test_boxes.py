import json

import numpy as np
import pytest
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

from engine import InputError
from engine.evaluation.measures.boxes import BoxMeasure
from engine.evaluation.measures.precision import Curves, match
from engine.evaluation.truth.beside import read_yolo
from engine.vision.answers import Detections

IDS, NAMES = [1, 2, 5, 9], ["person", "airplane", "dining table", "tv"]
PICTURES = [f"{number:03}.jpg" for number in range(24)]


def scenes(crowds=True):
    """For each picture, rows of class, left, top, width, height and crowd."""
    rng = np.random.default_rng(0)
    return [
        np.column_stack(
            [
                rng.integers(4, size=count),
                rng.integers(0, 50, (count, 2)),
                rng.integers(20, 50, (count, 2)),
                rng.random(count) < 0.15 * crowds,
            ]
        ).astype(float)
        for count in rng.integers(0, 6, len(PICTURES))
    ]


def answers(truth, noise, seed, classes=range(4)):
    """Each object twice, shaken, with coarse scores so that many tie."""
    rng, found = np.random.default_rng(seed), []
    for rows in truth:
        rows = np.repeat(rows, 2, axis=0)
        boxes = np.hstack([rows[:, 1:3], rows[:, 1:3] + rows[:, 3:5]])
        boxes += rng.normal(0, noise, boxes.shape)
        scores = rng.integers(1, 16, len(rows)) / 16
        order = np.argsort(-scores, kind="stable")
        numbers = np.array(classes)[rows[order, 0].astype(int)]
        found.append(Detections(boxes[order], scores[order], numbers))
    return found


def write_coco(path, truth):
    objects = [(n, row) for n, rows in enumerate(truth) for row in rows.tolist()]
    content = {
        "info": {},
        "images": [{"id": n, "file_name": f"val/{name}"} for n, name in enumerate(PICTURES)],
        "categories": [{"id": id, "name": name} for id, name in zip(IDS, NAMES, strict=True)],
        "annotations": [
            {"id": k, "image_id": n, "category_id": IDS[int(c)], "bbox": box}
            | {"area": box[2] * box[3], "iscrowd": int(crowd)}
            for k, (n, (c, *box, crowd)) in enumerate(objects, 1)
        ],
    }
    path.write_text(json.dumps(content))
    return path


def official(path, found):
    truth = COCO(path)
    results = [
        {"image_id": n, "category_id": IDS[c], "bbox": [x, y, right - x, bottom - y], "score": s}
        for n, own in enumerate(found)
        for (x, y, right, bottom), s, c in zip(own.boxes, own.scores, own.classes, strict=True)
    ]
    run = COCOeval(truth, truth.loadRes(results), "bbox")
    run.evaluate()
    run.accumulate()
    run.summarize()
    return pytest.approx(run.stats[:2], abs=1e-12)


def test_scores_equal_those_of_the_official_evaluation(tmp_path, sample_set, judged):
    truth = scenes()
    path = write_coco(tmp_path / "truth.json", truth)
    good, poor = answers(truth, 1, 1), answers(truth, 5, 2)
    test = sample_set(PICTURES, may_shift=False, ground_truth=path, coco_classes="order")
    measure = BoxMeasure(test, 0.5)
    metrics = judged(measure, good, poor)
    assert [metrics[name].reference for name in ("map", "ap50")] == official(path, good)
    assert [metrics[name].quantized for name in ("map", "ap50")] == official(path, poor)
    low, high = metrics["map"].interval
    assert low < metrics["map"].difference < high < 0
    assert {change.effect for change in measure.changed} >= {"worse", "better"}


def test_a_weight_counts_as_that_many_copies_of_the_picture():
    rng, matches = np.random.default_rng(3), []
    for rows in scenes():
        found = np.repeat(rows, 2, axis=0)
        found[:, 1:] += rng.normal(0, 3, found[:, 1:].shape)
        matches.append(match(rows, found))
    weights = rng.integers(0, 4, len(matches))
    copies = [own for own, weight in zip(matches, weights, strict=True) for _ in range(weight)]
    expected = Curves(copies)(np.ones((1, len(copies)), int))
    for name, value in Curves(matches)(weights[None]).items():
        assert value == pytest.approx(expected[name])


@pytest.mark.parametrize(
    ("classes", "labels"),
    [
        (range(4), ()),
        (range(1, 5), ()),
        (IDS, ()),
        ([id - 1 for id in IDS], ()),
        ([3, 0, 1, 2], ("Aeroplane", "diningtable", "tvmonitor", "person")),
    ],
)
def test_the_models_numbering_is_found_out(classes, labels, tmp_path, sample_set, judged):
    truth = scenes()
    path = write_coco(tmp_path / "truth.json", truth)
    found = answers(truth, 1, 1, classes)
    measure = BoxMeasure(sample_set(PICTURES, labels, ground_truth=path), 0.5)
    measure.choose_numbering(
        measure.trial(own, own, measure.truth(place), (200, 100)) for place, own in enumerate(found)
    )
    metrics = judged(measure, found, found)
    assert [metric.reference for metric in metrics.values()] == official(path, answers(truth, 1, 1))
    assert metrics["map"].interval == (0, 0)
    assert not measure.changed


def test_yolo_files_are_found_and_score_as_the_same_boxes_in_json(tmp_path, sample_set, judged):
    truth = scenes(crowds=False)
    (tmp_path / "labels").mkdir()
    for name, rows in zip(PICTURES, truth, strict=True):
        lines = [
            f"{c:.0f}\t{(x + w / 2) / 200} {(y + h / 2) / 100} {w / 200} {h / 100}\r\n"
            for c, x, y, w, h, _ in rows
        ]
        if lines:  # a picture with no objects has no file
            (tmp_path / "labels" / name).with_suffix(".txt").write_text("".join(lines), "utf_8_sig")
    found = answers(truth, 2, 1)
    metrics = judged(BoxMeasure(sample_set(PICTURES), 0.5), found, found)
    expected = official(write_coco(tmp_path / "truth.json", truth), found)
    assert [metric.quantized for metric in metrics.values()] == expected


def test_a_yolo_outline_counts_as_its_box(tmp_path):
    (tmp_path / "a.txt").write_text("2 0.1 0.2 0.5 0.2 0.3 0.9\n")
    assert read_yolo(tmp_path / "a.txt") == pytest.approx(np.array([[2, 0.1, 0.2, 0.4, 0.7, 0]]))


@pytest.mark.parametrize("line", ["0 120 80 30 30", "cat .5 .5 .1 .1", "0 0,5 0,5 0,1 0,1", "0 .5"])
def test_a_bad_yolo_line_is_named(line, tmp_path):
    (tmp_path / "a.txt").write_text(f"0 .5 .5 .1 .1\n{line}\n")
    with pytest.raises(InputError, match=r"a\.txt:2: "):
        read_yolo(tmp_path / "a.txt")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("[]", "not COCO's JSON"),
        ('{"images": [], "annotations": []}', "categories"),
        ('{"images": [], "annotations": [], "categories": []}', "none of the test samples"),
    ],
)
def test_other_json_is_refused(content, message, tmp_path, sample_set):
    (tmp_path / "truth.json").write_text(content)
    with pytest.raises(InputError, match=message):
        BoxMeasure(sample_set(PICTURES, ground_truth=tmp_path / "truth.json"), 0.5)


def test_without_labels_floats_confident_boxes_are_the_truth(sample_set, judged):
    boxes = np.array([[0, 0, 10, 10], [50, 50, 70, 70], [20, 20, 30, 30.0]])
    scores, classes = np.array([0.9, 0.8, 0.1]), np.array([0, 0, 0])
    whole, first = (
        Detections(boxes, scores, classes),
        Detections(boxes[:1], scores[:1], classes[:1]),
    )
    measure = BoxMeasure(sample_set(PICTURES[:2]), 0.5)
    assert judged(measure, [whole, whole], [whole, first]) == {}
    assert measure.agreement()["ap50"].value == pytest.approx(76 / 101)  # three boxes of four
    assert [change.sample for change in measure.changed] == ["001.jpg"]
