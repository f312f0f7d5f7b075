import numpy as np
import pytest

from engine import InputError
from engine.evaluation.intervals import mean_of, paired_bootstrap, paired_hits, share_of_hits
from engine.evaluation.measures.classes import ClassMeasure
from engine.evaluation.truth.classes import expected_classes
from engine.vision import Item
from engine.vision.answers import Classes

LABELS = ("n01 tench, Tinca tinca", "golden retriever", "猫")
FILES = ["a b.jpg", "c.jpg", "d.png"]


def items(names, labels=None):
    return [Item(name, None, labels and labels[n]) for n, name in enumerate(names)]


@pytest.mark.parametrize(
    "text",
    [
        "a b.jpg 1\nc.jpg 2\nd.png 0\nabsent.jpg 1\n",
        "Test set\n\nfile;class\nd;0.0\n;\nC.JPG;2\nD:\\val\\a b.jpg;1\n",
        'f,label\r\n"a b.jpg",Golden_Retriever\r\nc.jpg,猫\r\nd.png,"n01 tench, Tinca tinca"\r\n',
        "a b.jpg golden retriever\nc.jpg\t猫\nd.png n01\n",
        "1\n2\n0\n",
    ],
)
def test_tables_as_people_write_them(text, tmp_path):
    (tmp_path / "truth.csv").write_bytes(text.encode("utf_8_sig"))
    assert expected_classes(items(FILES), tmp_path / "truth.csv", LABELS, 3, True) == [1, 2, 0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("c.jpg 1\nd.png dog\n", ":2: 'dog' is neither"),
        ("c.jpg 1\nc.jpg 2\n", ":2: line 1 gives c.jpg another class"),
        ("c.jpg,1,2\n", ":1: each line must have two columns"),
        ("c.jpg 7\n", "c.jpg has class 7"),
        ("1\n2\n", "2 classes for 3 samples"),
        ("x.jpg 1\n", "no line starts with a test sample"),
    ],
)
def test_a_faulty_table_is_refused(text, message, tmp_path):
    (tmp_path / "truth.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        expected_classes(items(FILES), tmp_path / "truth.csv", LABELS, 3, True)


def test_a_name_that_fits_two_samples_is_refused(tmp_path):
    (tmp_path / "truth.csv").write_text("1.jpg 0\n")
    with pytest.raises(InputError, match=r"may be a/1\.jpg or b/1\.jpg"):
        expected_classes(items(["a/1.jpg", "b/1.jpg"]), tmp_path / "truth.csv", (), 3, True)


@pytest.mark.parametrize(
    ("folders", "labels", "expected"),
    [
        (["猫", "n01", "golden_retriever"], LABELS, [2, 0, 1]),
        (["2", "0", "2"], (), [2, 0, 2]),
        (["pear", "apple", "fig"], (), [2, 0, 1]),
        (["pear", "apple", "apple"], (), [None] * 3),  # a class is missing, so the order is unknown
    ],
)
def test_folders_name_classes(folders, labels, expected):
    samples = items([f"val/{folder}/{n}.jpg" for n, folder in enumerate(folders)])
    assert expected_classes(samples, None, labels, 3, True) == expected


@pytest.mark.parametrize(
    ("stated", "count", "may_shift", "expected"),
    [
        ([0, 5, 999], 1001, True, [1, 6, 1000]),
        ([1, 5, 1000], 1001, True, [1, 5, 1000]),
        ([1, 5, 1000], 1000, True, [0, 4, 999]),
        ([0, 5, 999], 1000, True, [0, 5, 999]),
        ([0, 5, 999], 1001, False, [0, 5, 999]),
    ],
)
def test_a_background_class_and_counting_from_one(stated, count, may_shift, expected):
    assert expected_classes(items(FILES, stated), None, (), count, may_shift) == expected


def test_labels_that_look_shifted_get_a_warning(sample_set, judged, caplog):
    answers = [Classes(np.eye(12)[n % 10 + 1]) for n in range(30)]
    measure = ClassMeasure(sample_set([f"{n % 10}/{n}.jpg" for n in range(30)]))
    assert judged(measure, answers, answers)["top1"].reference == 0
    assert "shifted by +1" in caplog.text


def test_wilsons_interval_has_its_published_value():
    # Newcombe, Statistics in Medicine 17 (1998), 857: 81 of 263.
    found = share_of_hits(np.arange(263) < 81)
    assert found.interval == pytest.approx((0.2553, 0.3662), abs=5e-5)


def test_the_paired_interval_holds_the_true_difference_95_times_in_100():
    draws = np.random.default_rng(0).random((1000, 400))
    intervals = [paired_hits(row < 0.7, (row > 0.05) & (row < 0.72)).interval for row in draws]
    assert 0.93 < np.mean([low <= -0.03 <= high for low, high in intervals]) < 0.975


def test_no_change_in_a_few_samples_is_no_proof():
    low, high = paired_hits(*[np.arange(20) < 15] * 2).interval
    assert low < -0.1 and high > 0.1


def test_the_bootstrap_is_paired():
    rng = np.random.default_rng(0)
    before, change = rng.normal(0, 10, 400), rng.normal(0, 1, 400)
    found = paired_bootstrap(400, mean_of("m", before), mean_of("m", before + change))["m"]
    reach = 1.96 * change.std() / 20
    assert found.interval == pytest.approx(change.mean() + np.array([-reach, reach]), abs=reach / 6)
