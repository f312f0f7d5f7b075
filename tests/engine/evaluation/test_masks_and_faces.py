import itertools
import json

import numpy as np
import pytest
from PIL import Image

from engine import InputError
from engine.evaluation.measures.faces import FaceMeasure
from engine.evaluation.measures.masks import MaskMeasure
from engine.evaluation.truth import pairs
from engine.vision.answers import Embedding, Mask

FACES = [
    f"{name}/{name}_{n:04}.jpg" for name in ("Ann_B", "Bo", "Cy", "Di", "Ed") for n in (1, 2, 3, 4)
]


def mean_iou(truth, found):
    judged = truth != 255
    return np.mean(
        [
            ((truth == n) & (found == n)).sum() / (((truth == n) | (found == n)) & judged).sum()
            for n in np.unique(truth[judged])
        ]
    )


@pytest.mark.parametrize("mode", ["L", "P", "RGB"])
def test_miou_is_over_all_judged_pixels(mode, tmp_path, sample_set, judged):
    rng = np.random.default_rng(0)
    truth = rng.choice(np.array([0, 1, 3, 255], np.uint8), (6, 10, 20))
    sides = [
        np.where((rng.random(truth.shape) < p) | (truth == 255), rng.integers(5, size=20), truth)
        for p in (0.1, 0.4)
    ]
    for number, classes in enumerate(truth):
        Image.fromarray(classes).convert(mode).save(tmp_path / f"{number}.PNG")
    measure = MaskMeasure(sample_set([f"{n}.jpg" for n in range(6)], ground_truth=tmp_path))
    metrics = judged(measure, *(map(Mask, side) for side in sides))
    found = metrics["miou"]
    assert (found.reference, found.quantized) == pytest.approx([mean_iou(truth, s) for s in sides])
    assert found.interval[1] < 0
    assert metrics["pixel_accuracy"].quantized == (sides[1] == truth)[truth != 255].mean()
    assert measure.agreement()["pixel_accuracy"].value == (sides[0] == sides[1]).mean()
    assert [change.effect for change in measure.changed] == ["worse"] * 6


@pytest.mark.parametrize(
    ("picture", "message"),
    [(Image.new("RGB", (20, 10), "red"), "has colours"), (Image.new("L", (9, 9)), "is 9x9")],
)
def test_an_unfit_mask_is_refused(picture, message, tmp_path, sample_set, judged):
    picture.save(tmp_path / "a.png")
    answers = [Mask(np.zeros((10, 20), int))]
    with pytest.raises(InputError, match=message):
        judged(MaskMeasure(sample_set(["a.jpg"], ground_truth=tmp_path)), answers, answers)


def test_outlines_are_painted_with_small_objects_on_top(tmp_path, sample_set, judged):
    def square(category, start, end):
        corners = [start, start, end, start, end, end, start, end]
        box = [start, start, end - start, end - start]
        return {"image_id": 1, "category_id": category, "bbox": box, "segmentation": [corners]}

    content = {
        "images": [{"id": 1, "file_name": "a.jpg", "width": 20, "height": 10}],
        "categories": [
            {"id": n, "name": name} for n, name in ((3, "cat"), (7, "couch"), (8, "ox"))
        ],
        "annotations": [square(3, 4, 6), square(7, 2, 8), square(8, 0, 2)],
    }
    (tmp_path / "truth.json").write_text(json.dumps(content), "utf_16")
    classes = np.zeros((10, 20), int)
    classes[2:8, 2:8], classes[4:6, 4:6] = 1, 2
    test = sample_set(
        ["a.jpg"], ("background", "sofa", "cat"), ground_truth=tmp_path / "truth.json"
    )
    found = judged(MaskMeasure(test), [Mask(classes)], [Mask(classes * 0)])["miou"]
    assert (found.reference, found.quantized) == pytest.approx((1, 164 / 200 / 3))


def embeddings(noise):
    rng = np.random.default_rng(0)
    vectors = np.repeat(rng.normal(size=(5, 8)), 4, axis=0) + noise * rng.normal(size=(20, 8))
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def by_every_threshold(vectors, chosen):
    cosines = np.array([vectors[a] @ vectors[b] for a, b in chosen])
    same = np.array([a // 4 == b // 4 for a, b in chosen])
    rates = [((cosines[same] >= t).mean(), (cosines[~same] >= t).mean()) for t in cosines]
    accuracy = max((true + 1 - false) / 2 for true, false in rates)
    return accuracy, max((true for true, false in rates if false <= 0.01), default=0)


def test_folders_by_person_give_all_pairs(sample_set, judged):
    sides = embeddings(0.5), embeddings(1.2)
    measure = FaceMeasure(sample_set(FACES))
    metrics = judged(measure, *(map(Embedding, side) for side in sides))
    chosen = list(itertools.combinations(range(20), 2))
    assert list(metrics) == ["verification", "tar_at_far_1e-2"]  # too few pairs for a thousandth
    for side, key in zip(sides, ("reference", "quantized"), strict=True):
        expected = pytest.approx(by_every_threshold(side, chosen))
        assert [getattr(metric, key) for metric in metrics.values()] == expected
    assert measure.agreement()["cosine"].value == pytest.approx((sides[0] * sides[1]).sum() / 20)
    assert any(change.effect == "worse" and " and " in change.sample for change in measure.changed)


@pytest.mark.parametrize(
    "text",
    [
        "1\t2\nAnn_B\t1\t3\nBo\t2\t4\nAnn_B\t2\tBo\t1\nCy\t1\tEd\t4\n",
        "left,right,same\nAnn_B_0001.jpg,Ann_B_0003.jpg,1\nBo\\Bo_0002.jpg,Bo_0004,True\n"
        "D:/lfw/Ann_B/Ann_B_0002.jpg Bo/Bo_0001.JPG 0\nCy_0001.jpg;Ed_0004.jpg;false\n",
    ],
)
def test_a_file_names_the_pairs(text, tmp_path, sample_set):
    (tmp_path / "pairs.txt").write_text(text)
    found = pairs.pairs_of(sample_set(FACES).items, 20, tmp_path / "pairs.txt")
    rows = np.column_stack(found[:3]).tolist()
    assert rows == [[0, 2, 1], [5, 7, 1], [1, 4, 0], [8, 19, 0]]


def test_a_pair_with_an_absent_picture_is_named(tmp_path, sample_set):
    (tmp_path / "pairs.txt").write_text("Bo 1 2\nBo 1 Fay 2\n")
    with pytest.raises(InputError, match=r"pairs\.txt:2: Fay/Fay_0002 is not a test sample"):
        pairs.pairs_of(sample_set(FACES).items, 20, tmp_path / "pairs.txt")


def test_too_many_pairs_are_drawn_from(sample_set, monkeypatch):
    monkeypatch.setattr(pairs, "MOST_PAIRS", 40)
    found = pairs.pairs_of(sample_set(FACES).items, 20, None)
    assert (found.same.sum(), len({*zip(found.first, found.second, strict=True)})) == (30, 70)
    assert (found.same == (found.first // 4 == found.second // 4)).all()
