import math

import numpy as np
import pytest

from engine.config.feed import Feed
from engine.config.meta_architecture import read_meta_architecture
from engine.config.task import Task
from engine.errors import InputError
from engine.vision import resolve_decoding, resolve_preprocessing
from engine.vision.decoding.describing import meta_architecture_text
from tests.shared_data import SHARED, needs_shared

YOLO = """name: "any"
tidl_yolo {
  yolo_param { input: "coarse" anchor_width: 30 anchor_height: 40 }  # 粗
  yolo_param { input: "fine" anchor_width: [1, 3] anchor_height: [2, 4] }
  detection_output_param { code_type: CODE_TYPE_YOLO_V5 confidence_threshold: 0.3 }
}
"""
SSD = """tidl_ssd {
  box_input: "b" class_input: "c"
  prior_box_param { min_size: 10 max_size: 40 aspect_ratio: 4 variance: [0.1, 0.1, 0.2, 0.2] }
  detection_output_param { nms_param { nms_threshold: 0.5 top_k: 7 } keep_top_k: -1 }
}
"""


def read(tmp_path, text, encoding="utf-8"):
    path = tmp_path / "meta.prototxt"
    path.write_bytes(text.encode(encoding))
    return read_meta_architecture(path)


def decoding_of(settings, outputs):
    shape = (1, 3, 64, 64)
    task = Task(**{key: value for key, value in settings.items() if key != "outputs"})
    steps = {"x": resolve_preprocessing(Feed(), "x", shape)}
    return resolve_decoding(task, {"x": shape}, outputs, steps)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_yolo_heads_keep_their_own_anchors(tmp_path, encoding):
    settings = read(tmp_path, YOLO.replace("\n", "\r\n"), encoding)
    assert (settings["outputs"], settings["score_threshold"]) == (("coarse", "fine"), 0.3)
    decoding = decoding_of(settings, {"fine": (1, 14, 8, 8), "coarse": (1, 7, 2, 2)})
    assert [head.anchors for head in decoding.heads] == [((30, 40),), ((1, 2), (3, 4))]
    written = meta_architecture_text(decoding)
    assert "num_classes: 2" in written
    assert settings.items() <= read(tmp_path, written).items()


def test_prior_boxes_come_in_caffes_order(tmp_path):
    settings = read(tmp_path, SSD)
    assert settings["anchors"] == (10, 10, 20, 20, 20, 5, 5, 20)
    assert (settings["nms_candidates"], "max_detections" in settings) == (7, False)
    decoding = decoding_of(settings, {"b": (1, 16, 4, 4), "c": (1, 12, 4, 4)})
    again = read(tmp_path, meta_architecture_text(decoding))
    np.testing.assert_allclose(again["anchors"], settings["anchors"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (YOLO.replace("anchor_width: 30", "width: 30"), 'meta.prototxt:3.*"width"'),
        (YOLO.replace("0.3", "3"), "score_threshold the value 3"),
        (YOLO.replace("[2, 4]", "2"), "as many anchor heights"),
        (SSD.replace("min_size", "clip: true min_size"), "clip: true is not decoded"),
        (SSD.replace("aspect_ratio: 4", f"aspect_ratio: {-math.pi}"), "above 0"),
        ("tidl_retinanet {}", "tidl_retinanet"),
        ("", "must hold one"),
    ],
)
def test_what_is_not_understood_is_named(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


@needs_shared
def test_real_files_are_read():
    files = sorted((SHARED / "corpus/tidl/meta_arch").glob("*.prototxt"))
    assert {read_meta_architecture(file)["box_form"] for file in files} == {"yolov5", "yolox"}
