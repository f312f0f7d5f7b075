from pathlib import Path

import pytest

from engine.config.prototxt_marks import MARKS, MarkedPrototxt
from engine.errors import InputError
from engine.importers.caffe.marking import find_toggles

NET = """input: "x"  # top: "a"\r
layer { name: "norm" type: "Scale" bottom: "x" top: "x" }\r
layer { name: 'a' type: "Convolution" bottom: "x" top: "a" }\r
layer { name: "relu" type: "ReLU" bottom: "a" top: "a" }\r
layer { name: "relu_cpu" type: "Pooling" bottom: "a" top: "y" }\r
"""


def toggle(text, layer, mark):
    return find_toggles(text, Path("net.prototxt"))[layer][mark]


def toggled(text, layer, mark):
    return toggle(text, layer, mark).applied_to(text)


@pytest.mark.parametrize("mark", MARKS)
def test_a_mark_is_undone_exactly(mark):
    marked = toggled(NET, "a", mark)
    name = "a" if mark == "_report" else "a" + mark
    assert toggle(marked, name, mark).on and not toggle(NET, "a", mark).on
    assert toggled(marked, name, mark) == NET


def test_report_renames_the_blob_everywhere_but_in_comments():
    assert toggled(NET, "relu", "_report") == NET.replace('"a" ', '"a_report" ')


def test_a_report_on_one_top_alone_is_seen_from_the_layer_that_overwrites_it():
    marked = NET.replace('"x" top: "a"', '"x" top: "a_report"')
    assert toggled(marked, "relu", "_report") == NET


def test_one_ending_replaces_the_other():
    assert toggled(toggled(NET, "a", "_hp"), "a_hp", "_cpu") == NET.replace("'a'", "'a_cpu'")


@pytest.mark.parametrize(
    ("layer", "mark", "reason"),
    [("norm", "_report", "input"), ("relu_cpu", "_report", "output"), ("relu", "_cpu", "named")],
)
def test_a_mark_that_cannot_work_says_why(layer, mark, reason):
    assert reason in toggle(NET, layer, mark).obstacle and toggled(NET, layer, mark) == NET


def test_saving_keeps_the_encoding_and_spares_a_file_that_changed(tmp_path):
    path = tmp_path / "net.prototxt"
    path.write_bytes(before := ("# 卷积网络\r\n" + NET).encode("gbk"))
    file = MarkedPrototxt(path)
    file.text = toggled(file.text, "a", "_hp")
    file.save()
    assert path.read_bytes() == before.replace(b"'a'", b"'a_hp'")
    path.write_bytes(before)
    file.text = toggled(file.text, "a_hp", "_cpu")
    with pytest.raises(InputError, match="has changed"):
        file.save()
